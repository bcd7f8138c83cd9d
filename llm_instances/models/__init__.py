from llm_instances.models.gate import InstanceCapability
from llm_instances.models.instance import LlmInstance

__all__ = ["InstanceCapability", "LlmInstance"]
