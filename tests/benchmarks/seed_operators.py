"""A large install, as far as operators make it. The same every time."""

import random
from datetime import timedelta
from decimal import Decimal

from django.contrib.auth.models import Group, User
from django.db import connection, transaction
from django.utils import timezone

from agents.models import Agent, Binding
from capabilities.registry import rows_for
from llm_instances.billing.models import ImportedDay, VendorAccount
from llm_instances.budgets.models import Account, Budget, Scope
from llm_instances.budgets.periods import Period, bounds
from llm_instances.models import InstanceCapability, LlmInstance, ProviderAccount, TeamInstance
from llm_instances.probes.models import Outcome, ProbeResult, Probing
from llm_instances.probes.results import fingerprint
from llm_instances.usage.models import PlanRecord, UsageRecord
from llm_instances.usage.tallies import keeping
from llm_instances.vendors import vendors
from turing.core.models import AuditEntry, Job, Team, Token
from turing.gateway.models import Key, Route, RouteTarget

INSTANCES, AGENTS, KEYS, ROUTES, USERS, BUDGETS = 500, 2000, 200, 200, 1000, 200
JOBS, AUDIT_ENTRIES, END_USERS, DAYS = 20_000, 100_000, 5000, 30
DISTINCT_CALLS, CALLS_A_COPY, UNTALLIED = 10_000, 100, 1000
VENDORS = ("anthropic", "openai", "gemini", "ollama", "mistral")
TEAMS, DEPARTMENTS = 200, ("support", "research", "sales", "legal", "staging")


def seed(calls):
    chance = random.Random(1)
    with transaction.atomic():
        instances, bindings, keys = configure(chance)
        users = admit(chance)
        probe(chance, instances)
        budget(chance, bindings)
        bill(chance, instances)
        work(chance, users)
        audit(chance, users)
    spend(chance, bindings, keys, calls)
    last = keeping.last_call()
    while keeping.advance(last - UNTALLIED):
        pass


def configure(chance):
    instances, gates, tools = [], [], {}
    for number in range(INSTANCES):
        vendor = vendors()[VENDORS[number % len(VENDORS)]]
        model = vendor.default_model or "llama3.2"
        title = f"{vendor.label} {chance.choice(DEPARTMENTS)} {number}"
        named = {"title": title, "slug": f"instance-{number}", "api_key": "unused"}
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

    teams = Team.objects.bulk_create(
        Team(title=f"Team {n}", slug=f"team-{n}", all_instances=n % 2) for n in range(TEAMS)
    )
    bindings = []
    for number in range(AGENTS):
        first, *others = chance.sample(instances, chance.choice((1, 1, 2)))
        picks = [*chance.sample(tools[first], min(2, len(tools[first]))), "turing-date-time"]
        agent = Agent(title=f"Agent {number}", slug=f"agent-{number}", native_capabilities=picks)
        agent.team = teams[number % TEAMS]
        bindings += [Binding(agent=agent, instance=instance) for instance in (first, *others)]
    Agent.objects.bulk_create(dict.fromkeys(binding.agent for binding in bindings))
    Binding.objects.bulk_create(bindings)
    TeamInstance.objects.bulk_create(
        TeamInstance(team=team, instance=instance)
        for team, instance in dict.fromkeys((b.agent.team, b.instance) for b in bindings)
        if not team.all_instances
    )

    keys = [Key(title=f"Key {n}", team=teams[n % TEAMS]) for n in range(KEYS)]
    for key in keys:
        key.mint()
    routes = Route.objects.bulk_create(Route(model=f"route-{n}") for n in range(ROUTES))
    RouteTarget.objects.bulk_create(
        RouteTarget(route=route, instance=instance)
        for route in routes
        for instance in chance.sample(instances, 2)
    )
    for key in keys[::2]:
        key.set_limits(60, Decimal(chance.randrange(10, 500)), Period.MONTH)
        key.all_models = False
        key.save()
        key.routes.set(chance.sample(routes, 3))
        key.agents.set(binding.agent for binding in chance.sample(bindings, 2))
    return instances, bindings, keys


