"""Find the apps' modules of one name, when those may import the admin's pages."""

from importlib import import_module

from django.conf import settings
from django.utils.module_loading import autodiscover_modules


def discover_after_pages(name: str) -> None:
    """Import the URLs, which load the pages, and then each app's module of this name.

    Python fails two threads that enter one package by different modules. This way they queue.
    """
    import_module(settings.ROOT_URLCONF)
    autodiscover_modules(name)
