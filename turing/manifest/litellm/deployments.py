"""From `model_list` to accounts, instances and their budgets."""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.utils.text import slugify

from capabilities import endpoint_gates
from capabilities.messages import Json
from llm_instances.connection import WILDCARD
from llm_instances.vendors import vendors
from turing.gateway.models import Route
from turing.manifest.litellm import providers
from turing.manifest.litellm.logins import Login
from turing.manifest.litellm.source import Layers, Setting, Source, Unfit
from turing.manifest.litellm.variables import Variables

_PRICES = {
    "input_cost_per_token": "inputPerMillion",
    "output_cost_per_token": "outputPerMillion",
    "output_cost_per_reasoning_token": "reasoningPerMillion",
    "cache_read_input_token_cost": "cacheReadPerMillion",
    "cache_creation_input_token_cost": "cacheWritePerMillion",
    "input_cost_per_audio_token": "inputAudioPerMillion",
    "output_cost_per_audio_token": "outputAudioPerMillion",
}
_SIZES = {"max_input_tokens": "contextWindow", "max_output_tokens": "maxOutputTokens"}
_PERIODS = {
    "minute": ("1m", "60s"),
    "hour": ("1h", "60m", "hourly"),
    "day": ("1d", "24h", "daily"),
    "week": ("7d", "1w", "weekly"),
    "month": ("30d", "1mo", "monthly"),
    "year": ("365d", "12mo"),
}
# An instance needs no telling which of these it is for.
_MODES = ("chat", "embedding")
# The endpoints that have a gate: LiteLLM's mode for each, and the models that need no mode there.
_MEDIA = {
    "images": ("image_generation", r"gpt-image|dall-e"),
    "transcription": ("audio_transcription", r"whisper|transcribe"),
    "speech": ("audio_speech", r"\btts\b"),
}
MAX_TIMEOUT, MAX_RETRIES, MAX_COST = 3600, 10, Decimal("0.1")


@dataclass(frozen=True)
class Deployment:
    slug: str  # its instance's
    model: str
    order: Decimal
    # By what LiteLLM may weigh it, in the order in which it looks.
    shares: tuple[Decimal | None, ...]


