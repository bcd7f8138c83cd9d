"""Time `turing export` and `turing apply` on a large install, with four agents to an instance.

python -m tests.benchmarks.manifest [INSTANCES]
"""

import io
import os
import random
import re
from tempfile import NamedTemporaryFile

from tests.benchmarks import scratch
from tests.benchmarks.scratch import timed

VENDORS = ("anthropic", "openai", "gemini")
PROMPT = "Answer briefly, and say where you read it.\n" * 20


def configure(count, chance):
    from agents.models import Agent, Binding
    from capabilities.registry import rows_for
    from llm_instances.models import InstanceCapability, LlmInstance
    from llm_instances.vendors import vendors

    rows = {LlmInstance: [], InstanceCapability: [], Agent: [], Binding: []}
    for number in range(count):
        vendor = vendors()[chance.choice(VENDORS)]
        model, slug = vendor.default_model, f"instance-{number}"
        named = {"title": slug, "slug": slug, "api_key": "unused", "model_name": model}
        instance = LlmInstance(vendor=vendor.id, wire=vendor.default_wire(model), **named)
        offered = rows_for(instance.connection().target)
        tools = [c.key for c in offered if c.is_native_tool and not c.owns_turn][:3]
        rows[LlmInstance].append(instance)
        rows[InstanceCapability] += [
            InstanceCapability(instance=instance, key=key, enabled=True) for key in tools
        ]
        for n in range(4 * number, 4 * number + 4):
            agent = Agent(title=f"Agent {n}", slug=f"agent-{n}", system_prompt=PROMPT)
            agent.native_capabilities = [chance.choice(tools), "turing-date-time"]
            rows[Agent].append(agent)
            rows[Binding].append(Binding(agent=agent, instance=instance))
    for model, some in rows.items():
        model.objects.bulk_create(some)


def command(*words):
    from django.core.management import call_command

    call_command(*words, stdout=(said := io.StringIO()))
    return said.getvalue()


def apply(label, text, outcome, *options):
    with NamedTemporaryFile("w") as file:
        print(text, file=file, flush=True)
        with timed(f"apply, {label}"):
            said = command("apply", file.name, *options)
    assert outcome in said.splitlines()[-1], said[-200:]


def measure(count):
    configure(count, random.Random(1))
    with timed("export"):
        text = command("export")
    print(f"{len(text) / 1e6:.1f} MB")
    os.environ.update(dict.fromkeys(re.findall(r"\$\{(\w+)\}", text), "unused"))
    apply("unchanged", text, "Nothing to change")
    apply("one agent changed", text.replace("title: Agent 1\n", "title: One\n"), "1 changed")
    text = text.replace("briefly", "fully", 200 * PROMPT.count("briefly"))
    apply("200 agents changed", text, "200 changed")
    more = "".join(f"  new-{n}: {{title: New, llmInstances: [instance-0]}}\n" for n in range(200))
    apply("200 agents added", f"version: 1\nagents:\n{more}", "200 added")
    apply("200 agents pruned", text, "200 deleted", "--prune")


if __name__ == "__main__":
    scratch.run(measure, 500)
