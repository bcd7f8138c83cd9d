import shutil
from functools import partial
from typing import Any

from django.apps import AppConfig
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.utils import timezone


class McpServersConfig(AppConfig):
    name = "agents.tools.mcp_servers"
    verbose_name = "MCP"

    def ready(self) -> None:
        from agents.renames import follow_tools
        from agents.revisions.uses import agents_using
        from agents.tools.mcp_servers import pool
        from agents.tools.mcp_servers.models import McpLogin, McpServer, McpServerUse
        from turing.core import config_cache, in_use, renames

        def disconnect(instance: McpServer, **kwargs: Any) -> None:
            transaction.on_commit(partial(pool.forget, instance.pk))

        def remove_folder(instance: McpServer, **kwargs: Any) -> None:
            transaction.on_commit(partial(shutil.rmtree, instance.folder, ignore_errors=True))

        def renew_sessions(instance: McpLogin, **kwargs: Any) -> None:
            """Have every process drop what it learnt under the install's last login."""
            if instance.user_id is None:
                McpServer.objects.filter(pk=instance.server_id).update(updated_at=timezone.now())

        post_delete.connect(remove_folder, McpServer, weak=False)
        config_cache.watch(McpServer, McpServerUse, McpLogin)
        in_use.protect(McpServer, agents_using)
        renames.watch(McpServer, "slug", follow_tools)
        for signal in (post_save, post_delete):
            signal.connect(disconnect, McpServer, weak=False)
            signal.connect(renew_sessions, McpLogin, weak=False)
