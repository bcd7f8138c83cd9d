"""The `turing` command: Django's own, with Turing's settings."""

import gc
import os
import sys
from importlib.metadata import version
from io import TextIOWrapper

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

USAGE = """\
turing up [--host HOST] [--port PORT] [--workers N] [--demo]
                    Migrate, serve, and without Redis run jobs too.
turing token USER   Print a new REST token.
turing export       Print instances, gates, routes, tools and agents as YAML.
turing apply FILE [--dry-run] [--prune]
                    Load such a file: all of it, or nothing.
turing import litellm FILE
                    Print LiteLLM's config.yaml as such a file, and what it could not carry.
turing explain SLUG [--instance SLUG] [--json]
                    Print an agent's Plan: what fires, what does not, and why.
turing eval SLUG [--json]
                    Run an eval and print its report. Exits non-zero if it fails.
turing unlock USER  Let a user who is locked out log in again.
turing loginlink USER
                    Print a link that logs a user in once, when sign-on is down.
turing newkey       Print a new key for TURING_ENCRYPTION_KEYS.
turing rotatekeys   Encrypt everything again with the first of those keys.
turing backup FILE  Write the SQLite database and the data folder to a .tar.gz file.
turing restore FILE Fill the data folder from such a file.
turing movefiles    Move this machine's stored files to the bucket.
turing prices       Refresh the price list, or reset it.
turing erase ID     Erase an end user's conversations, files and memories.
turing worker       Run jobs, for a deployment with Redis.
turing beat         Start scheduled jobs and recover lost ones, for a deployment with Redis.

Any Django command works too: `turing help` lists them."""


def collect_garbage_seldom() -> None:
    """At Python's own pace, it walks the objects of every import and long session several times."""
    gc.set_threshold(50_000)


def main() -> None:
    collect_garbage_seldom()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "turing.settings")
    if isinstance(sys.stdout, TextIOWrapper):
        # Whatever the locale, as what is printed may be saved and applied.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    match sys.argv[1:]:
        case [] | ["-h" | "--help"]:
            print(USAGE)
        case ["--version" | "version"]:
            print(version("turing"))
        case _:
            try:
                execute_from_command_line(sys.argv)
            except ImproperlyConfigured as error:
                sys.exit(str(error))


if __name__ == "__main__":
    main()
