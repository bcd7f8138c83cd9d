"""A list item's number, in the styles of Word and HTML."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LATIN, _RUSSIAN = "abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщыэюя"
_HAN = ["", *"一二三四五六七八九"]


def spelled(style: str, number: int) -> str | None:
    """None for a style or a number that it cannot spell."""
    label = _small(style.lower(), number) if 0 < number < 4000 else None
    return label and (label.upper() if "upper" in style.lower() else label)


def _small(style: str, number: int) -> str | None:
    tens, ones = divmod(number, 10)
    match style:
        case "decimalzero":
            return f"{number:02}"
        case "ordinal":
            endings = {} if tens % 10 == 1 else {1: "st", 2: "nd", 3: "rd"}
            return f"{number}{endings.get(ones, 'th')}"
        case "lower_alpha" | "upper_alpha" | "russianlower" | "russianupper":
            letters = _LATIN if style.endswith("alpha") else _RUSSIAN
            rounds, at = divmod(number - 1, len(letters))
            return letters[at] * (rounds + 1)
        case "lower_roman" | "upper_roman":
            return _roman(number)
        case "decimalenclosedcircle" | "decimalenclosedcirclechinese" if number <= 20:
            return chr(ord("①") + number - 1)
        case _ if style.endswith(("counting", "countingthousand")) and number < 100:
            if style.startswith(("chinese", "japanese", "taiwanese")):
                return f"{_HAN[tens] * (tens > 1)}{'十' * (tens > 0)}{_HAN[ones]}"
    return None


def _roman(number: int) -> str:
    label = ""
    for letters, worth in _ROMAN.items():
        times, number = divmod(number, worth)
        label += letters * times
    return label
