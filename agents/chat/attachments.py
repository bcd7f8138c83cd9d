"""Turn a request's text and attachments into the user's message."""

from django.core.exceptions import ValidationError

from agents import files
from agents.chat.contract import ChatRequest, Upload
from agents.models import StoredFile
from capabilities.messages import File, Message, Part, Text
from turing.core.problems import invalid


def user_message(request: ChatRequest, attached: list[File]) -> Message:
    text: list[Part] = [Text(request.message)] if request.message.strip() else []
    return Message("user", [*attached, *text])


def read_attachments(request: ChatRequest, user_id: int) -> list[File]:
    """Check each one and read its content. New uploads are not stored yet."""
    uploads = [
        Upload(id=item) if isinstance(item, str) else item for item in request.attachments or ()
    ]
    attached = [
        _stored(upload.id, user_id, request.end_user_id or "")
        if upload.id
        else files.read_upload(upload.name or "attachment", upload.media_type, upload.data)
        for upload in uploads
    ]
    files.load([Message("user", list(attached))])
    return attached


def _stored(file_id: str, user_id: int, end_user_id: str) -> File:
    try:
        row = StoredFile.objects.get(pk=file_id, user_id=user_id, end_user_id=end_user_id)
    except (StoredFile.DoesNotExist, ValidationError):
        raise invalid({"attachments": [f"There is no file {file_id[:50]!r}."]}) from None
    return File(row.media_type, row.name, id=str(row.pk))
