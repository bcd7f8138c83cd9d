"""Audio, served so that a browser plays it and can seek in it."""

import re

from django.http import HttpResponse

# The browser's own player page fetches the file again, and needs the login to do so.
PLAYER_POLICY = "sandbox allow-same-origin; default-src 'none'; media-src 'self'"


def playable(whole: HttpResponse, byte_range: str) -> HttpResponse:
    """Any range but "bytes=first-last" within the file gets all of it, as HTTP allows."""
    whole["content-security-policy"] = PLAYER_POLICY
    whole["accept-ranges"] = "bytes"
    content = whole.content
    if asked := re.fullmatch(r"bytes=([0-9]{1,12})-([0-9]{0,12})", byte_range):
        first, last = int(asked[1]), min(int(asked[2] or len(content)), len(content) - 1)
        if first <= last:
            whole.status_code, whole.content = 206, content[first : last + 1]
            whole["content-range"] = f"bytes {first}-{last}/{len(content)}"
    return whole
