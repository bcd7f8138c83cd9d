from common import KEY, QUESTIONS, URL, Report, get_weather, main
from pydantic_ai import Agent, NativeOutput
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

OPENAI = OpenAIProvider(base_url=f"{URL}/v1", api_key=KEY)


def converse(model, output_type):
    agent, history = Agent(model, tools=[get_weather], output_type=output_type, retries=0), []
    for question in QUESTIONS:
        result = agent.run_sync(question, message_history=history)
        history = result.all_messages()
        yield result.output


def chat(model):
    return converse(OpenAIChatModel(model, provider=OPENAI), NativeOutput(Report))


def responses(model):
    return converse(OpenAIResponsesModel(model, provider=OPENAI), Report)


def messages(model):
    provider = AnthropicProvider(base_url=URL, api_key=KEY)
    return converse(AnthropicModel(model, provider=provider), Report)


main(chat, responses, messages)
