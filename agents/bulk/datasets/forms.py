"""The forms of the datasets' pages."""

from typing import Any

from django import forms
from unfold import widgets

from agents.bulk.datasets.models import Dataset
from agents.bulk.datasets.reading.delimited import SEPARATORS
from agents.bulk.datasets.reading.text import ENCODINGS
from agents.models import Agent
from turing.core import teams
from turing.core.admin.teams import narrow_choices, team_field
from turing.core.admin.widgets import TitledChoiceField


def _choice(blank: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(
        choices={"": blank} | choices, required=False, widget=widgets.UnfoldAdminSelectWidget
    )


def _text(**options: Any) -> forms.CharField:
    return forms.CharField(max_length=200, widget=widgets.UnfoldAdminTextInputWidget, **options)


def _agent(blank: str) -> TitledChoiceField:
    return TitledChoiceField(Agent.objects.all(), empty_label=blank, required=False)


class UsersForm(forms.Form):
    """A form whose pickers hold what one user may see."""

    def __init__(self, user: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        narrow_choices(self, user)


class NewDatasetForm(UsersForm):
    def __init__(self, user: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        if teams.several():
            self.fields["team"] = team_field(user)


class UploadForm(NewDatasetForm):
    file = forms.FileField(widget=widgets.UnfoldAdminFileFieldWidget)
    title = _text(required=False, help_text="The file's name if left empty.")
    encoding = _choice("UTF-8, or as the file is marked", ENCODINGS)
    separator = _choice("Find it", {name: name.capitalize() for name in SEPARATORS})
    header_row = forms.IntegerField(
        min_value=0,
        max_value=1000,
        required=False,
        help_text="Found if left empty. 0 if there is none.",
        widget=widgets.UnfoldAdminIntegerFieldWidget,
    )
    sheet = _text(required=False, help_text="For a workbook with rows on several sheets.")


class ConversationsForm(NewDatasetForm):
    title = _text(initial="Saved conversations")
    agent = _agent("Any")
    since = forms.DateField(
        required=False, widget=widgets.UnfoldAdminTextInputWidget({"type": "date"})
    )


class MappingForm(forms.ModelForm[Dataset]):
    expected_column = forms.ChoiceField(
        required=False,
        help_text="The column that holds the right answer, if any.",
        widget=widgets.UnfoldAdminSelectWidget,
    )

    class Meta:
        model = Dataset
        fields = ("input_template", "expected_column")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Someone who may only look gets a form without fields.
        if isinstance(field := self.fields.get("expected_column"), forms.ChoiceField):
            field.choices = [("", "None"), *((name, name) for name in self.instance.columns)]
        if "input_template" in self.fields:
            self.fields["input_template"].widget.attrs["rows"] = 3

    def clean_input_template(self) -> str:
        return str(self.cleaned_data["input_template"]).replace("\r\n", "\n")


def _lines(rows: int, **options: Any) -> forms.CharField:
    widget = widgets.UnfoldAdminTextareaWidget({"rows": rows})
    return forms.CharField(widget=widget, required=False, strip=False, **options)


class RowForm(forms.Form):
    """A field for each column, named by its position."""

    def __init__(self, cells: dict[str, str], *args: Any) -> None:
        super().__init__(*args)
        self.cells = cells
        for position, (column, value) in enumerate(cells.items()):
            self.fields[f"column{position}"] = _lines(3, label=column, initial=value)

    @property
    def edited(self) -> dict[str, str]:
        typed = (self.cleaned_data[name].replace("\r\n", "\n") for name in self.fields)
        return {
            column: new
            for (column, old), new in zip(self.cells.items(), typed, strict=True)
            if new != old.replace("\r\n", "\n")
        }


class TurnForm(UsersForm):
    expected = _lines(6, label="Correct answer", help_text="Evals compare new answers with it.")
    dataset = TitledChoiceField(Dataset.objects.all(), empty_label="A new one", required=False)
    title = _text(required=False, label="Title of the new dataset")

    def clean_expected(self) -> str:
        return str(self.cleaned_data["expected"]).replace("\r\n", "\n").strip()


class EstimateForm(UsersForm):
    agent = _agent("Choose an agent")
