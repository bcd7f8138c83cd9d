from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import models

from agents.models import Agent, AgentRevision
from agents.tools.services.kinds import KINDS
from capabilities.schemas import setting_fault
from llm_instances.models import InstanceCapability
from llm_instances.vendors.retirements import Retirement, announced
from turing.core.fields import (
    SecretField,
    require_secret_again,
    validate_endpoint,
    validate_header_value,
)
from turing.core.models.base import Titled
from turing.core.models.team import TeamLimited


class Service(Titled, TeamLimited):
    """A search or speech endpoint that an operator lets Turing's own tools call."""

    kind = models.CharField(max_length=30, choices=[(k.id, k.label) for k in KINDS.values()])
    url = models.CharField("URL", max_length=1000, blank=True, validators=[validate_endpoint])
    api_key = SecretField("key", blank=True, validators=[validate_header_value])
    options_json = models.JSONField("options", default=dict, blank=True)
    enabled = models.BooleanField(default=True)

    def clean(self) -> None:
        if not (kind := KINDS.get(self.kind)):
            return
        self.url = self.url.strip()
        self.options_json = self.options_json or {}
        if not (self.url or kind.default_url):
            raise ValidationError({"url": f"{kind.label} needs a URL."})
        if not (self.url or self.api_key):
            raise ValidationError({"api_key": f"{kind.default_url} needs a key."})
        if fault := setting_fault(kind.options_schema, self.options_json):
            raise ValidationError({"options_json": fault})
        require_secret_again(self, "api_key", "url", "kind")

    def reserved_slugs(self) -> set[str]:
        """Settings that name a deleted service must not send their data to a namesake."""
        gates = InstanceCapability.objects.filter(config_json__has_key="service")
        configs = list(gates.values_list("config_json", flat=True))
        for by_key in Agent.objects.values_list("capability_config_json", flat=True):
            configs += by_key.values()
        for revision in AgentRevision.objects.naming_services():
            configs += revision.settings["capability_config_json"].values()
        return {config["service"] for config in configs if "service" in config}

    def option(self, name: str) -> Any:
        rules = KINDS[self.kind].options_schema["properties"].get(name, {})
        value = self.options_json.get(name)
        return rules.get("default") if value in (None, "") else value

    def endpoint(self, path: str) -> str:
        kind = KINDS[self.kind]
        url = urlsplit(self.url or kind.default_url)
        base = url.path.rstrip("/") or kind.default_path
        for pasted in kind.endpoints:
            base = base.removesuffix(pasted)
        return url._replace(path=base + path, fragment="").geturl()

    @property
    def host(self) -> str:
        return urlsplit(self.endpoint("")).netloc

    @property
    def is_at_openai(self) -> bool:
        return f".{self.host}".endswith(".api.openai.com")

    @property
    def retirement(self) -> Retirement | None:
        """The announced end of the model or the API that its options name."""
        if self.option("api") == "sonar":
            return announced("perplexity", "sonar")
        return announced("openai", self.option("model") or "") if self.is_at_openai else None
