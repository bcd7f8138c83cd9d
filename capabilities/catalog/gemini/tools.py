"""Gemini's code execution, file search, image generation and computer use."""

from capabilities.catalog.properties import START_URL, VECTOR_STORE_IDS, names, number, text
from capabilities.descriptor import Capability, Fragment, Kind, Provider, Setting, Triggers, schema
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason


def _file_search(setting: Setting) -> Fragment:
    if not (ids := setting.config.get("vectorStoreIds")):
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "File Search has no store to search.",
            "Enter the ids of Gemini file search stores as vectorStoreIds.",
            on_instance=True,
        )
    stores = [f"fileSearchStores/{store.removeprefix('fileSearchStores/')}" for store in ids]
    tool = {"fileSearchStoreNames": stores} | setting.given("topK", "metadataFilter")
    return Fragment({"tools": [{"fileSearch": tool}]})


def _images(setting: Setting) -> Fragment:
    config: Json = {"responseModalities": ["TEXT", "IMAGE"]}
    if shape := setting.given("aspectRatio", "imageSize"):
        config["imageConfig"] = shape
    return Fragment({"generationConfig": config})


def _computer(setting: Setting) -> Fragment:
    environment = setting.config.get("environment", "browser").upper()
    tool = {"environment": f"ENVIRONMENT_{environment}"}
    tool |= setting.given("excludedPredefinedFunctions")
    return Fragment({"tools": [{"computerUse": tool}]})


CODE_EXECUTION = Capability(
    key="gemini-code-execution",
    label="Code Execution",
    description="Gemini writes Python and runs it in Google's sandbox.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Code",
    function="code_execution",
    wires={"gemini": lambda _: Fragment({"tools": [{"codeExecution": {}}]})},
    triggers=Triggers(tool_types=("codeExecution", "code_execution")),
)

FILE_SEARCH = Capability(
    key="gemini-file-search",
    label="File Search",
    description="Gemini searches documents in your file search stores and cites them.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Knowledge",
    function="file_search",
    config_schema=schema(
        vectorStoreIds=VECTOR_STORE_IDS,
        topK=number("Most passages", "For each search.") | {"x-narrow": "min"},
        metadataFilter=text("Metadata filter", 'Such as: author = "Ada".'),
    ),
    wires={"gemini": _file_search},
    triggers=Triggers(tool_types=("fileSearch", "file_search")),
)

IMAGE_GENERATION = Capability(
    key="gemini-image-generation",
    label="Image Generation",
    description="An image model, such as gemini-3.1-flash-image, answers with pictures.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Media",
    function="image_generation",
    output_only=True,
    config_schema=schema(
        aspectRatio=text(
            "Aspect ratio", enum=["1:1", "2:3", "3:2", "3:4", "4:3", "9:16", "16:9", "21:9"]
        ),
        imageSize=text("Image size", "Larger images cost more.", enum=["1K", "2K", "4K"]),
    ),
    wires={"gemini": _images},
    triggers=Triggers(
        fields=("generationConfig.responseModalities", "generationConfig.imageConfig")
    ),
)

COMPUTER_USE = Capability(
    key="gemini-computer-use",
    label="Computer Use",
    description="Gemini looks at screenshots and asks Turing to click and type.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Computer",
    function="computer_use",
    owns_turn=True,
    config_schema=schema(
        startUrl=START_URL,
        environment=text("Environment", enum=["browser", "desktop", "mobile"]),
        excludedPredefinedFunctions=names("Excluded actions", "Such as drag_and_drop.")
        | {"x-narrow": "union"},
    ),
    wires={"gemini": _computer},
    executor_fix="An operator has to set up a computer-use driver on this server.",
    triggers=Triggers(tool_types=("computerUse", "computer_use")),
)
