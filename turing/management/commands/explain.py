from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from agents.chat.compiled import CompiledAgent
from agents.models import Agent
from agents.revisions.running import DRAFT, agent_at
from turing.core.problems import Problem
from turing.core.rest.encoding import encode
from turing.management.database import require_schema
from turing.manifest.errors import suggestion
from turing.manifest.plans import explanation


class Command(BaseCommand):
    help = "Print an agent's Plan: what fires, what does not, why, and the fix. It calls no model."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--instance", metavar="SLUG", help="By default, the first enabled one.")
        parser.add_argument("--draft", action="store_true", help="In place of the live revision.")
        parser.add_argument("--json", action="store_true", help="Print the Plan as REST gives it.")

    def handle(self, *args: Any, slug: str, instance: str | None, **options: Any) -> None:
        require_schema()
        if not (agent := Agent.objects.filter(slug=slug).first()):
            known = list(Agent.objects.values_list("slug", flat=True))
            raise CommandError(f"No agent has the slug {slug}. {suggestion(slug, known)}")
        compiled = CompiledAgent(
            agent_at(DRAFT if options["draft"] else None, use=False, pk=agent.pk)
        )
        by_slug = {connection.slug: connection for connection in compiled.connections}
        if instance and instance not in by_slug:
            raise CommandError(
                f"{slug} is not bound to {instance}. {suggestion(instance, by_slug)}"
            )
        try:
            connection = by_slug[instance] if instance else compiled.candidates(None)[0]
            compiled.refreshed()
            if options["json"]:
                self.stdout.write(encode(compiled.preview(connection.id)).decode())
            else:
                self.stdout.write("\n".join(explanation(compiled, connection)))
        except Problem as problem:
            raise CommandError(problem.detail) from None
