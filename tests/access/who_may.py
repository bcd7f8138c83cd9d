"""Every route, and who may call it. A `*` stands for an id or a key."""

NO_ONE = frozenset()
SUPERUSER = frozenset({"admin"})
OPERATORS = SUPERUSER | {"operator"}
AUTHORS = OPERATORS | {"author"}
CHATTERS = AUTHORS | {"chat user", "developer"}
AUDITORS = OPERATORS | {"viewer"}
READERS = AUTHORS | {"viewer"}
# For their own keys, calls and teams alone.
OWNERS = frozenset({"developer"})
REVIEWERS = SUPERUSER | {"reviewer"}
USERS = CHATTERS | {"viewer", "reviewer", "no role"}
# A superuser's token that is limited to chatting with one agent.
CHAT_TOKEN = frozenset({"chat token"})
GATEWAY_KEY = frozenset({"gateway key"})
ANYONE = USERS | CHAT_TOKEN | GATEWAY_KEY | {"anonymous"}


def collection(name, read, write):
    return {
        f"/api/{name}": {"GET": read, "POST": write},
        f"/api/{name}/*": {"GET": read, "PUT PATCH DELETE": write},
    }


def read_only(name, read):
    return {f"/api/{name}": {"GET": read}, f"/api/{name}/*": {"GET": read}}


def under(path, method, who, *names):
    return {f"{path}/{name}": {method: who} for name in names}


def pages(model, read, write=NO_ONE, **unlike):
    """A model's usual admin pages. `unlike` is for `add`, `change` or `delete`."""
    add, change, delete = (unlike.get(verb, write) for verb in ("add", "change", "delete"))
    return {
        f"/admin/{model}/": {"GET POST": read},
        f"/admin/{model}/add/": {"GET POST": add},
        f"/admin/{model}/*/": {"GET POST": USERS},  # it only redirects
        f"/admin/{model}/*/change/": {"GET": read, "POST": change},
        f"/admin/{model}/*/delete/": {"GET POST": delete},
        f"/admin/{model}/*/history/": {"GET POST": read},
    }


def extra(model, read, write, *names):
    return {f"/admin/{model}/{name}/": {"GET": read, "POST": write} for name in names}


ROUTER = {
    "/api/agent/*/chat": {"POST": CHATTERS | CHAT_TOKEN},
    **under("/v1", "POST", GATEWAY_KEY, "chat/completions", "embeddings"),
    **under("/v1", "POST", GATEWAY_KEY, "messages", "messages/count_tokens"),
    "/v1/models/*:*": {"POST": GATEWAY_KEY},
    "/v1/responses": {"POST WEBSOCKET": GATEWAY_KEY},
    "/v1/responses/compact": {"POST": GATEWAY_KEY},
    "/v1/responses/*": {"GET DELETE": GATEWAY_KEY},
    "/v1/responses/*/input_items": {"GET": GATEWAY_KEY},
    **under("/v1/images", "POST", GATEWAY_KEY, "generations", "edits"),
    **under("/v1/audio", "POST", GATEWAY_KEY, "transcriptions", "translations", "speech"),
    "/v1/exchanges/*/feedback": {"POST DELETE": GATEWAY_KEY},
    "/v1/moderations": {"POST": GATEWAY_KEY},
    "/v1/files": {"GET POST": GATEWAY_KEY},
    "/v1/files/*": {"GET DELETE": GATEWAY_KEY},
    "/v1/files/*/content": {"GET": GATEWAY_KEY},
    "/v1/models": {"GET": GATEWAY_KEY},
    "/v1": {"GET POST DELETE": ANYONE},  # it only lists the paths above
}

