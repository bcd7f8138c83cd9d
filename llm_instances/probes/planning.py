"""Turn a recipe into a request and a price, without calling anyone."""

from dataclasses import dataclass, replace
from decimal import Decimal

from capabilities.ask import Ask, AttachedTools, Sampling
from capabilities.descriptor import Capability, Kind
from capabilities.events import Usage
from capabilities.messages import Message, Text
from capabilities.plan import Plan, Request
from capabilities.registry import offered_on, with_needed_tools
from capabilities.resolver import resolve
from capabilities.target import Target
from llm_instances.connection import Connection
from llm_instances.probes.models import Outcome
from llm_instances.probes.recipes import Recipe, recipe_for
from llm_instances.usage.estimates import prompt_tokens
from llm_instances.usage.prices import cost

# Room for a model that reasons unasked, or the limit would end its reply before the evidence.
REASONING_TOKENS = 2048


@dataclass(frozen=True)
class ProbeFinding:
    outcome: Outcome
    detail: str


@dataclass(frozen=True)
class Probe:
    """A probe that is ready to be sent."""

    capability: Capability
    recipe: Recipe
    request: Request

    def estimate(self, connection: Connection) -> Decimal | None:
        """The cost if each reply runs to its limit, or None if the price is unknown."""
        recipe, request = self.recipe, self.request
        output = request.plan.sampling.max_output_tokens or recipe.output_tokens
        prompt = prompt_tokens(request) + recipe.added_tokens
        usage = Usage(prompt, output, web_searches=recipe.searches)
        price = cost(connection, connection.endpoint.model, usage)
        return None if price is None else price * recipe.calls


def enabled_on(target: Target) -> list[Capability]:
    return [capability for capability in offered_on(target) if capability.allowed(target)]


def prepare(capability: Capability, target: Target) -> Probe | ProbeFinding:
    """The probe to send, or what is known without sending one."""
    key, recipe = capability.key, recipe_for(capability)
    if isinstance(recipe, str):
        return ProbeFinding(Outcome.UNPROBEABLE, recipe)
    plan = _plan(capability, recipe, target)
    if not plan.fires(key):
        verdict = next(verdict for verdict in plan.verdicts if verdict.key == key)
        return ProbeFinding(Outcome.STOPPED, f"{verdict.message} {verdict.fix}".strip())
    sites = plan.active[key].get("allowedDomains") or ["example.com"]
    prompt = Text(recipe.prompt.format(site=sites[0]))
    request = Request(
        plan=plan,
        messages=[Message("user", [*recipe.files, prompt])],
        system=recipe.system,
        tools=recipe.tools,
        cache_key="turing-probe",
    )
    return Probe(capability, recipe, request)


def _plan(capability: Capability, recipe: Recipe, target: Target) -> Plan:
    key, is_tool = capability.key, capability.kind is Kind.TOOL
    limit = recipe.output_tokens + REASONING_TOKENS * target.abilities.reasons_by_default
    ask = Ask(
        picks=with_needed_tools(capability) if is_tool else (),
        options={} if is_tool else {key: recipe.value},
        configs={key: recipe.config},
        sampling=Sampling(max_output_tokens=limit if recipe.capped else None),
        inputs=frozenset("pdf" for file in recipe.files if file.media_type == "application/pdf"),
        attached=tuple(
            AttachedTools(t.name, t.name, (t.name,), searchable=True) for t in recipe.tools
        ),
        executors={key: ()},
    )
    plan = resolve(ask, target)
    if plan.fires(key) or not recipe.helped_by:
        return plan
    return resolve(replace(ask, options={**ask.options, **recipe.helped_by}), target)
