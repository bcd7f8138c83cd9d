"""Check an author's choices before they are saved. Each check raises `InvalidConfig`."""

from difflib import get_close_matches
from typing import Any

from capabilities.config import InvalidConfig, check_config, read_option
from capabilities.descriptor import Capability, Kind
from capabilities.registry import registry


def check_picks(picks: Any) -> None:
    if picks is None:
        return
    if not (isinstance(picks, list) and all(isinstance(key, str) for key in picks)):
        raise InvalidConfig("Expected a list of capability keys, or null.")
    by_function: dict[str, str] = {}
    for key in picks:
        tool = _known(key, Kind.TOOL)
        if tool.is_native_tool and (other := by_function.setdefault(tool.function, key)) != key:
            raise InvalidConfig(
                f"{other} and {key} both do {tool.function}. Pick one; on a fallback instance of "
                "another vendor it is translated."
            )


def check_options(options: Any) -> None:
    for key, value in _by_key(options).items():
        option = _known(key, Kind.REQUEST_OPTION)
        config = read_option(option, value)
        if config and not option.options:
            check_config(option, config, by_operator=False)


def check_configs(configs: Any) -> None:
    for key, config in _by_key(configs).items():
        check_config(_known(key, Kind.TOOL, Kind.REQUEST_OPTION), config, by_operator=False)


def _by_key(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidConfig("Expected an object whose names are capability keys.")
    return value


def _known(key: str, *kinds: Kind) -> Capability:
    capability = registry().get(key)
    if capability is None:
        close = get_close_matches(key[:100], registry(), n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InvalidConfig(f"There is no capability called {key[:100]!r}.{hint}")
    if capability.kind not in kinds:
        raise InvalidConfig(f"{key} is a {capability.kind}, not a {' or '.join(kinds)}.")
    return capability
