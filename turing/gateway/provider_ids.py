"""Every key shares an instance's account, so a key may name only its own things in that account.

Its own are those that a reply gave it, and those that an operator listed on the key or in a gate.
"""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import filterfalse
from typing import Any

from agents.files import files_in
from capabilities.messages import Json, Message
from capabilities.target import Target
from llm_instances.wires.dialect import RequestedFeatures
from llm_instances.wires.openai_responses.inbound.items import MARK
from turing.core import nesting
from turing.core.problems import Problem
from turing.gateway import losses, state
from turing.gateway.losses import Losses
from turing.gateway.models import Key

# Fields that hold an id, a list of ids, or an object with an `id`, wherever they stand.
ID_FIELDS = frozenset(
    """audio buffer_id cached_content cachedcontent container container_id conversation file_id
    file_ids file_uri filesearchstorenames fileuri memory_store_id previous_request_id
    previous_response_id skill_id tunnel_id
    apikeysecret apikeysecretversion credentialsecret datastore engine ragcorpora ragcorpus
    serviceaccount user_profile_id vector_store_id vector_store_ids video_id workspace_id""".split()  # noqa: SIM905
)
# Fields that hold an address, or an object with a `url`. Some addresses are ids too.
URL_FIELDS = frozenset({"audio_url", "file_url", "image_url", "source", "video_url"})
# What the client or a model wrote freely, and quotations, in which a provider looks nothing up.
INERT_FIELDS = frozenset(
    """annotations arguments citations headers input_examples input_schema metadata output_schema
    parameters parametersJsonSchema partMetadata responseJsonSchema responseSchema results
    schema""".split()  # noqa: SIM905
)
# By its type, the field in which a part of a reply names something that the call made.
MADE = {
    "bash_code_execution_output": "file_id",
    "code_execution_output": "file_id",
    "code_interpreter_call": "container_id",
    "container_file_citation": "file_id",
    "container_reference": "container_id",
    "file_path": "file_id",
}
# Beside a `name`, these hold a function's arguments or its result.
_OF_A_CALL = ("input", "args", "response")
_NAMING = ID_FIELDS | URL_FIELDS | {"voice"}
# The provider opens these with the instance's credentials: gs://, s3://, Gemini's files.
_HELD_ADDRESS = re.compile(
    r"\s*(?:(?!https?:)[a-z][a-z0-9+.-]{0,30}:/|/?files/"
    r"|https?://(?:[^/]*@)?generativelanguage\.googleapis\.com\b)",
    re.IGNORECASE,
)


async def check_body(
    key: Key, body: Json, features: RequestedFeatures, target: Target, held: Container[str] = ()
) -> Losses:
    """Refuse a body that names another's thing. A mere hint is taken out of it instead."""
    named = dict(named_in(body))
    if features.resumes:  # it was looked up to choose the instance
        named.pop(features.resumes.id, None)
    if named:
        await check_ids(key, named, target, held)
    hints, name = body.get("diagnostics"), "previous_message_id"
    earlier = hints.get(name) if isinstance(hints, dict) else None
    if earlier and await _foreign(key, [str(earlier)], target):
        body["diagnostics"] = body["diagnostics"] | {name: None}
        return losses.of_names([name], "It names no message that this key is known to have made.")
    return {}


async def check_ids(key: Key, named: dict[str, str], target: Target, held: Container[str]) -> None:
    """Refuse another's ids. `held` are the key's uploads, which this target is known to hold."""
    await _require(key, {each: name for each, name in named.items() if each not in held}, target)


async def check_messages(key: Key, messages: list[Message]) -> None:
    """Refuse neutral messages that name another's file. They carry no id but an address."""
    urls = [file.url for file in files_in(messages) if _HELD_ADDRESS.match(file.url)]
    if urls:
        await _require(key, dict.fromkeys(urls, "url"), None)


