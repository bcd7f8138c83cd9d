"""Each form in the admin's registry: filled, saved, read back, reloaded, and saved when stale.

A new page joins by itself. It needs a row in `tests.access.world`, and an entry in `samples` for
each field that does not take just any value.
"""

import pytest
from django.contrib import admin
from django.contrib.admin.templatetags.admin_urls import admin_urlname
from django.contrib.auth.models import User
from django.test import RequestFactory
from django.urls import reverse

from agents.models import CustomTool
from llm_instances.models import ProviderAccount
from tests.access.world import own_rows, shared_rows
from tests.browser.filling import FORM, controls, errors, fill_all, save, values
from tests.support.datasets import make_dataset
from tests.support.gateway import make_route
from tests.support.live import make_agent, make_instance
from tests.support.provider import Answer
from turing.core.admin.posted import editable_fields
from turing.core.models import AuditEntry

# These draw no model form, and their own tests press their buttons.
OWN_PAGES = {("probedinstance", "change"), ("evalrun", "change"), ("dataset", "add")}
OWN_PAGES |= {("replay", "add"), ("replay", "change")}


def samples(url):
    """By field, or by page and field. None leaves a field alone, since another rules it out."""
    schema = '{"type": "object", "properties": {"q": {"type": "string"}}}'
    who = '{"X-Who": "{{turing.user.id}}"}'
    return {
        "": {"url": f"{url}/typed", "password1": "a-long-phrase-7", "password2": "a-long-phrase-7"},
        "llminstance": {
            "vendor": "anthropic",
            "provider_account": None,
            "model_rules_json": '{"vision": false}',
            "prices_json": '{"inputPerMillion": 3, "outputPerMillion": 15}',
            "supported_capabilities": '["anthropic-mcp"]',
        },
        "agent": {"tool_choice": "required"},
        "customtool": {
            "parameters_json": schema,
            "headers_json": who,
            "body_json": who,
            "method": "PUT",
        },
        "mcpserver": {
            "command": None,
            "args": None,
            "env": None,
            "headers_json": who,
            "oauth_issuer": url,
        },
        "service": {"kind": "searxng"},
        "provideraccount": {"vendor": "anthropic", "headers": "X-Team: typed-header"},
        "route": {"overflow_route": "larger"},
        "vendoraccount": {"provider_account": "Second"},
        "channel": {
            "kind": "email",
            "recipients": "ops@example.org",
            "smtp_host": "127.0.0.1",
            "smtp_port": url.rpartition(":")[2],
        },
        "budget": {"whose": "Each end user"},
        "dataset": {"input_template": "Say {{input}}"},
        "batch": {"llm_instance": "anthropic"},
        "distillation": {"held_out_share": "0.3", "redact": True},
        "eval": {"min_pass_rate": "0.5"},
        "knowledgebase": {"embedding_instance": "Embedder", "rerank_instance": "Embedder"},
        "key": {"all_models": False, "value": None},
    }


def asking_as(user):
    request = RequestFactory().get("/")
    request.user = user
    return request


def forms_of(action):
    request = asking_as(User(is_superuser=True))
    return [
        pytest.param(pages, id=model._meta.model_name)
        for model, pages in admin.site._registry.items()
        if getattr(pages, f"has_{action}_permission")(request)
        and (model._meta.model_name, action) not in OWN_PAGES
    ]


@pytest.fixture
def rows(page, live, client, make_user, provider):
    """One of everything and a second choice for each menu, with a superuser logged in."""
    provider.default = Answer({}, 503)
    client.force_login(user := make_user("admin"))
    page.context.add_cookies(
        [{"name": name, "value": item.value, "url": live} for name, item in client.cookies.items()]
    )
    page.context.set_default_timeout(15_000)
    shared = shared_rows(provider.url, make_user("operator"))
    spare = make_instance("anthropic", provider.url, title="Spare")
    make_agent(spare, shared["llm"], title="Understudy")
    make_instance("openai-compatible", provider.url, title="Embedder")
    CustomTool.objects.create(name="spare", url=provider.url)
    login = {"vendor": "anthropic", "url": provider.url, "admin_key": "sk-ant-admin-second"}
    ProviderAccount.objects.create(title="Second", **login)
    make_route(spare, model="larger")
    make_dataset(["Other"])
    return shared | own_rows(user, shared)


def address(pages, view, *args):
    return reverse(admin_urlname(pages.opts, view), args=args)


def fill_and_save(page, pages, url):
    """Returns what was entered, and each control's kind."""
    known = samples(url)
    kinds = fill_all(page, known[""] | known.get(pages.opts.model_name, {}))
    entered = values(page)
    save(page)
    if page.get_by_text("Before you save").count():
        save(page)
    assert not errors(page), errors(page)
    return {name: entered.get(name, []) for name in kinds}, kinds


def assert_a_reload_repeats_nothing(page, pages):
    def counts():
        return pages.model.objects.count(), AuditEntry.objects.count()

    before, methods = counts(), []
    page.on("request", lambda sent: sent.is_navigation_request() and methods.append(sent.method))
    page.reload()
    assert (set(methods), counts()) == ({"GET"}, before)


def assert_holds(page, pages, row, entered, kinds):
    row = pages.model.objects.get(pk=row.pk)
    page.goto(address(pages, "change", row.pk))
    shown, editable = values(page), controls(page)
    for name, kind in kinds.items():
        if kind == "password" and hasattr(row, name):
            assert [getattr(row, name)] == entered[name]
            assert entered[name][0] not in page.content()
        elif name == "headers":  # secrets, in a text area
            assert row.header_values == {"X-Team": "typed-header"}
            assert "typed-header" not in page.content()
        elif kind == "t-rows":  # stored without its defaults
            assert f"typed-{name}" in str(shown[name])
        elif kind != "password" and name in editable:
            assert sorted(shown.get(name, []), key=str) == sorted(entered[name], key=str), name
    return shown


@pytest.mark.parametrize("pages", forms_of("change"))
def test_a_change_is_kept_through_a_reload_and_a_stale_save(page, rows, pages, provider):
    row = rows[pages.opts.model_name]
    stale = page.context.browser.new_page(storage_state=page.context.storage_state())
    page.goto(address(pages, "change", row.pk))
    stale.goto(page.url)

    request = asking_as(User.objects.get(username="admin"))
    fields = admin.utils.flatten_fieldsets(pages.get_fieldsets(request, row))
    form = pages.get_form(request, row, change=True, fields=fields)(instance=row)
    drawn = page.locator(FORM).evaluate("form => [...form.elements].map(({ name }) => name ?? '')")
    for field in editable_fields(form):  # or saving would empty it
        assert any(name.startswith(field.html_name) for name in drawn), field.html_name

    entered, kinds = fill_and_save(page, pages, provider.url)
    assert_a_reload_repeats_nothing(page, pages)
    saved = assert_holds(page, pages, row, entered, kinds)

    save(stale)
    assert errors(stale) == []
    assert assert_holds(page, pages, row, entered, kinds) == saved


@pytest.mark.parametrize("pages", forms_of("add"))
def test_an_addition_is_kept_and_made_once(page, rows, pages, provider):
    before = list(pages.model.objects.values_list("pk", flat=True))
    page.goto(address(pages, "add"))
    entered, kinds = fill_and_save(page, pages, provider.url)
    assert_a_reload_repeats_nothing(page, pages)
    assert_holds(page, pages, pages.model.objects.exclude(pk__in=before).get(), entered, kinds)
