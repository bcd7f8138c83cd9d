"""The names in the vendors' SDK types."""

import typing
from functools import cache

import typing_extensions as te
from pydantic.alias_generators import to_snake

from tests.support.sweep import fields_of


@cache
def bedrock():
    from botocore.session import Session

    return Session().get_service_model("bedrock-runtime")


def literals(hint):
    """Every literal text in a type, however its unions are nested."""
    return [hint] if isinstance(hint, str) else [v for a in te.get_args(hint) for v in literals(a)]


def tags(union):
    """The `type` of each member of a union of models."""
    if te.get_origin(union) is typing.Annotated:
        union = te.get_args(union)[0]
    return [tag for m in te.get_args(union) for tag in literals(m.model_fields["type"].annotation)]


def request_type(wire):
    from anthropic.types.beta import message_create_params as messages
    from google.genai import types
    from openai.types.chat import completion_create_params as chat
    from openai.types.responses import response_create_params as responses

    return {
        "openai-chat": chat.CompletionCreateParamsStreaming,
        "openai-responses": responses.ResponseCreateParamsStreaming,
        "anthropic": messages.MessageCreateParamsStreaming,
        "gemini": types.GenerateContentConfigDict,
    }[wire]


@cache
def names_in_request(wire):
    """The name of every field of a request, at any depth, in snake case."""
    if wire == "ollama":
        from ollama._types import ChatRequest, Options

        return {*ChatRequest.model_fields, *Options.model_fields}
    if wire == "bedrock-converse":
        return {*map(to_snake, _members(bedrock().operation_model("Converse").input_shape))}
    return {*_fields(request_type(wire), set())}


def _members(shape):
    for name, member in getattr(shape, "members", {}).items():
        yield from (name, *_members(member))
    if shape.type_name == "list":
        yield from _members(shape.member)


def _fields(hint, seen):
    if isinstance(hint, te.TypeAliasType):
        hint = hint.__value__
    if not te.is_typeddict(hint):
        for member in te.get_args(hint):
            yield from _fields(member, seen)
    elif hint not in seen:
        seen.add(hint)
        for name, inner in fields_of(hint).items():
            yield from (name, *_fields(inner, seen))
