"""Where Claude runs, for whom, and how many tokens it plans to spend."""

from capabilities.catalog.properties import number
from capabilities.descriptor import (
    BuildContext,
    Capability,
    Fragment,
    Kind,
    Provider,
    Triggers,
    no_fragment,
    schema,
)
from capabilities.verdicts import Obstacle, Reason

INFERENCE_GEO = Capability(
    key="anthropic-inference-geo",
    label="Inference Region",
    description="Where Claude runs. Keeping it in the US costs a tenth more.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.ANTHROPIC,
    category="Cost",
    options=("us", "global"),
    wires={"anthropic": lambda context: Fragment({"inference_geo": context.config["value"]})},
    triggers=Triggers(fields=("inference_geo",)),
)

USER_ID = Capability(
    key="anthropic-user-id",
    label="User Id",
    description="Sends Anthropic a hash of the end user, so that abuse is traced to one person.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.ANTHROPIC,
    category="Safety",
    wires={"anthropic": no_fragment},
    triggers=Triggers(fields=("metadata.user_id",)),
)


def _task_budget(context: BuildContext) -> Fragment:
    if "totalTokens" not in context.config:
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Task Budget has no number of tokens.",
            "Enter one in the Task Budget settings.",
        )
    budget = {"type": "tokens", "total": context.config["totalTokens"]}
    return Fragment({"output_config": {"task_budget": budget}}, betas=("task-budgets-2026-03-13",))


TASK_BUDGET = Capability(
    key="anthropic-task-budget",
    label="Task Budget",
    description="Claude paces a whole task to a number of tokens. It is advice, not a limit.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.ANTHROPIC,
    category="Cost",
    config_schema=schema(
        totalTokens=number("Tokens", "For thinking, tools and the answer.", 20_000)
        | {"x-narrow": "min"}
    ),
    wires={"anthropic": _task_budget},
    triggers=Triggers(fields=("output_config.task_budget",), betas=("task-budgets",)),
)
