"""What a row leaves behind while it runs: its files, and a note that its tools have begun."""

import uuid
from collections.abc import Sequence
from functools import partial

from asgiref.sync import sync_to_async
from django.core.files.base import ContentFile

from agents import files
from agents.bulk.batches.models import Batch, Result, ResultFile, Way
from agents.chat.transcript import Transcript
from capabilities.messages import File, Message, ToolCall
from turing.core import storage
from turing.core.jobs import Run
from turing.core.jobs.run import storable

CUT_OFF = (
    "It was cut off after it had called {tools}, which may have taken effect, so it was not run "
    "again. Check what was done before you retry it: a retry starts the row from the beginning."
)


class RowTranscript(Transcript):
    def __init__(
        self,
        run: Run,
        batch: Batch,
        number: int,
        messages: list[Message],
        past: Sequence[Message] = (),
    ) -> None:
        super().__init__(messages, past)
        self.run, self.batch, self.number = run, batch, number
        self.tools: set[str] = set()

    async def keep(self, file: File) -> None:
        if file.data and not file.id:
            row = ResultFile(
                id=uuid.uuid4(),
                batch_id=self.batch.pk,
                number=self.number,
                name=files.name_of(file),
                media_type=storable(file.media_type)[:255],
            )
            await storage.run(partial(row.content.save, "", ContentFile(file.data), save=False))
            await sync_to_async(row.save)(force_insert=True)
            file.id, file.name = str(row.pk), row.name

    async def before_effects(self, calls: Sequence[ToolCall]) -> None:
        if names := {call.name for call in calls} - self.tools:
            self.tools |= names
            await sync_to_async(self._note_start)()

    def _note_start(self) -> None:
        """Give the row a result, so that no worker takes it up again. Its answer replaces that."""
        error = storable(CUT_OFF.format(tools=", ".join(sorted(self.tools))))
        fields = {"status": Result.Status.STARTED, "way": Way.LOOP, "error": error}
        with self.run.step():
            Result.objects.update_or_create(batch=self.batch, number=self.number, defaults=fields)
