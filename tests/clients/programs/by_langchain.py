from common import KEY, QUESTIONS, URL, Report, get_weather, main
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI


def converse(chat_model, response_format):
    agent = create_agent(chat_model, tools=[get_weather], response_format=response_format)
    messages = []
    for question in QUESTIONS:
        state = agent.invoke({"messages": [*messages, {"role": "user", "content": question}]})
        messages = state["messages"]
        yield state["structured_response"]


def on_openai(model, **options):
    return ChatOpenAI(model=model, base_url=f"{URL}/v1", api_key=KEY, max_retries=0, **options)


def chat(model):
    return converse(on_openai(model), Report)


def responses(model):
    return converse(on_openai(model, use_responses_api=True), ProviderStrategy(Report))


def messages(model):
    claude = ChatAnthropic(model=model, base_url=URL, api_key=KEY, max_retries=0, streaming=True)
    return converse(claude, Report)


main(chat, responses, messages)