def call(chance, binding, keys, when):
    failed = chance.random() < 0.02
    by_client, tokens = chance.random() < 0.3, chance.randrange(200, 8000)
    return UsageRecord(
        created_at=when,
        source="gateway" if by_client else "chat",
        llm_instance_id=str(binding.instance.pk),
        agent_id="" if by_client else str(binding.agent.pk),
        team_id=str(binding.agent.team_id),
        revision=None if by_client else 1,
        key_id=str(chance.choice(keys).pk) if by_client else "",
        plan_id=str(binding.pk),
        vendor=binding.instance.vendor,
        model=binding.instance.model_name,
        status="error" if failed else "ok",
        error="The provider answered 529: Overloaded." if failed else "",
        cause="outage" if failed else None,
        latency_ms=chance.randrange(200, 9000),
        input_tokens=tokens,
        output_tokens=tokens // 8,
        cached_input_tokens=chance.choice((0, tokens // 2)),
        cost_usd=None if binding.instance.vendor == "ollama" else f"{tokens * 3e-6:.6f}",
    )


def spend(chance, bindings, keys, count):
    """Some calls through the ORM, then copies of them spread over the days."""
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


def admit(chance):
    users = User.objects.bulk_create(
        User(username=f"user-{n}", email=f"user-{n}@example.com", is_staff=True)
        for n in range(USERS)
    )
    roles, member = list(Group.objects.all()), User.groups.through
    member.objects.bulk_create(member(user=user, group=chance.choice(roles)) for user in users)
    teams, member = list(Team.objects.all()), Team.members.through
    member.objects.bulk_create(member(user=user, team=chance.choice(teams)) for user in users)
    Token.objects.bulk_create(
        Token(user=user, title=f"Script of {user}", **Token.new_secret()[1]) for user in users
    )
    return users


def probe(chance, instances):
    now, outcomes = timezone.now(), [Outcome.FIRED] * 8 + [Outcome.NOT_FIRED, Outcome.ERROR]
    ProbeResult.objects.bulk_create(
        ProbeResult(
            instance=instance,
            key=key,
            outcome=chance.choice(outcomes),
            detail="What the provider answered.",
            cost_usd="0.0112",
            probed_at=now,
            fingerprint=fingerprint(reached, key),
        )
        for instance in instances
        for reached in [instance.connection()]
        for key in reached.gates
    )
    Probing.objects.bulk_create(Probing(instance=instance) for instance in instances)


def budget(chance, bindings):
    agents = dict.fromkeys(binding.agent for binding in bindings)
    Budget.objects.bulk_create(
        Budget(scope=Scope.AGENT, subject=str(agent.pk), max_usd=chance.randrange(10, 500))
        for agent in chance.sample(list(agents), BUDGETS)
    )
    Budget.objects.create(scope=Scope.INSTALL, max_usd=20_000)
    each = Budget.objects.create(scope=Scope.END_USER, max_usd=5)
    Account.objects.all().delete()
    Account.objects.bulk_create(
        Account(
            budget=limit,
            subject=subject,
            terms=f"{limit.scope} {limit.period} 1",
            resets_at=bounds(limit.period, timezone.now())[1],
            usd=f"{float(limit.max_usd) * chance.random():.4f}",
            tokens=chance.randrange(10**6),
            requests=chance.randrange(1000),
        )
        for limit in Budget.objects.exclude(max_usd=None)
        for subject in (
            (f"customer-{n}" for n in range(END_USERS)) if limit == each else [limit.subject]
        )
    )


def bill(chance, instances):
    now = timezone.now()
    for vendor in ("anthropic", "openai"):
        covered = [instance for instance in instances if instance.vendor == vendor]
        account = VendorAccount.objects.create(
            title=f"{vendors()[vendor].label} organization",
            provider_account=ProviderAccount.objects.create(
                title=vendors()[vendor].label, vendor=vendor, admin_key="unused"
            ),
            llm_instance_ids=[str(instance.pk) for instance in covered],
        )
        for ago in range(DAYS):
            tokens = chance.randrange(25 * 10**6, 32 * 10**6)
            used = {"inputTokens": tokens, "outputTokens": tokens // 8, "costUsd": tokens * 3e-6}
            lines, day = {covered[0].model_name: used}, now.date() - timedelta(ago)
            ImportedDay.objects.create(account=account, day=day, lines=lines, imported_at=now)


def work(chance, users):
    now, kinds = timezone.now(), ("usage.tally", "probes.run", "billing.import", "housekeeping")
    Job.objects.bulk_create(
        Job(
            kind=chance.choice(kinds),
            status="failed" if failed else "succeeded",
            error="The provider answered 401: The key is not valid." if failed else "",
            started_by=chance.choice(users),
            done=3 if failed else 10,
            total=10,
            attempts=1,
            log="Started.\n" * 20,
            started_at=now,
            finished_at=now,
        )
        for failed in (chance.random() < 0.05 for _ in range(JOBS))
    )


def audit(chance, users):
    now, gates = timezone.now(), list(InstanceCapability.objects.select_related("instance"))
    AuditEntry.objects.bulk_create(
        AuditEntry(
            created_at=now - timedelta(minutes=AUDIT_ENTRIES - number),
            actor=user.username,
            user_id=user.pk,
            via=chance.choice(AuditEntry.Via.values),
            action="changed",
            kind="gate",
            object_id=gate.pk,
            name=f"{gate.key} on {gate.instance}",
            before={"enabled": False},
            after={"enabled": True},
        )
        for number in range(AUDIT_ENTRIES)
        for user, gate in [(chance.choice(users), chance.choice(gates))]
    )
