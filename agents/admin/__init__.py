"""The author's pages. Importing a module registers its admin."""

from agents.admin import agent, conversation, custom_tool, figures

__all__ = ["agent", "conversation", "custom_tool", "figures"]
