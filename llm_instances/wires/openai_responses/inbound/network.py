"""A client's container reaches the domains that it asks for and that its gate lists."""

from collections.abc import Collection

from capabilities.messages import Json
from capabilities.plan import Plan
from llm_instances.wires.dialect import RequestedFeatures, hosted_key
from llm_instances.wires.fields import objects, optional, without

POLICY = "network_policy"
# By a tool's type, the field that describes its container.
_CONTAINERS = {"code_interpreter": "container", "shell": "environment"}


def fit_network(body: Json, features: RequestedFeatures, plan: Plan) -> list[str]:
    """Narrow each container's policy, and return the names of what that loses."""
    tools, lost = [], []
    for tool in body.get("tools") or ():
        field = _CONTAINERS.get(tool["type"], "")
        key, place = (field and hosted_key(tool["type"], "openai")) or "", tool.get(field)
        if key in features.wanted and isinstance(place, dict) and place.get("type") != "local":
            # The gate's settings may have taken the place of the client's tool.
            own = features.wanted[key].tools
            written = (tool if tool in own else own[0]).get(field) or {}
            asked = optional(written, POLICY, dict, f"tools.{field}.") or {}
            policy = _narrowed(asked, plan.active.get(key, {}).get("networkDomains", ()))
            lost += [POLICY] if policy != asked else []
            tool = tool | {field: without(place, POLICY) | ({POLICY: policy} if policy else {})}
        tools.append(tool)
    if tools:
        body["tools"] = tools
    return lost


def _narrowed(policy: Json, reachable: Collection[str]) -> Json:
    if policy.get("type") != "allowlist":
        return policy if policy.get("type") == "disabled" else {}
    listed, where = {domain.lower() for domain in reachable}, f"{POLICY}."
    asked = optional(policy, "allowed_domains", list[str], where) or []
    if not (domains := [domain for domain in asked if domain.lower() in listed]):
        return {}
    narrowed = policy | {"allowed_domains": domains}
    if domains != asked and policy.get("domain_secrets"):
        secrets = objects(policy, "domain_secrets", where)
        narrowed["domain_secrets"] = [each for each, _ in secrets if each.get("domain") in domains]
    return narrowed
