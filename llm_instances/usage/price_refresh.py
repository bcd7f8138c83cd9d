"""Download a newer price list, for every process to use in place of the release's."""

import hashlib
import zlib

from asgiref.sync import async_to_sync
from django.core.exceptions import ValidationError
from django.utils import timezone

from llm_instances.usage import list_prices
from llm_instances.usage.models import PriceList
from llm_instances.vendors import vendors
from turing.core import outbound
from turing.core.problems import Problem, invalid

PUBLIC_URL = "https://genai-prices.pydantic.dev/v1/prices"


def download(url: str, *, daily: bool) -> PriceList:
    """Fetch and check a list. Saving it puts it in use. Raises a `Problem`."""
    row = PriceList(id=1, url=url.strip(), daily=daily, fetched_at=timezone.now())
    try:
        row.clean_fields(exclude=["digest", "model_count", "data"])
    except ValidationError as error:
        raise invalid(error.message_dict) from None
    try:
        reply = async_to_sync(outbound.fetch)("GET", row.url, trusted=True)
    except outbound.OutboundError as error:
        raise _unusable(str(error)) from None
    if reply.status != 200:
        raise _unusable(f"It answered HTTP {reply.status}.")
    row.model_count = _checked(reply.content)
    row.data, row.digest = zlib.compress(reply.content), hashlib.sha256(reply.content).hexdigest()
    return row


def _checked(content: bytes) -> int:
    """The number of models in a list that Turing can price by."""
    try:
        providers = {each.id: each for each in list_prices.parse(content).providers}
    except list_prices.UNREADABLE:
        raise _unusable("It is not a list in genai-prices' format.") from None
    for name in sorted({vendor.price_provider for vendor in vendors().values()} - {""}):
        if not (name in providers and providers[name].models):
            raise _unusable(f"It has no models of {name}.")
        for model in providers[name].models:
            if not list_prices.is_sound(model):
                raise _unusable(f"It gives {model.id:.100} a price that cannot be one.")
    return sum(len(provider.models) for provider in providers.values())


def _unusable(why: str) -> Problem:
    return Problem(422, "price_list_unusable", f"The prices are unchanged. {why}")