def named_in(body: Json) -> Iterator[tuple[str, str]]:
    """Each id in a request, at any depth, with the name of its field."""
    # Servers written in Go read a field in any letter case.
    if naming := {name for name in nesting.field_names(body) if name.casefold() in _NAMING}:
        for holder in filterfalse(naming.isdisjoint, _objects(body)):
            for name in sorted(naming.intersection(holder)):
                yield from ((found, name) for found in _ids(holder, name.casefold(), holder[name]))


def may_make(body: Json, features: RequestedFeatures) -> bool:
    """Whether the reply can hold ids for `made_in`. Most cannot, and are not searched."""
    hosted = any(wanted.tools for wanted in features.wanted.values())
    return hosted or "audio" in body or "diagnostics" in body


def made_in(event: Json, body: Json) -> Iterator[str]:
    """The ids of what the provider made, in one event of its reply to `body`."""
    for holder in _objects(event, skipped=INERT_FIELDS - {"annotations"}):
        kind, audio = str(holder.get("type")), holder.get("audio")
        made = [
            holder.get(MADE[kind]) if kind in MADE else None,
            audio.get("id") if isinstance(audio, dict) else None,
            holder.get("id") if kind == "message" and "diagnostics" in body else None,
        ]
        yield from (found for found in made if found and isinstance(found, str))


def _objects(root: Json, skipped: frozenset[str] = INERT_FIELDS) -> Iterator[Json]:
    pending: list[Any] = [root]
    for value in pending:
        if type(value) is list:
            pending += value
        elif type(value) is dict:
            yield value
            for name, inner in value.items():
                if type(inner) in (dict, list) and name not in skipped:
                    is_arguments = name in _OF_A_CALL and value is not root and "name" in value
                    if not is_arguments:
                        pending.append(inner)


def _ids(holder: Json, field: str, value: Any) -> list[str]:
    inner = "url" if field in URL_FIELDS else "id"
    if isinstance(value, dict):
        values = [each for name, each in value.items() if name.casefold() == inner]
    elif field in ("audio", "voice", "source"):
        return []  # as text, these are sound itself, a stock voice and a search result's origin
    else:
        values = value if isinstance(value, list) else [value]
    if field == "skill_id" and holder.get("type") == "anthropic":
        return []  # the vendor's own, which are public
    ids = [str(each) for each in values if each and not isinstance(each, dict | list)]
    if field == "container_id":  # the gateway makes one up for code that another vendor ran
        return [each for each in ids if not each.startswith(f"cntr{MARK}")]
    if field == "engine":  # Vertex AI Search's; other hosts use the word for a setting
        return [each for each in ids if "/" in each]
    if field == "fileuri":  # Gemini fetches a page on the web as anyone could
        return [each for each in ids if _HELD_ADDRESS.match(each) or not each.startswith("http")]
    return [*filter(_HELD_ADDRESS.match, ids)] if field in URL_FIELDS else ids


async def _require(key: Key, named: dict[str, str], target: Target | None) -> None:
    if foreign := await _foreign(key, named, target):
        detail = (
            f"{named[foreign[0]]}: this key did not make {foreign[0][:200]!r}. Send the content "
            "itself, or have an operator add the id to the key's provider ids."
        )
        raise Problem(403, "provider_id_not_allowed", detail)


async def _foreign(key: Key, ids: Iterable[str], target: Target | None) -> list[str]:
    gates = (gate for gate in target.gates.values() if gate.enabled) if target else ()
    lists = (value for gate in gates for value in gate.config.values() if isinstance(value, list))
    listed = {*key.provider_ids, *(str(item) for items in lists for item in items)}
    listed |= {f"fileSearchStores/{each}" for each in listed}  # the prefix is optional there
    prefixes = tuple(entry[:-1] for entry in key.provider_ids if entry.endswith("*"))
    unlisted = [each for each in ids if each not in listed and not each.startswith(prefixes)]
    return await state.not_owned(str(key.pk), unlisted) if unlisted else []
