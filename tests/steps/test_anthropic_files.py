import pytest

from capabilities.messages import File
from tests.support.calls import connect, request_for, run
from tests.support.dialects import anthropic
from tests.support.provider import Answer

KEY = "anthropic-code-execution"


@pytest.mark.parametrize("stream", [False, True])
async def test_made_files_are_downloaded_and_a_failure_is_only_reported(upstream, stream):
    outputs = [{"type": "bash_code_execution_output", "file_id": id} for id in ("gone", "plot")]
    ran = {"type": "bash_code_execution_result", "stdout": "", "return_code": 0, "content": outputs}
    upstream.answer(
        anthropic.reply(
            {"type": "server_tool_use", "id": "s", "name": "bash_code_execution", "input": {}},
            {"type": "bash_code_execution_tool_result", "tool_use_id": "s", "content": ran},
            stream=stream,
        ),
        Answer({"error": {"message": "No such file"}}, 404),
        Answer({"filename": "/out/plot.png", "mime_type": "image/png"}),
        Answer(b"png", content_type="image/png"),
    )
    connection = connect("anthropic", url=upstream.url, gates=[KEY])
    result = await run(connection, request_for(connection, picks=(KEY,), stream=stream))
    assert result.error is None
    assert (
        result.events[-1] == result.reply.message.parts[-1] == File("image/png", "plot.png", b"png")
    )
    assert upstream.requests[-1].path == "/v1/files/plot/content"
    [lost] = result.reply.notices
    assert (lost.key, lost.message) == (KEY, "The file gone was not downloaded: No such file")
