"""The author's pages. Importing a module registers its admin."""

from agents.admin import agent, conversation, custom_tool

__all__ = ["agent", "conversation", "custom_tool"]
