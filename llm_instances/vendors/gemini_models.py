"""What each Gemini model can do, on whichever host."""

from collections.abc import Mapping
from typing import Any

from capabilities.catalog.gemini.vertex import VERTEX_ONLY
from capabilities.parameters import (
    DETAIL,
    ORIGINAL_DETAIL,
    OUTPUT_SCHEMA,
    PENALTIES,
    SEED,
    STRICT,
    TOP_K,
)
from capabilities.target import Abilities
from llm_instances.vendors.base import PROPERTY_NAME, ModelRule
from llm_instances.wires.errors import ProviderError

_IMAGE = "image|nano-banana"
_BUILT_INS = (
    *("gemini-url-context", "gemini-code-execution", "gemini-file-search"),
    *("gemini-google-maps", "gemini-mcp", *VERTEX_ONLY),
)
_EVERY_LEVEL = ("minimal", "low", "medium", "high")

_BEFORE_3 = frozenset({SEED, TOP_K, STRICT, OUTPUT_SCHEMA, DETAIL})

NEWEST = Abilities(
    parameters=_BEFORE_3 | {ORIGINAL_DETAIL},
    audio=True,
    video=True,
    reasoning="effort",
    reasons_by_default=True,
    # Since 3.5 the models ignore temperature and top-p.
    sampling="never",
    forces_native_tools=False,
    pdf=True,
    context_window=1_048_576,
    max_tools=512,
    max_choices=8,
    property_name_pattern=PROPERTY_NAME,
    temperatures=(0, 2),
    max_stop_sequences=5,
    opens_with_user=True,
    prefill="never",
    image_types=frozenset(f"image/{name}" for name in ("png", "jpeg", "webp", "heic", "heif")),
    max_images=3000,
    max_pdf_bytes=50_000_000,
)

RULES: tuple[ModelRule, ...] = (
    (rf"^(?!.*({_IMAGE}))", {"unsupported": {"gemini-image-generation"}}),
    (r"gemini-(2\.5|3)", {"max_output_tokens": 65_536}),
    (r"gemini-3(\.[1-6])?-flash", {"efforts": _EVERY_LEVEL}),
    (r"gemini-3-pro", {"efforts": ("low", "high")}),
    (r"gemini-4-hydrogen", {"efforts": ("low", "medium", "high", "xhigh")}),
    (r"flash-lite", {"reasons_by_default": False}),
    (r"gemini-([12]\.|3-|3\.1-)|gemma", {"sampling": "always", "prefill": "any"}),
    (
        r"gemini-[12]\.|gemma",
        {"mixes_native_and_own_tools": False, "schema_with_tools": False},
    ),
    (
        r"gemini-([12]\.(?!.*computer-use)|3-pro|3\.1-)|gemma",
        {"unsupported": {"gemini-computer-use"}},
    ),
    (r"gemini-[12]\.|gemma", {"parameters": _BEFORE_3}),
    # Users report "Penalty is not enabled" from every later model.
    (r"gemini-(1\.|2\.0)", {"parameters": _BEFORE_3 | PENALTIES}),
    (rf"gemma|{_IMAGE}", {"audio": False}),
    (r"gemini-2\.5", {"reasoning": "budget", "efforts": _EVERY_LEVEL}),
    (r"gemini-2\.5-flash", {"efforts": ("none", *_EVERY_LEVEL)}),
    (
        r"gemini-(1\.|2\.0|2\.5-flash-image)|gemma-[1-3]",
        {"reasoning": "none", "reasons_by_default": False, "max_output_tokens": 8192},
    ),
    (r"gemma", {"unsupported": {*_BUILT_INS, "gemini-context-cache"}, "context_window": None}),
    (r"gemma-[1-3]", {"tools": "none", "unsupported": {"gemini-google-search"}}),
    (
        _IMAGE,
        {
            "tools": "none",
            "mixes_native_and_own_tools": False,
            "unsupported": {
                *_BUILT_INS,
                *("gemini-computer-use", "gemini-context-cache", "structured-outputs"),
            },
            "context_window": None,
            "max_output_tokens": None,
        },
    ),
    (r"flash(-lite)?-image|nano-banana", {"efforts": ("minimal", "high")}),
    (r"gemini-2\.5-flash-image", {"unsupported": {"gemini-google-search"}}),
)


def lessons(abilities: Abilities, error: ProviderError) -> Mapping[str, Any]:
    """Google switches these on and off model by model, and says so only in a refusal."""
    said = error.message.lower() if error.status == 400 else ""
    if said.startswith("penalty is not enabled"):
        return {"parameters": abilities.parameters - PENALTIES}
    return {"unsupported": {"logprobs"}} if said.startswith("logprobs is not ") else {}
