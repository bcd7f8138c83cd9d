"""What each Python client is asked. A program's arguments are the models to try."""

import json
import os
import sys

from pydantic import BaseModel

URL, KEY = os.environ["GATEWAY_URL"], os.environ["GATEWAY_KEY"]
QUESTIONS = ["What is the weather in Lima?", "And in Quito?"]
ran = []


class Report(BaseModel):
    """The weather in one city."""

    city: str
    degrees: int


def get_weather(city: str) -> str:
    """The weather in a city.

    Args:
        city: Its name.
    """
    ran.append(city)
    return f"{city} has {len(city)} degrees"


def main(*ways):
    """Print one line for each model and each way, which yields a `Report` for each question."""
    for model in sys.argv[1:]:
        for way in ways:
            ran.clear()
            reports = [report.model_dump() for report in way(model)]
            print(json.dumps({"model": model, "way": way.__name__, "reports": reports, "ran": ran}))
