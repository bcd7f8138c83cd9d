"""The way to a URL: its host, its proxy, and how a request to it is written."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain
from string import punctuation
from typing import IO, NamedTuple
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit
from urllib.request import getproxies, proxy_bypass

from turing.core.http_client.link import PIECE_BYTES, Unreachable

Body = bytes | IO[bytes]

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Host(NamedTuple):
    name: str
    port: int
    is_secure: bool
    login: str  # from the URL, as a header's value

    @classmethod
    def of(cls, url: SplitResult) -> "Host":
        if url.scheme not in ("http", "https") or not url.hostname:
            raise ValueError("Not an http or https URL.")
        is_secure, login = url.scheme == "https", ""
        if url.username or url.password:
            pair = unquote_to_bytes(f"{url.username}:{url.password or ''}")
            login = f"Basic {b64encode(pair).decode()}"
        name = url.hostname.encode("idna").decode()
        return cls(name, url.port or (443 if is_secure else 80), is_secure, login)

    @property
    def authority(self) -> str:
        return f"[{self.name}]:{self.port}" if ":" in self.name else f"{self.name}:{self.port}"


class Route(NamedTuple):
    host: Host
    proxy: Host | None
    target: str  # of the request line
    headers: dict[str, str]

    def request(
        self, method: str, headers: Mapping[str, str], body: Body
    ) -> Iterator[bytes | memoryview]:
        """A request in parts, so that a large one is sent at the pace at which it is taken."""
        fields = self.headers | {name.lower(): value for name, value in headers.items()}
        size = len(body) if isinstance(body, bytes) else body.seek(0, os.SEEK_END)
        if size or method != "GET":
            fields["content-length"] = str(size)
        start = head(method, self.target, fields)
        if not isinstance(body, bytes):
            body.seek(0)
            return chain([start], iter(partial(body.read, PIECE_BYTES), b""))
        view = memoryview(body)
        rest = [view[at : at + PIECE_BYTES] for at in range(PIECE_BYTES, size, PIECE_BYTES)]
        return chain([start + view[:PIECE_BYTES]], rest)


@lru_cache(maxsize=1024)
def route_to(address: str) -> Route:
    try:
        url = urlsplit(address)
        host = Host.of(url)
        named = not proxy_bypass(url.hostname or "") and getproxies().get(url.scheme)
        proxy = Host.of(urlsplit(named if "://" in named else f"http://{named}")) if named else None
    except ValueError:  # whose words may quote a password
        flaw = "it, or its proxy, is not a valid http or https URL (percent-encode a password)"
        raise Unreachable(flaw) from None
    authority = host.authority.removesuffix(":443" if host.is_secure else ":80")
    target = quote(url.path or "/", safe=punctuation)
    target += f"?{quote(url.query, safe=punctuation)}" if url.query else ""
    headers = {"host": authority, "user-agent": "turing", "accept": "*/*"}
    if host.login:
        headers["authorization"] = host.login
    if proxy and not host.is_secure:
        target = f"http://{authority}{target}"
        headers |= proxy_login(proxy)
    return Route(host, proxy, target, headers)


def proxy_login(proxy: Host) -> dict[str, str]:
    return {"proxy-authorization": proxy.login} if proxy.login else {}


def head(method: str, target: str, headers: Mapping[str, str]) -> bytes:
    lines = [f"{method} {target} HTTP/1.1", *map(": ".join, headers.items())]
    if _CONTROL.search("".join(lines)):
        raise ValueError("A header holds a line break or another control character.")
    return "\r\n".join([*lines, "\r\n"]).encode()
