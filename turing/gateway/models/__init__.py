from turing.gateway.models.file import StoredFile
from turing.gateway.models.key import Key
from turing.gateway.models.responses import SavedName, SavedResponse
from turing.gateway.models.route import Route, RouteTarget
from turing.gateway.models.state import CarriedState, StoredResponse

__all__ = [
    "CarriedState",
    "Key",
    "Route",
    "RouteTarget",
    "SavedName",
    "SavedResponse",
    "StoredFile",
    "StoredResponse",
]
