from turing.core.models.applied import AppliedFields
from turing.core.models.audit_entry import AuditEntry
from turing.core.models.discarded_file import DiscardedFile
from turing.core.models.job import Job
from turing.core.models.login_attempt import LoginAttempt
from turing.core.models.revision import Revision
from turing.core.models.team import Team
from turing.core.models.token import Token

__all__ = [
    "AppliedFields",
    "AuditEntry",
    "DiscardedFile",
    "Job",
    "LoginAttempt",
    "Revision",
    "Team",
    "Token",
]
