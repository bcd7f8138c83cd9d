"""Domain lists. An entry covers its subdomains, and may go on with a path."""

from collections.abc import Iterable

from capabilities.messages import Json


def normalise(entry: str) -> str:
    """As vendors want it: "https://Docs.Example.com/" becomes "docs.example.com"."""
    host, _, path = entry.strip().split("://", 1)[-1].partition("/")
    host = host.lower().removeprefix("*.").strip(".")
    return f"{host}/{path}".rstrip("/")


def covers(entry: str, place: str) -> bool:
    host, _, path = entry.partition("/")
    inner_host, _, inner_path = place.partition("/")
    return f".{inner_host}".endswith(f".{host}") and (
        not path or f"{inner_path}/".startswith(f"{path}/")
    )


def covered(place: str, entries: Iterable[str]) -> bool:
    return any(covers(entry, place) for entry in entries)


def intersect(first: list[str], second: list[str]) -> list[str]:
    both = [entry for entry in second if covered(entry, first)]
    both += [entry for entry in first if covered(entry, second)]
    return list(dict.fromkeys(both))


def permits(config: Json, place: str) -> bool:
    """Whether a config's domain lists let "host/path" through."""
    allowed = config.get("allowedDomains")
    return (not allowed or covered(place, allowed)) and not covered(
        place, config.get("blockedDomains", ())
    )
