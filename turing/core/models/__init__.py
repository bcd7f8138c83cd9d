from turing.core.models.revision import Revision
from turing.core.models.token import Token

__all__ = ["Revision", "Token"]
