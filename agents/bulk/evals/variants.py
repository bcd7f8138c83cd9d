"""The versions of an agent that a run compares: by revision, prompt, instance or switch."""

from functools import partial
from typing import Any, Literal

from msgspec import Struct, json

from agents.chat.compiled import CompiledAgent
from agents.models import Agent
from agents.revisions.running import DRAFT, Which, agent_at
from capabilities.config import InvalidConfig, switched_off
from capabilities.descriptor import Kind
from capabilities.picks import check_options, check_picks
from capabilities.registry import registry
from llm_instances.models import LlmInstance
from turing.core import config_cache

LIVE: Literal["live"] = "live"


class Variant(Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    label: str = ""
    llm_instance_id: str = ""
    capability: str = ""
    value: Any = True  # false switches the capability off; an option may take its own value
    # In place of the run's. A run has "live" as the number that it had when the run started.
    revision: int | Literal["live"] | None = None
    prompt: str | None = None

    def starts_from(self, base: Which) -> Which:
        return None if self.revision == LIVE else self.revision or base

    @property
    def switches_off(self) -> bool:
        return bool(self.capability) and switched_off(self.value)


AS_CONFIGURED = Variant("As configured")


def compile_with(agent: Agent, instance: LlmInstance | None) -> CompiledAgent:
    """Compile an agent that may also answer on `instance`, bound to it or not."""
    instances = dict.fromkeys(filter(None, [*agent.bound_instances(), instance]))
    return CompiledAgent(agent, instances=list(instances))


def compiled_for(agent_id: Any, variant: Variant, revision: Which = DRAFT) -> CompiledAgent:
    """Compile a variant, under the usual gates. Raises `InvalidConfig` or `Problem`."""
    agent, instance = agent_at(variant.starts_from(revision), use=False, pk=agent_id), None
    if variant.prompt is not None:
        agent.system_prompt = variant.prompt
    if variant.llm_instance_id:
        instance = LlmInstance.objects.get(pk=variant.llm_instance_id)
    if variant.capability and registry()[variant.capability].kind is Kind.TOOL:
        agent.native_capabilities = _picks(compile_with(agent, instance), variant)
        check_picks(agent.native_capabilities)
    elif variant.capability:
        own = agent.request_options_json.get(variant.capability)
        keeps_own = variant.value is True and own is not None and not switched_off(own)
        agent.request_options_json[variant.capability] = own if keeps_own else variant.value
        check_options(agent.request_options_json)
    return compile_with(agent, instance)


async def current_compiled(agent_id: Any, variant: Variant, revision: Which) -> CompiledAgent:
    """Get a variant from the config cache, so that a closed gate binds a run at once."""
    key = ("variant", agent_id, revision, json.encode(variant))
    return await config_cache.cached(key, partial(compiled_for, agent_id, variant, revision))


def _picks(compiled: CompiledAgent, variant: Variant) -> list[str]:
    if not isinstance(variant.value, bool):
        raise InvalidConfig(f"{variant.capability} is a tool, so its value is true or false.")
    known, picks = registry(), compiled.agent.native_capabilities
    if picks is None:
        plan = compiled.bind(compiled.candidates(variant.llm_instance_id)[0]).plan
        picks = [key for key in plan.active if key in known and known[key].is_native_tool]
    switched = known[variant.capability]
    # An agent has one native pick for each function, whichever vendor's it is.
    rivals = {switched.key} | {
        other.key
        for other in known.values()
        if switched.is_native_tool and other.is_native_tool and other.function == switched.function
    }
    return [key for key in picks if key not in rivals] + [switched.key] * variant.value
