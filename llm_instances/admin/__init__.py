"""The pages for accounts, instances and their gates."""

from llm_instances.admin.accounts import ProviderAccountAdmin
from llm_instances.admin.instances import LlmInstanceAdmin

__all__ = ["LlmInstanceAdmin", "ProviderAccountAdmin"]
