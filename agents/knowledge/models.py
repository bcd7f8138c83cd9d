"""A knowledge base, its documents, and the index made from them."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Coalesce, Lower

from agents.models import Agent
from llm_instances.embeddings import can_embed
from llm_instances.models import LlmInstance
from llm_instances.reranking import can_rerank
from llm_instances.team_limits import check_instances
from turing.core.models import Job
from turing.core.models.base import AtomicModel, Entity, Titled
from turing.core.models.team import TeamOwned
from turing.core.ownership import Through


class KnowledgeBase(Titled, TeamOwned):
    description = models.TextField(
        blank=True,
        max_length=800,
        help_text="What it holds. Models read this to know when to search.",
    )
    embedding_instance = models.ForeignKey(
        LlmInstance,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="knowledge_bases",
        help_text="An instance of an embedding model adds search by meaning. "
        "Changing it embeds every document again.",
    )
    rerank_instance = models.ForeignKey(
        LlmInstance,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="reranked_knowledge_bases",
        help_text="An instance of a rerank model puts the passages of each search in order.",
    )
    agents: "models.ManyToManyField[Agent, KnowledgeBaseUse]" = models.ManyToManyField(
        Agent, through="KnowledgeBaseUse", related_name="knowledge_bases", blank=True
    )

    def get_absolute_url(self) -> str:
        return f"/admin/knowledge/knowledgebase/{self.pk}/change/"

    def clean(self) -> None:
        embedder, reranker = self.embedding_instance, self.rerank_instance
        if embedder and not can_embed(embedder.connection()):
            cause = (
                f"“{embedder}” has no embeddings. Choose an embedding model on an OpenAI-style "
                "host, Ollama, Gemini, Vertex AI or Bedrock."
            )
            raise ValidationError({"embedding_instance": cause})
        if reranker and not can_rerank(reranker.connection()):
            cause = (
                f"“{reranker}” cannot rerank. Choose a rerank model on an OpenAI-compatible server "
                "or Bedrock."
            )
            raise ValidationError({"rerank_instance": cause})
        check_instances(self.team_id, embedding_instance=[embedder], rerank_instance=[reranker])

    @property
    def space(self) -> str:
        """Names what made a vector. Vectors from two models cannot be compared."""
        instance = self.embedding_instance
        return f"{instance.pk} {instance.model_name}" if instance else ""

    @property
    def known_as(self) -> tuple[str, str]:
        """Its key in a Plan, and its tool's name."""
        return f"knowledge:{self.slug}", f"search_knowledge_{self.slug.replace('-', '_')}"


class KnowledgeBaseUse(AtomicModel):
    """Links an agent to a knowledge base, and keeps one that is in use from being deleted."""

    agent = models.ForeignKey(Agent, models.CASCADE)
    base = models.ForeignKey(KnowledgeBase, models.PROTECT)

    ownership = Through("agent")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["agent", "base"], name="base_attached_once")]

    def __str__(self) -> str:
        return f"the agent “{self.agent}”"


def location(document: "Document", name: str) -> str:
    return f"knowledge/{document.pk.hex[:2]}/{document.pk.hex}"


class Documents(models.QuerySet["Document"]):
    def with_jobs(self) -> "Documents":
        return self.select_related("job").defer("job__log")


class Document(Entity):
    base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="documents")
    name = models.CharField(max_length=255)
    media_type = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    digest = models.CharField(max_length=64)
    content = models.FileField(upload_to=location)

    # The job that owes it work. Null once there is none left to do.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    failure = models.TextField(blank=True, help_text="Why the file cannot be read.")
    warning = models.TextField(blank=True, help_text="What was left out of it.")
    passage_count = models.PositiveIntegerField(default=0)
    word_count = models.PositiveIntegerField(default=0)
    # Whether it is a new version that has yet to replace the earlier ones of its name.
    replaces = models.BooleanField(default=False, db_default=False)
    # Whether its file is to be read again. Its passages are searched until then.
    reads_again = models.BooleanField(default=False, db_default=False)
    # The space in which all of its passages have vectors.
    space = models.TextField(blank=True)

    ownership = Through("base")
    objects = Documents.as_manager()

    class Meta:
        ordering = ("-created_at", "id")
        constraints = [
            models.UniqueConstraint(fields=["base", "digest", "name"], name="version_once")
        ]
        indexes = [
            models.Index("base", Lower("name"), name="documents_by_name"),
            models.Index(fields=["base"], condition=models.Q(replaces=True), name="new_versions"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/api/knowledge-base/{self.base_id}/document/{self.pk}/content"

    @property
    def status(self) -> str:
        if self.failure:
            return "failed"
        if self.job and self.job.can_cancel:
            return "indexing"
        if not self.passage_count:
            return "failed"
        return "partial" if self.job else "ready"

    @property
    def error(self) -> str:
        if self.failure or not (self.job and self.job.can_retry):
            return self.failure
        cause = self.job.error or "Its job was cancelled."
        if self.reads_again and self.passage_count:
            return f"It was not read again. {cause}"
        is_found = self.passage_count and not self.replaces
        return f"It is found by full text alone. {cause}" if is_found else cause


def counted_bases() -> models.QuerySet[KnowledgeBase]:
    # Subqueries, because PostgreSQL cannot lock the rows of a grouped query.
    documents = Document.objects.filter(base=models.OuterRef("pk")).order_by().values("base")

    def total(aggregate: models.Aggregate) -> Coalesce:
        return Coalesce(models.Subquery(documents.annotate(n=aggregate).values("n")), 0)

    return KnowledgeBase.objects.annotate(
        document_count=total(models.Count("pk")), passage_count=total(models.Sum("passage_count"))
    )


def _owned_by(model: type[models.Model], **options: Any) -> Any:
    # `signals` deletes these in bulk. A cascade would have the admin load and list every one.
    return models.ForeignKey(model, models.DO_NOTHING, **options)


class Passage(models.Model):
    document = _owned_by(Document, related_name="passages")
    page = models.PositiveIntegerField(null=True)
    # Where it is in a file that has no pages, such as "slide 3" or "sheet Fares".
    place = models.TextField(null=True)  # noqa: DJ001 (or SQLite would remake the table)
    # The id of each word's Term, in order. The database's full-text index covers this column.
    terms = models.TextField()
    text = models.TextField()

    ownership = Through("document")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.text[:80]


class Term(models.Model):
    """A word's stem in one knowledge base, so that no search reads another's part of the index."""

    base = _owned_by(KnowledgeBase, related_name="terms", db_index=False)
    text = models.TextField()
    passage_count = models.IntegerField()

    ownership = Through("base")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["base", "text"], name="term_once")]

    def __str__(self) -> str:
        return self.text


class VectorBlock(models.Model):
    """The vectors that one request gave, with a signed byte for each dimension."""

    document = _owned_by(Document, related_name="blocks")
    space = models.TextField()
    passage_ids = models.JSONField()
    vectors = models.BinaryField()

    ownership = Through("document")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{len(self.passage_ids)} vectors"

    @property
    def dimensions(self) -> int:
        return len(self.vectors) // len(self.passage_ids)
