import math
from datetime import timedelta
from functools import cached_property
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from agents.bulk.datasets.models import Dataset, OverDatasetQuerySet, Row
from agents.bulk.evals.graders import Grader
from agents.bulk.evals.validators import clean_graders, clean_variants
from agents.bulk.evals.variants import AS_CONFIGURED, Variant, compiled_for
from agents.models import Agent
from agents.renames import tools_renamed
from agents.revisions.running import DRAFT, Which
from capabilities.config import InvalidConfig
from llm_instances.models import LlmInstance
from llm_instances.team_limits import check_instances
from turing.core.models import Job
from turing.core.models.base import Entity, Titled
from turing.core.models.team import TeamOwned
from turing.core.ownership import Through
from turing.core.problems import Problem
from turing.core.times import minute

MOST_ANSWERS = 1_000_000
PERIODS = {"hourly": timedelta(hours=1), "daily": timedelta(days=1), "weekly": timedelta(weeks=1)}


class Setup(models.Model):
    """What is run, and how it is graded. A run keeps its own copy."""

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    dataset = models.ForeignKey(
        Dataset, models.PROTECT, related_name="+", help_text="Each row is a case."
    )
    graders = models.JSONField(default=list, blank=True, help_text="An answer must pass them all.")
    variants = models.JSONField(
        default=list, blank=True, help_text="What to compare. With none, the agent runs as it is."
    )
    judge = models.ForeignKey(
        LlmInstance,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="The instance that applies rubrics.",
    )
    repeats = models.PositiveSmallIntegerField(
        default=1,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="How often each case is asked.",
    )
    min_pass_rate = models.FloatField(
        "pass mark",
        default=1,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="The share of answers that must pass, from 0 to 1.",
    )
    concurrency = models.PositiveSmallIntegerField(
        default=4,
        validators=[MinValueValidator(1), MaxValueValidator(64)],
        help_text="Cases asked at once. Use 1 to time a server that queues requests.",
    )
    baseline = models.ForeignKey(
        "EvalRun",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The run against which regressions are found.",
    )

    objects = OverDatasetQuerySet.as_manager()

    class Meta:
        abstract = True

    def clean(self) -> None:
        """Put its graders and variants in their stored form. Raises `ValidationError`."""
        errors: dict[str, str] = {}
        dataset = self.cases if self.dataset_id else None
        try:
            graders = clean_graders(self.graders, dataset)
            self.graders = msgspec.to_builtins(graders)
            if not graders:
                errors["graders"] = "Add at least one grader."
            if not self.judge_id and any(grader.type == "rubric" for grader in graders):
                errors["judge"] = "Choose the instance that applies the rubric."
        except InvalidConfig as error:
            errors["graders"] = str(error)
        try:
            variants = clean_variants(self.variants, self.agent_id)
            self.variants = msgspec.to_builtins(variants)
            answers = dataset.row_count * self.repeats * (len(variants) or 1) if dataset else 0
            if answers > MOST_ANSWERS:
                errors["repeats"] = (
                    f"That makes {answers:,} answers. The limit is {MOST_ANSWERS:,}."
                )
        except InvalidConfig as error:
            errors["variants"] = str(error)
        if math.isnan(self.min_pass_rate):
            errors["min_pass_rate"] = "The pass mark is a number from 0 to 1."
        if self.baseline and self.baseline.passed is None:
            errors["baseline"] = "That run has not finished."
        if errors:
            raise ValidationError(errors)

    def require_ready(self) -> None:
        """Raise a `Problem` if it cannot run now, before anything is spent."""
        try:
            self.clean()
        except ValidationError as error:
            raise _not_ready(" ".join(error.messages)) from None
        if not self.cases.row_count:
            raise _not_ready(f"The dataset “{self.dataset}” has no rows, or is still being read.")
        if not self.cases.input_template.strip():
            raise _not_ready(
                f"The dataset “{self.dataset}” does not say which column is the input."
            )
        if self.rubrics and self.judge and not self.judge.enabled:
            raise _not_ready(f"The judge “{self.judge}” is disabled. An operator can enable it.")
        for variant in self.compared:
            compiled_for(self.agent_id, variant, self.base).candidates(variant.llm_instance_id)

    @property
    def base(self) -> Which:
        """The agent's revision from which the variants start."""
        return DRAFT

    @property
    def cases(self) -> Dataset:
        return self.dataset

    @property
    def applied(self) -> list[Grader]:
        return msgspec.convert(self.graders, list[Grader])

    @property
    def rubrics(self) -> list[int]:
        """The rubrics' positions among the graders."""
        return [n for n, grader in enumerate(self.graders) if grader["type"] == "rubric"]

    @property
    def compared(self) -> list[Variant]:
        return msgspec.convert(self.variants, list[Variant]) or [AS_CONFIGURED]

    @property
    def controls(self) -> list[int]:
        """The positions of the variants that are there to be beaten, and need not pass.

        They switch a capability off, or run another revision than the one that is being tested.
        """
        off = [
            n
            for n, variant in enumerate(self.compared)
            if variant.switches_off or variant.starts_from(self.base) != self.base
        ]
        return off if len(off) < len(self.compared) else []

    @property
    def answer_count(self) -> int:
        return self.cases.row_count * self.repeats * len(self.compared)


