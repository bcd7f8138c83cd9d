"""A job's progress, inside the REST reply of whatever the job works on."""

from typing import Any

from turing.core.models import Job
from turing.core.rest.serializers import ModelSerializer


class JobStatusField(ModelSerializer[Job]):
    """How far its job has come."""

    class Meta:
        model = Job
        fields = [
            *("id", "status", "done", "total", "error", "cancel_requested"),
            *("started_at", "finished_at"),
        ]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **{"read_only": True, "allow_null": True} | options)
