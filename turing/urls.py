from django.contrib import admin
from django.urls import include, path, re_path

from agents.admin.tabs import choose_agent

urlpatterns = [
    path("api/", include("turing.api_urls")),
    *(
        re_path(rf"^{tab}/?$", admin.site.admin_view(choose_agent), {"tab": tab}, name=tab)
        for tab in ("capabilities", "playground")
    ),
    path("admin/", admin.site.urls),
]
