"""Put the new file together, with notes on what it needs and what it lacks."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from django.core.exceptions import ValidationError

from capabilities.messages import Json
from turing.gateway.models.key import validate_value
from turing.manifest.litellm.deployments import Deployments
from turing.manifest.litellm.routes import Routes
from turing.manifest.litellm.source import Source, Unfit, UnreadableFile
from turing.manifest.litellm.variables import Variables
from turing.manifest.sections import ACCOUNTS, BUDGETS, INSTANCES, KEYS, ROUTES, VERSION
from turing.manifest.snapshot import dump

_REQUEST = "Have clients send it, or put it in an agent."
_TRACES = "Turing sends OpenTelemetry traces: set OTEL_EXPORTER_OTLP_ENDPOINT."
# What to do about a setting that is left behind, by its own name.
_ADVICE = {
    "database_url": "Give Turing a database of its own in DATABASE_URL.",
    "api_version": "Turing calls Azure's v1 API, which has no versions.",
    "azure_ad_token": "The account logs in with the server's own identity instead.",
    "vertex_credentials": "Set GOOGLE_APPLICATION_CREDENTIALS on the server.",
    "drop_params": "Turing leaves out what a model refuses, and says so. A strict key refuses.",
    "routing_strategy": "A route draws by weight.",
    "stream_timeout": "The instance's one timeout is for any silence.",
    "content_policy_fallbacks": "A request that a provider forbids is sent nowhere else.",
    "access_groups": "Grant models to keys, or limit a team's instances.",
    "alerting": "Add a channel under Alerts.",
    **dict.fromkeys(("allowed_fails", "cooldown_time"), "Three failures rest it for 30 seconds."),
    **dict.fromkeys(("callbacks", "success_callback", "failure_callback"), _TRACES),
    **dict.fromkeys(("temperature", "top_p", "max_tokens", "reasoning_effort", "seed"), _REQUEST),
    **dict.fromkeys(("redis_host", "redis_port", "redis_password"), "Set REDIS_URL."),
}


@dataclass(frozen=True)
class Conversion:
    yaml: str
    notes: list[str]

    def __str__(self) -> str:
        return "".join(f"# {note}".rstrip() + "\n" for note in self.notes) + self.yaml


def convert(file: str) -> Conversion:
    """Raises `UnreadableFile`."""
    try:
        source = Source(file)
        if not source.items("model_list"):
            raise UnreadableFile(f"{file} has no model_list with a list of models under it.")
        return _convert(source)
    except Unfit as unfit:
        raise UnreadableFile(f"{unfit.setting.place}: {unfit.setting.name}: {unfit}") from None


def _convert(source: Source) -> Conversion:
    variables = Variables(source)
    found = Deployments(source, variables)
    routes, shared = Routes(source, found).entries(), source["litellm_settings"]
    found.budget("install", shared["max_budget"], shared["budget_duration"])
    found.budget(
        "user", shared["max_internal_user_budget"], shared["internal_user_budget_duration"]
    )
    if (strategy := source["router_settings"]["routing_strategy"]).value == "simple-shuffle":
        strategy.take()
    made = {ACCOUNTS: found.accounts, INSTANCES: found.instances, ROUTES: routes}
    made |= {KEYS: _master_key(source, variables), BUDGETS: found.budgets}
    yaml = dump({"version": VERSION} | {s.name: entries for s, entries in made.items() if entries})
    needed = {name: place for name, place in variables.origins.items() if f"${{{name}}}" in yaml}
    # A name in the old file must not end the comment that it is put in.
    notes = ("".join(filter(str.isprintable, note)) for note in _notes(source, needed))
    return Conversion(yaml, list(notes))


def _master_key(source: Source, variables: Variables) -> Json:
    """Many apps call with it. Here it is a key for every model, and opens no admin."""
    if not (given := source["general_settings"]["master_key"]):
        return {}
    value = given.spelling
    if name := given.variable:  # which may be set only where the file is applied
        value = source["environment_variables"][name].spelling or os.environ.get(name, "")
    try:
        if value:
            validate_value(value)
    except ValidationError as error:
        given.leave(error.messages[0])
        return {}
    return {"litellm-master": {"title": "LiteLLM's master key", "key": variables.secret(given, "")}}


def _notes(source: Source, variables: dict[str, str]) -> Iterator[str]:
    """They name settings and never quote them, as any value may be a secret."""
    if variables:
        yield "Set these variables for `turing apply`:"
        for name, place in variables.items():
            yield f"  {name}, to the value at {place}" if place else f"  {name}"
    left = list(source.untaken())
    yield "Not carried:" if left else "Every setting was carried."
    for setting in left:
        why = setting.why or _ADVICE.get(str(setting.path[-1]), "")
        model = setting["model_name"].value
        named = f" ({model:.200})" if isinstance(model, str) else ""
        yield f"  {setting.place} {setting.name}{named}{': ' * bool(why)}{why}"