REST = {
    **under("/api", "GET", READERS, "capability/matrix", "capability/registry", "llm/vendor"),
    **collection("llm", READERS, OPERATORS),
    "/api/llm/*/capability": {"GET": READERS},
    "/api/llm/*/capability/*": {"GET": READERS, "PUT DELETE": OPERATORS},
    "/api/llm/*/models": {"GET": OPERATORS},
    "/api/llm/*/test": {"POST": OPERATORS},
    "/api/llm/*/probe": {"GET": AUDITORS, "POST": OPERATORS},
    "/api/llm/*/probe/export": {"GET": AUDITORS},
    "/api/llm/*/probe/schedule": {"PUT": OPERATORS},
    **collection("provider-account", READERS, OPERATORS),
    "/api/provider-account/*/models": {"GET POST": OPERATORS},
    **collection("agent", READERS, AUTHORS),
    "/api/agent/available": {"GET": CHATTERS | CHAT_TOKEN},
    "/api/agent/*/plan": {"GET": READERS},
    **read_only("agent/*/revision", READERS),
    "/api/agent/*/revision/*/diff": {"GET": READERS},
    **under("/api/agent/*/revision/*", "POST", AUTHORS, "publish", "restore", "approve"),
    "/api/agent/*/revision/*/withdraw": {"POST": AUTHORS},
    "/api/agent/*/figures": {"GET": READERS},
    "/api/agent/*/voice": {"POST": CHATTERS | CHAT_TOKEN},
    "/api/agent/*/chat": {"GET": ANYONE},  # it only says to use POST
    **collection("custom-tool", READERS, OPERATORS),
    **collection("mcp-server", READERS, OPERATORS),
    "/api/mcp-server/*/test": {"POST": OPERATORS},
    "/api/mcp-server/*/login": {"GET DELETE": CHATTERS},
    "/api/mcp-server/*/tools": {"GET": READERS},
    **collection("service", READERS, OPERATORS),
    "/api/service/kind": {"GET": READERS},
    "/api/service/*/test": {"POST": OPERATORS},
    **collection("knowledge-base", AUTHORS, AUTHORS),
    **under("/api/knowledge-base/*", "POST", AUTHORS, "index", "read", "search"),
    "/api/knowledge-base/*/document": {"GET POST": AUTHORS},
    "/api/knowledge-base/*/document/*": {"GET DELETE": AUTHORS},
    "/api/knowledge-base/*/document/*/content": {"GET": AUTHORS},
    **collection("dataset", AUTHORS, AUTHORS),
    **under("/api/dataset/*", "GET", AUTHORS, "estimate", "export"),
    "/api/dataset/*/rows": {"GET POST": AUTHORS},
    "/api/dataset/*/rows/*": {"GET PATCH DELETE": AUTHORS},
    "/api/dataset/*/preview": {"POST": AUTHORS},
    **collection("batch", AUTHORS, AUTHORS),
    **under("/api/batch/*", "GET", AUTHORS, "estimate", "export", "files/*", "log", "result"),
    **under("/api/batch/*", "POST", AUTHORS, "cancel", "retry", "start"),
    **collection("eval", AUTHORS, AUTHORS),
    "/api/eval/*/estimate": {"GET": AUTHORS},
    "/api/eval/*/run": {"POST": AUTHORS},
    "/api/eval-run": {"GET": AUTHORS},
    "/api/eval-run/*": {"GET DELETE": AUTHORS},
    **under("/api/eval-run/*", "GET", AUTHORS, "export", "result"),
    **under("/api/eval-run/*", "POST", AUTHORS, "cancel", "retry"),
    "/api/replay": {"GET POST": AUTHORS},
    "/api/replay/estimate": {"GET": AUTHORS},
    "/api/replay/*": {"GET DELETE": AUTHORS},
    "/api/replay/*/case": {"GET": AUTHORS},
    **under("/api/replay/*", "POST", AUTHORS, "cancel", "retry"),
    **collection("distillation", OPERATORS, OPERATORS),
    **under("/api/distillation/*", "GET", OPERATORS, "held-out", "promotion", "train", "tuning/*"),
    **under("/api/distillation/*", "POST", OPERATORS, "cancel", "evaluate", "promote", "retry"),
    **under("/api/distillation/*/tuning/*", "POST", OPERATORS, "cancel", "retry"),
    "/api/distillation/*/tuning": {"GET POST": OPERATORS},
    "/api/conversation": {"GET": CHATTERS},
    "/api/conversation/*": {"GET": CHATTERS | CHAT_TOKEN, "PUT PATCH DELETE": CHATTERS},
    "/api/conversation/*/cancel": {"POST": CHATTERS | CHAT_TOKEN},
    "/api/conversation/*/trace": {"GET": CHATTERS},
    "/api/conversation/*/feedback": {"POST DELETE": CHATTERS | CHAT_TOKEN},
    **read_only("review", REVIEWERS),
    **under("/api/review/*", "GET", REVIEWERS, "trace", "file/*/content"),
    **read_only("approval", CHATTERS),
    **under("/api/approval/*", "POST", CHATTERS, "approve", "decline"),
    "/api/file": {"GET": CHATTERS, "POST": CHATTERS | CHAT_TOKEN},
    "/api/file/*": {"GET": CHATTERS | CHAT_TOKEN, "DELETE": CHATTERS},
    "/api/file/*/content": {"GET": CHATTERS | CHAT_TOKEN},
    "/api/memory": {"GET": CHATTERS},
    "/api/memory/*": {"GET DELETE": CHATTERS},
    "/api/end-user/erase": {"POST": CHATTERS},
    "/api/metrics": {"GET": READERS},
    **read_only("usage", READERS | OWNERS),
    "/api/usage/summary": {"GET": USERS},  # but for readers, only of their own calls
    "/api/prices/current": {"GET": READERS},
    **under("/api/prices", "POST", OPERATORS, "refresh", "reset"),
    **collection("budget", AUDITORS, OPERATORS),
    "/api/budget/*/spent": {"GET": AUDITORS},
    **collection("vendor-account", AUDITORS, OPERATORS),
    **under("/api/vendor-account/*", "GET", AUDITORS, "comparison", "export"),
    "/api/vendor-account/*/import": {"POST": OPERATORS},
    **collection("gateway/key", AUDITORS | OWNERS, OPERATORS | OWNERS),
    **collection("gateway/route", AUDITORS, OPERATORS),
    **collection("alert-channel", AUDITORS, OPERATORS),
    "/api/alert-channel/*/test": {"POST": OPERATORS},
    **read_only("job", OPERATORS),
    **under("/api/job/*", "POST", OPERATORS, "cancel", "retry"),
    **read_only("audit", AUDITORS),
    "/api/audit/export": {"GET": AUDITORS},
    **collection("user", SUPERUSER, SUPERUSER),
    **collection("role", SUPERUSER, SUPERUSER),
    **collection("team", READERS | OWNERS, OPERATORS),
    **collection("token", USERS, USERS),
    **under("/api", "GET", USERS, "schema", "docs"),
    "/api/": {"GET": ANYONE},  # it only says that there is no such path
}

