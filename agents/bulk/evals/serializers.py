"""Evals, runs and results, as REST shows them."""

from rest_framework import serializers

from agents.bulk.datasets.models import Dataset
from agents.bulk.evals.models import Eval, EvalRun, Result
from agents.models import Agent
from llm_instances.models import LlmInstance
from turing.core.jobs.api import JobStatusField
from turing.core.rest.fields import IdField, JsonField, ListField
from turing.core.rest.serializers import ModelSerializer, Serializer

_SETUP = (
    *("agent_id", "dataset_id", "graders", "variants", "judge_id", "repeats", "min_pass_rate"),
    *("concurrency", "baseline_id"),
)


class EvalSerializer(ModelSerializer[Eval]):
    agent_id = IdField(Agent, "agent")
    dataset_id = IdField(Dataset, "dataset")
    judge_id = IdField(LlmInstance, "judge", required=False, allow_null=True)
    baseline_id = IdField(EvalRun, "baseline", required=False, allow_null=True)
    graders = ListField(child=JsonField(), help_text="[{type, value, path, ignoreCase, negate}]")
    variants = ListField(
        child=JsonField(),
        required=False,
        help_text="[{label, revision, prompt, llmInstanceId, capability, value}]",
    )

    class Meta:
        model = Eval
        fields = [
            *("id", "slug", "title", *_SETUP),
            *("schedule", "next_run_at", "created_at", "updated_at"),
        ]


class EvalRunSerializer(ModelSerializer[EvalRun]):
    eval_id = serializers.UUIDField()
    agent_id = serializers.UUIDField()
    dataset_id = serializers.UUIDField()
    judge_id = serializers.UUIDField(allow_null=True)
    baseline_id = serializers.UUIDField(allow_null=True)
    graders = ListField(child=JsonField())
    variants = ListField(child=JsonField())
    job = JobStatusField()

    class Meta:
        model = EvalRun
        fields = [
            "id",
            "eval_id",
            *_SETUP,
            "revision",
            *("input_template", "expected_column", "job", "passed", "summary", "created_at"),
        ]


class EvalRunDetailSerializer(EvalRunSerializer):
    log = serializers.CharField(source="job.log")

    class Meta(EvalRunSerializer.Meta):
        fields = [*EvalRunSerializer.Meta.fields, "log"]


class EvalResultSerializer(ModelSerializer[Result]):
    values = JsonField(source="row.values")
    grades = ListField(child=JsonField())
    degraded = ListField(child=JsonField())
    tools = ListField(child=serializers.CharField())
    fired = ListField(child=serializers.CharField())

    class Meta:
        model = Result
        fields = [
            *("case", "variant", "repeat", "values", "outcome", "answer", "error", "grades"),
            *("finish_reason", "tools", "fired", "degraded", "llm_instance_id", "turn_id"),
            *("latency_ms", "cost_usd", "judge_cost_usd"),
        ]


class EvalForecastSerializer(Serializer):
    answers = serializers.IntegerField()
    judgements = serializers.IntegerField()
    cost_usd = serializers.FloatField(allow_null=True)
    notes = ListField(child=serializers.CharField())
    warnings = ListField(child=serializers.CharField())
