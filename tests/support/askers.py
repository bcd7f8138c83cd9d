"""A conversation through a vendor's own client, in the same words for each dialect."""

import json
from dataclasses import dataclass, field

from tests.support import gemini_client

WEATHER = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


@dataclass
class Said:
    text: str
    calls: list  # of (id, name, arguments)
    cited: list  # of addresses
    whole: object


@dataclass
class Asker:
    gateway: object
    model: str
    stream: bool = False
    tools: tuple = ()  # names of functions that take `WEATHER`
    history: list = field(default_factory=list)
    options: dict = field(default_factory=dict)

    def say(self, text):
        self.history.append({"role": "user", "content": text})
        return self.ask()

    def answer(self, said, output):
        self.history += self.outputs([call_id for call_id, _, _ in said.calls], output)
        return self.ask()

    def fields(self, **more):
        tools = [*map(self.function, self.tools), *self.options.get("tools", ())]
        return {"model": self.model, **more, **self.options, **({"tools": tools} if tools else {})}


class ByChat(Asker):
    def search(self):
        self.options["web_search_options"] = {}

    def typed(self, schema):
        shape = {"name": "answer", "schema": schema}
        self.options["response_format"] = {"type": "json_schema", "json_schema": shape}

    def function(self, name):
        return {"type": "function", "function": {"name": name, "parameters": WEATHER}}

    def outputs(self, ids, output):
        return [{"role": "tool", "tool_call_id": each, "content": output} for each in ids]

    def ask(self):
        from openai.lib.streaming.chat import ChatCompletionStreamState

        create = self.gateway.openai().chat.completions.create
        whole = create(**self.fields(messages=self.history, stream=self.stream))
        if self.stream:
            state = ChatCompletionStreamState()
            for chunk in whole:
                state.handle_chunk(chunk)
            whole = state.current_completion_snapshot
        message = whole.choices[0].message
        self.history.append(message.model_dump(exclude_none=True))
        calls = [
            (call.id, call.function.name, json.loads(call.function.arguments))
            for call in message.tool_calls or ()
            if whole.choices[0].finish_reason == "tool_calls"
        ]
        cited = [note.url_citation.url for note in message.annotations or ()]
        return Said(message.content or "", calls, cited, whole)


class ByResponses(Asker):
    def search(self):
        self.options["tools"] = [{"type": "web_search"}]

    def typed(self, schema):
        shape = {"type": "json_schema", "name": "answer", "schema": schema}
        self.options["text"] = {"format": shape}

    def function(self, name):
        return {"type": "function", "name": name, "parameters": WEATHER, "strict": False}

    def outputs(self, ids, output):
        return [{"type": "function_call_output", "call_id": each, "output": output} for each in ids]

    def ask(self):
        create = self.gateway.openai().responses.create
        whole = create(**self.fields(input=self.history, stream=self.stream))
        if self.stream:
            whole = list(whole)[-1].response
        self.history += [item.model_dump(exclude_none=True) for item in whole.output]
        calls = [
            (item.call_id, item.name, json.loads(item.arguments))
            for item in whole.output
            if item.type == "function_call"
        ]
        parts = [part for item in whole.output if item.type == "message" for part in item.content]
        cited = [note.url for part in parts for note in part.annotations]
        return Said(whole.output_text, calls, cited, whole)


class ByMessages(Asker):
    def search(self):
        self.options["tools"] = [{"type": "web_search_20250305", "name": "web_search"}]

    def typed(self, schema):
        self.options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}

    def function(self, name):
        return {"name": name, "input_schema": WEATHER}

    def outputs(self, ids, output):
        results = [{"type": "tool_result", "tool_use_id": each, "content": output} for each in ids]
        return [{"role": "user", "content": results}]

    def ask(self):
        messages = self.gateway.anthropic().messages
        fields = self.fields(messages=self.history, max_tokens=1000)
        if self.stream:
            with messages.stream(**fields) as events:
                whole = events.get_final_message()
        else:
            whole = messages.create(**fields)
        self.history.append({"role": "assistant", "content": whole.content})
        texts = [block for block in whole.content if block.type == "text"]
        calls = [
            (block.id, block.name, block.input)
            for block in whole.content
            if block.type == "tool_use" and whole.stop_reason == "tool_use"
        ]
        cited = [citation.url for block in texts for citation in block.citations or ()]
        return Said("".join(block.text for block in texts), calls, cited, whole)


class ByGemini(Asker):
    def say(self, text):
        self.history.append({"role": "user", "parts": [{"text": text}]})
        return self.ask()

    def search(self):
        self.options["tools"] = [{"google_search": {}}]

    def typed(self, schema):
        self.options |= {"response_mime_type": "application/json", "response_json_schema": schema}

    def function(self, name):
        return {"function_declarations": [{"name": name, "parameters_json_schema": WEATHER}]}

    def answer(self, said, output):
        results = [{"name": name, "response": {"output": output}} for _, name, _ in said.calls]
        self.history.append({"role": "user", "parts": [{"function_response": r} for r in results]})
        return self.ask()

    def ask(self):
        client = self.gateway.google()
        said = gemini_client.ask(client, contents=self.history, stream=self.stream, **self.fields())
        self.history.append({"role": "model", "parts": said.parts})
        grounding, cited = said.candidate.grounding_metadata, []
        for support in (grounding and grounding.grounding_supports) or ():
            cited += [
                grounding.grounding_chunks[n].web.uri for n in support.grounding_chunk_indices
            ]
        return Said(said.text, said.calls, cited, said)


ASKERS = [ByChat, ByResponses, ByMessages, ByGemini]