class Eval(Titled, Setup, TeamOwned):  # noqa: DJ008
    class Schedule(models.TextChoices):
        HOURLY = "hourly"
        DAILY = "daily"
        WEEKLY = "weekly"

    baseline = models.ForeignKey(
        "EvalRun",
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="+",
        help_text="A case that passed in this run must not fail in later ones.",
    )
    schedule = models.CharField(
        max_length=10, choices=Schedule, blank=True, help_text="Each run costs money."
    )
    next_run_at = models.DateTimeField(null=True, editable=False)
    scheduled_by = models.ForeignKey(
        User, models.SET_NULL, null=True, editable=False, related_name="+"
    )

    needs = ("agent", "dataset", "baseline__eval", "runs__agent", "runs__dataset")
    team_follows = "agent"

    class Meta(Titled.Meta):
        pass

    def save(self, *args: Any, **kwargs: Any) -> None:
        period = PERIODS.get(self.schedule)
        if not (period and Eval.objects.filter(pk=self.pk, schedule=self.schedule).exists()):
            self.next_run_at = timezone.now() + period if period else None
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("admin:evals_eval_change", args=[self.pk])

    def clean(self) -> None:
        super().clean()
        named = [variant.llm_instance_id for variant in self.compared if variant.llm_instance_id]
        variants = LlmInstance.objects.filter(pk__in=named)
        if self.agent_id:
            check_instances(self.agent.team_id, judge=[self.judge], variants=variants)

    def changes_scheduled_work(self) -> bool:
        """Whether saving it would change its scheduled runs. Whoever does that pays for them."""
        names = ["schedule", *(field.attname for field in Setup._meta.fields)]
        stored = Eval.objects.filter(pk=self.pk).values_list(*names).first()
        return bool(self.schedule) and stored != tuple(getattr(self, name) for name in names)


