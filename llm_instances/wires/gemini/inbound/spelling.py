"""Google reads a body in many spellings. Gates and readers see it in one."""

from typing import Any

from capabilities.messages import Json
from capabilities.strict_schemas import rewrite
from llm_instances.wires.dialect import BadRequest
from llm_instances.wires.errors import MALFORMED
from llm_instances.wires.fields import objects, optional, verbatim, without

# The names in these are the client's own.
_VERBATIM = frozenset(
    """args customConfigs headers labels parameters parametersJsonSchema partMetadata response
    responseJsonSchema responseSchema schema""".split()  # noqa: SIM905
)
# One value may stand for a list of one.
_LISTS = frozenset(
    """allowedFunctionNames contents functionDeclarations parts responseFormat responseModalities
    safetySettings stopSequences tools""".split()  # noqa: SIM905
)
_FORMAT = {"mimeType": "responseMimeType", "schema": "responseJsonSchema"}
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties")
_TYPES = tuple(
    spelled
    for name in ("string", "object", "array", "integer", "number", "boolean")
    for spelled in (name, name.upper())
)
# The commonest keywords that mean the same in both kinds of schema.
_ALIKE = {"type", "title", "description", "properties", "required", "items", "minimum", "maximum"}
_KEYWORDS = {
    **{f"{name[:3]}_{name[3:].lower()}": name for name in _COUNTS},
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "property_ordering": "propertyOrdering",
    "defs": "$defs",
    "ref": "$ref",
}


def canonical(body: Json) -> Json:
    """The body in camelCase, with no nulls, and with one kind of tool in each entry of `tools`."""
    body = camel_case(body)
    if (counted := optional(body, "generateContentRequest", dict)) is not None:
        body = counted
    if "tools" in body:
        body["tools"] = [{kind: tool[kind]} for tool, _ in objects(body, "tools") for kind in tool]
    config = optional(body, "generationConfig", dict) or {}
    if modalities := optional(config, "responseModalities", list[str], "generationConfig."):
        config["responseModalities"] = [modality.upper() for modality in modalities]
    if "responseFormat" in config:
        _respell_format(config)
    return body


def _respell_format(config: Json) -> None:
    """A `responseFormat` that is only about text says what two older fields say."""
    match config["responseFormat"]:
        case [{"text": dict(text), **others}] if not others and text.keys() <= _FORMAT.keys():
            where = "generationConfig.responseFormat.text."
            if kind := optional(text, "mimeType", str, where):
                text["mimeType"] = kind if "/" in kind else kind.lower().replace("_", "/")
            if config.keys().isdisjoint((*_FORMAT.values(), "responseSchema")):
                config |= {_FORMAT[name]: value for name, value in text.items()}
                del config["responseFormat"]


def camel_case(holder: Json) -> Json:
    spelled: Json = {}
    for given, value in holder.items():
        if value is None:
            continue
        name = _camel(given) if "_" in given else given
        if name in spelled:
            raise BadRequest(f"{name}: this field is given twice, in two spellings.")
        if name in _LISTS and type(value) is not list:
            value = [value]
        if type(value) is list and name not in _VERBATIM:
            value = [camel_case(entry) if type(entry) is dict else entry for entry in value]
        elif type(value) is dict and name not in _VERBATIM:
            value = camel_case(value)
        spelled[name] = value
    return spelled


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest) if first else name


def read_schema(holder: Json, name: str, where: str) -> Json:
    """A field that holds a schema of either kind, as a JSON Schema. Empty if there is none."""
    schema = verbatim(holder, name, where) or {}
    try:
        return json_schema(schema)
    except MALFORMED as error:
        raise BadRequest(f"{where}{name}: this is no valid schema ({str(error)[:200]}).") from None


def json_schema(schema: Json) -> Json:
    """Google's kind of OpenAPI schema as a JSON Schema. One that is that already stays as it is."""
    converted: Json = rewrite(schema, _node)
    return converted


def _node(given: Json) -> Json:
    kind: Any = given.get("type")
    if kind in _TYPES and given.keys() <= _ALIKE and None not in given.values():  # most nodes
        return given | {"type": kind.lower()}
    given = {k: v for k, v in given.items() if v is not None or k in ("const", "default")}
    node = {_KEYWORDS.get(name, name): value for name, value in given.items()}
    # `rewrite` does not look under these two names.
    if "any_of" in given:
        node["anyOf"] = [*map(json_schema, given["any_of"])]
    if "defs" in given:
        node["$defs"] = {name: json_schema(inner) for name, inner in given["defs"].items()}
    if "ref" in given:
        node["$ref"] = given["ref"].replace("#/defs/", "#/$defs/")
    if isinstance(node.get("type"), str):
        node["type"] = node["type"].lower()
    # Protobuf writes large integers as text.
    node |= {name: int(node[name]) for name in _COUNTS if isinstance(node.get(name), str)}
    if (order := node.pop("propertyOrdering", None)) and (known := node.get("properties")):
        node["properties"] = {name: known[name] for name in order if name in known} | known
    if "example" in node:
        node["examples"] = [node.pop("example")]
    if node.get("type") in ("integer", "number") and "enum" in node:
        node["enum"] = [*map(_number, node["enum"])]
    for name, meaningless in (("type", "type_unspecified"), ("format", "enum")):
        if node.get(name) == meaningless:
            del node[name]
    if not node.pop("nullable", False):
        return node
    about = {name: node[name] for name in ("title", "description", "default") if name in node}
    return about | {"anyOf": [without(node, *about), {"type": "null"}]}


def _number(choice: Any) -> Any:
    """Google's enums hold only text, whatever their type."""
    if not isinstance(choice, str):
        return choice
    return int(choice) if choice.lstrip("-").isdecimal() else float(choice)
