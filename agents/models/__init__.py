from agents.models.agent import Agent, Binding, CustomToolUse
from agents.models.conversation import Conversation, Turn
from agents.models.custom_tool import CustomTool
from agents.models.memory import Memory
from agents.models.stored_file import StoredFile

__all__ = [
    "Agent",
    "Binding",
    "Conversation",
    "CustomTool",
    "CustomToolUse",
    "Memory",
    "StoredFile",
    "Turn",
]
