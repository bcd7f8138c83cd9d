from django.contrib import admin
from django.urls import path

from turing.dashboard import to_fix, usage

urlpatterns = [
    path("to-fix/", admin.site.admin_view(to_fix.panel), name="home-to-fix"),
    path("usage/", admin.site.admin_view(usage.panel), name="home-usage"),
]
