import os
import time
from pathlib import Path

from django.contrib.auth.models import Group

from turing.core.jobs import job


@job("sample.rows")
def write_rows(run):
    """Writes each row under a unique name, and waits halfway until a file exists."""
    for number in range(run.state.get("next", 0), 100):
        if number == 50:
            run.log(f"Waiting in process {os.getpid()}")
            while not Path(run.params["gate"]).exists():
                run.check()
                time.sleep(0.02)
        with run.step():
            Group.objects.create(name=f"row {number}")
            run.save(done=number + 1, total=100, next=number + 1)
    return Group.objects.filter(name__startswith="row ").count()
