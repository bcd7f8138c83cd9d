"""Make a tuned model an instance, and put a student in front of its teacher."""

from django.db import transaction

from agents.bulk.distillation.models import Distillation, Tuning
from agents.chat.compiled import CompiledAgent
from agents.models.agent import Agent
from agents.saving import save_agent
from capabilities.plan import Plan
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances.models import LlmInstance
from turing.core.problems import Problem

# What users may attach, so that losing the sight of it shows too.
_INPUTS = frozenset({"image", "pdf"})


def enrol(tuning: Tuning, model: str) -> LlmInstance:
    """Create an instance for a tuned model, on its host's account and with its gates."""
    host, distillation = tuning.instance, tuning.distillation
    host.shared_account()
    shared = ("vendor", "provider_account", "wire", "provider_options_json", "timeout_seconds")
    student = LlmInstance.objects.create(
        title=f"{distillation.title[:190]} (student)",
        model_name=model,
        **{name: getattr(host, name) for name in shared},
    )
    for gate in host.gates.all():
        gate.pk, gate.instance = None, student
        gate.save()
    for row in (tuning, distillation):
        row.student = student
        row.save(update_fields=["student"])
    return student


def order_after(distillation: Distillation, student: LlmInstance) -> list[LlmInstance]:
    bound = distillation.agent.bound_instances()
    return list(dict.fromkeys([student, distillation.teacher, *bound]))


def is_promoted(distillation: Distillation) -> bool:
    return [distillation.student] == distillation.agent.bound_instances()[:1]


def losses(distillation: Distillation, student: LlmInstance) -> list[Verdict]:
    """What the agent gets from its first instance now, and would not get from the student."""
    agent = CompiledAgent.agents().get(pk=distillation.agent_id)
    before = _plan(agent, agent.bound_instances() or [distillation.teacher])
    after = _plan(agent, order_after(distillation, student))
    already = {(verdict.key, verdict.status) for verdict in before.degraded}
    lost = [verdict for verdict in after.degraded if (verdict.key, verdict.status) not in already]
    # An agent that takes whatever its instance enables is not told of what the next one lacks.
    judged = {verdict.key for verdict in after.verdicts}
    for verdict in before.verdicts:
        if verdict.status is Status.ACTIVE and verdict.key not in judged:
            said = f"“{student}” does not offer {verdict.key}."
            fix = "Enable it, or one that does the same job, on that instance."
            lost.append(Verdict(verdict.key, Status.DROPPED, Reason.INSTANCE_GATE_OFF, said, fix))
    return lost


@transaction.atomic
def promote(distillation: Distillation, accepted: list[str]) -> list[LlmInstance]:
    """Put the student first, unless the agent would lose a key that is not `accepted`."""
    distillation.lock()
    student = distillation.require_student()
    lost = losses(distillation, student)
    if unseen := [verdict.key for verdict in lost if verdict.key not in accepted]:
        detail = f"The agent would lose {', '.join(unseen)}. Accept that, or fix it first."
        raise Problem(409, "capabilities_lost", detail, losses=lost)
    order = order_after(distillation, student)
    save_agent(distillation.agent, update_fields=[], instances=order)
    return order


def _plan(agent: Agent, order: list[LlmInstance]) -> Plan:
    compiled = CompiledAgent(agent, instances=order)
    return compiled.bind(compiled.connections[0], _INPUTS).plan
