from anthropic import Anthropic, beta_tool
from common import KEY, QUESTIONS, URL, Report, get_weather, main

client = Anthropic(base_url=URL, api_key=KEY, max_retries=0)
TOOL = beta_tool(get_weather)


def tool_runner(model):
    messages = []
    for question in QUESTIONS:
        messages.append({"role": "user", "content": question})
        runner = client.beta.messages.tool_runner(
            model=model, max_tokens=1024, messages=[*messages], tools=[TOOL], output_format=Report
        )
        for message in runner:
            messages.append({"role": "assistant", "content": message.content})
            if results := runner.generate_tool_call_response():
                messages.append(results)
        yield message.parsed_output


def streamed(model):
    messages, options = [], {"tools": [TOOL.to_dict()], "output_format": Report}
    for question in QUESTIONS:
        content = question
        while content:
            messages.append({"role": "user", "content": content})
            with client.messages.stream(
                model=model, max_tokens=1024, messages=messages, **options
            ) as stream:
                message = stream.get_final_message()
            messages.append({"role": "assistant", "content": message.content})
            content = [
                {"type": "tool_result", "tool_use_id": use.id, "content": get_weather(**use.input)}
                for use in message.content
                if use.type == "tool_use"
            ]
        yield message.parsed_output


main(tool_runner, streamed)
