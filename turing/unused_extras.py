"""Keep libraries from loading optional parts that Turing never uses, to save memory."""

import sys
from importlib import import_module
from typing import Any

# A library's module, and what it tries to import but does without.
OPTIONAL = {
    "httpx": ("httpx._main",),  # for its command line
    "rest_framework.compat": ("pygments", "requests", "yaml"),  # for its own pages and tests
}


def leave_out(*, on_sqlite: bool) -> None:
    """Call it before any thread starts. Importing a name that `sys.modules` maps to None fails."""
    modules: dict[str, Any] = sys.modules
    if on_sqlite:
        # DRF and Unfold look for its fields, which load PostgreSQL's driver.
        modules.setdefault("django.contrib.postgres", None)
    for library, extras in OPTIONAL.items():
        hidden = [name for name in extras if name not in modules]
        modules.update(dict.fromkeys(hidden))
        import_module(library)
        for name in hidden:
            del modules[name]
