import json
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.db import models

from capabilities import newer_tools
from capabilities.config import InvalidConfig, check_config, properties_with
from capabilities.descriptor import Capability
from capabilities.messages import Json
from capabilities.registry import find, has_row, registry
from capabilities.target import Gate, Target
from llm_instances.models.instance import LlmInstance
from turing.core import audit
from turing.core.fields import SecretField, UnreadableSecret
from turing.core.masking import MASK, is_mask
from turing.core.models.base import AtomicModel
from turing.core.ownership import Shared


class InstanceCapability(AtomicModel):
    """An operator's gate: whether one capability is allowed on one instance, and its config."""

    instance = models.ForeignKey(LlmInstance, models.CASCADE, related_name="gates")
    key = models.CharField(max_length=100)
    enabled = models.BooleanField()
    config_json = models.JSONField(default=dict, blank=True)
    # The config's write-only properties, as JSON.
    secrets = SecretField(blank=True)

    ownership = Shared()

    class Meta:
        db_table = "llm_instance_capability"
        constraints = [models.UniqueConstraint(fields=["instance", "key"], name="one_row_a_key")]

    def __str__(self) -> str:
        return self.key

    @classmethod
    @audit.together()
    def put(cls, instance: LlmInstance, key: str, enabled: bool, config: Any = None) -> Self:
        """Set a gate. A config of None keeps the stored one. Raises `ValidationError`."""
        capability = capability_for(instance, key)
        row, _ = cls.objects.select_for_update().get_or_create(
            instance=instance, key=key, defaults={"enabled": enabled}
        )
        row.enabled = enabled
        if config is not None:
            row._configure(capability, config)
        row.save()
        return row

    def gate(self) -> Gate:
        return Gate(self.enabled, self.config_json | self._secrets())

    def shown_config(self) -> Json:
        """The config, with a mask for each secret that is set."""
        shown: Json = self.config_json | dict.fromkeys(self._secrets(), MASK)
        return shown

    def _secrets(self) -> Json:
        readable = self.secrets and not isinstance(self.secrets, UnreadableSecret)
        return json.loads(self.secrets) if readable else {}

    def _configure(self, capability: Capability, config: Any) -> None:
        """Validate and store a config. Absent or masked secrets stay; empty ones are removed."""
        try:
            check_config(capability, config, by_operator=True)
        except InvalidConfig as error:
            raise ValidationError({"config_json": str(error)}) from None
        names = properties_with(capability, "writeOnly")
        entered = {n: config[n] for n in names if n in config and not is_mask(config[n])}
        kept = {name: value for name, value in self._secrets().items() if name not in entered}
        for name in properties_with(capability, "x-destination"):
            if kept and config.get(name) != self.config_json.get(name):
                message = f"{name} has changed, so enter {', '.join(kept)} again."
                raise ValidationError({"config_json": message})
        secrets = kept | {name: value for name, value in entered.items() if value}
        self.config_json = {name: value for name, value in config.items() if name not in names}
        self.secrets = json.dumps(secrets) if secrets else ""


def capability_for(instance: LlmInstance, key: str) -> Capability:
    """The capability with this key. Raises `ValidationError` unless it fits the instance."""
    capability = find(key)
    if capability is None:
        raise ValidationError({"key": f"There is no capability called {key!r}."})
    target = instance.connection().target
    if known := _declaring(key, target):
        raise ValidationError({"key": f"Turing knows that tool. Its gate is {known.key}."})
    if not has_row(capability, target):
        raise ValidationError({"key": f"{key} does not apply to an instance of {target.vendor}."})
    return capability


def _declaring(key: str, target: Target) -> Capability | None:
    """For the key of a newer tool's gate, the capability that is triggered by its type."""
    tool_type = key.removeprefix(newer_tools.PREFIX)
    fitting = (each for each in registry().values() if tool_type != key and each.fits(target))
    return next((each for each in fitting if tool_type.startswith(each.triggers.tool_types)), None)
