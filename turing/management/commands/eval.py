import signal
import sys
import threading
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection, transaction

from agents.bulk.evals import display, runs, terminal
from agents.bulk.evals.models import Eval, EvalRun
from agents.bulk.evals.serializers import EvalRunSerializer
from turing.core import jobs
from turing.core.jobs.runner import claim, perform
from turing.core.problems import Problem
from turing.core.rest.encoding import encode
from turing.management.database import require_schema, user_named

FAILED, UNFINISHED = 1, 2
PROGRESS_SECONDS = 10


class Command(BaseCommand):
    help = "Run an eval and print its report. Exits with 1 if it fails, or 2 if it cannot finish."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--json", action="store_true", help="Print the run as REST gives it.")
        parser.add_argument("--repeats", type=int, help="For this run only.")
        parser.add_argument("--min-pass-rate", type=float, help="From 0 to 1, for this run only.")
        parser.add_argument("--user", help="Whose budgets it is charged to.")
        parser.add_argument(
            "--set-baseline", action="store_true", help="Make this run the baseline, if it passes."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            run = self._finished_run(options)
        except (CommandError, Problem) as error:
            raise CommandError(str(error), returncode=UNFINISHED) from None
        if options["json"]:
            self.stdout.write(encode(EvalRunSerializer(run).data).decode())
        if not (summary := display.summary_of(run)):
            why = run.job.error or "It was cancelled, or lost the database."
            resume = f"Resume it at {run.get_absolute_url()}"
            raise CommandError(f"The run did not finish. {why} {resume}", returncode=UNFINISHED)
        if not options["json"]:
            self.stdout.write(terminal.report(run, summary))
        if not run.passed:
            sys.exit(FAILED)
        if options["set_baseline"]:
            Eval.objects.filter(pk=run.eval_id).update(baseline=run)

    def _finished_run(self, options: dict[str, Any]) -> EvalRun:
        evaluation = _eval(options)
        user = user_named(options["user"], active=True) if options["user"] else None
        # Claimed before any worker can see it, so it runs here whether or not a server is up.
        with transaction.atomic():
            run = runs.start(evaluation, user=user)
            work = claim(run.job_id)
        assert work
        ended = threading.Event()

        def run_job() -> None:
            try:
                perform(work)
            finally:
                connection.close()
                ended.set()

        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        threading.Thread(target=run_job, daemon=True).start()
        try:
            while not ended.wait(PROGRESS_SECONDS):
                run.job.refresh_from_db()
                self.stderr.write(f"{run.job.done:,} of {run.job.total or 0:,}", str)
        except KeyboardInterrupt:
            jobs.cancel(run.job)
            ended.wait()
        finally:
            signal.signal(signal.SIGTERM, usual)
        if not (finished := EvalRun.objects.filter(pk=run.pk).first()):
            raise CommandError("The run was deleted.")
        return finished


def _eval(options: dict[str, Any]) -> Eval:
    require_schema()
    if not (evaluation := Eval.objects.filter(slug=options["slug"]).first()):
        known = ", ".join(Eval.objects.values_list("slug", flat=True)[:20]) or "none yet"
        raise CommandError(f"No eval has the slug {options['slug']}. There are: {known}.")
    for name in ("repeats", "min_pass_rate"):
        if (value := options[name]) is not None:
            setattr(evaluation, name, value)
    try:
        evaluation.clean_fields(exclude=["scheduled_by", "next_run_at"])
    except ValidationError as error:
        name, causes = error.message_dict.popitem()
        raise CommandError(f"--{name.replace('_', '-')}: {causes[0]}") from None
    return evaluation
