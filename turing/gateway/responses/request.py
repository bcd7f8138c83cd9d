"""A Responses request: its history is filled in before anyone answers, and it is stored after."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

from capabilities.messages import Json
from llm_instances.wires.dialect import BadRequest, Prompt, ProviderState, encode
from llm_instances.wires.fields import optional, required, without
from llm_instances.wires.openai_clients import STORE
from llm_instances.wires.openai_responses.inbound import DIALECT
from llm_instances.wires.openai_responses.inbound.history import for_other_provider
from llm_instances.wires.openai_responses.inbound.items import (
    HOLD_OUTPUT,
    checked_items,
    checked_parts,
    is_ours,
    is_reference,
    items_of,
)
from llm_instances.wires.openai_responses.inbound.resource import Outcome
from turing.core import db
from turing.core.problems import Problem
from turing.core.web.exchange import Exchange
from turing.gateway import access, losses, state, vetoes
from turing.gateway.losses import Losses
from turing.gateway.models import Key
from turing.gateway.request import GatewayRequest, read_object, reading
from turing.gateway.responses import carried, history, store, summaries
from turing.gateway.responses.history import Entry, History

PREVIOUS = "previous_response_id"


class ResponsesRequest(GatewayRequest):
    """To a route or an agent, it is a request that holds its whole conversation."""

    history: History  # up to and with this request's input
    sent_entries: list[Entry]  # the history's, as a model is sent them
    own_input: list[Json]  # as it came, but for compaction items
    sealed_state: list[Json]  # the history's items that carry state, which no model is sent
    state_places: list[str]  # of the state that it has kept
    previous_id: str | None
    outcome: Outcome

    @classmethod
    async def open(cls, exchange: Exchange, key: Key, raw: bytes, **in_path: object) -> Self:
        body = read_object(raw) | in_path
        with reading:
            model, previous_id = required(body, "model", str), optional(body, PREVIOUS, str)
        access.require_model(key, model)
        items = _own_input(body, str(key.pk))
        known = History([*map(Entry, items)])
        if previous_id or any(map(is_reference, items)):
            local = cls.remembered(exchange, previous_id) if previous_id else History()
            known = await _recall(key, body, items, local)
        sent = carried.taken_out(known) if carried.is_in(known.items) else known
        if (whole := cls.to_send(body, sent)) is not body:
            history.check_size(len(raw := encode(whole)))

        self = cls(exchange, DIALECT, key, raw, whole)
        self.history, self.own_input, self.previous_id = known, items, previous_id or None
        self.sent_entries, self.sealed_state, self.state_places = sent.entries, [], []
        if sent is not known:
            self.sealed_state = [*filter(carried.is_sealed, known.items)]
            self.calls_with_state = carried.calls_with_state(known.items)
        self.preferred_instance_id = known.instance_id
        self.outcome = Outcome(self._stated, lambda: not self.is_stored, self._has_reasoning_state)
        self.dialect = DIALECT.reporting_to(self.outcome)
        self.features.wanted.pop(STORE, None)  # it is Turing that stores, or does not
        losses.accept(key, self._vetoed())
        return self

    @classmethod
    def remembered(cls, exchange: Exchange, response_id: str) -> History | None:
        """The conversation that ends with this response, if the connection itself has it."""
        return None

    @classmethod
    def to_send(cls, body: Json, known: History) -> Json:
        """The body as it is to be answered: the same one, if nothing in it had to be looked up."""
        if not body.get(PREVIOUS) and known.items == items_of(body):
            return body
        held = {PREVIOUS: known.held_id} if known.held_id else {}
        return without(body, PREVIOUS) | held | {"input": known.items}

    @property
    def is_stored(self) -> bool:
        return self.body.get("store") is not False and not self.veto

    @property
    def end_user_id(self) -> str:
        return self.payer.end_user_id or self.history.end_user_id

    def state_veto(self) -> str:
        return ""  # the client carries what is not stored

    async def keep_state(self, place: str, data: bytes) -> None:
        if self.is_stored:
            self.state_places.append(place)
            await super().keep_state(place, data)
        else:  # a reply that passes through has the provider's own item instead
            self.outcome.last_items.append(carried.seal(place, data))

    async def kept_state(self, places: list[str]) -> dict[str, bytes]:
        found = carried.unseal(self.sealed_state)
        missing = [place for place in places if place not in found]
        return found | await super().kept_state(missing) if missing else found

    @cached_property
    def prompt(self) -> Prompt:
        prompt = super().prompt
        # Metadata labels the stored response, which is Turing's and not the provider's.
        return replace(prompt, labels={}) if prompt.labels and self.is_stored else prompt

    def body_for(self, instance_id: str) -> tuple[Json, Losses]:
        body = self.body | {"store": False} if vetoes.on_key(self.key) else self.body
        entries = self.sent_entries
        foreign = {id(item) for item, maker, _ in entries if maker not in ("", instance_id)}
        if not foreign:
            return body, {}
        items, names = for_other_provider(body["input"], foreign)
        lost = dict.fromkeys(map(losses.adjusted, names), "Another provider made them.")
        return body | {"input": items}, lost

    def headers(self) -> dict[str, str]:
        self._tell_of_veto()
        return super().headers()

    async def end(self, last: bytes) -> None:
        self._tell_of_veto()
        if response := self.outcome.response:
            await self.keep(response)
        await super().end(last)

    async def keep(self, response: Json) -> None:
        """Store the finished response, before the client can name it to another worker."""
        if self.is_stored:
            await self.save(response)

    async def save(self, response: Json) -> str:
        known = self.history
        return await store.save(
            self.payer.key_id,
            self.end_user_id,
            self.turn(response),
            response,
            known.row_id,
            known.renews,
        )

    def turn(self, response: Json) -> store.Turn:
        maker = "" if is_ours(response) else self.instance_id
        held_id = self.history.held_id
        return store.Turn(self.own_input, response["output"], maker, held_id, self.state_places)

    def close(self) -> None:
        super().close()
        self.outcome.stated = dict
        self.outcome.is_unstored = self.outcome.has_reasoning_state = bool

    def _has_reasoning_state(self) -> bool:
        """A loop has no one call, and marks its work with ids of its own."""
        return self.call is not None and self.call().decoder.has_reasoning_state()

    def _stated(self) -> Json:
        stated: dict[str, Any] = {PREVIOUS: self.previous_id} if self.previous_id else {}
        return stated | {"store": True} if self.is_stored else stated

    def _vetoed(self) -> Losses:
        """A loss, if the client asked in so many words for what is not stored."""
        why = self.body.get("store") and self.veto
        return losses.of_names(["store"], why) if why else {}

    def _tell_of_veto(self) -> None:
        if lost := self._vetoed():
            others = self.losses
            self.losses = lambda: lost | others()
            losses.accept(self.key, lost)


def _own_input(body: Json, key_id: str) -> list[Json]:
    """The request's items, with each of Turing's compaction items opened."""
    with reading:
        items = checked_items(body)
    return [
        summaries.as_message(key_id, item, f"input.{index}") if summaries.is_sealed(item) else item
        for index, item in enumerate(items)
    ]


async def _recall(key: Key, body: Json, items: list[Json], before: History | None) -> History:
    """The conversation with these items added. Unless it is given, what came `before` is loaded."""
    key_id, previous_id = str(key.pk), body.get(PREVIOUS) or ""
    try:
        before = before or await db.run(partial(history.load, key_id, previous_id))
        if before is None and await state.find(key_id, ProviderState(PREVIOUS, previous_id)):
            before = History(held_id=previous_id)
        if before is None:
            detail = f"{PREVIOUS}: this key has no response {previous_id[:200]!r}."
            raise history.Missing("previous_response_not_found", detail)
        extend = partial(history.extended, key_id, before, [*map(Entry, items)], "input")
        known = await db.run(extend) if any(map(is_reference, items)) else extend()
    except history.Missing as missing:
        why = await vetoes.why_missing(key, body["model"])
        detail = f"{missing.detail} {why} Send the whole conversation instead."
        raise Problem(400, missing.code, detail) from None
    with reading:
        for index, item in enumerate(items):
            if not is_reference(item):  # now, while an error can name its place in the request
                checked_parts(item, f"input.{index}.")
        if previous_id and not known.held_id:
            _require_calls(items, known.items)
    return known


def _require_calls(items: list[Json], conversation: list[Json]) -> None:
    """Refuse an output of a call that the conversation does not have, as a provider would."""
    calls = {item.get("call_id") for item in conversation if item.get("type") not in HOLD_OUTPUT}
    for index, item in enumerate(items):
        if item.get("type") in HOLD_OUTPUT and (call_id := item.get("call_id")) not in calls:
            raise BadRequest(f"input.{index}.call_id: the conversation has no call {call_id!r}.")
