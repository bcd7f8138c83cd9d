from common import KEY, QUESTIONS, URL, Report, get_weather, main
from openai import OpenAI, pydantic_function_tool
from pydantic import BaseModel

client = OpenAI(base_url=f"{URL}/v1", api_key=KEY, max_retries=0)


class Place(BaseModel):
    city: str


TOOLS = [pydantic_function_tool(Place, name="get_weather")]


def chat(model):
    messages = []
    for question in QUESTIONS:
        messages.append({"role": "user", "content": question})
        while True:
            with client.chat.completions.stream(
                model=model, messages=messages, tools=TOOLS, response_format=Report
            ) as stream:
                message = stream.get_final_completion().choices[0].message
            messages.append(message)
            if not message.tool_calls:
                break
            for call in message.tool_calls:
                output = get_weather(call.function.parsed_arguments.city)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": output})
        yield message.parsed


def responses(model):
    previous = None
    for question in QUESTIONS:
        items = [{"role": "user", "content": question}]
        while items:
            response = client.responses.parse(
                model=model,
                input=items,
                tools=TOOLS,
                text_format=Report,
                previous_response_id=previous,
            )
            previous = response.id
            items = [
                {
                    "type": "function_call_output",
                    "call_id": item.call_id,
                    "output": get_weather(item.parsed_arguments.city),
                }
                for item in response.output
                if item.type == "function_call"
            ]
        yield response.output_parsed


main(chat, responses)
