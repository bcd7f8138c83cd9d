"""Loaded as a plugin, it turns every vendor's `https://HOST` into `$MOCK_URL/HOST`.

So the examples can name real vendors, and need no `url`.
"""

import os

from llm_instances.vendors.base import Vendor

_real_base = Vendor.base
Vendor.base = lambda self, site: _real_base(self, site).replace(
    "https://", f"{os.environ['MOCK_URL']}/"
)
