"""Time every admin page and REST list on a large install.

SQLite:      python -m tests.benchmarks.pages [--keep FOLDER] [TEXT ...]
PostgreSQL:  python -m tests.support.services python -m tests.benchmarks.pages

CPU is this process's, so it includes SQLite's work and not PostgreSQL's; wall time has both.
"""

import argparse
import cProfile
import gc
import logging
import os
import pstats
import statistics
import tempfile
import time

import django

from turing.cli import collect_garbage_seldom

TO_FIX = "/admin/home/to-fix/"
MATRIX = "/admin/llm_instances/llminstance/matrix/"


def seed(calls):
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command

    from tests.benchmarks import seed_authors, seed_company, seed_operators

    call_command("migrate", verbosity=0)
    if not User.objects.exists():
        User.objects.create_superuser("admin").groups.add(Group.objects.get(name="operator"))
        seed_operators.seed(calls)
        seed_authors.seed()
    if not User.objects.filter(username="member").exists():
        seed_company.seed()


def addresses():
    from django.contrib import admin
    from django.urls import reverse

    from agents.models import Agent
    from llm_instances.models import LlmInstance
    from tests.benchmarks import seed_authors, seed_company
    from turing.api_urls import router
    from turing.gateway.models import Key

    admin.autodiscover()
    agent, instance, key = (model.objects.first() for model in (Agent, LlmInstance, Key))
    yield from ("/admin/", TO_FIX, "/admin/home/usage/", "/admin/home/usage/?days=1")
    for by in ("instance", "agent", "key", "capability"):
        yield f"/admin/home/usage/?days=30&by={by}"
    yield from (
        f"{MATRIX}{query}" for query in ("", "?show=options", "?show=options&state=blocked")
    )
    yield from (f"{MATRIX}?state={state}" for state in ("on", "failed", "cannot"))
    for model in sorted(admin.site._registry, key=lambda model: model._meta.label_lower):
        listed = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        yield from (listed, f"{listed}add/")
        if row := model._default_manager.first():
            yield from (f"{listed}{row.pk}/change/", f"{listed}{row.pk}/delete/")
    for narrowed in (
        f"agent_id={agent.pk}",
        f"llm_instance_id={instance.pk}&status__exact=error",
        f"key_id={key.pk}",
        "key_id=deleted",
        "end_user_id=nobody",
        "capability=anthropic-web-search",
    ):
        yield f"/admin/usage/usagerecord/?created_at_from=2000-01-01&{narrowed}"
    yield from ("/admin/core/auditentry/?q=search", "/admin/core/job/?status__exact=failed")
    for tab in ("capabilities", "options", "playground"):
        yield f"/admin/agents/agent/{agent.pk}/{tab}/"
    yield from ("/capabilities", "/playground")
    for prefix, views, _ in router.registry:
        if hasattr(views, "list") and "(" not in prefix:
            yield f"/api/{prefix}"
    yield from ("/api/capability/matrix", "/api/capability/registry", f"/api/agent/{agent.pk}/plan")
    yield from (f"/api/llm/{instance.pk}/{part}" for part in ("capability", "probe"))
    yield from seed_authors.addresses()
    yield from seed_company.addresses()


def change():
    """Switch the gate that the most agents stand behind."""
    from django.db.models import Count

    from llm_instances.models import InstanceCapability

    gates = InstanceCapability.objects.annotate(agents=Count("instance__bindings"))
    gate = gates.order_by("-agents", "pk").first()
    InstanceCapability.put(gate.instance, gate.key, not gate.enabled)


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


def run(pages, username, repeats, profile):
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client(headers={"host": "localhost"}, raise_request_exception=False)
    client.force_login(User.objects.get(username=username))
    client.get("/admin/login/")
    gc.freeze()  # as the server does
    print("Milliseconds of CPU: the first request, the first after a change of configuration,")
    print(f"and the median of {repeats} more, with its wall time.")
    print("status queries   first changed     CPU    wall")
    for address in pages:
        status, _, first, _ = measure(client, address)
        if status == 403:  # such as adding to the audit log
            continue
        while address == TO_FIX and "Checking agents" in client.get(address).text:
            pass  # the to-fix list takes several such requests after a start
        change()
        _, queries, changed, _ = measure(client, address)
        later = [measure(client, address)[2:] for _ in range(repeats)]
        times = first, changed, *map(statistics.median, zip(*later, strict=True))
        print(f"{status:6} {queries:7}", *(f"{ms:7.0f}" for ms in times), "", address, flush=True)
        if profile:
            change()
            with cProfile.Profile() as profiler:
                client.get(address, follow=True)
            pstats.Stats(profiler).sort_stats("cumulative").print_stats(profile, 40)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="*", help="Time only the addresses that hold one of these.")
    parser.add_argument("--keep", metavar="FOLDER", help="A data folder, filled on first use.")
    parser.add_argument("--calls", type=int, default=1_000_000, help="Rows in the ledger.")
    parser.add_argument("--profile", metavar="REGEX", help="Profile, and show these functions.")
    parser.add_argument("--user", default="admin", help="`member` is an author in three teams.")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # Never the database or the broker of whoever runs this.
        os.environ["TURING_DATA_DIR"] = options.keep or scratch
        os.environ["DATABASE_URL"] = os.environ.get("TURING_TEST_DATABASE_URL", "")
        os.environ["REDIS_URL"] = ""
        os.environ["DJANGO_SETTINGS_MODULE"] = "turing.settings"
        collect_garbage_seldom()
        django.setup()
        logging.disable(logging.WARNING)
        seed(options.calls)
        pages = dict.fromkeys(addresses())
        wanted = options.text or [""]
        chosen = [page for page in pages if any(text in page for text in wanted)]
        run(chosen, options.user, options.repeats, options.profile)


if __name__ == "__main__":
    main()
