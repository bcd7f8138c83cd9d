from agents.models.agent import Agent, Binding, CustomToolUse
from agents.models.approval_request import ApprovalRequest
from agents.models.conversation import Conversation, Turn
from agents.models.custom_tool import CustomTool
from agents.models.feedback import Feedback
from agents.models.memory import Memory
from agents.models.revision import AgentRevision
from agents.models.search_entry import SearchEntry
from agents.models.stored_file import StoredFile

__all__ = [
    "Agent",
    "AgentRevision",
    "ApprovalRequest",
    "Binding",
    "Conversation",
    "CustomTool",
    "CustomToolUse",
    "Feedback",
    "Memory",
    "SearchEntry",
    "StoredFile",
    "Turn",
]
