"""Azure OpenAI's paths, as other spellings of those under `/v1`."""

import re
from contextlib import suppress
from email.message import Message
from functools import partial

import msgspec

from turing.core.web.exchange import Scope

# A model's name may hold slashes, so a deployment ends where one of Azure's operations begins.
_PATH = re.compile(
    r"/openai(?:/v1|/deployments/(?P<model>.+?)"
    r"(?=/(?:(?:chat/)?completions|embeddings|moderations|responses|(?:audio|images)/\w+)/?$))?"
    r"(?P<rest>/.*)"
)
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw])


def rewrite(scope: Scope) -> Scope | None:
    """The same request under `/v1`, if it is one of Azure's. A deployment is the model."""
    if not (found := _PATH.fullmatch(scope["path"])):
        return None
    rewritten = scope | {"path": f"/v1{found['rest']}"}
    if found["model"]:
        content_type = dict(scope["headers"]).get(b"content-type", b"").decode("latin-1")
        rewritten["amend_body"] = partial(_with_model, found["model"], content_type)
    return rewritten


def _with_model(model: str, content_type: str, body: bytes) -> bytes:
    """The body with this model in place of its own. A bad one is left for its endpoint to judge."""
    if content_type.lower().startswith("multipart/"):
        header = Message()
        header["content-type"] = content_type
        edge = f"--{header.get_boundary()}".encode("latin-1")
        fields, end, rest = body.rpartition(edge + b"--")
        # Of two fields of one name, the later counts.
        field = b'%b\r\nContent-Disposition: form-data; name="model"\r\n\r\n%b\r\n'
        return b"".join([fields, field % (edge, model.encode()), end, rest]) if end else body
    with suppress(ValueError, RecursionError):
        return msgspec.json.encode({**_fields.decode(body), "model": model})
    return body
