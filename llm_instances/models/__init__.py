from llm_instances.models.account import ProviderAccount
from llm_instances.models.gate import InstanceCapability
from llm_instances.models.instance import CONNECTION, LlmInstance
from llm_instances.models.team_instance import TeamInstance

__all__ = ["CONNECTION", "InstanceCapability", "LlmInstance", "ProviderAccount", "TeamInstance"]
