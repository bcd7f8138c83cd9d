"""Which turns a replay takes, and what they should cost. It calls no model."""

from dataclasses import dataclass
from decimal import Decimal

from django.contrib.auth.models import User

from agents.bulk.datasets.estimate import USUAL_OUTPUT_TOKENS
from agents.bulk.replays import preference
from agents.bulk.replays.models import Replay
from agents.bulk.replays.sealed import HARMLESS, Record, SealedAgent
from agents.chat.compiled import CompiledAgent
from agents.chat.store import saved_reply
from agents.models import AgentRevision, Turn
from agents.review.access import readable_turns
from agents.revisions.running import DRAFT, agent_at
from capabilities.events import Usage
from capabilities.registry import registry
from llm_instances.connection import Connection
from llm_instances.usage import list_prices
from llm_instances.usage.estimates import CHARACTERS_PER_TOKEN, prompt_tokens
from llm_instances.usage.prices import cost
from turing.core.money import total_cost
from turing.core.problems import Problem

# The sample is drawn from this many times its size of the latest turns.
RECENT = 5


@dataclass(frozen=True)
class Forecast:
    revision: int
    turns: int
    judgements: int
    cost_usd: Decimal | None
    notes: list[str]
    warnings: list[str]


def prepare(replay: Replay, user: User, *, use: bool) -> tuple[CompiledAgent, list[Turn]]:
    """Settle the replay's revision, and draw its turns. Raises a `Problem` if it cannot run."""
    compiled = CompiledAgent(agent_at(replay.revision or DRAFT, use=use, pk=replay.agent_id))
    replay.revision = compiled.revision
    compiled.candidates(None)
    if replay.judge and not replay.judge.enabled:
        raise _not_ready(f"The judge “{replay.judge}” is disabled. An operator can enable it.")
    if not (turns := _sample(replay, user)):
        rated = f" that is rated {replay.rating}" if replay.rating else ""
        raise _not_ready(
            f"It needs a turn{rated} that a published revision other than {replay.revision} "
            "answered, and there is none that you may read. You may read your own and, with the "
            "reviewer role, those of an agent that is open to review."
        )
    return compiled, turns


def forecast(replay: Replay, user: User) -> Forecast:
    compiled, turns = prepare(replay, user, use=False)
    sealed = SealedAgent(compiled.refreshed(), Record([]))
    bound = sealed.bind(connection := compiled.candidates(None)[0])
    earlier = AgentRevision.objects.filter(
        agent=replay.agent_id, number__in={turn.revision for turn in turns}
    )
    prompts = dict(earlier.values_list("number", "value__system_prompt"))
    calls: list[tuple[Connection, Usage]] = []
    judge = replay.judge.connection() if replay.judge else None
    for turn in turns:
        then, messages = saved_reply(turn).usage, turn.messages
        rounds = sum(message.role == "assistant" for message in messages) or 1
        added = len(compiled.agent.system_prompt) - len(str(prompts.get(turn.revision or 0, "")))
        least = prompt_tokens(sealed.request(bound, messages[:1], ""))
        prompt = max(then.input_tokens // rounds + added // CHARACTERS_PER_TOKEN, least)
        answer = then.output_tokens or USUAL_OUTPUT_TOKENS
        calls.append((connection, Usage(prompt * rounds, answer, web_searches=then.web_searches)))
        if judge:
            shown = prompt + 2 * answer + len(preference.INSTRUCTION) // CHARACTERS_PER_TOKEN
            calls += [(judge, Usage(shown, preference.USUAL_TOKENS))] * 2

    list_prices.catch_up()
    prices = [(each, cost(each, each.endpoint.model, usage)) for each, usage in calls]
    unpriced = dict.fromkeys(each.title for each, price in prices if price is None)
    notes = ["It assumes that each turn takes as many calls and tokens as before, uncached."]
    notes += [f"The price of “{title}” is unknown. An operator can enter it." for title in unpriced]
    native = (registry()[key] for key in bound.plan.active if key in registry())
    if live := [c.label for c in native if c.is_native_tool and c.function in HARMLESS]:
        notes.append(f"The provider runs these for real: {', '.join(live)}.")
    if live := [entry.tool.spec.name for entry in bound.toolbox.entries if entry.tool.read_only]:
        notes.append(f"These only look things up, and run if need be: {', '.join(live)}.")
    assert replay.revision
    return Forecast(
        revision=replay.revision,
        turns=len(turns),
        judgements=len(calls) - len(turns),
        cost_usd=total_cost([price for _, price in prices]),
        notes=notes,
        warnings=[f"{verdict.message} {verdict.fix}".strip() for verdict in bound.plan.degraded],
    )


def _sample(replay: Replay, user: User) -> list[Turn]:
    """Real turns: not the tries of a draft, nor those of the very revision that is replayed."""
    drafts = AgentRevision.objects.filter(agent=replay.agent_id, published_at=None)
    turns = readable_turns(user).filter(
        conversation__agent=replay.agent_id, status__in=[Turn.Status.DONE, Turn.Status.FAILED]
    )
    turns = turns.exclude(revision__in=[replay.revision, *drafts.values_list("number", flat=True)])
    if replay.rating:
        turns = turns.filter(feedback__rating=replay.rating)
    recent = turns.order_by("-created_at").values_list("pk", flat=True)[: replay.size * RECENT]
    # Ids are random, so this is a fair draw, and the one whose cost was shown.
    drawn = Turn.objects.filter(pk__in=sorted(recent)[: replay.size])
    return list(drawn.select_related("conversation").order_by("-created_at"))


def _not_ready(why: str) -> Problem:
    return Problem(409, "replay_not_ready", f"The replay cannot run. {why}")
