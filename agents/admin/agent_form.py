"""The Settings tab's form. Picks and options are not in it: their own pages save them."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from agents.admin.guard_fields import GuardsForm
from agents.admin.tabs import tab_url
from agents.relations import relations
from llm_instances.models import LlmInstance
from llm_instances.team_limits import check_instances
from turing.core.admin.widgets import options


class OrderedSelects(forms.SelectMultiple):
    """A dropdown for each place in the order, and an empty one for the next."""

    preview_url = ""

    class Media:
        js = (forms.Script("turing/fallback-order.js", type="module"),)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        choices = [(str(key), title) for key, title in self.choices]
        context = {
            "name": name,
            "id": attrs["id"],
            "preview_url": self.preview_url,
            "places": [options(choices, {str(place)}) for place in (*(value or ()), "")],
        }
        return render_to_string("agents/ordered_selects.html", context)

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return list(filter(None, super().value_from_datadict(data, files, name)))


class InstancesField(forms.ModelMultipleChoiceField[LlmInstance]):
    widget = OrderedSelects

    def label_from_instance(self, obj: LlmInstance) -> str:
        return f"{obj.title} ({obj.model_name}{'' if obj.enabled else ', disabled'})"

    def clean(self, value: Any) -> Any:
        places = [key.lower() for key in value or ()]
        return sorted(super().clean(value), key=lambda row: places.index(str(row.pk)))

    def has_changed(self, initial: Any, data: Any) -> bool:
        return [str(key) for key in initial or ()] != list(data or ())


class AgentForm(GuardsForm):
    fallback_order = InstancesField(
        LlmInstance.objects.only("title", "model_name", "enabled"),
        label="Instances",
        help_text="The first answers. The next takes over on an outage or a rate limit.",
        error_messages={"required": "Choose the instance that answers."},
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance._state.adding:
            self.initial["fallback_order"] = [row.pk for row in self.instance.bound_instances()]
            for relation in relations():
                self.initial[relation.form_name] = relation.form_initial(self.instance)
            if order := self.fields.get("fallback_order"):
                order.widget.preview_url = tab_url("instance_swap", self.instance.pk)
        if publishing := self.fields.get("publishing"):
            publishing.required = False  # left out, it stays as it is
        for name, rows in (("description", 2), ("system_prompt", 8)):
            if name in self.fields:
                self.fields[name].widget.attrs["rows"] = rows

    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]  # it gives the agent its team
        try:
            instances = self.cleaned_data.get("fallback_order", ())
            check_instances(self.instance.team_id, fallback_order=instances)
        except ValidationError as error:
            self.add_error(None, error)

    def add_error(self, field: str | None, error: Any) -> None:
        """Show an error in picks or options, which have no field here, above the form."""
        if getattr(error, "error_dict", {}).keys() - self.fields.keys():
            error = ValidationError([*error.messages, "Correct it under Tools & Capabilities."])
        super().add_error(field, error)
