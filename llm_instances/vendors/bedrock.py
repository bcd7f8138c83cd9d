"""Amazon Bedrock: Claude through Invoke, and any model through Converse."""

import asyncio
import os
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import msgspec

from capabilities.catalog import bedrock
from capabilities.catalog.properties import text
from capabilities.descriptor import merge, schema
from capabilities.messages import Json
from capabilities.target import Abilities, AllowedBetas
from llm_instances.vendors import aws_hosts, aws_signing, bedrock_models, claude_models
from llm_instances.vendors.base import DESTINATION, Endpoint, Http, Vendor, apply_rules
from llm_instances.vendors.retirements import Retirement, announced
from llm_instances.wires.anthropic.request import api_version
from llm_instances.wires.base import Call, Embeddings
from llm_instances.wires.bedrock_converse.embeddings import for_model
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.event_stream import EventStream
from llm_instances.wires.fields import without
from llm_instances.wires.framing import Framing
from llm_instances.wires.reranking import BuildRerank, build_bedrock_rerank

# Bedrock answers 400 to a beta that it does not know.
KNOWN_BETAS = (
    "compact-2026-01-12",
    "computer-use-2025-01-24",
    "computer-use-2025-11-24",
    "context-1m-2025-08-07",
    "context-management-2025-06-27",
    "dev-full-thinking-2025-05-14",
    "fine-grained-tool-streaming-2025-05-14",
    "interleaved-thinking-2025-05-14",
    "output-128k-2025-02-19",
    "token-efficient-tools-2025-02-19",
)
BETAS_VARIABLE = "AWS_ALLOWED_ANTHROPIC_BETA"
_REGION_IN_URL = re.compile(r"bedrock-(?:runtime|mantle)(?:-fips)?\.([a-z0-9-]+)\.")
_ROLE = r"^arn:[a-z-]+:iam::\d+:role/[\w+=,.@/-]+$"
_PROFILE_PREFIX = re.compile(r"^(us|us-gov|eu|apac|jp|au|ca|global)\.")
_NO_SCHEMAS = re.compile(
    r"output_config\.format: Extra inputs|does(n't| not) support (the outputConfig|structured out)"
    r"|tools\.\d+\.(custom|toolSpec)\.strict: Extra inputs"
)


