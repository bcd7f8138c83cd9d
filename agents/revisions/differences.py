"""What differs between two revisions: in their settings, their prompts and their verdicts."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff

import msgspec
from django.utils.text import capfirst

from agents.chat.compiled import CompiledAgent
from agents.models import Agent, AgentRevision
from agents.relations import relations
from agents.revisions import values
from capabilities.ask import ExecutorStatuses
from capabilities.names import without_keys
from capabilities.registry import label_of
from capabilities.verdicts import Status, Verdict
from llm_instances.connection import Connection
from llm_instances.vendors import vendors

BY_CAPABILITY = ("request_options_json", "capability_config_json")


@dataclass(frozen=True)
class SettingChange:
    label: str
    before: str
    after: str


@dataclass(frozen=True)
class VerdictChange:
    connection: Connection
    key: str
    label: str
    change: str  # gains, loses, or else its new state
    now: Verdict | None

    @property
    def why(self) -> str:
        return f"{self.now.message} {self.now.fix}".rstrip() if self.now and self.now.reason else ""

    def __str__(self) -> str:
        on = f"on {self.connection.title}"
        said = (
            f"{capfirst(self.change)} {self.label} {on}."
            if self.change in ("gains", "loses")
            else f"{capfirst(self.label)} {on}: {self.change}."
        )
        return f"{said} {without_keys(self.why)}".rstrip()


class Snapshot:
    """A revision, to be compared. Its verdicts are those of today's gates."""

    def __init__(self, revision: AgentRevision, known: ExecutorStatuses | None = None) -> None:
        self.revision = revision
        agent = values.thaw(revision)
        self.prompt = agent.system_prompt
        instances = [row for row in agent.bound_instances() if row.vendor in vendors()]
        self.compiled = CompiledAgent(agent, known, instances)
        self.settings = dict(_settings(revision, revision.names | values.names_in(agent)))


class Difference:
    def __init__(self, old: Snapshot | None, new: Snapshot) -> None:
        self.against = old and old.revision.number
        self.prompts = old.prompt if old else "", new.prompt
        before = old.settings if old else {}
        self.settings = [
            SettingChange(label, before.get(label, ""), new.settings.get(label, ""))
            for label in new.settings | before
            if before.get(label, "") != new.settings.get(label, "")
        ]
        self.verdicts = [*verdict_changes(old.compiled if old else None, new.compiled)]

    @property
    def changed(self) -> list[str]:
        prompt = ["System prompt"] if self.prompts[0] != self.prompts[1] else []
        return prompt + [change.label for change in self.settings]

    @property
    def prompt_diff(self) -> str:
        old, new = (prompt.splitlines() for prompt in self.prompts)
        return "\n".join(list(unified_diff(old, new, lineterm=""))[2:])


def between(old: AgentRevision | None, new: AgentRevision) -> Difference:
    after = Snapshot(new)
    return Difference(Snapshot(old, after.compiled.executor_statuses) if old else None, after)


def baseline(revision: AgentRevision) -> AgentRevision | None:
    """What to compare it with: what publishing it would replace, or else the one before."""
    others = revision.agent.revisions
    earlier = others.filter(number__lt=revision.number)
    return (earlier if revision.is_live else others.filter(is_live=True)).first()


def verdict_changes(old: CompiledAgent | None, new: CompiledAgent) -> Iterator[VerdictChange]:
    before = _verdicts(old) if old else {}
    labels = {a.attached.key: a.attached.label for c in (old, new) if c for a in c.attachments}
    after = _verdicts(new)
    for connection in (each for each in new.connections if each.enabled):
        # A new instance is compared with the one that used to answer.
        earlier = before.get(connection.id, next(iter(before.values()), {}))
        for key in earlier | after[connection.id]:
            was, now = earlier.get(key), after[connection.id].get(key)
            label = labels[key][:1].lower() + labels[key][1:] if key in labels else label_of(key)
            if _fires(was) != _fires(now):
                yield VerdictChange(
                    connection, key, label, "gains" if _fires(now) else "loses", now
                )
            elif now and not (was and (was.status, was.reason) == (now.status, now.reason)):
                yield VerdictChange(connection, key, label, status_label(now), now)


def status_label(verdict: Verdict) -> str:
    if verdict.status is Status.ACTIVE:
        return "fires in part" if verdict.reason and not verdict.by_design else "fires"
    return "stands by" if verdict.by_design else str(verdict.status)


def _verdicts(compiled: CompiledAgent) -> dict[str, dict[str, Verdict]]:
    return {
        connection.id: {v.key: v for v in compiled.bind(connection).plan.verdicts}
        for connection in compiled.connections
        if connection.enabled
    }


def _fires(verdict: Verdict | None) -> bool:
    return bool(verdict and verdict.status is Status.ACTIVE)


def _settings(revision: AgentRevision, names: dict[str, str]) -> Iterator[tuple[str, str]]:
    """All but the prompt, as (label, text)."""
    value = revision.settings
    yield "Instances", " → ".join(names[pk] for pk in value["instances"])
    picks = value["native_capabilities"]
    yield "Tools", "All that the instance enables" if picks is None else _picked(picks)
    for relation in relations():
        yield str(relation.form_field.label), "\n".join(relation.describe(value, names))
    yield "Approved by", names.get(value["approval_team"], "")
    for name in values.FROZEN:
        label = capfirst(str(Agent._meta.get_field(name).verbose_name))  # type: ignore[union-attr]
        if name in BY_CAPABILITY:
            for key, chosen in value[name].items():
                yield f"{label}: {label_of(key)} ({key})", _text(chosen)
        elif name not in ("system_prompt", "native_capabilities"):
            yield label, _text(value.get(name))


def _picked(keys: list[str]) -> str:
    return "\n".join(f"{label_of(key)} ({key})" for key in keys)


def _text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case list():
            return "\n".join(value)
        case dict():
            return msgspec.json.format(msgspec.json.encode(value)).decode()
    return "" if value is None else str(value)
