from common import KEY, QUESTIONS, URL, Report, get_weather, main
from google import genai

client = genai.Client(vertexai=False, api_key=KEY, http_options={"base_url": URL})
CONFIG = {
    "tools": [get_weather],
    "response_mime_type": "application/json",
    "response_schema": Report,
}


def chat(model):
    session = client.chats.create(model=model, config=CONFIG)
    for question in QUESTIONS:
        yield session.send_message(question).parsed


def streamed(model):
    session = client.chats.create(model=model, config=CONFIG)
    for question in QUESTIONS:
        chunks = session.send_message_stream(question)
        yield Report.model_validate_json("".join(chunk.text or "" for chunk in chunks))


main(chat, streamed)
