from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import BaseValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from agents.models.custom_tool import CustomTool
from agents.models.reviewable import Reviewable
from agents.variables import validate_prompt
from capabilities.ask import AttachedTools
from capabilities.config import InvalidConfig
from capabilities.picks import check_configs, check_options, check_picks
from llm_instances.models import LlmInstance
from turing.core import audit, config_cache
from turing.core.audit.actors import acting_user
from turing.core.models.base import AtomicModel, Titled
from turing.core.models.team import Team
from turing.core.ownership import Through

MAX_NAMES = 1000
LIFT_RULES = "agents.lift_publishing_rules"
PUBLISHING_RULES = ("require_passing_eval", "require_second_person")


def _up_to(most: int) -> list[BaseValidator]:
    return [MinValueValidator(1), MaxValueValidator(most)]


def _check_names(names: object) -> None:
    if not isinstance(names, list) or len(names) > MAX_NAMES:
        raise InvalidConfig(f"Expected a list of at most {MAX_NAMES} entries.")
    for name in names:
        if not (isinstance(name, str) and 2 <= len(name.strip()) <= 100):
            raise InvalidConfig(f"Each needs 2 to 100 characters, unlike “{str(name)[:100]}”.")


class Agent(Titled, Reviewable):
    """Its row is the draft. Turns run on its revisions."""

    class Publishing(models.TextChoices):
        AUTOMATIC = "automatic", "Automatic: a change is live at once"
        MANUAL = "manual", "Manual: changes wait in a draft"

    description = models.TextField(blank=True)
    system_prompt = models.TextField(
        blank=True,
        validators=[validate_prompt],
        help_text="It can hold {{turing.user.name}}, {{turing.date}} and {{turing.var.NAME}}.",
    )
    instances: "models.ManyToManyField[LlmInstance, Binding]" = models.ManyToManyField(
        LlmInstance, through="Binding", related_name="agents"
    )
    custom_tools: "models.ManyToManyField[CustomTool, CustomToolUse]" = models.ManyToManyField(
        CustomTool, through="CustomToolUse", related_name="agents", blank=True
    )
    audience = models.ManyToManyField(
        Team,
        blank=True,
        related_name="+",
        help_text="Other teams that may chat with it. They do not see how it is set up.",
    )
    open_to_all = models.BooleanField(default=False, help_text="Every team may chat with it.")

    native_capabilities = models.JSONField(
        null=True, blank=True, help_text="The picker's keys. Null: all that the instance enables."
    )
    request_options_json = models.JSONField("request options", default=dict, blank=True)
    capability_config_json = models.JSONField(
        "capability config",
        default=dict,
        blank=True,
        help_text="By capability key. It can only narrow the instance's config.",
    )
    tool_choice = models.CharField(
        max_length=200,
        default="auto",
        help_text="auto, none, required, or a tool's name. Forcing holds for a turn's first call.",
    )
    strict = models.BooleanField(
        default=False, help_text="Refuse a message instead of answering it without a capability."
    )

    temperature = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(2)]
    )
    top_p = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(1)]
    )
    max_output_tokens = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)]
    )
    max_iterations = models.PositiveSmallIntegerField(
        default=50, validators=_up_to(1000), help_text="The most model calls in one turn."
    )
    max_tool_calls = models.PositiveIntegerField(
        default=200,
        validators=_up_to(10_000),
        help_text="In one turn. Those that the provider runs count too.",
    )
    max_seconds = models.PositiveIntegerField(
        default=3600,
        validators=_up_to(86_400),
        help_text="How long a turn may run at a stretch. Waiting for approval does not count.",
    )
    max_turn_tokens = models.PositiveIntegerField(
        default=5_000_000,
        validators=_up_to(10**9),
        help_text="Input and output, over all the model calls of one turn.",
    )
    max_result_characters = models.PositiveIntegerField(
        default=100_000, validators=_up_to(10**7), help_text="A longer result of a tool is cut."
    )

    approval_tools = models.JSONField(
        "tools that need approval",
        default=list,
        blank=True,
        help_text="By name, or by a whole group's key. A call waits until a person decides.",
    )
    approval_team = models.ForeignKey(
        Team,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="approved by",
        help_text="The team that decides on those calls. Nobody in it decides on their own.",
    )
    # The live revision's `approval_team`, which decides for every revision and for the draft.
    deciding_team = models.ForeignKey(
        Team, models.PROTECT, null=True, editable=False, related_name="+"
    )
    redact = models.BooleanField(
        "redact personal data",
        default=False,
        help_text="The model sees placeholders for emails, phone and card numbers, IBANs, IP "
        "addresses and national ids. Users and Turing's tools get the real values.",
    )
    redact_terms = models.JSONField(
        "terms to redact",
        default=list,
        blank=True,
        help_text="Names and other words to mask as well, in any letter case.",
    )

    publishing = models.CharField(
        max_length=10,
        choices=Publishing,
        default=Publishing.AUTOMATIC,
        help_text="Going back to automatic makes the draft live.",
    )
    require_passing_eval = models.BooleanField(
        "require a passing eval",
        default=False,
        help_text="A revision must pass an eval before it is published.",
    )
    require_second_person = models.BooleanField(
        "require a second person",
        default=False,
        help_text="Someone else must publish or approve each person's changes.",
    )

    needs = ("custom_tools", "knowledge_bases", "mcp_servers")

    # On a copy made from a revision: its number, and what it names that is no longer there.
    revision: int | None = None
    gone: tuple[AttachedTools, ...] = ()

    class Meta(Titled.Meta):
        permissions = [
            ("chat_with_agent", "Can chat with agents"),
            ("lift_publishing_rules", "Can lift an agent's rules for publishing"),
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.revision:
            raise TypeError("This is a copy of a revision, which would overwrite the draft.")
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("admin:agents_agent_change", args=[self.pk])

    def clean(self) -> None:
        self.request_options_json = self.request_options_json or {}
        self.capability_config_json = self.capability_config_json or {}
        errors = {}
        for name, check in (
            ("native_capabilities", check_picks),
            ("request_options_json", check_options),
            ("capability_config_json", check_configs),
            ("approval_tools", _check_names),
            ("redact_terms", _check_names),
        ):
            try:
                check(getattr(self, name))
            except InvalidConfig as error:
                errors[name] = str(error)
        if self.redact_terms and not self.redact:
            errors["redact_terms"] = "Nothing masks them. Switch on redaction, or remove them."
        if errors := errors | self._publishing_errors():
            raise ValidationError(errors)

    def _publishing_errors(self) -> dict[str, str]:
        if self.publishing_rules and not self.is_manual:
            cause = "This rule needs manual publishing."
            return dict.fromkeys(self.publishing_rules, cause)
        stored = Agent.objects.filter(pk=self.pk).values(*PUBLISHING_RULES).first() or {}
        lifted = [rule for rule, held in stored.items() if held and not getattr(self, rule)]
        if lifted and not ((user := acting_user()) and user.has_perm(LIFT_RULES)):
            cause = "Only an operator can lift this rule, in the admin or over REST."
            return dict.fromkeys(lifted, cause)
        return {}

    @property
    def is_manual(self) -> bool:
        return self.publishing == self.Publishing.MANUAL

    @property
    def publishing_rules(self) -> list[str]:
        return [rule for rule in PUBLISHING_RULES if getattr(self, rule)]

    def hold(self, relation: str, rows: Sequence[Any]) -> None:
        """Have a relation give these rows, as if they had been prefetched. Nothing is saved."""
        held = getattr(self, relation).model.objects.none()
        held._result_cache, held._prefetch_done = list(rows), True
        self._prefetched_objects_cache: dict[str, Any] = {
            **vars(self).get("_prefetched_objects_cache", {}),
            relation: held,
        }

    def is_open_to(self, team_ids: Collection[UUID | None]) -> bool:
        """Whether any of these teams may chat with it. It reads `audience`."""
        if self.team_id in team_ids or self.open_to_all:
            return True
        return any(team.pk in team_ids for team in self.audience.all())

    def bound_instances(self) -> list[LlmInstance]:
        """List the instances in fallback order. For many agents, prefetch `bindings__instance`."""
        return [binding.instance for binding in self.bindings.all()]

    def bind(self, instances: Sequence[LlmInstance]) -> None:
        """Replace the instances. It is one step of `save_agent`, which is what to call."""
        with audit.changing(self):
            self.bindings.all().delete()
            Binding.objects.bulk_create(
                Binding(agent=self, instance=instance, position=position)
                for position, instance in enumerate(dict.fromkeys(instances))
            )
            config_cache.changed()


class Binding(AtomicModel):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="bindings")
    instance = models.ForeignKey(LlmInstance, models.PROTECT, related_name="bindings")
    position = models.PositiveSmallIntegerField(default=0)

    ownership = Through("agent")

    class Meta:
        ordering = ("position", "id")
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["agent", "instance"], name="bound_once")]

    def __str__(self) -> str:
        return f"the agent “{self.agent}”"


class CustomToolUse(AtomicModel):
    """Attaches an HTTP tool to an agent, and keeps the tool from being deleted."""

    agent = models.ForeignKey(Agent, models.CASCADE)
    tool = models.ForeignKey(CustomTool, models.PROTECT)

    ownership = Through("agent")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["agent", "tool"], name="attached_once")]

    def __str__(self) -> str:
        return f"the agent “{self.agent}”"
