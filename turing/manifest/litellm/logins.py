"""From a deployment's endpoint and credentials to a provider account."""

import re
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError

from capabilities.messages import Json
from capabilities.schemas import setting_fault
from llm_instances.models.account import validate_extra_headers
from llm_instances.vendors import vendors
from turing.core.fields import validate_endpoint
from turing.manifest.litellm.providers import COMPATIBLE, PROVIDERS
from turing.manifest.litellm.source import Layers, Source, Unfit
from turing.manifest.litellm.variables import Variables

# By vendor, LiteLLM's name for each option.
_OPTIONS = {
    "openai": {"organization": "organization"},
    "azure-openai": {"tenantId": "tenant_id", "clientId": "client_id", "scope": "azure_scope"},
    "bedrock": {"region": "aws_region_name", "roleArn": "aws_role_name"},
    "vertex": {"project": "vertex_project", "region": "vertex_location"},
}
# What people give a server that checks no key, because LiteLLM insists on one.
_NO_KEY = re.compile(r"(sk-)?(none|empty|dummy|fake|not[-_]?needed|no[-_]key.*)([-_]key)?", re.I)


class Login:
    """Reads one deployment's account. Raises `Unfit` rather than send a call somewhere else."""

    def __init__(self, name: str, params: Layers, source: Source, variables: Variables) -> None:
        self.name, self.params, self.source, self.variables = name, params, source, variables
        self.provider = PROVIDERS[name]
        self.vendor = self.provider.vendor
        self.url = self._url()
        if self.vendor == "openai" and not _is_openai(self.url):
            self.vendor = COMPATIBLE
        self.options = self._options()

    def account(self) -> Json:
        keys = {"azure-openai": self._azure_key, "bedrock": self._aws_key}
        key = keys.get(self.vendor, self._key)()
        headers = self.params["extra_headers"] or self.params["headers"]
        try:
            validate_extra_headers(dict.fromkeys(headers.fields, ""))
        except ValidationError as error:
            raise Unfit(headers, error.messages[0]) from None
        values = {n: self.variables.secret(v, self.name) for n, v in headers.fields.items()}
        return {
            "vendor": self.vendor,
            "url": self.url,
            "apiKey": key,
            "providerOptionsJson": self.options,
            "headers": values,
        }

    def _url(self) -> str:
        params, variable = self.params, f"{self.provider.prefix}_API_BASE"
        given = params["api_base"] or params["base_url"] or params["aws_bedrock_runtime_endpoint"]
        if not given:
            url = self.variables.if_set(variable) or self.provider.url
            if self.vendor == "openai":
                url = url or self.variables.if_set("OPENAI_BASE_URL")
            needed = self.vendor in ("azure-openai", COMPATIBLE)
            return url or (self.variables.named(variable) if needed else "")
        url = self.variables.public(given)
        if given.variable:
            return url
        try:
            validate_endpoint(url)
        except ValidationError as error:
            raise Unfit(given, error.messages[0]) from None
        if (bare := re.split(r"[?#]", url)[0]) != url:
            given.leave("Its query is left out: Turing sends none.")
        path = urlsplit(bare).path.rstrip("/")
        if self.vendor == "anthropic" and path and not path.endswith(("/v1", "/messages")):
            return f"{bare.rstrip('/')}/v1"  # as LiteLLM adds it
        return bare

    def _options(self) -> Json:
        options, schema = {}, vendors()[self.vendor].options_schema["properties"]
        for name, theirs in _OPTIONS.get(self.vendor, {}).items():
            if given := self.params[theirs] or self.source["litellm_settings"][theirs]:
                options[name] = self.variables.public(given)
                if not given.variable and setting_fault(schema[name], options[name]):
                    raise Unfit(given, f"Turing's option {name} does not take this value.")
        if self.vendor == "bedrock" and "region" not in options:
            options["region"] = self.variables.if_set("AWS_REGION_NAME")
        if self.vendor == "vertex":
            if "project" not in options:
                options["project"] = self.variables.named("VERTEXAI_PROJECT")
            if "region" not in options:
                options["region"] = self.variables.if_set("VERTEXAI_LOCATION") or "us-central1"
        return {name: value for name, value in options.items() if value}

    def _key(self) -> str:
        given, usual = self.params["api_key"], f"{self.provider.prefix}_API_KEY"
        is_hosted = vendors()[self.vendor].needs_key or self.provider.url
        if not given:
            return self.variables.named(usual) if is_hosted else self.variables.if_set(usual)
        if not is_hosted and _NO_KEY.fullmatch(given.spelling):
            given.take()
            return ""
        return self.variables.secret(given, self.name)

    def _azure_key(self) -> str:
        secret = self.params["client_secret"]
        refresh = self.source["litellm_settings"]["enable_azure_ad_token_refresh"]
        if self.params["api_key"] or not (secret or refresh or self.params["azure_ad_token"]):
            for name, theirs in _OPTIONS[self.vendor].items():
                if self.options.pop(name, None):
                    self.params[theirs].leave("The API key is used in its place.")
            return self._key()
        if secret and not self.options.keys() >= {"tenantId", "clientId"}:
            raise Unfit(secret, "It needs tenant_id and client_id beside it.")
        refresh.take()
        self.options["login"] = "entra"
        return self.variables.secret(secret, self.name)

    def _aws_key(self) -> str:
        key_id, secret = self.params["aws_access_key_id"], self.params["aws_secret_access_key"]
        if profile := self.params["aws_profile_name"]:
            profile.leave("Set AWS_PROFILE on the server, or give the account a role.")
        if external := self.variables.secret(self.params["aws_external_id"], ""):
            self.options["externalId"] = external
        if (key_id.variable, secret.variable) == ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            key_id.take(), secret.take()  # the server's own, which need no saying
        elif key_id and secret:
            self.options["accessKeyId"] = self.variables.secret(key_id, "")
            return self.variables.secret(secret, "")
        if "roleArn" in self.options:
            return ""
        return self.variables.secret(self.params["api_key"], self.name)


def _is_openai(url: str) -> bool:
    return not url or bool(re.fullmatch(r"(\w+\.)?api\.openai\.com", urlsplit(url).hostname or ""))
