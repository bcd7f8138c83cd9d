"""The official OpenAI client, calling /v1/responses or reading a reply that the gateway wrote."""

import json
from dataclasses import dataclass

from tests.support.gateway import degraded

CITY = {"type": "object", "properties": {"city": {"type": "string"}}}
WEATHER = {"type": "function", "name": "get_weather", "parameters": CITY, "strict": False}
SEARCH = {"type": "web_search"}
PATCH = {"type": "custom", "name": "apply_patch", "description": "Edits files."}
CRM = {"type": "namespace", "name": "crm", "description": "Customers.", "tools": [WEATHER]}
HELLO = {"role": "user", "content": "Hello"}
IMAGE = {"type": "input_image", "image_url": "data:image/png;base64,cG5n", "detail": "auto"}


@dataclass
class Said:
    response: dict
    degraded: list

    @property
    def output(self):
        return self.response["output"]

    @property
    def kinds(self):
        return [item["type"] for item in self.output]

    @property
    def parts(self):
        return [p for item in self.output if item["type"] == "message" for p in item["content"]]

    @property
    def text(self):
        return "".join(part.get("text", "") for part in self.parts)

    @property
    def calls(self):
        calls = (item for item in self.output if item["type"] == "function_call")
        return [(c["call_id"], c["name"], json.loads(c["arguments"])) for c in calls]

    def answered(self, *results):
        """The history that a client sends next."""
        calls = [item for item in self.output if "call_id" in item]
        outputs = [
            {"type": f"{call['type']}_output", "call_id": call["call_id"], "output": result}
            for call, result in zip(calls, results, strict=True)
        ]
        return [HELLO, *self.output, *(outputs or [user("Go on")])]


def ask(client, model, items=(HELLO,), *, stream=False, **fields):
    request = {"model": model, "input": list(items), "extra_body": fields}
    if stream:
        with client.responses.stream(**request) as events:
            *_, last = events
            response, http = last.response, events._response
    else:
        http = client.responses.with_raw_response.create(**request)
        response = http.parse()
    return Said(response.to_dict(mode="json", exclude_none=True, warnings=False), degraded(http))


def read(data, *, stream, strict=True):
    import httpx2
    from openai import OpenAI

    headers = {"content-type": "text/event-stream" if stream else "application/json"}
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, content=data, headers=headers))
    http = httpx2.Client(transport=transport)
    client = OpenAI(api_key="key", http_client=http, _strict_response_validation=strict)
    return ask(client, "any", stream=stream)


def frames(data):
    lines = (line[5:].strip() for line in data.split(b"\n") if line.startswith(b"data:"))
    return [json.loads(line) for line in lines if line != b"[DONE]"]


def user(*content):
    parts = [{"type": "input_text", "text": p} if isinstance(p, str) else p for p in content]
    return {"role": "user", "content": parts}
