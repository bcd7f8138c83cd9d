"""Everything under /api."""

from django.urls import re_path
from drf_spectacular.views import SpectacularJSONAPIView

from agents.api.agents import AgentViewSet
from agents.api.approvals import ApprovalViewSet
from agents.api.chat import not_served_here
from agents.api.conversations import ConversationViewSet
from agents.api.custom_tools import CustomToolViewSet
from agents.api.figures import FiguresViewSet
from agents.api.files import FileViewSet
from agents.api.memories import MemoryViewSet
from agents.api.revisions import RevisionViewSet
from agents.api.voice import VoiceViewSet
from agents.bulk.batches.api import BatchViewSet
from agents.bulk.datasets.api import DatasetViewSet
from agents.bulk.distillation.api import DistillationViewSet, TuningViewSet
from agents.bulk.evals.api import EvalResultViewSet, EvalRunViewSet, EvalViewSet
from agents.bulk.replays.api import CaseViewSet, ReplayViewSet
from agents.knowledge.api import DocumentViewSet, KnowledgeBaseViewSet
from agents.review.api import ReviewViewSet
from agents.tools.mcp_servers.api import McpServerViewSet
from agents.tools.services.api import ServiceViewSet
from llm_instances.api.accounts import ProviderAccountViewSet
from llm_instances.api.capabilities import CapabilityViewSet
from llm_instances.api.gates import GateViewSet
from llm_instances.api.instances import LlmInstanceViewSet, VendorViewSet
from llm_instances.billing.api import VendorAccountViewSet
from llm_instances.budgets.api import BudgetViewSet
from llm_instances.probes.api import ProbeViewSet
from llm_instances.usage.api import UsageViewSet
from llm_instances.usage.prices_api import PricesViewSet
from turing.alerts.api import AlertChannelViewSet
from turing.core.audit.api import AuditViewSet
from turing.core.jobs.api import JobViewSet
from turing.core.rest.errors import no_such_path
from turing.core.rest.openapi import DocsView
from turing.core.rest.tokens import TokenViewSet
from turing.core.rest.views import Router
from turing.gateway.api import KeyViewSet, RouteViewSet
from turing.operations_api import EndUserViewSet, MetricsViewSet
from turing.teams.api import TeamViewSet
from turing.users_api import RoleViewSet, UserViewSet

router = Router()
router.register("capability", CapabilityViewSet, "capability")
router.register("llm/vendor", VendorViewSet, "vendor")
router.register("llm/(?P<id>[^/]+)/capability", GateViewSet, "gate")
router.register("llm", LlmInstanceViewSet)
router.register("llm", ProbeViewSet, "probe")
router.register("agent", AgentViewSet)
router.register("agent", VoiceViewSet, "voice")
router.register("agent/(?P<agentId>[^/]+)/revision", RevisionViewSet, "agent-revision")
router.register("agent", FiguresViewSet, "figures")
router.register("approval", ApprovalViewSet, "approval")
router.register("custom-tool", CustomToolViewSet)
router.register("mcp-server", McpServerViewSet)
router.register("knowledge-base/(?P<baseId>[^/]+)/document", DocumentViewSet)
router.register("knowledge-base", KnowledgeBaseViewSet)
router.register("eval-run/(?P<runId>[^/]+)/result", EvalResultViewSet, "eval-result")
router.register("eval-run", EvalRunViewSet)
router.register("eval", EvalViewSet)
router.register("replay/(?P<replayId>[^/]+)/case", CaseViewSet)
router.register("replay", ReplayViewSet)
router.register("service", ServiceViewSet)
router.register("dataset", DatasetViewSet)
router.register("batch", BatchViewSet)
router.register("conversation", ConversationViewSet)
router.register("review", ReviewViewSet)
router.register("file", FileViewSet)
router.register("memory", MemoryViewSet)
router.register("distillation/(?P<distillationId>[^/]+)/tuning", TuningViewSet)
router.register("distillation", DistillationViewSet)
router.register("usage", UsageViewSet)
router.register("prices", PricesViewSet)
router.register("budget", BudgetViewSet)
router.register("provider-account", ProviderAccountViewSet)
router.register("vendor-account", VendorAccountViewSet)
router.register("gateway/key", KeyViewSet)
router.register("gateway/route", RouteViewSet)
router.register("alert-channel", AlertChannelViewSet)
router.register("job", JobViewSet)
router.register("audit", AuditViewSet)
router.register("user", UserViewSet)
router.register("role", RoleViewSet)
router.register("team", TeamViewSet)
router.register("token", TokenViewSet)
router.register("metrics", MetricsViewSet, "metrics")
router.register("end-user", EndUserViewSet, "end-user")

urlpatterns = [
    *router.urls,
    re_path("^agent/[^/]+/chat/?$", not_served_here),
    re_path("^schema/?$", SpectacularJSONAPIView.as_view(), name="schema"),
    re_path("^docs/?$", DocsView.as_view(), name="api-docs"),
    re_path("", no_such_path),
]
