"""The fonts Symbol and Wingdings, which draw their own signs for the codes of ordinary letters."""

_SYMBOL = dict(
    enumerate(
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"  # noqa: RUF001
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",  # noqa: RUF001
        0x20,
    )
) | dict(
    enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA0)  # noqa: RUF001
)
_WINGDINGS = {0x20: " ", 0xFE: "☒", 0xFD: "☒", 0x78: "☒", 0xA8: "☐", 0x6F: "☐", 0x71: "☐"}
_WINGDINGS |= {0xFC: "✓", 0xFB: "✗", 0xE0: "→", 0xE8: "→", 0x4A: "☺", 0x4C: "☹"}
# Where Office keeps their codes, among the characters for private use.
PRIVATE = range(0xF020, 0xF100)


def in_font(font: str, text: str) -> str | None:
    """What the text shows in that font. None for any other font."""
    name = font.rpartition("+")[2].removesuffix("MT").removesuffix("-Regular").lower()
    codes = [ord(letter) & 0xFF if ord(letter) in PRIVATE else ord(letter) for letter in text]
    if name == "symbol":
        return "".join(_SYMBOL.get(code, chr(code)) for code in codes)
    if name == "wingdings":  # the rest are bullets and ornaments
        return "".join(_WINGDINGS.get(code, "•" if code < 0x100 else chr(code)) for code in codes)
    return None
