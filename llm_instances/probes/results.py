"""Stored results, and whether they still describe their instance."""

from collections.abc import Iterable

import msgspec
from django.utils.crypto import salted_hmac

from capabilities.registry import registry
from llm_instances.connection import Connection
from llm_instances.probes.models import ProbeResult

VIEW, RUN = "probes.view_probedinstance", "probes.change_probedinstance"


def results_for(connections: Iterable[Connection]) -> dict[str, dict[str, ProbeResult]]:
    """Load results by instance id and key, each with `stale` set, in one query."""
    by_id = {connection.id: connection for connection in connections}
    found: dict[str, dict[str, ProbeResult]] = {pk: {} for pk in by_id}
    for result in ProbeResult.objects.filter(instance__in=by_id, key__in=registry()):
        connection = by_id[str(result.instance_id)]
        result.stale = result.fingerprint != fingerprint(connection, result.key)
        found[connection.id][result.key] = result
    return found


def results_of(connection: Connection) -> dict[str, ProbeResult]:
    return results_for([connection])[connection.id]


def fingerprint(connection: Connection, key: str) -> str:
    """Hash the settings that decide a probe's outcome, with a key since some are secret."""
    endpoint, gates = connection.endpoint, connection.gates
    implied = registry()[key].implies if key in registry() else ()
    settings = (
        (
            endpoint.model,
            endpoint.url,
            endpoint.wire.id,
            endpoint.api_key,
            endpoint.options,
            connection.model_rules,
            *endpoint.headers.items(),
        ),
        gates[key].config if key in gates else {},
        [other for other in implied if other in gates and not gates[other].enabled],
    )
    encoded = msgspec.json.encode(settings, order="sorted")
    return salted_hmac("probes", encoded, algorithm="sha256").hexdigest()[:32]
