"""Links that log a user in once, for when neither the provider nor a password will."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.core import signing

from turing.core import audit
from turing.signon.errors import Refused

MINUTES = 15


def issue(user: User) -> str:
    audit.record_change(
        "user", user.pk, str(user), "", {"loginLink": None}, {"loginLink": "issued"}
    )
    return signing.dumps(user.pk, salt=_salt(user))


def user_for(username: str, code: str) -> User:
    """The user of a link that still works. Call it in the transaction that logs them in."""
    try:
        user = User.objects.select_for_update().get(username=username, is_active=True)
        signing.loads(code, salt=_salt(user), max_age=timedelta(minutes=MINUTES))
    except (User.DoesNotExist, signing.BadSignature, ValueError):
        raise Refused(
            "This link is used, too old or incomplete. `turing loginlink USER` prints another.", 400
        ) from None
    return user


def _salt(user: User) -> str:
    # Any login, and any change of password, ends the links that were made before it.
    return f"{__name__} {user.pk} {user.last_login} {user.password}"
