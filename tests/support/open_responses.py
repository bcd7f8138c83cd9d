"""Hold replies to the types of the Open Responses specification, and speak its WebSocket."""

import json
from functools import cache

ENDINGS = ("response.completed", "response.incomplete", "response.failed", "error")


@cache
def _event_types():
    from openresponses_types import types

    models = (model for name, model in vars(types).items() if name.endswith("StreamingEvent"))
    return {next(iter(m.model_fields["type"].annotation)).value: m for m in models}


def conforming(name, value):
    from openresponses_types import types

    getattr(types, name).model_validate(value)
    return value


def final(events):
    """The response that these events end with, once each has been checked."""
    for event in events:
        _event_types()[event["type"]].model_validate(event)
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    assert events[0]["type"] == "response.created"
    return events[-1]["response"]


def turn(connection, **fields):
    """The events of one turn, on a connection of the `openai` SDK's."""
    connection.send({"type": "response.create", **fields})
    return events_of_turn(connection)


def events_of_turn(connection):
    events = [json.loads(connection.recv_bytes())]
    while events[-1]["type"] not in ENDINGS:
        events.append(json.loads(connection.recv_bytes()))
    return events


def error_code(events):
    [event] = events
    return conforming("WebSocketErrorEvent", event)["error"]["code"]


def keeps(shown, given):
    """Whether a provider's JSON is shown as it came, but for gaps that were filled."""
    if isinstance(given, dict):
        return all(keeps(shown[name], value) for name, value in given.items())
    if given and isinstance(given, list):
        return all(keeps(*pair) for pair in zip(shown, given, strict=True))
    return given in (None, []) or shown == given