class EvalRun(Entity, Setup):
    eval = models.ForeignKey(Eval, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    # The dataset's, when the run started: mapping its columns anew changes no run or report.
    input_template = models.TextField()
    expected_column = models.CharField(max_length=200, blank=True)
    dataset_version = models.PositiveIntegerField(default=0)
    # The agent's. Null if the run is older than revisions.
    revision = models.PositiveIntegerField(null=True)
    # Null until the run has finished.
    passed = models.BooleanField(null=True)
    summary = models.JSONField(null=True)

    ownership = Through("eval")

    class Meta:
        ordering = ("-created_at",)
        verbose_name = "eval run"

    def __str__(self) -> str:
        return f"{self.eval}, {minute(self.created_at)}"

    def get_absolute_url(self) -> str:
        return reverse("admin:evals_evalrun_change", args=[self.pk])

    @cached_property
    def cases(self) -> Dataset:
        mapped = self.dataset.at(self.dataset_version)
        mapped.input_template, mapped.expected_column = self.input_template, self.expected_column
        return mapped

    @property
    def base(self) -> Which:
        return self.revision or DRAFT

    def tests(self, revision: int) -> bool:
        """Whether it runs that revision of its agent just as it is, and holds it to the mark."""
        return any(
            variant == Variant(variant.label, revision=variant.revision)
            and variant.starts_from(self.base) == revision
            and position not in self.controls
            for position, variant in enumerate(self.compared)
        )

    @property
    def has_failed_calls(self) -> bool:
        """Whether the agent or the judge gave nothing usable for some case."""
        return any(
            figures["callErrors"] or any(figures["graders"][n]["errors"] for n in self.rubrics)
            for figures in (self.summary or {}).get("variants", ())
        )


class Result(models.Model):
    """One answer to one case, and its grades."""

    class Outcome(models.TextChoices):
        PASSED = "passed"
        FAILED = "failed"
        CALL_ERROR = "call_error"
        GRADER_ERROR = "grader_error"
        PENDING = "pending"  # waiting for the judge

    # `_delete_results` cascades, or the page that confirms a deletion would list every answer.
    run = models.ForeignKey(EvalRun, models.DO_NOTHING, related_name="results", db_index=False)
    # The run protects the dataset, so nothing need be looked up when a dataset is deleted.
    row = models.ForeignKey(
        Row, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    case = models.PositiveIntegerField()  # the row's number
    variant = models.PositiveSmallIntegerField()  # a position in the run's variants, from 0
    repeat = models.PositiveSmallIntegerField()  # from 1

    outcome = models.CharField(max_length=12, choices=Outcome)
    answer = models.TextField(blank=True)
    error = models.TextField(blank=True)
    grades = models.JSONField(default=list)  # [{passed, detail}], by grader; null for an error
    finish_reason = models.CharField(max_length=20, blank=True)
    tools = models.JSONField(default=list)  # the names of those that were called
    fired = models.JSONField(default=list)  # the capabilities that left evidence
    degraded = models.JSONField(default=list)
    llm_instance_id = models.CharField(max_length=36, blank=True)
    turn_id = models.CharField(max_length=36, blank=True)
    latency_ms = models.PositiveIntegerField(null=True)
    cost_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True)
    judge_cost_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True, default=0)

    ownership = Through("run")

    class Meta:
        ordering = ("case", "variant", "repeat")
        default_permissions = ("view",)
        constraints = [
            models.UniqueConstraint(
                fields=["run", "case", "variant", "repeat"], name="one_result_an_attempt"
            )
        ]

    def __str__(self) -> str:
        return f"Case {self.case}"

    def settle(self, *, pending: bool) -> None:
        verdicts = {grade["passed"] for grade in self.grades}
        if self.error:
            self.outcome = self.Outcome.CALL_ERROR
        elif pending:
            self.outcome = self.Outcome.PENDING
        elif None in verdicts:
            self.outcome = self.Outcome.GRADER_ERROR
        else:
            self.outcome = self.Outcome.PASSED if verdicts == {True} else self.Outcome.FAILED


def _not_ready(why: str) -> Problem:
    return Problem(409, "eval_not_ready", f"The eval cannot run. {why}")


@receiver(pre_delete, sender=EvalRun)
def _delete_results(instance: EvalRun, **kwargs: Any) -> None:
    instance.results.all().delete()


@receiver(tools_renamed)
def _follow_tools(agent: Agent, names: dict[str, str], **kwargs: Any) -> None:
    for evaluation in Eval.objects.select_for_update().filter(agent=agent):
        calls = (grader for grader in evaluation.graders if grader["type"] == "tool_called")
        if naming := [grader for grader in calls if str(grader.get("value")) in names]:
            for grader in naming:
                grader["value"] = names[str(grader["value"])]
            evaluation.save(update_fields=["graders", "updated_at"])
