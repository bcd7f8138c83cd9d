from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from agents.admin.approvals import approvals
from agents.admin.tabs import choose_agent
from agents.knowledge.cited import source_page
from agents.review import pages as review
from llm_instances.usage import prices_page, summary_page
from turing.core import lockout
from turing.dashboard import to_fix, usage

admin.autodiscover()

handler400 = "turing.core.rest.errors.bad_request"

urlpatterns = [
    path("api/", include("turing.api_urls")),
    *(
        re_path(rf"^{tab}/?$", admin.site.admin_view(choose_agent), {"tab": tab}, name=tab)
        for tab in ("capabilities", "playground")
    ),
    re_path(r"^approvals/?$", admin.site.admin_view(approvals), name="approvals"),
    re_path(r"^review/?$", admin.site.admin_view(review.search), name="review"),
    path("review/<uuid:pk>/", admin.site.admin_view(review.read), name="review-conversation"),
    path("sources/<uuid:pk>/", admin.site.admin_view(source_page), name="cited-source"),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    re_path(
        r"^admin/llm/instance/?$",
        RedirectView.as_view(pattern_name="admin:llm_instances_llminstance_changelist"),
    ),
    path("admin/login/", lockout.login),
    path("admin/login/", include("turing.signon.urls")),
    path("admin/home/to-fix/", admin.site.admin_view(to_fix.panel), name="home-to-fix"),
    path("admin/home/usage/", admin.site.admin_view(usage.panel), name="home-usage"),
    path("admin/chargeback/", admin.site.admin_view(summary_page.show), name="chargeback"),
    path("admin/prices/", admin.site.admin_view(prices_page.show), name="prices"),
    path("admin/", admin.site.urls),
]
