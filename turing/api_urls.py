"""Everything under /api."""

from django.urls import re_path

from turing.core.rest.errors import no_such_path
from turing.core.rest.tokens import TokenViewSet
from turing.core.rest.views import Router

router = Router()
router.register("token", TokenViewSet)

urlpatterns = [
    *router.urls,
    re_path("", no_such_path),
]
