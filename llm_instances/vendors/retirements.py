"""When hosts withdraw their models. The dates and their sources are in retirements.toml."""

import tomllib
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Retirement(NamedTuple):
    model: str
    day: date
    advice: str = ""  # where another model of the same host will not do

    @property
    def has_come(self) -> bool:
        return self.day <= datetime.now(UTC).date()

    def __str__(self) -> str:
        verb = "retired" if self.day < datetime.now(UTC).date() else "retires"
        return f"{self.model} {verb} on {self.day}. {self.advice}".strip()


def announced(vendor: str, model: str) -> Retirement | None:
    return _by_model().get((vendor, model.lower().removeprefix("models/")))


@cache
def _by_model() -> dict[tuple[str, str], Retirement]:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {
        (each["vendor"], model): Retirement(model, date.fromisoformat(day), each.get("advice", ""))
        for each in data["notices"]
        for day, models in each["days"].items()
        for model in models
    }
