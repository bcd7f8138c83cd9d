"""An agent's knowledge bases, on its Settings tab and over REST."""

from functools import partial

from django import forms

from agents.admin.ticks import Ticks
from agents.knowledge.models import KnowledgeBase
from agents.relations import Relation, register
from turing.core.rest.fields import IdsField

FIELD = forms.ModelMultipleChoiceField(
    KnowledgeBase.objects.only("title"),
    label="Knowledge bases",
    required=False,
    widget=Ticks("knowledge_knowledgebase"),
    help_text="Documents to search. On Claude, switch on Citations under Request Options "
    "to have replies cite exact passages.",
)
IDS = partial(IdsField, KnowledgeBase, source="knowledge_bases", required=False)
register(Relation("knowledge_bases", "knowledge", FIELD, {"knowledge_base_ids": IDS}))
