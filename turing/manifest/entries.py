"""One entry of a file, read into the shape that a snapshot has."""

from typing import Any

from rest_framework import serializers

from capabilities.config import properties_with
from capabilities.messages import Json
from capabilities.registry import find, registry
from turing.core.rest.fields import SecretsField
from turing.gateway.models.key import digest_of
from turing.manifest.errors import ConfigError, Path, fields_of, items_of, suggestion
from turing.manifest.reading import ConfigFile
from turing.manifest.secrets import SecretValue, expand, setting
from turing.manifest.sections import ACCOUNTS, INSTANCES, KEYS, REFERENCES, Section


class EntryReader:
    def __init__(self, document: ConfigFile) -> None:
        self.document = document

    def entry(self, section: Section, heading: str, value: Any, stored: Json) -> Json:
        path = section.name, heading
        given = fields_of(value, path, [*section.fields, *["gates"] * (section is INSTANCES)])
        if {"targets", "llmInstances"} <= given.keys():
            raise ConfigError((*path, "llmInstances"), "Give either llmInstances or targets.")
        read = {
            name: self._field(section, name, inner, stored.get(name), (*path, name))
            for name, inner in given.items()
        }
        if section is INSTANCES and stored.get("providerAccount") and read.get("apiKey"):
            read.setdefault("providerAccount", None)  # the file gives it a key of its own
        if section is KEYS and _is_registered(read.get("key"), stored.get("key")):
            del read["key"]
        return read

    def _field(self, section: Section, name: str, value: Any, stored: Any, path: Path) -> Any:
        if name == "gates":
            return {
                key: self._gate(key, gate, (stored or {}).get(key, {}), (*path, key))
                for key, gate in fields_of(value, path).items()
            }
        if isinstance(section.fields[name], SecretsField):
            return {
                key: self._secret(text, (stored or {}).get(key), (*path, key))
                for key, text in fields_of(value, path).items()
            }
        if name == "targets":
            targets = enumerate(items_of(value, path))
            return [self._target(target, (*path, at)) for at, target in targets]
        if name == "mcpToolsJson":
            return fields_of(value, path)
        field = section.fields[name]
        if field.write_only:
            return self._secret(value, stored, path)
        if isinstance(field, serializers.ListField):
            return self._list(value, field.allow_null, path)
        if value is None and field.allow_null:
            return None
        if section in (ACCOUNTS, INSTANCES) and name == "url":
            return setting(self._text(value, path), stored, path)
        if name == "providerOptionsJson" and isinstance(value, dict):
            return {n: setting(v, (stored or {}).get(n), (*path, n)) for n, v in value.items()}
        if isinstance(field, serializers.CharField) or name in REFERENCES:
            return self._text(value, path)
        if isinstance(value, bool) and isinstance(field, serializers.FloatField):
            raise ConfigError(path, "Expected a number.")
        return value

    def _text(self, value: Any, path: Path) -> str:
        return "" if value is None else self.document.spelling(path)

    def _list(self, value: Any, nullable: bool, path: Path) -> list[str] | None:
        if value is None and nullable:
            # Deleting a list's last line must not turn it into "everything".
            if not self.document.spelling(path):
                raise ConfigError(path, "Write [] for nothing, or null for all that is enabled.")
            return None
        items = enumerate([] if value is None else items_of(value, path))
        return [self._text(item, (*path, at)) for at, item in items]

    def _secret(self, value: Any, stored: Any, path: Path) -> SecretValue | str:
        if value is None:
            raise ConfigError(path, 'Write ${VARIABLE}, or "" to remove it, or leave the line out.')
        return expand(self.document.spelling(path), stored, path)

    def _target(self, value: Any, path: Path) -> Json:
        target = fields_of(value, path, ("llmInstance", "priority", "weight", "model"))
        if not (heading := self._text(target.get("llmInstance"), (*path, "llmInstance"))):
            raise ConfigError(path, "Name its instance, as in `llmInstance: claude`.")
        model = self._text(target.pop("model", None), (*path, "model"))
        read = {"priority": 0, "weight": 1} | target | {"llmInstance": heading}
        return read | ({"model": model} if model else {})

    def _gate(self, key: str, value: Any, stored: Json, path: Path) -> Json:
        """Read one gate. `key: true` is short for `key: {enabled: true}`."""
        if not (find(key) or stored):
            raise ConfigError(path, f"There is no such capability. {suggestion(key, registry())}")
        gate = value if isinstance(value, dict) else {"enabled": value}
        gate = fields_of(gate, path, ("enabled", "configJson"))
        try:
            enabled = serializers.BooleanField().run_validation(
                gate.get("enabled", stored.get("enabled"))
            )
        except serializers.ValidationError:
            raise ConfigError(
                (*path, "enabled"), "Write `enabled: true` or `enabled: false`."
            ) from None
        before = stored.get("configJson", {})
        if "configJson" not in gate:
            return {"enabled": enabled, "configJson": before}
        path = (*path, "configJson")
        config = fields_of(gate["configJson"], path)
        for name in properties_with(registry()[key], "writeOnly") if key in registry() else ():
            if name in config:
                config[name] = self._secret(config[name], before.get(name), (*path, name))
        return {"enabled": enabled, "configJson": config}


def _is_registered(given: Any, stored: SecretValue | None) -> bool:
    """Whether a key has this value already. Only its hash is stored."""
    return isinstance(given, SecretValue) and SecretValue(digest_of(given.value)) == stored
