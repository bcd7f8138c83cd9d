"""What migrations change in stored data on purpose. Anything else must stay as it was written.

A migration that moves, rewrites or drops stored values gets an entry in `INTENDED`, in the order
in which they run. Its function edits `tables`, the old rows by table, into what is expected:

    def rename_title(tables):
        for row in tables["agents_agent"]:
            row["name"] = row.pop("title")

    INTENDED = {"agents.0009_rename_title": rename_title}

New tables, columns and rows need no entry.
"""


def recount_usage(tables):
    """These held sums of the ledger, which a job adds up again."""
    for table in ("usage_tally", "usage_tallymark", "usage_lastingsums"):
        del tables[table]


def grant_by_id(tables):
    """A key's names became links to the routes and instances that had them."""
    for row in tables["gateway_key"]:
        row["all_models"] = row.pop("models_allowed") == "[]"


def move_admin_keys(tables):
    """A usage import's vendor, URL and admin key became a provider account."""
    tables["llm_instances_provideraccount"] = [
        {"id": row["id"]} | {name: row.pop(name) for name in ("vendor", "url", "admin_key")}
        for row in tables["billing_vendoraccount"]
    ]


INTENDED = {
    "usage.0004_one_rollup": recount_usage,
    "gateway.0004_drop_model_names": grant_by_id,
    "billing.0004_drop_own_login": move_admin_keys,
}
