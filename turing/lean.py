"""Set Django up for a long-lived process, without the libraries that it has no use for."""

import sys
import warnings

import django
from django.conf import settings


def setup() -> None:
    """REST framework, Unfold and httpx import these if they are installed: 18 MB in all."""
    unused = {"requests", "httpx._main"}
    if settings.DATABASES["default"]["ENGINE"].endswith("sqlite3"):
        unused.add("psycopg")
    # Importing `requests` would have silenced this, which trafilatura sets off.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    hidden = unused - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        django.setup()
    finally:
        for name in hidden:
            del sys.modules[name]
