import pytest

from turing.core.jobs import job
from turing.core.jobs.kinds import kinds


@pytest.fixture
def declare():
    """Declares the kind "test", for one test."""
    declared = kinds()
    yield lambda work, **options: job("test", **options)(work)
    declared.pop("test", None)
