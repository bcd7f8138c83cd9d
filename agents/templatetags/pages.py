"""Paging through long tables."""

from collections.abc import Iterator
from typing import Any

from django import template
from django.core.paginator import Page

register = template.Library()


@register.filter
def neighbours(page: "Page[Any]") -> Iterator[tuple[str, int]]:
    """Where to go from this page, each place once."""
    here, last = page.number, page.paginator.num_pages
    if here > 2:
        yield "First", 1
    if here > 1:
        yield "Previous", here - 1
    if here < last:
        yield "Next", here + 1
    if here < last - 1:
        yield "Last", last
