"""Google's own client, calling the gateway."""

from dataclasses import dataclass

WEATHER = {
    "functionDeclarations": [
        {
            "name": "get_weather",
            "description": "The weather in a city.",
            "parameters": {"type": "OBJECT", "properties": {"city": {"type": "STRING"}}},
        }
    ]
}
HELLO = {"role": "user", "parts": [{"text": "Hello"}]}


@dataclass
class Said:
    chunks: list

    @property
    def parts(self):
        parts = [part for chunk in self.chunks for part in chunk.candidates[0].content.parts]
        return [part.model_dump(exclude_none=True) for part in parts]

    @property
    def text(self):
        return "".join(part.get("text", "") for part in self.parts if not part.get("thought"))

    @property
    def calls(self):
        made = [part["function_call"] for part in self.parts if "function_call" in part]
        return [(call.get("id"), call["name"], call.get("args", {})) for call in made]

    @property
    def candidate(self):
        return self.chunks[-1].candidates[0]

    @property
    def finish(self):
        return self.candidate.finish_reason

    @property
    def tokens(self):
        usage = self.chunks[-1].usage_metadata
        return usage.prompt_token_count, usage.candidates_token_count

    @property
    def degraded(self):
        told = self.chunks[-1].sdk_http_response.headers.get("x-gateway-degraded", "")
        return [value for value in told.split(", ") if value]

    def answered(self, *results, bare=False, keeps=("id", "name", "args")):
        """The history that a client sends next. A `bare` one keeps only the calls."""
        parts = [
            part | {"function_call": {k: v for k, v in call.items() if k in keeps}}
            if (call := part.get("function_call"))
            else part
            for part in self.parts
        ]
        if bare:
            parts = [{"function_call": p["function_call"]} for p in parts if "function_call" in p]
        responses = [
            {"function_response": {"name": name, "response": {"output": result}}}
            for (_, name, _), result in zip(self.calls, results, strict=True)
        ]
        return [HELLO, {"role": "model", "parts": parts}, {"role": "user", "parts": responses}]


def ask(client, model, contents=(HELLO,), *, stream=False, **config):
    config["automatic_function_calling"] = {"disable": True}
    request = {"model": model, "contents": list(contents), "config": config}
    if stream:
        return Said(list(client.models.generate_content_stream(**request)))
    return Said([client.models.generate_content(**request)])
