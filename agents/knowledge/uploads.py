"""Take files into a knowledge base, and ask for them to be indexed."""

import hashlib

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q

from agents.documents import is_readable
from agents.files import MAX_FILE_BYTES, true_type
from agents.knowledge import index, pgvector
from agents.knowledge.models import Document, KnowledgeBase, VectorBlock
from turing.core.jobs import enqueue

JOB = "knowledge.index"


def refusal(upload: UploadedFile) -> str:
    """Why a file is not taken, as far as that shows without reading it. Empty if it is."""
    if not upload.size:
        return f"{upload.name} is empty."
    if upload.size > MAX_FILE_BYTES:
        return f"{upload.name} is over {MAX_FILE_BYTES >> 20} MB. Split it."
    if not is_readable(media_type := _media_type(upload)):
        return f"{upload.name} is {media_type}. Upload PDF, DOCX, HTML, Markdown or text."
    return ""


def take(base: KnowledgeBase, upload: UploadedFile, user: User) -> tuple[Document, bool]:
    """The document, and whether it is new. The same bytes again give the same document."""
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    with transaction.atomic():
        index.lock(base.pk)
        earlier = base.documents.filter(digest=digest.hexdigest()).first()
        if earlier and earlier.status != "failed":
            return earlier, False
        document = earlier or Document(base=base, digest=digest.hexdigest(), size=upload.size or 0)
        document.name = "".join(filter(str.isprintable, upload.name or ""))[-255:]
        document.media_type, document.failure = _media_type(upload)[:255], ""
        document.job = enqueue(JOB, {"knowledgeBaseId": str(base.pk)}, user=user)
        if not (document.content and document.content.storage.exists(document.content.name)):
            document.content.save("", upload, save=False)
        document.save()
    return document, True


@transaction.atomic
def catch_up(base: KnowledgeBase, user: User | None = None) -> int:
    """Queue the readable documents that lack passages or current vectors, and count them."""
    index.lock(base.pk)
    documents = Document.objects.filter(base=base, failure="")
    blocks = VectorBlock.objects.filter(document__base=base)
    blocks.exclude(space=base.space).delete()
    if not blocks.exists():
        pgvector.drop(base.pk)
    documents.exclude(space__in=["", base.space]).update(space="")
    documents.filter(passage_count__gt=0, space=base.space).update(job=None)
    behind = documents.filter(Q(passage_count=0) | ~Q(space=base.space))
    if not behind.exists():
        return 0
    return behind.update(job=enqueue(JOB, {"knowledgeBaseId": str(base.pk)}, user=user))


def _media_type(upload: UploadedFile) -> str:
    upload.seek(0)
    return true_type(upload.name or "", upload.content_type or "", upload.read(16))
