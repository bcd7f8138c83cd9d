"""Schemathesis against the gateway and the REST API, looking for 5xx. Linux only.

python -m tests.benchmarks.schema_fuzz PATH/TO/schemathesis [--examples 20]

It moves into a network namespace that has only loopback. Requests that store a URL come last,
so that nothing calls it, and those that store a command are left out.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys

from tests.benchmarks.install import install

WRITES = "^(POST|PUT|PATCH|DELETE) /api/"
# These are only stored until something uses them, so nothing runs after them.
STORED = WRITES + r"(llm|custom-tool|service)(/\{\w+\})?$"
# Turing may call or run these unasked. The last would revoke the token in use.
NEVER = WRITES + r"(mcp-server|vendor-account|provider-account)(/\{\w+\})?$|^DELETE /api/token"
# The mock provider lists no models, so a 502 is the right answer.
NEVER += r"|^GET /api/llm/\{id\}/models$"

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "number"}, {"type": "boolean"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def many(item):
    return {"type": "array", "items": item, "minItems": 1, "maxItems": 2}


def among(words):
    return {"enum": words.split()}


def gateway_schema():
    """The gateway's dialects, loosely: enough of their shape to get past the first checks."""
    kinds = among("text input_text image tool_use tool_result thinking document image_url file")
    part = record(["type"], type=kinds, text=TEXT, id=TEXT, name=TEXT, input={}, source={})
    function = record(["name"], name=TEXT, arguments=TEXT, parameters={})
    call = record(["id", "function"], id=TEXT, type=among("function"), function=function)
    message = record(
        ["role", "content"],
        role=among("user assistant system tool"),
        content={"anyOf": [TEXT, many(part)]},
        tool_calls=many(call),
        tool_call_id=TEXT,
    )
    tools = among("function custom web_search web_search_20250305 code_interpreter")
    tool = record(type=tools, name=TEXT, function=function, input_schema={}, parameters={})
    shared = {"model": among("gpt claude"), "stream": FLAG, "tools": many(tool), "user": TEXT}
    shared |= {"max_tokens": {"type": "integer", "minimum": 1}, "temperature": NUMBER}
    loose = "tool_choice metadata thinking reasoning response_format stop system text"
    shared |= {name: {} for name in loose.split()}
    chat = record(["model", "messages", "max_tokens"], messages=many(message), **shared)
    given = {"anyOf": [TEXT, many(message)]}
    bodies = dict.fromkeys(["chat/completions", "messages", "messages/count_tokens"], chat)
    bodies["responses"] = record(["model", "input"], input=given, **shared)
    bodies["embeddings"] = record(["model", "input"], model=TEXT, input={}, dimensions=NUMBER)
    replies = {"responses": {"default": {"description": "Any"}}}
    paths = {
        f"/v1/{path}": {
            "post": replies | {"requestBody": {"content": {"application/json": {"schema": body}}}}
        }
        for path, body in bodies.items()
    }
    name = {"name": "id", "in": "path", "required": True, "schema": TEXT}
    paths["/v1/models/{id}"] = {"get": replies | {"parameters": [name]}}
    return {"openapi": "3.1.0", "info": {"title": "Gateway", "version": "1"}, "paths": paths}


def only(schema, wanted):
    paths = {
        path: {verb: spec for verb, spec in verbs.items() if wanted(f"{verb.upper()} {path}")}
        for path, verbs in schema["paths"].items()
    }
    return schema | {"paths": {path: verbs for path, verbs in paths.items() if verbs}}


def fuzz(program, turing, schema, login, examples):
    (file := turing.scratch / "schema.json").write_text(json.dumps(schema))
    options = f"--max-examples {examples} --url {turing.server.url} --checks not_a_server_error"
    options += " --phases fuzzing --seed 1 --no-shrink --suppress-health-check all --warnings off"
    command = [program, "run", file, *options.split(), "--max-redirects", "0"]
    header = f"authorization: {login['authorization']}"
    return subprocess.call([*command, "--header", header], cwd=turing.scratch)


def main(program, examples):
    with install() as turing:
        rest = turing.api.get("/schema").raise_for_status().json()
        others = only(rest, lambda call: not re.search(f"{STORED}|{NEVER}", call))
        failed = fuzz(program, turing, others, turing.login, examples)
        print(*re.findall(r"(?:.+\n){,6}\w+Error.*\n", turing.log.read_text()), sep="\n")
    with install() as turing:
        stored = only(rest, re.compile(STORED).search)
        failed |= fuzz(program, turing, gateway_schema(), turing.key, examples * 5)
        return failed | fuzz(program, turing, stored, turing.login, examples * 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("--examples", type=int, default=20)
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.isolated:
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", *sys.orig_argv, "--isolated"]
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *inside])
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This network namespace has more than loopback.")
    sys.exit(main(arguments.program, arguments.examples))
