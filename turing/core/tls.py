"""Which certificate authorities outbound calls trust."""

import os
import ssl
from functools import cache

import certifi


@cache
def context() -> ssl.SSLContext:
    """One context for model calls and httpx. It reads files, so it is made when first needed."""
    trusted = new_context()
    trusted.set_alpn_protocols(["http/1.1"])
    return trusted


def new_context() -> ssl.SSLContext:
    """A context for any protocol.

    It trusts the system's authorities, and certifi's unless the environment names others. Some
    builds of Python, such as python.org's for macOS, find none in the system.
    """
    trusted = ssl.create_default_context()
    if not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        trusted.load_verify_locations(certifi.where())
    return trusted


def bundle() -> str:
    """The authorities as one path, for Requests, which takes no context."""
    named = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    return named or ssl.get_default_verify_paths().cafile or certifi.where()
