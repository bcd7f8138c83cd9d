from llm_instances.usage.models import PlanRecord, UsageRecord


def record(instance_id, sent=(), **fields):
    """One call in the ledger, which went out with the capabilities `sent`."""
    verdicts = [{"key": key, "status": "active", "reason": None, "message": ""} for key in sent]
    verdicts.append({"key": "citations", "status": "dropped", "reason": "conflict", "message": ""})
    digest = str(hash(tuple(sent)))
    plan, _ = PlanRecord.objects.get_or_create(digest=digest, defaults={"verdicts": verdicts})
    usual = {"status": "ok", "latency_ms": 100, "input_tokens": 20, "output_tokens": 3}
    return UsageRecord.objects.create(llm_instance_id=str(instance_id), plan=plan, **usual | fields)
