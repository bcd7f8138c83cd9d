"""Constrained decoding: the answer is JSON that fits a schema."""

from collections.abc import Callable

import msgspec

from capabilities.catalog.properties import text
from capabilities.descriptor import (
    BuildContext,
    Capability,
    ConflictContext,
    Fragment,
    Kind,
    Provider,
    Triggers,
    schema,
)
from capabilities.messages import Json
from capabilities.strict_schemas import (
    describe_unicode_patterns,
    forbid_extras,
    is_recursive,
    is_strict,
    rewrite,
)
from capabilities.verdicts import Obstacle, Reason, conflict

ANY_OBJECT = {"type": "object"}  # what JSON mode asks for


def _with_schema(spell: Callable[[Json], Json]) -> Callable[[BuildContext], Fragment]:
    def build(context: BuildContext) -> Fragment:
        if not context.config.get("schema"):
            raise Obstacle(
                Reason.CONFIG_MISSING,
                "Structured Outputs needs a JSON Schema; a switch alone is not enough.",
                "Fill in its JSON Schema in the agent's Request Options. Over REST or in a file, "
                'set the option to {"schema": {…}}.',
            )
        return Fragment(spell({"name": "answer"} | context.config | {"schema": _fitted(context)}))

    return build


def _fitted(context: BuildContext) -> Json:
    """The schema to send. The answer is still checked against the whole one."""
    wanted: Json = context.config["schema"]
    if context.ask.verbatim:
        return wanted
    if context.abilities.answers_only_objects:
        if "properties" in wanted:
            wanted = {"type": "object"} | wanted
        if wanted.get("type", "object") != "object":
            raise Obstacle(
                Reason.MODEL_UNSUPPORTED,
                f"{context.target.model} follows only a schema whose top is an object.",
                "Make it a property of an object.",
            )
    lacks_patterns = "unicode_patterns" in context.abilities.schemas_lack
    return describe_unicode_patterns(wanted) if lacks_patterns else wanted


def _openai_format(config: Json) -> Json:
    # Strict mode refuses optional properties; without it the reply is still validated here.
    shut = forbid_extras(config["schema"])
    strict = config.get("strict", True) and is_strict(shut)
    return {
        "name": config["name"],
        "schema": shut if strict else config["schema"],
        "strict": strict,
    }


def claude_schema(wanted: Json, *, drop_bounds: bool = True) -> Json:
    if is_recursive(wanted):
        raise Obstacle(
            Reason.MODEL_UNSUPPORTED,
            "Claude refuses a schema that refers to itself.",
            "Unroll the recursion to a fixed depth.",
        )
    return forbid_extras(rewrite(wanted, _for_claude), drop_bounds=drop_bounds)


def _for_claude(node: Json) -> Json:
    extra = node.get("additionalProperties", True)
    if "properties" in node:
        node["additionalProperties"] = False
    elif node.get("type") == "object" and extra is not False:
        # Closing it, as Claude demands, would leave the empty object as the only answer.
        raise Obstacle(
            Reason.MODEL_UNSUPPORTED,
            "Claude refuses a schema with an object whose properties are not listed.",
            "List the object's properties, or make it an array of name and value pairs.",
        )
    if "oneOf" in node:
        node.setdefault("anyOf", node.pop("oneOf"))
    return node


def _converse(config: Json) -> Json:
    definition = {
        "name": config["name"],
        "schema": msgspec.json.encode(claude_schema(config["schema"])).decode(),
    }
    text_format = {"type": "json_schema", "structure": {"jsonSchema": definition}}
    return {"outputConfig": {"textFormat": text_format}}


def _gemini(config: Json) -> Json:
    shape = {} if config["schema"] == ANY_OBJECT else {"responseJsonSchema": config["schema"]}
    return {"generationConfig": {"responseMimeType": "application/json", **shape}}


def _gives_way(context: ConflictContext) -> None:
    if (context.own_tools or context.native_tools) and not context.abilities.schema_with_tools:
        raise conflict(
            f"{context.target.model} cannot follow a schema while it has tools.",
            "Remove the agent's tools, or use a model that can do both.",
        )


STRUCTURED_OUTPUTS = Capability(
    key="structured-outputs",
    label="Structured Outputs",
    description="The answer is JSON that fits a schema, and Turing checks that it does.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.ANY,
    category="Output",
    config_schema=schema(
        schema={"type": "object", "title": "JSON Schema", "x-json-schema": True},
        name=text("Schema name", pattern=r"^[A-Za-z0-9_-]{1,64}$"),
        strict={"type": "boolean", "title": "Strict", "description": "OpenAI's strict mode."},
    ),
    wires={
        "openai-responses": _with_schema(
            lambda config: {"text": {"format": {"type": "json_schema", **_openai_format(config)}}}
        ),
        "openai-chat": _with_schema(
            lambda config: {
                "response_format": {"type": "json_schema", "json_schema": _openai_format(config)}
            }
        ),
        "anthropic": _with_schema(
            lambda config: {
                "output_config": {
                    "format": {"type": "json_schema", "schema": claude_schema(config["schema"])}
                }
            }
        ),
        "bedrock-converse": _with_schema(_converse),
        "gemini": _with_schema(_gemini),
        "ollama": _with_schema(
            lambda config: {
                "format": "json" if config["schema"] == ANY_OBJECT else config["schema"]
            }
        ),
    },
    gives_way=_gives_way,
    triggers=Triggers(
        fields=(
            *("text.format", "response_format", "output_config.format", "output_format"),
            *("outputConfig.textFormat", "format", "generationConfig.responseMimeType"),
            *("generationConfig.responseJsonSchema", "generationConfig.responseSchema"),
        ),
        betas=("structured-outputs",),
    ),
)
