import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models

from llm_instances.connection import WILDCARD
from llm_instances.models import LlmInstance
from turing.core import audit
from turing.core.models.base import AtomicModel, Entity
from turing.core.ownership import Shared

# What a pattern passes on. It may become part of a URL, so no step in it leads elsewhere.
_PASSABLE = re.compile(r"(?!.*(\.\.|//))[\w~@][\w.:@/+~-]{0,299}", re.ASCII)


def filling(pattern: str, name: str) -> str | None:
    """What the pattern's * stands for in the name, or None if the name does not match."""
    start, _, end = pattern.partition(WILDCARD)
    matches = len(name) > len(start + end) and name.startswith(start) and name.endswith(end)
    return name[len(start) : len(name) - len(end)] if matches else None


def longest_first(patterns: Iterable[str]) -> list[str]:
    return sorted(patterns, key=lambda name: (-len(name), -name.index(WILDCARD), name))


def is_passable(name: str) -> bool:
    return bool(_PASSABLE.fullmatch(name))


def validate_route_name(name: str) -> None:
    if name.startswith("agent/"):
        raise ValidationError("Do not start with agent/, which names an agent.")
    if not name.isprintable() or name != name.strip():
        raise ValidationError("Use only visible characters, with plain spaces between them.")
    if WILDCARD in name and not is_passable(name.replace(WILDCARD, "x")):
        raise ValidationError("A pattern has only ASCII letters, digits and . : @ / + ~ _ -")


class Route(Entity):
    """One public model name, or a pattern of names, over several instances."""

    model = models.CharField(
        max_length=200,
        unique=True,
        validators=[validate_route_name],
        help_text="What clients send as the model. With a *, as in claude-*, it is a pattern, "
        "and the name that they send is passed on.",
    )
    overflow_route = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="It takes over when a prompt is too long here, for keys that may use it.",
    )

    ownership = Shared()

    class Meta:
        ordering = ("model",)

    def __str__(self) -> str:
        return self.model

    def clean(self) -> None:
        if self.model.count(WILDCARD) > 1:
            raise ValidationError({"model": "A pattern has one *."})
        if self.is_pattern and Route.objects.filter(overflow_route=self.pk).exists():
            raise ValidationError({"model": "Another route overflows to it, so it needs a name."})
        chain: list[Route] = [self]
        while larger := chain[-1].overflow_route:
            if larger.is_pattern:
                raise ValidationError({"overflow_route": "A pattern names no model to go on with."})
            if larger in chain:
                circle = " → ".join(map(str, [*chain, larger]))
                raise ValidationError({"overflow_route": f"That would make a circle: {circle}."})
            chain.append(larger)

    def check_targets(self, targets: Iterable["RouteTarget"]) -> None:
        for target in () if self.is_pattern else targets:
            if WILDCARD in (target.model or target.instance.model_name):
                raise ValidationError(
                    f"Only a pattern can fill in the * for “{target.instance}”. Name its model."
                )

    @property
    def is_pattern(self) -> bool:
        return WILDCARD in self.model

    @property
    def instances(self) -> list[LlmInstance]:
        return [target.instance for target in self.targets.all()]

    @audit.together()
    def set_targets(self, targets: Iterable["RouteTarget"]) -> None:
        self.targets.all().delete()
        for target in targets:
            target.route = self
            target.save()


class RouteTarget(AtomicModel):
    route = models.ForeignKey(Route, models.CASCADE, related_name="targets")
    instance = models.ForeignKey(LlmInstance, models.PROTECT, related_name="+")
    priority = models.PositiveSmallIntegerField(default=0, help_text="The lowest is tried first.")
    weight = models.PositiveSmallIntegerField(
        default=1,
        validators=[MinValueValidator(1)],
        help_text="Its share among those of equal priority.",
    )
    model = models.CharField(
        "sent as",
        max_length=300,
        blank=True,
        validators=[RegexValidator(r"^[^*\s]*\*?[^*\s]*\Z", "Use no spaces, and at most one *.")],
        help_text="The model to ask for, in which * is what the route's * matched. "
        "If empty: the instance's own or, for a pattern, the name that the client sent.",
    )

    ownership = Shared()

    class Meta:
        ordering = ("priority", "id")
        constraints = [models.UniqueConstraint(fields=["route", "instance"], name="routed_once")]

    def __str__(self) -> str:
        return f"the route “{self.route}”"


@dataclass(frozen=True)
class Names:
    """Decides what a name means: a route, else an instance, else the longest pattern."""

    routes: frozenset[str]
    slugs: frozenset[str]
    patterns: list[str]

    @classmethod
    def read(cls) -> Self:
        names = set(Route.objects.values_list("model", flat=True))
        patterns = {name for name in names if WILDCARD in name}
        return cls(
            frozenset(names - patterns),
            frozenset(LlmInstance.objects.values_list("slug", flat=True)),
            longest_first(patterns),
        )

    def route_for(self, name: str) -> str:
        """The name of the route that serves this one, or ""."""
        if name in self.routes:
            return name
        if (
            not self.patterns
            or name in self.slugs
            or name.startswith("agent/")
            or not is_passable(name)
        ):
            return ""
        return next((pattern for pattern in self.patterns if filling(pattern, name)), "")
