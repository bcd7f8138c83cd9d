"""Time every admin list, main page and REST list on a large install, in a scratch database.

SQLite:      python -m tests.benchmarks.pages [CALLS]
PostgreSQL:  python -m tests.support.services python -m tests.benchmarks.pages

CPU is this process's, so it includes SQLite's work and not PostgreSQL's; wall time has both.
"""

import os
import random
import statistics
import sys
import time
from datetime import timedelta

import django

INSTANCES, AGENTS, KEYS, ROUTES, DAYS = 500, 2000, 100, 100, 30
DISTINCT_CALLS, CALLS_A_COPY, UNTALLIED = 10_000, 100, 1000
REPEATS = 3
VENDORS = ("anthropic", "openai", "gemini", "ollama", "mistral")
MATRIX = "/admin/llm_instances/llminstance/matrix/"


def configure(chance):
    from agents.models import Agent, Binding
    from capabilities.registry import rows_for
    from llm_instances.models import InstanceCapability, LlmInstance
    from llm_instances.vendors import vendors
    from turing.gateway.models import Key, Route, RouteTarget

    instances, gates, tools = [], [], {}
    for number in range(INSTANCES):
        vendor = vendors()[VENDORS[number % len(VENDORS)]]
        model = vendor.default_model or "llama3.2"
        named = {"title": f"Instance {number}", "slug": f"instance-{number}", "api_key": "unused"}
        instance = LlmInstance(
            vendor=vendor.id, model_name=model, wire=vendor.default_wire(model), **named
        )
        offered = rows_for(instance.connection().target)
        tools[instance] = [c.key for c in offered if c.is_native_tool and not c.owns_turn]
        opened = [key for key in tools[instance] if chance.random() < 0.6]
        gates += [InstanceCapability(instance=instance, key=key, enabled=True) for key in opened]
        instances.append(instance)
    LlmInstance.objects.bulk_create(instances)
    InstanceCapability.objects.bulk_create(gates)

    bindings = []
    for number in range(AGENTS):
        first, *others = chance.sample(instances, chance.choice((1, 1, 2)))
        picks = [*chance.sample(tools[first], min(2, len(tools[first]))), "turing-date-time"]
        agent = Agent(title=f"Agent {number}", slug=f"agent-{number}", native_capabilities=picks)
        bindings += [Binding(agent=agent, instance=instance) for instance in (first, *others)]
    Agent.objects.bulk_create(dict.fromkeys(binding.agent for binding in bindings))
    Binding.objects.bulk_create(bindings)

    keys = [Key(title=f"Key {number}") for number in range(KEYS)]
    for key in keys:
        key.mint()
    routes = Route.objects.bulk_create(Route(model=f"route-{n}") for n in range(ROUTES))
    RouteTarget.objects.bulk_create(
        RouteTarget(route=route, instance=instance)
        for route in routes
        for instance in chance.sample(instances, 2)
    )
    return bindings, keys


