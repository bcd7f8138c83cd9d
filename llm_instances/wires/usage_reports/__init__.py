"""The admin APIs in which vendors report an organization's usage and cost."""

from llm_instances.wires.usage_reports import anthropic, openai

# By vendor id.
REPORTS = {"openai": openai.REPORTS, "anthropic": anthropic.REPORTS}
