"""Where higher apps add to an agent's pages. Each function gives safe HTML, or ""."""

from collections.abc import Callable

from django.http import HttpRequest

from agents.models import Agent, AgentRevision

# On a revision's page, which is where it is published.
on_revision: list[Callable[[HttpRequest, AgentRevision], str]] = []
# Under the list on the History tab.
on_history: list[Callable[[HttpRequest, Agent], str]] = []
