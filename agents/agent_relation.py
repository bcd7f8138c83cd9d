"""An agent's HTTP tools, on its Settings tab."""

from django import forms

from agents.admin.ticks import Ticks
from agents.models import CustomTool
from agents.relations import Relation, register

FIELD = forms.ModelMultipleChoiceField(
    CustomTool.objects.only("name"),
    label="HTTP tools",
    required=False,
    widget=Ticks("agents_customtool"),
    help_text="Endpoints that an operator has added under HTTP tools.",
)
register(Relation("custom_tools", "http_tools", FIELD))
