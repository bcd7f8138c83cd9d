"""Code, images and file search, all run by OpenAI."""

from capabilities.catalog.openai.shared import (
    CONTAINER,
    RESPONSES,
    container,
    refuse_minimal_effort,
    renamed,
)
from capabilities.catalog.properties import VECTOR_STORE_IDS, number, text
from capabilities.descriptor import (
    BuildContext,
    Capability,
    Fragment,
    Kind,
    Provider,
    Triggers,
    schema,
)
from capabilities.verdicts import Obstacle, Reason, conflict


def _code_interpreter(context: BuildContext) -> Fragment:
    tool = {"type": "code_interpreter", "container": {"type": "auto", **container(context.config)}}
    return Fragment({"tools": [tool], "include": ["code_interpreter_call.outputs"]})


def _image_generation(context: BuildContext) -> Fragment:
    config = context.config
    if config.get("background") == "transparent" and config.get("outputFormat") == "jpeg":
        raise conflict("A JPEG cannot have a transparent background.", "Choose png or webp.")
    same = context.given("model", "size", "quality", "background")
    tool = {"type": "image_generation", **same, **renamed(config, output_format="outputFormat")}
    return Fragment({"tools": [tool]})


def _file_search(context: BuildContext) -> Fragment:
    if not context.config.get("vectorStoreIds"):
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "File Search has no vector store to search.",
            "Enter the store ids in the File Search settings.",
            on_instance=True,
        )
    found = renamed(context.config, vector_store_ids="vectorStoreIds", max_num_results="maxResults")
    tool = {"type": "file_search", **found}
    return Fragment({"tools": [tool], "include": ["file_search_call.results"]})


CODE_INTERPRETER = Capability(
    key="openai-code-interpreter",
    label="Code Interpreter",
    description="The model runs Python in OpenAI's sandbox, and returns the files that it makes.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Code",
    function="code_execution",
    takes_files="upload",
    config_schema=schema(**CONTAINER),
    wires={RESPONSES: _code_interpreter},
    gives_way=refuse_minimal_effort,
    triggers=Triggers(tool_types=("code_interpreter",)),
)

IMAGE_GENERATION = Capability(
    key="openai-image-generation",
    label="Image Generation",
    description="The model draws and edits images. It also opens the gateway's /v1/images.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Media",
    function="image_generation",
    config_schema=schema(
        model=text("Image model", "Such as gpt-image-2."),
        size=text("Size", "Such as 1024x1536.", pattern=r"^(auto|\d+x\d+)?$"),
        quality=text("Quality", enum=["auto", "low", "medium", "high", "xhigh", "max"]),
        outputFormat=text("Format", enum=["png", "webp", "jpeg"]),
        background=text("Background", enum=["auto", "opaque", "transparent"]),
    ),
    wires={RESPONSES: _image_generation},
    gives_way=refuse_minimal_effort,
    triggers=Triggers(tool_types=("image_generation",)),
)

FILE_SEARCH = Capability(
    key="openai-file-search",
    label="File Search",
    description="The model searches vector stores at OpenAI, and cites the files.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Knowledge",
    function="file_search",
    config_schema=schema(
        vectorStoreIds=VECTOR_STORE_IDS,
        maxResults=number("Most results", "For each search.", maximum=50) | {"x-narrow": "min"},
    ),
    wires={RESPONSES: _file_search},
    gives_way=refuse_minimal_effort,
    triggers=Triggers(tool_types=("file_search",)),
)
