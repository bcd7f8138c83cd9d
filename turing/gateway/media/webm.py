"""The length of a WebM recording. Browsers write none in its header, so its last block tells."""

MAGIC = b"\x1a\x45\xdf\xa3"
_CLUSTER = b"\x1f\x43\xb6\x75"
_TIMESTAMP, _BLOCK_GROUP, _BLOCKS = 0xE7, 0xA0, (0xA1, 0xA3)
MOST_ELEMENTS = 40_000  # a cluster lasts 33 seconds at most


def seconds(sound: bytes) -> float | None:
    """When the last block starts. None if that cannot be read."""
    if (at := sound.rfind(_CLUSTER)) < 0:
        return None
    _, at = _number(sound, at + len(_CLUSTER))
    began, latest = None, 0
    for _ in range(MOST_ELEMENTS):
        if at >= len(sound) or sound[at] < 0x80:  # a longer id is of what follows the cluster
            break
        kind = sound[at]
        size, at = _number(sound, at + 1)
        if kind == _TIMESTAMP:
            began = int.from_bytes(sound[at : at + min(size, 8)])
        elif kind in _BLOCKS:
            _, after_track = _number(sound, at)
            latest = max(latest, int.from_bytes(sound[after_track : after_track + 2], signed=True))
        at += 0 if kind == _BLOCK_GROUP else size
    return None if began is None else (began + latest) / 1000


def _number(data: bytes, at: int) -> tuple[int, int]:
    """An EBML number, whose leading zeros give its width, and where it ends."""
    width = 9 - int.from_bytes(data[at : at + 1]).bit_length()
    return int.from_bytes(data[at : at + width]) % 2 ** (7 * width), at + width
