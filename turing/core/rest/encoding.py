"""Write JSON as the API does. Models use it too, so it does not import DRF."""

import msgspec


def _plain(value: object) -> str:
    # msgspec takes no subclass of str, and DRF's messages are one.
    if isinstance(value, str):
        return str.__str__(value)
    raise NotImplementedError(f"{type(value).__name__} has no JSON form.")


encode = msgspec.json.Encoder(enc_hook=_plain, decimal_format="number").encode
