from typing import Any

from django.contrib import admin
from django.db.models import F, Prefetch, QuerySet
from django.http import HttpRequest
from unfold.admin import TabularInline

from turing.core.admin.base import ModelAdmin
from turing.gateway.models import Route, RouteTarget


class TargetInline(TabularInline):
    model = RouteTarget
    autocomplete_fields = ("instance",)
    extra = 0
    min_num = 1
    hide_title = True
    verbose_name = "instance"


@admin.register(Route)
class RouteAdmin(ModelAdmin):
    empty_text = "A route spreads one model name over several instances, and fails over among them."
    delete_text = "Clients that send its name are then refused, unless an instance has that slug."
    inlines = (TargetInline,)
    list_display = ("model", "instances")
    search_fields = ("model",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Route]:
        targets = RouteTarget.objects.annotate(title=F("instance__title"))
        return Route.objects.prefetch_related(Prefetch("targets", targets))

    @admin.display
    def instances(self, route: Any) -> str:
        tiers: dict[int, list[str]] = {}
        for target in route.targets.all():
            tiers.setdefault(target.priority, []).append(target.title)
        return ", then ".join(" or ".join(titles) for titles in tiers.values())
