"""`STORAGES`, from the TURING_S3 variables."""

import re
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from turing.core.storage import FOLDERS
from turing.environment import env

_OPTIONS = {
    "endpoint_url": "TURING_S3_URL",
    "region_name": "TURING_S3_REGION",
    "access_key": "TURING_S3_ACCESS_KEY_ID",
    "secret_key": "TURING_S3_SECRET_ACCESS_KEY",
}


def storages(data_dir: Path, bucket: str) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
    }
    login = _login(bucket)
    name, _, prefix = bucket.partition("/")
    for alias, folder in FOLDERS.items():
        if bucket:
            where = {"bucket_name": name, "location": f"{prefix}/{folder}".lstrip("/")}
            backend, options = "bucket.BucketStorage", login | where | {"folder": data_dir / folder}
        else:
            backend, options = "folder.FolderStorage", {"location": data_dir / folder}
        found[alias] = {"BACKEND": f"turing.core.storage.{backend}", "OPTIONS": options}
    return found


def _login(bucket: str) -> dict[str, Any]:
    given: dict[str, Any] = {
        option: value for option, name in _OPTIONS.items() if (value := env.str(name, "").strip())
    }
    if (given or bucket) and not re.fullmatch(r"[\w.-]+(/\w[\w.-]*)*", bucket):
        raise ImproperlyConfigured(
            "TURING_S3_BUCKET must be a bucket's name, such as acme-files or acme-files/turing. "
            "Its server's address goes in TURING_S3_URL."
        )
    if not re.match(r"https?://[^/\s]", given.get("endpoint_url", "https://aws")):
        raise ImproperlyConfigured("TURING_S3_URL must look like https://s3.example.com.")
    if ("access_key" in given) != ("secret_key" in given):
        raise ImproperlyConfigured(
            "Set both TURING_S3_ACCESS_KEY_ID and TURING_S3_SECRET_ACCESS_KEY, or neither."
        )
    # AWS_SESSION_TOKEN belongs to other keys, such as Bedrock's.
    return given | {"security_token": None} if "access_key" in given else given
