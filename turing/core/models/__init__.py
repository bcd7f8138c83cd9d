from turing.core.models.job import Job
from turing.core.models.revision import Revision
from turing.core.models.token import Token

__all__ = ["Job", "Revision", "Token"]