def call(chance, binding, keys, when):
    from llm_instances.usage.models import UsageRecord

    by_client, tokens = chance.random() < 0.3, chance.randrange(200, 8000)
    return UsageRecord(
        created_at=when,
        source="gateway" if by_client else "chat",
        llm_instance_id=str(binding.instance.pk),
        agent_id="" if by_client else str(binding.agent.pk),
        key_id=str(chance.choice(keys).pk) if by_client else "",
        plan_id=str(binding.pk),
        vendor=binding.instance.vendor,
        model=binding.instance.model_name,
        status="error" if chance.random() < 0.02 else "ok",
        latency_ms=chance.randrange(200, 9000),
        input_tokens=tokens,
        output_tokens=tokens // 8,
        cached_input_tokens=chance.choice((0, tokens // 2)),
        cost_usd=None if binding.instance.vendor == "ollama" else f"{tokens * 3e-6:.6f}",
    )


def spend(chance, bindings, keys, count):
    """Some calls through the ORM, then copies of them spread over the days."""
    from django.db import connection, transaction
    from django.utils import timezone

    from llm_instances.usage.models import PlanRecord, UsageRecord

    verdict = {"status": "active", "reason": None, "message": "It is active."}
    PlanRecord.objects.bulk_create(
        PlanRecord(str(b.pk), [verdict | {"key": key} for key in b.agent.native_capabilities])
        for b in bindings
    )
    span = timedelta(DAYS - 1)
    start, distinct = timezone.now() - span, min(count, DISTINCT_CALLS)
    UsageRecord.objects.bulk_create(
        call(chance, chance.choice(bindings), keys, start) for _ in range(distinct)
    )
    table, copies = UsageRecord._meta.db_table, (count - distinct) // CALLS_A_COPY
    same = ", ".join(f'"{field.column}"' for field in UsageRecord._meta.concrete_fields[2:])
    copy = (
        f"INSERT INTO {table} (created_at, {same}) "
        f"SELECT %s, {same} FROM {table} WHERE id > %s AND id <= %s"
    )
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA cache_size = -500000")
        for number in range(1, copies + 1):
            when = connection.ops.adapt_datetimefield_value(start + span * number / copies)
            first = number * CALLS_A_COPY % distinct
            cursor.execute(copy, [when, first, first + CALLS_A_COPY])
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")
    connection.close()  # so that pages are timed with the usual cache


def addresses(binding, key):
    from django.contrib import admin
    from django.urls import reverse

    from llm_instances.usage.models import UsageRecord
    from turing.api_urls import router

    agent, instance = binding.agent, binding.instance
    yield from ("/admin/", "/admin/home/to-fix/", "/admin/home/usage/", "/admin/home/usage/?days=1")
    for by in ("instance", "agent", "key", "capability"):
        yield f"/admin/home/usage/?days=30&by={by}"
    yield from (f"{MATRIX}{query}" for query in ("", "?show=options", "?state=on", "?state=failed"))
    for model in sorted(admin.site._registry, key=lambda model: model._meta.label_lower):
        yield reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
    for narrowed in (
        f"agent_id={agent.pk}",
        f"llm_instance_id={instance.pk}&status__exact=error",
        f"key_id={key.pk}",
        "capability=anthropic-web-search",
    ):
        yield f"/admin/usage/usagerecord/?created_at_from=2000-01-01&{narrowed}"
    yield f"/admin/usage/usagerecord/{UsageRecord.objects.first().pk}/change/"
    yield from (instance.get_absolute_url(), agent.get_absolute_url())
    for tab in ("capabilities", "options", "playground"):
        yield f"/admin/agents/agent/{agent.pk}/{tab}/"
    yield from ("/capabilities", "/playground")
    for added in ("llm_instances/llminstance", "agents/agent", "budgets/budget", "gateway/route"):
        yield f"/admin/{added}/add/"
    for prefix, views, _ in router.registry:
        if hasattr(views, "list") and "(" not in prefix:
            yield f"/api/{prefix}"
    yield from ("/api/capability/matrix", "/api/capability/registry", f"/api/agent/{agent.pk}/plan")


def measure(client, address):
    """The status, the number of queries, and CPU and wall time in milliseconds."""
    from django.db import connection

    queries = []

    def counted(execute, sql, *args):
        queries.append(sql)
        return execute(sql, *args)

    wall, cpu = time.perf_counter(), time.process_time()
    with connection.execute_wrapper(counted):
        status = client.get(address, follow=True).status_code
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return status, len(queries), 1000 * cpu, 1000 * wall


def run(count):
    from django.contrib.auth.models import User
    from django.test import Client

    from llm_instances.usage.tallies import keeping

    chance, started = random.Random(1), time.process_time()
    bindings, keys = configure(chance)
    spend(chance, bindings, keys, count)
    filled, last = time.process_time(), keeping.last_call()
    while keeping.advance(last - UNTALLIED):
        pass
    print(f"{INSTANCES} instances, {AGENTS:,} agents, {last:,} calls, {UNTALLIED:,} not tallied.")
    print(
        f"Filled in {filled - started:.0f} s of CPU, tallied in {time.process_time() - filled:.0f}."
    )
    print(f"Milliseconds: the first request's CPU, then the median of {REPEATS} more.")
    print("status queries   first     CPU    wall")

    client = Client(headers={"host": "localhost"}, raise_request_exception=False)
    client.force_login(User.objects.create_superuser("admin"))
    for address in addresses(bindings[0], keys[0]):
        first, *later = (measure(client, address) for _ in range(1 + REPEATS))
        status, queries, cpu, wall = map(statistics.median, zip(*later, strict=True))
        figures = f"{status:6} {queries:7} {first[2]:7.0f} {cpu:7.0f} {wall:7.0f}"
        print(f"{figures}  {address}", flush=True)


def main(count):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.db import connection

    name = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
    try:
        run(count)
    finally:
        connection.creation.destroy_test_db(name, verbosity=0)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
