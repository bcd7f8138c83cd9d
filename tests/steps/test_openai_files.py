from capabilities.messages import File
from tests.support.calls import KEY, connect, request_for, run
from tests.support.dialects.openai_responses import answer, item, message
from tests.support.provider import Answer

CODE = "openai-code-interpreter"


async def made(upstream, names, *downloads):
    plot = {"type": "image", "url": "data:image/png;base64,cG5n"}
    notes = [
        {"type": "container_file_citation", "container_id": "c", "file_id": name, "filename": name}
        for name in names
    ]
    items = [item("code_interpreter_call", code="plot()", outputs=[plot]), message("Done.", notes)]
    upstream.answer(answer(items, stream=True), *downloads)
    connection = connect("openai", url=upstream.url, gates=[CODE])
    result = await run(connection, request_for(connection, stream=True, picks=(CODE,)))
    return result, [event for event in result.events if isinstance(event, File)]


async def test_each_file_arrives_once(upstream):
    _, files = await made(upstream, ["p.png", "t.csv", "t.csv"], Answer(b"png"), Answer(b"a,b"))
    assert files == [File("image/png", "output.png", b"png"), File("text/csv", "t.csv", b"a,b")]
    assert upstream.requests[-1].path == "/v1/containers/c/files/t.csv/content"


async def test_a_failed_download_is_reported_and_the_answer_stands(upstream):
    gone = Answer({"error": {"message": f"Expired for {KEY}."}}, 404)
    result, files = await made(upstream, ["a.csv", "b.csv"], gone, Answer(b"b"))
    assert (result.error, result.reply.message.text, files[-1].name) == (None, "Done.", "b.csv")
    [lost] = result.reply.notices
    assert "a.csv" in lost.message and "Expired" in lost.message
    assert KEY not in lost.message
