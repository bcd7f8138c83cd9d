"""Keep the index in step with its documents, and the vectors with their model."""

from typing import Any

from django.db.models.signals import post_delete, post_save, pre_delete, pre_save
from django.dispatch import receiver

from agents.knowledge import index
from agents.knowledge.models import Document, KnowledgeBase
from agents.knowledge.uploads import catch_up
from llm_instances.models import LlmInstance
from turing.core.audit.actors import acting_user
from turing.core.storage.discarding import discard

# What decides, on each of the two models, which vectors a knowledge base needs.
_DECIDES = {KnowledgeBase: "embedding_instance_id", LlmInstance: "model_name"}


@receiver(pre_delete, sender=KnowledgeBase)
def clear_index(instance: KnowledgeBase, **kwargs: Any) -> None:
    index.clear(instance)


@receiver(pre_delete, sender=Document)
def remove_passages(instance: Document, origin: Any, **kwargs: Any) -> None:
    if getattr(origin, "model", type(origin)) is not KnowledgeBase:
        index.remove(instance)


@receiver(post_delete, sender=Document)
def remove_content(instance: Document, **kwargs: Any) -> None:
    discard(instance.content.name)


@receiver(pre_save, sender=KnowledgeBase)
@receiver(pre_save, sender=LlmInstance)
def notice_new_model(sender: Any, instance: Any, **kwargs: Any) -> None:
    name = _DECIDES[sender]
    stored = sender.objects.filter(pk=instance.pk).exclude(**{name: getattr(instance, name)})
    instance._embeds_anew = not instance._state.adding and stored.exists()


@receiver(post_save, sender=KnowledgeBase)
@receiver(post_save, sender=LlmInstance)
def embed_anew(sender: Any, instance: Any, **kwargs: Any) -> None:
    if instance._embeds_anew:
        for base in [instance] if sender is KnowledgeBase else instance.knowledge_bases.all():
            catch_up(base, acting_user())
