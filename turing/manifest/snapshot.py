"""What is stored, in the shape of a file, and its export as YAML that diffs well."""

import json
import re
from dataclasses import dataclass
from typing import Any

import yaml

from agents.revisions import uses
from capabilities.messages import Json
from llm_instances.models import InstanceCapability
from turing.core import teams
from turing.core.fields import readable
from turing.core.rest.fields import SecretsField
from turing.manifest.reading import unquoted
from turing.manifest.secrets import SecretValue, concealed
from turing.manifest.sections import (
    AGENTS,
    INSTANCES,
    REFERENCES,
    ROUTES,
    SECTIONS,
    TEAM_FIELDS,
    TEAMS,
    VERSION,
    Section,
)

MAX_INLINE_LIST = 70
_DRAFT = "# The agent {} is its unpublished draft here. --published exports what clients get.\n"
# libyaml would escape an emoji, and so put the prompt around it on one line. While it writes, a
# private character and a number stand in for each.
_EMOJI = re.compile("[\ud800-\ue000\U00010000-\U0010ffff]")
_STAND_IN = re.compile("\ue000([0-9a-f]{6})")
_OTHER_BREAKS = re.compile("[\x85\u2028\u2029]")


@dataclass(frozen=True)
class Entry:
    section: Section
    heading: str
    fields: Json
    row: Any = None


# For each section, its rows by heading.
Rows = dict[Section, dict[str, Any]]
# By id.
Snapshot = dict[str, Entry]


def stored_rows() -> Rows:
    return {section: section.rows() for section in SECTIONS}


def snapshot(rows: Rows, earlier: Snapshot | None = None) -> Snapshot:
    """An `earlier` entry stands for as long as its row has not been read again."""
    entries: Snapshot = {}
    for section in SECTIONS:
        # A route may name a later one.
        entries |= {str(row.pk): Entry(section, name, {}) for name, row in rows[section].items()}
        for heading, row in rows[section].items():
            entry = (earlier or {}).get(str(row.pk))
            if not (entry and entry.row is row):
                entry = Entry(section, heading, entry_fields(section, heading, row, entries), row)
            entries[str(row.pk)] = entry
    return entries


def export(*, published: bool = False) -> str:
    """Agents are as `apply` would find them, which is their drafts, unless `published`."""
    file: Json = {"version": VERSION} | {section.name: {} for section in SECTIONS}
    variables: set[str] = set()
    rows = stored_rows()
    if published:
        rows[AGENTS] = dict(
            zip(rows[AGENTS], uses.as_published(rows[AGENTS].values()), strict=True)
        )
    for entry in snapshot(rows).values():
        words = entry.section.noun, entry.heading
        file[entry.section.name][entry.heading] = concealed(entry.fields, words, variables)
    if not teams.several():
        _drop_teams(file)
    drafts = () if published else uses.behind_drafts().values_list("agent__slug", flat=True)
    return "".join(map(_DRAFT.format, sorted(drafts))) + dump(file)


def _drop_teams(file: Json) -> None:
    """Say nothing of teams, unless the only one limits something."""
    entries = [entry for section in SECTIONS for entry in file[section.name].values()]
    limits = [team["llmInstances"] for team in file[TEAMS.name].values()]
    if all(
        limit is None
        for limit in (
            *limits,
            *(e.get(name) for e in entries for name in ("teams", "approvalTeam")),
        )
    ):
        del file[TEAMS.name]
        for entry in entries:
            for name in TEAM_FIELDS:
                entry.pop(name, None)


def entry_fields(section: Section, heading: str, row: Any, known: Snapshot) -> Json:
    fields: Json = {}
    for name, field in section.fields.items():
        value = field.get_attribute(row)
        if isinstance(field, SecretsField):
            secrets = json.loads(readable(value or "") or "{}")
            fields[name] = {key: _secret(text) for key, text in secrets.items()}
        elif field.write_only:
            fields[name] = _secret(value)
        elif getattr(value, "pk", value) is None:  # an empty reference comes wrapped
            fields[name] = None
        elif name == "members":
            fields[name] = sorted(user.username for user in row.members.all())
        else:
            fields[name] = _by_heading(name, field.to_representation(value), known)
    if fields[section.key] == heading:
        del fields[section.key]
    if section is ROUTES:
        del fields["llmInstances"]  # its targets say the same, and more
    if section is INSTANCES:
        gates = sorted(row.gates.all(), key=lambda gate: gate.key)
        fields["gates"] = {gate.key: _gate(gate) for gate in gates}
    return fields


def _by_heading(name: str, value: Any, known: Snapshot) -> Any:
    if name == "targets":
        named = [{"llmInstance": known[t.pop("llmInstanceId")].heading, **t} for t in value]
        return [{name: v for name, v in target.items() if v != ""} for target in named]
    if name == "mcpToolsJson":
        return dict(sorted((known[server].heading, tools) for server, tools in value.items()))
    if name not in REFERENCES or value is None:
        return value
    if not isinstance(value, list):
        return known[str(value)].heading
    headings = [known[key].heading for key in value]
    return headings if name == "llmInstances" else sorted(headings)


def _gate(row: InstanceCapability) -> Json:
    secrets = {n: _secret(v) for n, v in row.gate().config.items() if n not in row.config_json}
    return {"enabled": row.enabled, "configJson": row.config_json | dict(sorted(secrets.items()))}


def _secret(value: str | None) -> SecretValue | str:
    return SecretValue(value) if value else ""


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    style = None
    if _OTHER_BREAKS.search(text) or not isinstance(unquoted(text), str):
        style = '"'
    elif "\n" in text:
        style = "|"
    text = _EMOJI.sub(lambda found: f"\ue000{ord(found[0]):06x}", text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _represent_list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    short = all(isinstance(item, str) for item in items) and len(", ".join(items)) < MAX_INLINE_LIST
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=short)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(list, _represent_list)


def dump(value: Any) -> str:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=-1)
    return _STAND_IN.sub(lambda found: chr(int(found[1], 16)), text)
