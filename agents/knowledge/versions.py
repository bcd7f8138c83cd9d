"""A file replaces the earlier ones of its name, once it is ready. Writers hold `index.lock`."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Value
from django.db.models.functions import Lower

from agents.knowledge.models import Document, Documents


def named(base_id: UUID, name: str) -> Documents:
    """The versions of one file. Most computers ignore the letter case of a file's name."""
    folded = Document.objects.alias(folded=Lower("name"))
    return folded.filter(base=base_id, folded=Lower(Value(name)))


def held_back(base_id: UUID) -> list[UUID]:
    """The new versions that searches leave out, since an earlier one still answers."""
    earlier = Document.objects.alias(folded=Lower("name")).filter(
        base=base_id,
        folded=Lower(OuterRef("name")),
        created_at__lt=OuterRef("created_at"),
        passage_count__gt=0,
    )
    waiting = Document.objects.filter(Exists(earlier), base=base_id, replaces=True)
    return list(waiting.filter(passage_count__gt=0).order_by().values_list("pk", flat=True))


def replace_earlier(document: Document) -> int:
    """Delete what a new version replaces, and count it. A later upload still replaces this one."""
    earlier = named(document.base_id, document.name).filter(created_at__lt=document.created_at)
    Document.objects.filter(pk=document.pk).update(replaces=False)
    return earlier.delete()[0]


def keep(document: Document) -> None:
    """Make a version that was uploaded again the one that stays."""
    others = named(document.base_id, document.name).exclude(pk=document.pk)
    if document.status != "ready":
        others = others.filter(created_at__gt=document.created_at, replaces=True)
    others.delete()
