"""The page that shows which price list is in use, and refreshes it."""

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from llm_instances.usage import price_refresh
from llm_instances.usage.models import PriceList
from turing.core.admin.workbench import user_of
from turing.core.problems import Problem

CHANGE = "usage.change_pricelist"


def show(request: HttpRequest) -> HttpResponse:
    user = user_of(request, CHANGE if request.method == "POST" else "usage.view_pricelist")
    stored = PriceList.objects.defer("data").first()
    url, daily = (stored.url, stored.daily) if stored else (price_refresh.PUBLIC_URL, False)
    problem = ""
    if "reset" in request.POST:
        PriceList.objects.all().delete()
        messages.success(request, "The release's own prices are in use again.")
        return redirect("prices")
    if request.method == "POST":
        url, daily = request.POST.get("url", ""), "daily" in request.POST
        try:
            price_refresh.download(url, daily=daily).save()
        except Problem as refusal:
            problem = refusal.detail
        else:
            messages.success(request, "The prices are refreshed.")
            return redirect("prices")
    context = admin.site.each_context(request) | {"title": "Prices", "stored": stored}
    context |= {"url": url, "daily": daily, "problem": problem, "may_change": user.has_perm(CHANGE)}
    return render(request, "admin/usage/prices.html", context)
