"""Which instance answers: the first that can, and the next when that one fails."""

from agents.chat.blueprint import Blueprint, Outfit
from agents.chat.contract import Fallback
from llm_instances.wires.errors import ProviderError
from turing.core.problems import Problem


class Lineup:
    """Lasts for one turn, so an instance that failed is not tried again in it."""

    def __init__(self, blueprint: Blueprint, instance_id: str | None = None) -> None:
        self.blueprint = blueprint
        self.connections = blueprint.candidates(instance_id)
        self.passed_over: list[Fallback] = []

    def current(self, inputs: frozenset[str]) -> Outfit:
        """A strict agent passes over an instance that would drop something, or else refuses."""
        outfits = (self.blueprint.outfit(connection, inputs) for connection in self.connections)
        if not self.blueprint.agent.strict:
            return next(outfits)
        first, *others = outfits
        if not first.plan.dropped:
            return first
        detail = " ".join(f"{verdict.message} {verdict.fix}" for verdict in first.plan.dropped)
        if all(other.plan.dropped for other in others):
            detail = f"This agent is strict, so it does not answer with less. {detail}"
            raise Problem(400, "capability_dropped", detail, degraded=first.plan.degraded)
        self._pass_over("capability_dropped", detail)
        return self.current(inputs)

    def has_next(self, inputs: frozenset[str]) -> bool:
        return any(
            not (self.blueprint.agent.strict and self.blueprint.outfit(other, inputs).plan.dropped)
            for other in self.connections[1:]
        )

    def recover(self, error: ProviderError, inputs: frozenset[str]) -> bool:
        """Get ready to ask again after a failure with no output. False if nothing would help."""
        if wiser := self.connections[0].wiser_for(error):
            self.connections[0] = wiser
            self.blueprint.remember(wiser)
            return True
        if error.another_instance_may_answer and self.has_next(inputs):
            self._pass_over(error.code or "provider_error", error.message)
            return True
        return False

    def _pass_over(self, code: str, detail: str) -> None:
        self.passed_over.append(Fallback(self.connections.pop(0).id, code, detail))
