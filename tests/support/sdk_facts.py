"""What the vendors' SDKs say of their models."""

import re
from datetime import datetime
from pathlib import Path

import anthropic._data
import openai

_LISTED = re.compile(r'- ((?:"[\w.-]+",? ?)+): (.*?)(?= - "|""")')
_DAY = re.compile(r"\d{4}-\d\d-\d\d|[A-Z][a-z]+ \d+, \d{4}")


def _iso(day):
    day = re.sub(r"(?<=\d)(st|nd|rd|th)", "", day)
    return day if "-" in day else datetime.strptime(day, "%B %d, %Y").date().isoformat()


def retirements():
    """The last day of each model, by vendor. OpenAI gives them only in docstrings."""
    closing = {}
    for path in sorted((Path(openai.__file__).parent / "types").rglob("*.py")):
        if "Deprecated values" in (text := path.read_text()):
            for names, said in _LISTED.findall(" ".join(text.split())):
                if re.search("shut ?down|retired", said) and (day := _DAY.search(said)):
                    closing |= dict.fromkeys(re.findall(r'"(.+?)"', names), _iso(day[0]))
    claude = {name: _iso(day) for name, day in anthropic._data.DEPRECATED_MODELS.items()}
    return {"openai": closing, "anthropic": claude}
