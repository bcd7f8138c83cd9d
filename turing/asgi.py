"""The served application: chat on its own small router, and Django behind it."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "turing.settings")
django_application = get_asgi_application()

from agents.chat import endpoint  # noqa: E402
from agents.computer import screens  # noqa: E402
from agents.tools.mcp_servers import pool as mcp_pool  # noqa: E402
from llm_instances import hearing_out, transport  # noqa: E402
from turing.core import backlog, db, outbound, tracing  # noqa: E402
from turing.core.web.router import AsgiRouter  # noqa: E402
from turing.edge import EdgeMiddleware  # noqa: E402
from turing.gateway import azure  # noqa: E402
from turing.gateway import endpoints as gateway  # noqa: E402

router = AsgiRouter(
    [endpoint.ROUTE, *gateway.routes()],
    django_application,
    rewrite=azure.rewrite,
    on_shutdown=[
        hearing_out.finish,  # first, since it leaves rows to write
        db.drain,
        backlog.drain,
        transport.close,
        outbound.close,
        screens.close,
        mcp_pool.close,
        tracing.close,
    ],
)
application = EdgeMiddleware(router)
