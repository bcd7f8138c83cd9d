"""A frozen, database-free copy of an instance: all that a model call needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from capabilities.config import properties_with
from capabilities.descriptor import Provider
from capabilities.messages import Json
from capabilities.registry import registry
from capabilities.target import Gate, Target
from llm_instances.vendors.base import Endpoint, Http, Vendor
from llm_instances.vendors.retirements import Retirement
from llm_instances.wires import wires
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.fields import without
from turing.core.masking import MASK, scrub

BETAS = "anthropic-beta"
# In a route's name or an instance's model, it stands for any text.
WILDCARD = "*"


@dataclass(frozen=True, kw_only=True, eq=False)
class Connection:
    """An instance's vendor, endpoint, gates and limits, usable without the database."""

    vendor: Vendor
    endpoint: Endpoint
    id: str = ""
    slug: str = ""
    title: str = ""
    enabled: bool = True
    # Why it cannot be called at all, such as a key that no longer decrypts.
    fault: str = ""
    gates: Mapping[str, Gate] = field(default_factory=dict)
    model_rules: Json = field(default_factory=dict)
    learned: Mapping[str, Any] = field(default_factory=dict)
    prices: Json = field(default_factory=dict)
    timeout: float = 600
    max_retries: int = 2
    page: str = ""
    any_wire: bool = False  # whether the operator has left the protocol open
    passes_name: bool = False  # whether its model's name is a client's, and not the operator's

    @cached_property
    def base_url(self) -> str:
        return self.vendor.base(self.endpoint)

    @cached_property
    def billed_region(self) -> str:
        return self.vendor.billed_region(self.endpoint)

    @cached_property
    def retirement(self) -> Retirement | None:
        """What the host has announced. An operator's `retiresOn` is in the target's abilities."""
        return self.vendor.retirement(self.endpoint)

    @cached_property
    def target(self) -> Target:
        vendor, endpoint = self.vendor, self.endpoint
        abilities = vendor.abilities(endpoint).changed(endpoint.wire.limits).changed(self.learned)
        if retirement := self.retirement:
            abilities = abilities.changed({"retires_on": retirement.day.isoformat()})
        if self.model_rules:
            abilities = abilities.overridden(self.model_rules)
        if abilities.tools == "inline" and not endpoint.wire.inlines_tools:
            abilities = abilities.changed({"tools": "none"})
        return Target(
            title=self.title or endpoint.model,
            model=endpoint.model,
            vendor=vendor.label,
            wire=endpoint.wire.id,
            family=vendor.family(endpoint),
            host=vendor.id,
            defines_wire=vendor.defines_wires,
            origin=f"{vendor.id} {endpoint.wire.id} {urlsplit(self.base_url).netloc}",
            lacks=frozenset(
                key
                for key, capability in registry().items()
                if capability.provider is not Provider.TURING and not vendor.hosts(endpoint, key)
            ),
            media=vendor.media,
            betas=vendor.betas(),
            abilities=abilities,
            gates=self.gates,
            page=self.page,
        )

    @cached_property
    def on_other_wires(self) -> Mapping[str, "Connection"]:
        """The same instance on each other protocol that a gateway client may be served in."""
        if not self.any_wire or self.target.abilities.usual_wire_only:
            return {}
        return {
            name: replace(self, endpoint=replace(self.endpoint, wire=wires()[name]), any_wire=False)
            for name in self.vendor.wires
            if name != self.endpoint.wire.id
        }

    @cached_property
    def secrets(self) -> list[str]:
        values = [
            gate.config.get(name)
            for key, gate in self.gates.items()
            if key in registry()
            for name in properties_with(registry()[key], "writeOnly")
        ]
        for header in self.endpoint.headers.values():
            values += [header, header.rpartition(" ")[2]]  # with and without a scheme
        return [secret for secret in (self.endpoint.api_key, *values) if secret]

    def address(self, call: Call) -> Http:
        http = self.vendor.address(self.endpoint, self.base_url, call)
        if extra := self.endpoint.headers:
            # The call's own capabilities need their betas, whichever the account adds.
            betas = [each[BETAS] for each in (http.headers, extra) if BETAS in each]
            http.headers = {**http.headers, **extra} | ({BETAS: ",".join(betas)} if betas else {})
        return http

    def preview(self, call: Call) -> Json:
        """The request as it would be sent, with its secrets masked."""
        http = self.address(call)
        headers = http.headers | dict.fromkeys(self.endpoint.headers, MASK)
        shown: Json = scrub({"url": http.url, "headers": headers, "body": http.body}, self.secrets)
        return shown

    def explained(self, error: ProviderError) -> ProviderError:
        """The same error, with its likely fix and without any secret that it echoed."""
        hint = self.vendor.explain(self.endpoint, error)
        if WILDCARD in self.endpoint.model and error.status in (400, 404):
            hint = "The instance's model is a pattern, so only a route can name one for it."
        elif error.status in (404, 410) and self.retirement and self.retirement.has_come:
            hint = f"{self.retirement} {hint}"
        stop = "." if hint and error.message[-1:].isalnum() else ""
        error.message = scrub(f"{error.message}{stop} {hint}".strip(), self.secrets)
        error.code, error.args = scrub(error.code, self.secrets), (error.message,)
        return error

    def for_model(self, model: str) -> "Connection":
        """The same login, gates and limits for another model.

        What describes the instance's own model stays behind, unless that is a pattern too.
        """
        own, vendor = self.endpoint, self.vendor
        if model == own.model:
            return self
        is_usual = own.wire.id == vendor.default_wire(own.model)
        wire = wires()[vendor.default_wire(model)] if is_usual else own.wire
        other = replace(self, endpoint=replace(own, model=model, wire=wire), learned={})
        if WILDCARD in own.model:
            return other
        endpoint = replace(other.endpoint, options=without(own.options, *vendor.model_options))
        return replace(other, endpoint=endpoint, model_rules={}, prices={})

    def with_learned_limits(self, error: ProviderError) -> "Connection | None":
        """A copy that knows what a refusal revealed, if it revealed anything new."""
        learned = self.vendor.learn(self.endpoint, error)
        is_new = any(self.learned.get(name) != value for name, value in learned.items())
        return self.knowing(learned) if is_new else None

    def knowing(self, abilities: Mapping[str, Any]) -> "Connection":
        """A copy that has learned these abilities too."""
        return replace(self, learned={**self.learned, **abilities})
