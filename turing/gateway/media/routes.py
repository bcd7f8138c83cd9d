"""Each endpoint's method, its path under /v1, and its handler, which is given the caller's key."""

from collections.abc import Awaitable, Callable
from functools import partial

from turing.gateway import embeddings
from turing.gateway.media import audio, files, images, moderations

POSTED = (
    *(images.Generation, images.Edit),
    *(audio.Transcription, audio.Translation, audio.Speech),
    *(moderations.Moderation, files.FileUpload),
)
ROUTES: list[tuple[str, str, Callable[..., Awaitable[None]]]] = [
    ("POST", "/embeddings", embeddings.serve),
    *(("POST", endpoint.path, endpoint.handle) for endpoint in POSTED),
    ("GET", files.PATH, files.list_files),
    ("GET", f"{files.PATH}/([^/]+)", files.FileRequest.handle),
    ("GET", f"{files.PATH}/([^/]+)/content", partial(files.FileRequest.handle, content=True)),
    ("DELETE", f"{files.PATH}/([^/]+)", files.FileRequest.handle),
]
