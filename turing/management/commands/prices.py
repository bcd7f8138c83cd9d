from argparse import BooleanOptionalAction
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from llm_instances.usage import price_refresh
from llm_instances.usage.models import PriceList
from turing.core.problems import Problem
from turing.management.database import require_database


class Command(BaseCommand):
    help = "Download a newer price list, or go back to the release's."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["refresh", "reset"])
        parser.add_argument("--url", help="By default the last one, or else genai-prices' own.")
        parser.add_argument("--daily", action=BooleanOptionalAction, help="Refresh it each day.")

    def handle(
        self, *args: Any, action: str, url: str | None, daily: bool | None, **options: Any
    ) -> str:
        require_database()
        if action == "reset":
            PriceList.objects.all().delete()
            return "The release's own prices are in use."
        last = PriceList.objects.first() or PriceList(url=price_refresh.PUBLIC_URL)
        daily = last.daily if daily is None else daily
        try:
            row = price_refresh.download(url or last.url, daily=daily)
        except Problem as problem:
            raise CommandError(problem.detail) from None
        row.save()
        return f"The prices of {row.model_count:,} models are in use."
