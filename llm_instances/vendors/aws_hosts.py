"""Bedrock's region and host, as the server's AWS configuration gives them."""

import os
from functools import lru_cache
from typing import Any

from llm_instances.vendors import aws_signing

DEFAULT_REGION = "us-east-1"
MANTLE_PATH = "/anthropic/v1"


def configured_region() -> str | None:
    """The region of the environment or the profile. None if the profile cannot be read."""
    from botocore.exceptions import BotoCoreError

    # Every other AWS SDK reads AWS_REGION, and AWS's own runtimes set it.
    if region := os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"):
        return region
    try:
        return aws_signing.session().get_config_variable("region") or DEFAULT_REGION
    except BotoCoreError:
        return None


def mantle_url(region: str) -> str:
    return f"https://bedrock-mantle.{region}.api.aws{MANTLE_PATH}"


def runtime_url(region: str) -> str:
    """The region's URL, in its own partition, and with any FIPS or endpoint setting."""
    return _runtime_url(aws_signing.session(), region)


@lru_cache(64)
def _runtime_url(session: Any, region: str) -> str:
    from botocore import UNSIGNED
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError

    # With these, making a client asks nothing of the network.
    offline = Config(signature_version=UNSIGNED, defaults_mode="legacy")  # type: ignore[no-untyped-call]
    try:
        client = session.create_client("bedrock-runtime", region, config=offline)
        return str(client.meta.endpoint_url)
    except (BotoCoreError, ValueError):  # an instance with its own key and region needs no profile
        return f"https://bedrock-runtime.{region}.amazonaws.com"
