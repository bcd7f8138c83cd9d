"""Menus that stay quick, and can be searched, with thousands of choices."""

from collections.abc import Container, Iterable, Iterator
from html import escape
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.forms.utils import flatatt
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from unfold.widgets import UnfoldAdminSelect2MultipleWidget, UnfoldAdminSelect2Widget


def titles(rows: QuerySet[Any]) -> list[tuple[str, str]]:
    """Ids and what people call them, without making an object of each row."""
    field = getattr(rows.model, "USERNAME_FIELD", "title")
    return [(str(pk), title) for pk, title in rows.order_by(field).values_list("pk", field)]


def options(choices: Iterable[tuple[Any, Any]], chosen: Container[str]) -> SafeString:
    """Django renders a template for each option, which takes fifty times as long."""
    return mark_safe("".join(_options(choices, chosen)))


def _options(choices: Iterable[tuple[Any, Any]], chosen: Container[str]) -> Iterator[str]:
    for value, label in choices:
        text = str(value)
        if isinstance(label, list | tuple):
            yield f'<optgroup label="{escape(text)}">{options(label, chosen)}</optgroup>'
        else:
            selected = " selected" * (text in chosen)
            yield f'<option value="{escape(text)}"{selected}>{escape(str(label))}</option>'


class _Quick(forms.Select):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        own = {"name": name, "multiple": self.allow_multiple_selected}
        return format_html(
            "<select{}>{}</select>",
            flatatt(self.build_attrs(self.attrs, attrs) | own),
            options(self.choices, set(self.format_value(value))),
        )


class SearchSelect(_Quick, UnfoldAdminSelect2Widget):
    pass


class SearchSelectMultiple(_Quick, UnfoldAdminSelect2MultipleWidget):
    pass
