"""Who changed what, with before and after, written in the change's own transaction."""

from turing.core.audit.actors import acting
from turing.core.audit.recording import changing, record_change, record_reading, together
from turing.core.audit.watching import watch

__all__ = ["acting", "changing", "record_change", "record_reading", "together", "watch"]
