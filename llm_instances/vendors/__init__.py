"""One small module for each vendor: its endpoint, its credentials and its models' rules."""

from collections.abc import Mapping
from functools import cache

from capabilities.plugins import discover
from llm_instances.vendors.base import Vendor


@cache
def vendors() -> Mapping[str, Vendor]:
    return {vendor.id: vendor for vendor in discover(Vendor, __name__, "turing.vendors")}
