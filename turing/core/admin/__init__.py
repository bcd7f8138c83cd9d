"""The admin's base classes, and its pages for users, roles and tokens."""

from turing.core.admin.tokens import TokenAdmin
from turing.core.admin.users import GroupAdmin, UserAdmin

__all__ = ["GroupAdmin", "TokenAdmin", "UserAdmin"]
