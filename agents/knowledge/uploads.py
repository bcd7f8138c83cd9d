"""Take files into a knowledge base, and ask for them to be indexed."""

import hashlib
import unicodedata
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from agents.documents import is_readable
from agents.files import MAX_FILE_BYTES, true_type
from agents.knowledge import index, pgvector, versions
from agents.knowledge.models import Document, Documents, KnowledgeBase, VectorBlock
from turing.core import auth
from turing.core.jobs import enqueue

JOB = "knowledge.index"


def refusal(upload: UploadedFile) -> str:
    """Why a file is not taken, as far as that shows without reading it. Empty if it is."""
    if not upload.size:
        return f"{upload.name} is empty."
    if upload.size > MAX_FILE_BYTES:
        return f"{upload.name} is over {MAX_FILE_BYTES >> 20} MB. Split it."
    if not is_readable(media_type := _media_type(upload)):
        return f"{upload.name} is {media_type}. Upload PDF, DOCX, XLSX, PPTX, HTML or text."
    return ""


def take(base: KnowledgeBase, upload: UploadedFile, user: User) -> tuple[Document, bool]:
    """The document, and whether it is new. The same bytes again give the same document."""
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    name = name_of(upload)
    with transaction.atomic():
        index.lock(base.pk)
        namesakes = versions.named(base.pk, name)
        latest = namesakes.aggregate(at=Max("created_at"))["at"]
        # A new version is taken even if another file holds the same bytes.
        earlier = (
            (namesakes if latest else base.documents).filter(digest=digest.hexdigest()).first()
        )
        others = namesakes.exclude(digest=digest.hexdigest())
        if replaces := others.exists():
            auth.require(user, "knowledge.delete_document")
        if earlier and earlier.status != "failed":
            if latest:
                versions.keep(earlier)
            return earlier, False
        document = earlier or Document(base=base, digest=digest.hexdigest(), size=upload.size or 0)
        document.name, document.replaces = name, replaces
        document.media_type, document.failure = _media_type(upload)[:255], ""
        document.job = enqueue(JOB, {"knowledgeBaseId": str(base.pk)}, user=user)
        if not (document.content and document.content.storage.exists(document.content.name)):
            document.content.save("", upload, save=False)
        document.save()
        if latest:
            # It is the last of its name, even if it is a retry or this server's clock is behind.
            document.created_at = max(timezone.now(), latest + timedelta(microseconds=1))
            document.save(update_fields=["created_at"])
    return document, True


def name_of(upload: UploadedFile) -> str:
    return unicodedata.normalize("NFC", "".join(filter(str.isprintable, upload.name or "")))[-255:]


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
    done = Q(passage_count__gt=0, space=base.space, replaces=False, reads_again=False)
    documents.filter(done).update(job=None)
    behind = documents.exclude(done)
    if not behind.exists():
        return 0
    return behind.update(job=enqueue(JOB, {"knowledgeBaseId": str(base.pk)}, user=user))


@transaction.atomic
def read_again(base: KnowledgeBase, documents: Documents, user: User) -> int:
    """Queue documents to be read from their files, as after an upgrade, and count them."""
    index.lock(base.pk)
    if not documents.exists():
        return 0
    job = enqueue(JOB, {"knowledgeBaseId": str(base.pk)}, user=user)
    return documents.update(reads_again=True, failure="", job=job)


def _media_type(upload: UploadedFile) -> str:
    upload.seek(0)
    return true_type(upload.name or "", upload.content_type or "", upload.read(16))
