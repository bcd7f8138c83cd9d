"""Request bodies that a client has compressed."""

import asyncio
import sys
import zlib

from django.conf import settings

from turing.core.problems import Problem, too_large

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


async def decompressed(body: bytes, encoding: str) -> bytes:
    """The body, which may be no larger than one that came as it is."""
    encoding = encoding.strip().lower()
    if encoding == "identity":
        return body
    if encoding not in ("gzip", "x-gzip", "deflate", "zstd"):
        detail = f"Content-Encoding is {encoding[:50]!r}. Send gzip, zstd or none."
        raise Problem(
            415, "unsupported_encoding", detail, headers={"accept-encoding": "gzip, zstd"}
        )
    return await asyncio.to_thread(_decompress, body, encoding)


def _decompress(body: bytes, encoding: str) -> bytes:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    reader = zstd.ZstdDecompressor() if encoding == "zstd" else zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        plain = reader.decompress(body, most + 1)
    except (zlib.error, zstd.ZstdError) as error:
        raise _unreadable(encoding, str(error)) from None
    if len(plain) > most:
        raise too_large()
    if not reader.eof or reader.unused_data:
        raise _unreadable(encoding, "more follows its end" if reader.eof else "it is cut short")
    return plain


def _unreadable(encoding: str, why: str) -> Problem:
    return Problem(400, "parse_error", f"The body is not one valid {encoding} stream: {why}.")
