"""The pages for instances and their gates."""

from llm_instances.admin.instances import LlmInstanceAdmin

__all__ = ["LlmInstanceAdmin"]
