"""Reading, checking and narrowing a capability's config.

A property's schema may carry these keywords beside JSON Schema's own:

- `writeOnly`: a secret, stored encrypted and never shown.
- `x-operator`: only the instance's row may set it.
- `x-destination`: where the secrets are sent; changing it means entering them again.
- `x-narrow`: how an agent's value meets the instance's: "min", "subset", "union" or "domains".
  Without it, the instance's value wins.
- `x-json-schema`: the value is itself a JSON Schema.
"""

from collections.abc import Callable
from typing import Any

from capabilities import domains
from capabilities.descriptor import Capability
from capabilities.messages import Json
from capabilities.schemas import first_violation, schema_fault
from capabilities.verdicts import conflict

_NARROW: dict[str, Callable[[Any, Any], Any]] = {
    "min": min,
    "subset": lambda outer, inner: [item for item in inner if item in outer],
    "union": lambda outer, inner: list(dict.fromkeys(outer + inner)),
    "domains": domains.intersect,
}


class InvalidConfig(ValueError):
    pass


def marked(capability: Capability, keyword: str) -> list[str]:
    properties = capability.config_schema["properties"]
    return [name for name, rules in properties.items() if rules.get(keyword)]


def check_config(capability: Capability, config: Any, *, by_operator: bool) -> None:
    if fault := first_violation(capability.config_schema, config):
        raise InvalidConfig(f"{capability.key}: {fault}")
    for name in marked(capability, "x-json-schema"):
        if name in config and (fault := schema_fault(config[name])):
            raise InvalidConfig(f"{capability.key}: {name} is not a usable JSON Schema: {fault}")
    if not by_operator and (reserved := _operators_only(capability) & config.keys()):
        raise InvalidConfig(
            f"{capability.key}: only an operator can set {', '.join(sorted(reserved))}, "
            "on the instance's page."
        )


def read_option(capability: Capability, value: Any) -> Json | None:
    """A request option's value as a config, or None if it is switched off."""
    if isinstance(value, str):
        value = value.strip().lower()
        value = {"true": True, "false": False}.get(value, value)
    if value is None or value is False or value == "":
        return None
    if capability.options:
        if value not in capability.options:
            choices = ", ".join(capability.options)
            raise InvalidConfig(f"{capability.key}: {value!r} is not one of {choices}.")
        return {"value": value}
    if value is True:
        return {}
    if not isinstance(value, dict):
        raise InvalidConfig(f"{capability.key}: expected true, false or an object, not {value!r}.")
    config = {name: item for name, item in value.items() if name != "enabled"}
    return None if read_option(capability, value.get("enabled", True)) is None else config


def narrow(capability: Capability, outer: Json, inner: Json) -> Json:
    """`inner` within the bounds of `outer`, which is the operator's."""
    properties = capability.config_schema["properties"]
    reserved = _operators_only(capability)
    config = _tidy(outer, properties)
    for name, value in _tidy(inner, properties).items():
        if name in reserved:
            continue
        if name not in config:
            config[name] = value
        elif rule := properties.get(name, {}).get("x-narrow"):
            config[name] = _NARROW[rule](config[name], value)
            # An empty list would read as "no limit".
            if config[name] == []:
                raise conflict(
                    f"{capability.label} has nothing left to use: the instance allows none of "
                    f"the {name} that were asked for.",
                    f"Choose {name} from within the instance's list.",
                )
    return config


def _operators_only(capability: Capability) -> set[str]:
    return {*marked(capability, "x-operator"), *marked(capability, "writeOnly")}


def _tidy(config: Json, properties: Json) -> Json:
    tidy = {name: value for name, value in config.items() if value not in (None, "", [])}
    for name in tidy:
        if properties.get(name, {}).get("format") == "domains":
            tidy[name] = [domains.normalise(entry) for entry in tidy[name]]
    return tidy
