"""Turing's own tool groups. `agents.tools` runs them."""

from capabilities.catalog.properties import WEB_LIMITS
from capabilities.descriptor import Capability, Kind, Provider, schema

DATE_TIME = Capability(
    key="turing-date-time",
    label="Date and Time",
    description="Tells the current date and time in any time zone.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Utility",
    function="date_time",
)

WEB_CRAWLER = Capability(
    key="turing-web-crawler",
    label="Web Crawler",
    description="Turing fetches a public page and returns its readable text and links.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Web",
    function="web_fetch",
    config_schema=schema(
        allowedDomains=WEB_LIMITS["allowedDomains"], blockedDomains=WEB_LIMITS["blockedDomains"]
    ),
)
