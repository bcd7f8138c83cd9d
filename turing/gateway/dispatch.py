"""Choose among a model's instances, and fail over until one starts to answer."""

import math
from collections.abc import Callable

from llm_instances.calls import ModelCall
from llm_instances.wires.errors import ProviderError
from turing.core.problems import Problem
from turing.gateway import losses, passthrough, routing, state, translation
from turing.gateway.inquiry import Inquiry, reading
from turing.gateway.losses import Losses
from turing.gateway.planning import Offer, offer
from turing.gateway.routing import Channel


async def ranked(inquiry: Inquiry) -> list[tuple[Channel, Offer]]:
    """First those that are not resting; of those, first the ones that lose least."""
    wish = inquiry.wish
    channels = await routing.channels(wish.model)
    if held := wish.resumes:
        home = await state.home_of(inquiry.payer.key_id, held)
        channels = [channel for channel in channels if channel.connection.id == home]
        if not channels:
            detail = (
                f"{held.field} names nothing that an instance of {wish.model} holds for this key. "
                "Send the whole conversation instead."
            )
            raise Problem(400, f"{held.field.removesuffix('_id')}_not_found", detail)
    with reading:
        offers = [(c, offer(inquiry.dialect, wish, c.connection)) for c in channels]
    _require_search(inquiry, [offered for _, offered in offers])
    if len(offers) > 1:
        mixed = len({offered.passthrough for _, offered in offers}) > 1
        untranslatable = _untranslatable(inquiry) if mixed else 0

        def drops(offered: Offer) -> float:
            return offered.drops + (0 if offered.passthrough else untranslatable)

        offers.sort(key=lambda pair: (pair[0].resting, drops(pair[1])))
        if inquiry.key.strict:
            offers = [(c, o) for c, o in offers if not (o.losses or drops(o))] or offers
    return offers


def _untranslatable(inquiry: Inquiry) -> float:
    try:
        return len(inquiry.prompt.lost)
    except Problem:
        return math.inf


async def dispatch(inquiry: Inquiry) -> None:
    queue = await ranked(inquiry)
    failure = None
    while queue:
        channel, offered = queue.pop(0)
        attempt = _Attempt(inquiry, channel, offered, alone=not queue)
        try:
            last = await attempt.run()
        except _Untold:
            continue
        except ProviderError as error:
            failure, at_fault = error, channel.failed(error)
            if inquiry.has_output:
                raise
            if wiser := channel.connection.wiser_for(error):
                channel.connection = wiser
                queue.insert(0, (channel, offer(inquiry.dialect, inquiry.wish, wiser)))
            elif not at_fault:
                raise
        else:
            channel.answered()
            return await inquiry.end(last)
    assert failure
    raise failure


class _Untold(Exception):
    """A heartbeat has sent the headers, and this instance would lose more than they say."""


class _Attempt:
    def __init__(self, inquiry: Inquiry, channel: Channel, offered: Offer, *, alone: bool) -> None:
        self.inquiry = inquiry
        self.connection = channel.connection
        self.offer = offered
        self.alone = alone

    async def run(self) -> bytes:
        """All but the reply's last bytes have been written when this returns them."""
        return await (self._pass_through() if self.offer.passthrough else self._translate())

    async def _pass_through(self) -> bytes:
        inquiry, key_id = self.inquiry, self.inquiry.payer.key_id
        outgoing, history, lost = await passthrough.prepare(inquiry, self.offer)
        call = passthrough.Passthrough(inquiry, self.connection, self.offer, outgoing)
        self._begin(lambda: call, lost)
        reply = await call.run()
        await state.save(key_id, history, [call.relay.as_seen(reply.message)])
        if held_id := inquiry.dialect.held(outgoing.body or {}, reply):
            await state.own(key_id, held_id, self.connection.id)
        return call.ending()

    async def _translate(self) -> bytes:
        inquiry = self.inquiry
        request, lost = await translation.prepare(inquiry, self.offer)
        answer = translation.Translation(inquiry, self.connection, request)
        self._begin(lambda: answer.call, lost)
        reply = await answer.run()
        await state.save(inquiry.payer.key_id, inquiry.prompt.messages, answer.made)
        return answer.writer.end(reply)

    def _begin(self, current: Callable[[], ModelCall], lost: Losses) -> None:
        def so_far() -> Losses:
            notices = current().decoder.reply.notices
            return lost | losses.of_verdicts(notices, self.inquiry.wish.wanted) if notices else lost

        told = self.inquiry.told
        if told is not None and self.inquiry.instance_id and so_far().keys() - told.keys():
            raise _Untold
        losses.accept(self.inquiry.key, so_far())
        self.inquiry.losses, self.inquiry.instance_id = so_far, self.connection.id
        if not self.alone:
            current().retries = 0  # another instance is quicker than waiting for this one


def _require_search(inquiry: Inquiry, offers: list[Offer]) -> None:
    """A Claude client on Claude expects its search, so there an answer without one is refused."""
    gone = losses.SEARCH_DROPPED
    expected = inquiry.dialect.needs_its_search and inquiry.wish.tool_choice.mode != "none"
    if expected and all(o.passthrough and gone in o.losses for o in offers):
        raise Problem(
            400,
            losses.SEARCH_UNAVAILABLE,
            f"{losses.SEARCH_UNAVAILABLE}: {offers[0].losses[gone]}",
            headers={losses.HEADER: losses.SEARCH_UNAVAILABLE},
        )