PAGES = {
    "/": {"GET POST": ANYONE},
    "/admin/llm/instance": {"GET POST": ANYONE},  # both only redirect
    "/admin/login/": {"GET POST": ANYONE},
    **under("/admin/login", "GET POST", ANYONE, "oidc/", "oidc/callback/", "link/"),
    "/admin/logout/": {"GET POST": ANYONE},
    **under("/admin", "GET POST", USERS, "", "search/", "jsi18n/"),
    **under("/admin", "GET POST", USERS, "password_change/", "password_change/done/"),
    "/admin/*/": {"GET POST": USERS},  # an app's index, with only what the user may open
    "/admin/r/*/*/": {"GET POST": USERS},  # it only redirects
    "/admin/*": {"GET POST": USERS},  # no such page
    "/admin/autocomplete/": {"GET POST": READERS},
    "/capabilities": {"GET POST": READERS},
    "/playground": {"GET POST": READERS | CHATTERS},
    **pages("auth/user", SUPERUSER, SUPERUSER),
    **extra("auth/user", SUPERUSER, SUPERUSER, "*/password"),
    **pages("auth/group", SUPERUSER, SUPERUSER),
    **pages("core/token", USERS, USERS, change=NO_ONE),
    "/admin/core/token/*/minted/": {"GET POST": USERS},
    # The only team here is the default one. tests/teams deletes others.
    **pages("core/team", READERS | OWNERS, OPERATORS, delete=NO_ONE),
    **pages("core/auditentry", AUDITORS),
    **pages("alerts/channel", AUDITORS, OPERATORS),
    **extra("alerts/channel", OPERATORS, OPERATORS, "draft/test"),
    **pages("core/job", OPERATORS),
    **pages("llm_instances/llminstance", READERS, OPERATORS),
    **extra("llm_instances/llminstance", OPERATORS, OPERATORS, "*/gate/*", "*/gate/*/config"),
    **extra("llm_instances/llminstance/draft", OPERATORS, OPERATORS, "url", "models", "test"),
    **extra("llm_instances/llminstance", READERS, READERS, "matrix"),
    **extra("llm_instances/llminstance", OPERATORS, OPERATORS, "matrix/switch"),
    **pages("llm_instances/provideraccount", READERS, OPERATORS),
    **extra("llm_instances/provideraccount", OPERATORS, OPERATORS, "*/models"),
    **extra("home", READERS, READERS, "to-fix", "usage"),
    **pages("usage/usagerecord", READERS | OWNERS),
    "/admin/prices/": {"GET": READERS, "POST": OPERATORS},
    "/admin/chargeback/": {"GET POST": USERS},
    **pages("budgets/budget", AUDITORS, OPERATORS),
    **pages("billing/vendoraccount", AUDITORS, OPERATORS),
    **extra("billing/vendoraccount", AUDITORS, OPERATORS, "*/import", "*/job"),
    **pages("probes/probedinstance", AUDITORS, change=OPERATORS),
    **extra("probes/probedinstance", AUDITORS, OPERATORS, "*/job"),
    **pages("agents/agent", READERS, AUTHORS),
    **extra("agents/agent", READERS, AUTHORS, "*/capabilities", "*/options"),
    **extra("agents/agent", READERS | CHATTERS, READERS, "*/playground"),
    **extra("agents/agent", READERS, NO_ONE, "model-swap", "*/instance-swap"),
    **extra("agents/agent", NO_ONE, AUTHORS, "*/duplicate"),
    **extra("agents/agent", READERS, NO_ONE, "*/revisions"),
    **extra("agents/agent", READERS, AUTHORS, "*/revision/*"),
    **extra("agents/agent", USERS, USERS, "markdown"),
    **pages("agents/conversation", CHATTERS, delete=CHATTERS),
    "/review": {"GET POST": REVIEWERS},
    "/review/*/": {"GET POST": REVIEWERS},
    "/sources/*/": {"GET POST": USERS},
    "/approvals": {"GET POST": CHATTERS},
    **pages("agents/customtool", READERS, OPERATORS),
    **pages("mcp_servers/mcpserver", READERS, OPERATORS),
    **extra("mcp_servers/mcpserver", READERS, READERS, "*/test"),
    **extra("mcp_servers/mcpserver", CHATTERS, CHATTERS, "*/connect", "*/connect/back/*"),
    **pages("services/service", READERS, OPERATORS),
    **extra("services/service", OPERATORS, OPERATORS, "draft/test"),
    **pages("knowledge/knowledgebase", AUTHORS, AUTHORS),
    **extra("knowledge/knowledgebase/*", AUTHORS, AUTHORS, "documents", "search"),
    **extra("knowledge/knowledgebase/*", AUTHORS, AUTHORS, "upload", "remove", "resume", "read"),
    **pages("datasets/dataset", AUTHORS, AUTHORS),
    **extra("datasets/dataset", AUTHORS, AUTHORS, "upload", "conversations"),
    **extra("datasets/dataset/*", AUTHORS, AUTHORS, "rows", "preview", "export"),
    **extra("datasets/dataset", AUTHORS, AUTHORS, "*/add-row", "*/row/*", "turn"),
    **pages("batches/batch", AUTHORS, AUTHORS),
    **extra("batches/batch/*", AUTHORS, AUTHORS, "action", "export/*", "job"),
    **pages("evals/eval", AUTHORS, AUTHORS),
    **extra("evals/eval/*", AUTHORS, AUTHORS, "run", "estimate"),
    **pages("evals/evalrun", AUTHORS, AUTHORS, add=NO_ONE),
    **extra("evals/evalrun/*", AUTHORS, AUTHORS, "act", "job"),
    "/admin/evals/evalrun/*/results.*": {"GET POST": AUTHORS},
    **pages("replays/replay", AUTHORS, AUTHORS),
    **extra("replays/replay/*", AUTHORS, AUTHORS, "job"),
    **pages("distillation/distillation", OPERATORS, OPERATORS, change=NO_ONE),
    **extra("distillation/distillation/*", OPERATORS, OPERATORS, "tune", "student", "evaluate"),
    **extra("distillation/distillation/*", OPERATORS, OPERATORS, "promote", "progress", "job"),
    **pages("distillation/tuning", OPERATORS),
    **extra("distillation/tuning", OPERATORS, OPERATORS, "*/job"),
    **pages("gateway/key", AUDITORS | OWNERS, OPERATORS | OWNERS),
    "/admin/gateway/key/*/minted/": {"GET POST": OPERATORS | OWNERS},
    **pages("gateway/route", AUDITORS, OPERATORS),
}


def calls(table):
    """Each method of each route, with who may."""
    return [
        (method, route, who)
        for route, rules in table.items()
        for methods, who in rules.items()
        for method in methods.split()
    ]