class Bedrock(Vendor):
    def default_wire(self, model: str) -> str:
        return "anthropic" if "claude" in model.lower() else "bedrock-converse"

    def family(self, endpoint: Endpoint) -> str:
        # An inference profile's ARN does not name its model, but the choice of wire does.
        return "anthropic" if "claude" in endpoint.model.lower() else endpoint.wire.family

    def abilities(self, endpoint: Endpoint) -> Abilities:
        if self.family(endpoint) != "anthropic":
            return apply_rules(bedrock_models.NEWEST, bedrock_models.RULES, endpoint.model)
        claude = apply_rules(claude_models.NEWEST, claude_models.RULES, endpoint.model)
        claude = apply_rules(claude, claude_models.ON_BEDROCK, endpoint.model)
        return claude.changed(claude_models.CLOUD_LIMITS)

    def learn(self, endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
        # Which models take a schema here keeps changing, and the reports disagree.
        if error.status == 400 and _NO_SCHEMAS.search(error.message):
            return {"unsupported": {"structured-outputs"}}
        return {}

    def retirement(self, endpoint: Endpoint) -> Retirement | None:
        return announced(self.id, _PROFILE_PREFIX.sub("", endpoint.model.rpartition("/")[2]))

    def betas(self) -> AllowedBetas:
        listed = os.environ.get(BETAS_VARIABLE)
        names = KNOWN_BETAS if listed is None else listed.replace(",", " ").split()
        return AllowedBetas(frozenset(names), BETAS_VARIABLE)

    def check(self, endpoint: Endpoint) -> None:
        if endpoint.wire.id == "anthropic" and not re.search(r"claude|^arn:", endpoint.model, re.I):
            raise ValueError(
                f"{endpoint.model} is not Claude, so its wire must be bedrock-converse."
            )
        self.check_login(endpoint)

    def check_login(self, endpoint: Endpoint) -> None:
        options = endpoint.options
        if options.get("accessKeyId") and not endpoint.api_key:
            raise ValueError("An access key id needs its secret access key, as the API key.")
        if options.get("roleArn") and _bearer(endpoint):
            raise ValueError('A Bedrock API key assumes no role. Remove it, or add "accessKeyId".')

    def region(self, endpoint: Endpoint) -> str | None:
        """None if it is left to an AWS profile that cannot be read."""
        in_url = _REGION_IN_URL.search(endpoint.url)
        chosen = endpoint.options.get("region") or (in_url and in_url[1])
        return chosen or aws_hosts.configured_region()

    def default_url(self, endpoint: Endpoint) -> str:
        return aws_hosts.runtime_url(self.region(endpoint) or aws_hosts.DEFAULT_REGION)

    def base(self, endpoint: Endpoint) -> str:
        return re.sub(r"/model/.+/(invoke|converse)[\w-]*$", "", super().base(endpoint))

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        path, body, headers = call.path, call.body, {}
        if body and path.startswith("/messages") and not body.keys().isdisjoint(bedrock.FIELDS):
            headers, body = _invoke_headers(body), without(body, *bedrock.FIELDS)
        if path.startswith("/messages/count_tokens") and (mantle := _counter(endpoint, base)):
            named = (body or {}) | {"model": _PROFILE_PREFIX.sub("", endpoint.model)}
            return self.on_mantle(endpoint, mantle, replace(call, body=named))
        betas = [beta for beta in call.betas if beta in self.betas().names]
        extra = {"anthropic_beta": betas} if betas else {}
        if body is None:
            # Listing belongs to the control plane, which has a host of its own.
            base = base.replace("//bedrock-runtime", "//bedrock", 1)
        elif path.startswith("/messages"):
            path, body = _as_invoke(endpoint.model, call, body | extra)
        elif extra:
            body = merge(body, {"additionalModelRequestFields": extra})
        if path == "/count-tokens":
            # It takes a model's own id, and not an inference profile's.
            path = _model_path(_PROFILE_PREFIX.sub("", endpoint.model), "count-tokens")
        if _bearer(endpoint):
            headers["authorization"] = f"Bearer {endpoint.api_key}"
        return Http(call.method, base + path, headers, body)

    def on_mantle(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        headers = {"anthropic-version": call.version or api_version(call.body)}
        if betas := [beta for beta in call.betas if beta in self.betas().names]:
            headers["anthropic-beta"] = ",".join(betas)
        if _bearer(endpoint):
            headers["authorization"] = f"Bearer {endpoint.api_key}"
        return Http(call.method, base + call.path, headers, call.body)

    def signing_name(self, http: Http) -> str:
        return "bedrock-mantle" if http.url.startswith("https://bedrock-mantle.") else "bedrock"

    async def sign(self, endpoint: Endpoint, http: Http, payload: bytes) -> None:
        if _bearer(endpoint) and endpoint.url:
            return
        if not (region := self.region(endpoint)):  # a guess could send the prompt abroad
            message = "The server's AWS profile cannot be read. Mend it, or set the option region."
            raise ProviderError(message, 401, code="no_region")
        if not _bearer(endpoint):
            service = self.signing_name(http)
            await asyncio.to_thread(aws_signing.sign, endpoint, http, payload, region, service)

    def framing(self, endpoint: Endpoint) -> type[Framing]:
        return EventStream

    def embeddings(self, endpoint: Endpoint) -> Embeddings | None:
        return for_model(endpoint.model)

    def reranking(self, endpoint: Endpoint) -> BuildRerank | None:
        return build_bedrock_rerank if "rerank" in endpoint.model else None

    def explain(self, endpoint: Endpoint, error: ProviderError) -> str:
        if error.status in (401, 403):
            return (
                "Check the instance's API key or the server's AWS credentials, and that they may "
                f"use this model in {self.region(endpoint) or 'its region'}."
            )
        if "on-demand throughput" in error.message:
            return f"Name an inference profile as the model, such as global.{endpoint.model}."
        return super().explain(endpoint, error)

    def list_models(self, endpoint: Endpoint) -> Call | None:
        return Call("/inference-profiles?maxResults=1000", method="GET")

    def read_models(self, endpoint: Endpoint, body: Json) -> list[str]:
        return [profile["inferenceProfileId"] for profile in body["inferenceProfileSummaries"]]


def _bearer(endpoint: Endpoint) -> bool:
    """Whether its key is a Bedrock API key, and not the secret half of an access key."""
    return bool(endpoint.api_key) and not endpoint.options.get("accessKeyId")


def _counter(endpoint: Endpoint, base: str) -> str:
    """Mantle's URL, if only it counts for this model. A private or FIPS host is never left."""
    public = re.fullmatch(r"https://bedrock-runtime\.([a-z0-9-]+)\.amazonaws\.com", base)
    model = endpoint.model.lower()
    if not public or "claude" not in model or model.startswith("arn:"):
        return ""
    is_older = re.search(claude_models.COUNTED_BY_BEDROCK, model)
    return "" if is_older else aws_hosts.mantle_url(public[1])


def _model_path(model: str, action: str) -> str:
    return f"/model/{quote(model, safe='')}/{action}"


def _invoke_headers(body: Json) -> dict[str, str]:
    return {
        f"x-amzn-bedrock-{header}": body[field][name].strip()
        for field, name, header in (
            ("guardrailConfig", "guardrailIdentifier", "guardrailidentifier"),
            ("guardrailConfig", "guardrailVersion", "guardrailversion"),
            ("serviceTier", "type", "service-tier"),
            ("performanceConfig", "latency", "performanceconfig-latency"),
        )
        if body.get(field)
    }


def _as_invoke(model: str, call: Call, messages_body: Json) -> tuple[str, Json]:
    body = without(messages_body, "model", "stream")
    body["anthropic_version"] = "bedrock-2023-05-31"
    if call.path.startswith("/messages/count_tokens"):
        # Bedrock counts a whole Invoke body, which must have a valid limit.
        body["max_tokens"] = (body.get("thinking") or {}).get("budget_tokens", 0) + 1
        counted = b64encode(msgspec.json.encode(body)).decode()
        return "/count-tokens", {"input": {"invokeModel": {"body": counted}}}
    return _model_path(model, "invoke-with-response-stream" if call.stream else "invoke"), body


BEDROCK = Bedrock(
    id="bedrock",
    label="Amazon Bedrock",
    wires=("anthropic", "bedrock-converse"),
    base_path="",
    needs_key=False,
    key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
    default_model="global.anthropic.claude-sonnet-5-6",
    options_schema=schema(
        region=text(
            "Region", "If empty: AWS_REGION, or the AWS profile's.", pattern=r"^[a-z0-9-]+$"
        )
        | DESTINATION,
        roleArn=text("Role", "The ARN of an IAM role to assume.", pattern=_ROLE) | DESTINATION,
        externalId=text("External id", "If the role asks for one.", pattern=r"^[\w+=,.@:/-]{2,}$")
        | DESTINATION,
        accessKeyId=text("Access key id", "The API key is then its secret.", pattern=r"^\w+$")
        | DESTINATION,
    ),
    lacks=claude_models.CLOUD_LACKS | {"anthropic-web-search"},
    price_provider="aws",
)
