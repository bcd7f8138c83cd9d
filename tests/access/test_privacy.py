"""What could leak sideways, beyond what `test_routes` looks for on every route."""

from agents.models import Memory
from capabilities.messages import Message, Text
from tests.api.rows import make_call, make_conversation, make_file
from tests.support.chat import dialect, instance_on
from tests.support.live import log_in, make_agent


def test_the_id_of_someone_elses_row_opens_nothing(browser_of, make_user, agent):
    owner, browser = make_user("chat user"), browser_of("operator")
    conversation, file = make_conversation(agent, owner, title="Diagnosis"), make_file(owner)
    memory = Memory.objects.create(agent=agent, user=owner, path="Diagnosis", text="", size=0)

    for path in (
        *(f"/api/conversation/{conversation.pk}{part}" for part in ("", "/trace")),
        f"/api/file/{file.pk}/content",
        f"/api/memory/{memory.pk}",
    ):
        assert browser.get(path).status_code == 404
    for page in ("change", "history", "delete"):
        path = f"/admin/agents/conversation/{conversation.pk}/{page}/"
        assert "Diagnosis" not in browser.get(path, follow=True).text


def test_an_error_that_may_quote_a_prompt_is_for_its_caller_and_operators(browser_of, instance):
    mine, other, operator = browser_of("author"), browser_of("author", "b"), browser_of("operator")
    call = make_call(llm_instance_id=instance.pk, user_id=mine.user.pk, error="Flagged: Diagnosis")

    for path in (f"/api/usage/{call.pk}", f"/admin/usage/usagerecord/{call.pk}/change/"):
        shown = ["Diagnosis" in browser.get(path).text for browser in (mine, other, operator)]
        assert shown == [True, False, True]
    assert other.get("/admin/usage/usagerecord/?error__contains=Diag").status_code == 400


def test_a_superuser_shares_another_persons_chat_only_by_naming_it(caller, make_user, agent):
    admin, chat = caller("admin"), [Message(role, [Text("Hi")]) for role in ("user", "assistant")]
    make_conversation(agent, admin.user, chat)
    others = [make_conversation(agent, make_user("chat user", name), chat).pk for name in "ab"]

    for chosen, count in (({"agentId": agent.pk}, 1), ({"ids": others}, 2)):
        made = admin.post("/api/dataset", {"title": "Chats", "conversations": chosen})
        assert made.json()["rowCount"] == count


def test_an_author_can_neither_store_nor_redirect_a_gates_secret(author, agent):
    for config in ({"serverUrl": "https://example.com/mcp"}, {"authToken": "a-token-of-mine"}):
        change = {"capabilityConfigJson": {"anthropic-mcp": config}}
        assert author.patch(f"/api/agent/{agent.pk}", change).status_code == 400


def test_a_chat_user_lands_on_the_agents_and_chats_without_seeing_a_prompt(
    page, provider, make_user
):
    make_agent(instance_on("anthropic", provider), system_prompt="House rules")
    provider.answer(dialect("anthropic").says("Good **morning**", stream=True))
    log_in(page, make_user("chat user"))

    page.get_by_label("Chat with Helper").click()
    page.wait_for_selector("#send:enabled")
    page.fill("#message", "Hello")
    page.press("#message", "Enter")
    page.wait_for_selector("#log strong:text('morning')")
    assert "House rules" not in page.content()
