import asyncio

from agents.models.openai_provider import OpenAIProvider
from common import KEY, QUESTIONS, URL, Report, get_weather, main
from openai import AsyncOpenAI

from agents import Agent, Runner, function_tool, set_default_openai_client, set_tracing_disabled

set_tracing_disabled(True)
set_default_openai_client(
    AsyncOpenAI(base_url=f"{URL}/v1", api_key=KEY, max_retries=0), use_for_tracing=False
)
runner = asyncio.Runner()


def forecaster(model):
    # In a bare name, this SDK would read what is before a slash as a provider.
    model = OpenAIProvider().get_model(model)
    return Agent("Forecaster", model=model, tools=[function_tool(get_weather)], output_type=Report)


def with_history(model):
    items = []
    for question in QUESTIONS:
        items.append({"role": "user", "content": question})
        result = runner.run(Runner.run(forecaster(model), items))
        items = result.to_input_list()
        yield result.final_output


def streamed_by_id(model):
    async def ask(question, previous):
        result = Runner.run_streamed(forecaster(model), question, previous_response_id=previous)
        async for _ in result.stream_events():
            pass
        return result

    previous = None
    for question in QUESTIONS:
        result = runner.run(ask(question, previous))
        previous = result.last_response_id
        yield result.final_output


with runner:
    main(with_history, streamed_by_id)
