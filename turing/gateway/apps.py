from django.apps import AppConfig
from django.db.models.signals import m2m_changed, pre_delete


class GatewayConfig(AppConfig):
    name = "turing.gateway"

    def ready(self) -> None:
        from turing.core import config_cache, leavers
        from turing.core.models import Team
        from turing.gateway import jobs, owners
        from turing.gateway.models import Key, Route, RouteTarget

        config_cache.watch(Key, Route, RouteTarget)
        leavers.register(
            leavers.Holding("Personal gateway keys", owners.working_keys, owners.switch_off)
        )
        m2m_changed.connect(owners.switch_off_on_leaving, Team.members.through)
        pre_delete.connect(jobs.queue_file_deletion, Key)
