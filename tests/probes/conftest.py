import pytest

from llm_instances.probes import jobs
from llm_instances.probes.results import results_of
from turing.core import config_cache
from turing.core.jobs.runner import claim, perform


@pytest.fixture
def operator(transactional_db, make_user):
    config_cache.clear()
    return make_user("operator", "prober")


@pytest.fixture
def performed():
    def run(job):
        perform(claim(job.pk))
        job.refresh_from_db()
        return job

    return run


@pytest.fixture
def probe(operator, performed):
    """Probes one key, and returns its result."""

    def run(instance, key):
        job = performed(jobs.start(instance, [key], operator))
        assert job.status == "succeeded", job.error
        return results_of(instance.connection())[key]

    return run