class Deployments:
    """Reads them all. `groups` has them by the names that clients use."""

    def __init__(self, source: Source, variables: Variables) -> None:
        self.source, self.variables = source, variables
        self.accounts: Json = {}
        self.instances: Json = {}
        self.budgets: Json = {}
        self.groups: dict[str, list[Deployment]] = {}
        self._slugs: dict[str, str] = {}  # by the entry that each heads, as JSON
        self._numbers = Counter[str]()
        listed = source.items("credential_list")
        self._credentials = {str(each["credential_name"].value): each for each in listed}
        for entry in source.items("model_list"):
            try:
                name = route_name(entry["model_name"], source.text(entry["model_name"]))
                deployment = self._read(entry, name)
                self.groups.setdefault(name, []).append(deployment)
            except Unfit as unfit:
                entry.leave(f"Left out whole, for its {unfit.setting.path[-1]}. {unfit}")

    def with_model(self, slug: str, model: str) -> str:
        """A copy of an instance whose model is a pattern, for one model."""
        instance = self.instances[slug] | {"title": model[:200], "modelName": model}
        return self._add(self.instances, f"{instance['providerAccount']} {model}", instance)

    def budget(self, whose: str, amount: Setting, duration: Setting) -> None:
        if not (usd := self.source.number(amount, 10**9)):
            return
        period = next((p for p, spelt in _PERIODS.items() if duration.value in spelt), None)
        if period is None:
            amount.leave(f"A budget in Turing is for one of: {', '.join(_PERIODS)}.")
            return
        duration.take()
        # LiteLLM counts a call with no known price as free.
        limit = {"maxUsd": _plain(round(usd, 10)), "allowUnpriced": True}
        self.budgets.setdefault(f"{whose}/{period}", {}).update(limit)

    def _read(self, entry: Setting, name: str) -> Deployment:
        source, own, info = self.source, entry["litellm_params"], entry["model_info"]
        label, credential = self._credential(own["litellm_credential_name"])
        params = Layers((own, credential, source["router_settings"]["default_litellm_params"]))
        provider, model, wire = self._model(params, name)
        login = Login(provider, params, source, self.variables)
        account = login.account()
        if login.vendor == "bedrock" and params["model_id"]:
            wire = wire or ("anthropic" if "claude" in model else "")
            model = source.text(params["model_id"])
        if info["mode"].value == "responses" and provider in ("openai", "azure"):
            wire = "openai-responses"
            info["mode"].take()
        elif info["mode"].value in _MODES:
            info["mode"].take()
        options = self._options(login.vendor, params, info)
        title = label or (provider if login.vendor == login.provider.vendor else "compatible")
        heading = self._add(self.accounts, title, account, titled=True)
        anywhere = Layers((*params.mappings, info, entry))
        instance = {
            "title": (f"{heading}: {model}" if WILDCARD in model else model)[:200],
            "providerAccount": heading,
            "modelName": model,
            "wire": wire,
            "providerOptionsJson": options,
            "pricesJson": self._prices(anywhere),
            "modelRulesJson": self._rules(info),
            "gates": self._gates(login.vendor, options.get("baseModel", model), info["mode"]),
        } | self._patience(params)
        rpm, tpm = source.number(anywhere["rpm"]), source.number(anywhere["tpm"])
        is_limited = bool(rpm or tpm or params["max_budget"])
        stem = f"{heading} {model.replace(WILDCARD, ' any ')}"
        slug = self._add(self.instances, stem, instance, apart=is_limited)
        rates = {"maxRequests": rpm, "maxTokens": tpm}
        if limits := {field: math.ceil(most) for field, most in rates.items() if most}:
            self.budgets[f"instance/{slug}/minute"] = limits
        self.budget(f"instance/{slug}", params["max_budget"], params["budget_duration"])
        order = source.number(params["order"])
        shares = source.number(params["weight"]), rpm, tpm
        return Deployment(slug, model, Decimal("inf") if order is None else order, shares)

    def _credential(self, reference: Setting) -> tuple[str, Setting]:
        if not (name := self.source.text(reference)):
            return "", reference
        if name not in self._credentials:
            raise Unfit(reference, "credential_list has none of that name.")
        self._credentials[name]["credential_name"].take()
        return name, self._credentials[name]["credential_values"]

    def _model(self, params: Layers, name: str) -> tuple[str, str, str]:
        given = params["model"]
        named = self.source.text(given), self.source.text(params["custom_llm_provider"])
        provider, model, wire = providers.split(*named)
        if not model or len(model) > 300 or not re.fullmatch(r"[!-~]+", model):
            raise Unfit(given, "It should be a provider and a model, as in openai/gpt-5.")
        if provider not in providers.PROVIDERS:
            fix = "If it speaks OpenAI's protocol, write openai/MODEL and give its api_base."
            raise Unfit(given, f"Turing has no vendor for {provider or model:.60}. {fix}")
        if model.count(WILDCARD) > name.count(WILDCARD):
            raise Unfit(given, "It has a * that its model_name does not fill in.")
        if provider.startswith("vertex") and not re.search(r"gemini|claude|embed|^\*$", model):
            raise Unfit(given, "On Vertex AI, Turing calls only Gemini and Claude.")
        return provider, model, "bedrock-converse" if provider == "bedrock_converse" else wire

    def _options(self, vendor: str, params: Layers, info: Setting) -> Json:
        if vendor == "azure-openai" and (base := info["base_model"] or params["base_model"]):
            return {"baseModel": self.source.text(base).rpartition("/")[2]}
        if vendor == "ollama" and (length := self.source.number(params["num_ctx"])):
            return {"numCtx": int(length)}
        return {}

    def _gates(self, vendor: str, model: str, mode: Setting) -> Json:
        """Open the endpoint that the model is for."""
        for kind, (its_mode, names) in _MEDIA.items():
            is_for_it = mode.value == its_mode if mode else re.search(names, model, re.IGNORECASE)
            if is_for_it and kind in vendors()[vendor].media:
                mode.take()
                return {endpoint_gates.KEYS[kind]: True}
        return {}

    def _prices(self, settings: Layers) -> Json:
        costs = {
            ours: self.source.number(settings[name], MAX_COST) for name, ours in _PRICES.items()
        }
        return {name: _plain(cost * 10**6) for name, cost in costs.items() if cost is not None}

    def _rules(self, info: Setting) -> Json:
        sizes = {ours: self.source.number(info[name]) for name, ours in _SIZES.items()}
        rules: Json = {name: int(size) for name, size in sizes.items() if size}
        if isinstance(info["supports_vision"].value, bool):
            rules["vision"] = info["supports_vision"].take().value
        return rules

    def _patience(self, params: Layers) -> Json:
        source, found = self.source, {}
        timeout = params["timeout"] or source.shared("timeout") or source.shared("request_timeout")
        retries = params["num_retries"] or params["max_retries"] or source.shared("num_retries")
        for name, given, least, most in (
            ("timeoutSeconds", timeout, 1, MAX_TIMEOUT),
            ("maxRetries", retries, 0, MAX_RETRIES),
        ):
            if (number := source.number(given)) is not None:
                found[name] = max(least, min(math.ceil(number), most))
                if number > most:
                    given.leave(f"It is lowered to {most:,}, which is the most.")
        return found

    def _add(
        self, section: Json, stem: str, entry: Json, *, apart: bool = False, titled: bool = False
    ) -> str:
        """Return its heading, which is an earlier entry's if that is the same and not `apart`."""
        entry = {name: value for name, value in entry.items() if value not in ("", {})}
        content = json.dumps(entry)
        if not apart and content in self._slugs:
            return self._slugs[content]
        slug = stem = slugify(re.sub(r"[./:@]", " ", stem))[:90] or "account"
        while slug in section:
            self._numbers[stem] += 1
            slug = f"{stem}-{self._numbers[stem] + 1}"
        section[slug] = ({"title": slug} if titled else {}) | entry
        if not apart:
            self._slugs[content] = slug
        return slug


def route_name(setting: Setting, name: str) -> str:
    """The name, if a route can have it."""
    try:
        Route(model=name).clean_fields(exclude=["overflow_route"])
    except ValidationError as error:
        raise Unfit(setting, error.messages[0]) from None
    if name.count(WILDCARD) > 1:
        raise Unfit(setting, "A pattern has one *.")
    return name


def _plain(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)
