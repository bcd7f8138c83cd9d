"""An Excel cell as it is shown, in one spelling whatever the locale."""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from python_calamine import CellError

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.')
_DIGIT = frozenset("0#?")
_CONDITION = re.compile(r"\[([<=>]+) *(-?\d*\.?\d+)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "<>": operator.ne}
_COMPARE |= {">": operator.gt, ">=": operator.ge}
_ROUNDING = Context(prec=700, rounding=ROUND_HALF_UP)  # room for any float


def shown(value: object, pattern: str) -> str:
    """`pattern` is the cell's number format, or empty for General."""
    match value:
        case str():
            return value.replace("_x000D_", "").replace("\r\n", "\n")
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return number(value, pattern)
        case datetime():
            return _moment(value, pattern)
        case time():
            return _clock(value, pattern)
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case date():
            return _moment(datetime.combine(value, time()), pattern)
        case CellError():
            return value.value
    return str(value)


def number(value: float, pattern: str) -> str:
    """With the pattern's decimals, leading zeros and signs, but never a thousands separator."""
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel's precision
    tokens = _section(value, pattern) if pattern else ()
    places = [at for at, token in enumerate(tokens) if token in _DIGIT]
    # General, text, scientific notation, a fraction, or scaled to thousands: the plain value.
    if not places or {"E", "e", "/"} & set(tokens) or "," in tokens[places[-1] :]:
        return f"{exact:f}"
    point = tokens.index(".") if "." in tokens else places[-1] + 1
    whole, decimals = [at for at in places if at < point], [at for at in places if at > point]
    size = abs(exact).scaleb(2 * tokens.count("%"), _ROUNDING)
    size = size.quantize(Decimal(1).scaleb(-len(decimals)), context=_ROUNDING)
    digits, _, fraction = f"{size:f}".partition(".")
    digits = digits.zfill(tokens[:point].count("0"))
    fraction = fraction.rstrip("0").ljust(tokens[point:].count("0"), "0")

    parts = [_literal(token) for token in tokens]
    for at in reversed(whole[1:]):
        parts[at], digits = digits[-1:], digits[:-1]
    parts[whole[0] if whole else point] = digits
    if fraction:
        parts[decimals[0]] = f".{fraction}"
    return ("-" if exact < 0 < size else "") + "".join(parts).strip()


def _moment(value: datetime, pattern: str) -> str:
    letters = {token.lower() for token in _sections(pattern)[0]}
    day = value.date().isoformat()
    if "h" not in letters and "s" not in letters:
        return day if "d" in letters or not {"m", "y"} <= letters else day[:7]
    clock = _clock(value.time(), pattern)
    return f"{day} {clock}" if letters & {"d", "y"} else clock


def _clock(value: time, pattern: str) -> str:
    has_seconds = {"s", "S"} & set(_sections(pattern)[0])
    return value.isoformat("seconds" if has_seconds else "minutes")


def _section(value: float, pattern: str) -> tuple[str, ...]:
    """The part of a pattern that is for this value, or none if the plain value is safer."""
    first, *others = sections = _sections(pattern)
    if _CONDITION.search(pattern):
        return next((s for s in sections if value >= 0 and all(_holds(t, value) for t in s)), ())
    if value < 0 and others:  # the minus sign is kept, in place of brackets or a colour
        unsigned = tuple(token for token in others[0] if _literal(token) not in ("-", "(", ")"))
        return unsigned if _wording(unsigned) == _wording(first) else ()
    if value == 0 and len(others) > 1:
        return others[1] if "0" in others[1] else ()
    return first


def _holds(token: str, value: float) -> bool:
    found = _CONDITION.fullmatch(token)
    return not found or (found[1] in _COMPARE and _COMPARE[found[1]](value, float(found[2])))


def _wording(tokens: tuple[str, ...]) -> str:
    return "".join(map(_literal, tokens)).strip("+ ")


@lru_cache(maxsize=256)
def _sections(pattern: str) -> list[tuple[str, ...]]:
    """The tokens between its semicolons."""
    sections: list[tuple[str, ...]] = [()]
    for token in _TOKEN.findall(pattern[:255]):
        if token == ";":
            sections.append(())
        else:
            sections[-1] += (token,)
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale, as in [$€-407]
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*0#?,.":
        return ""
    return token[1:-1] if token[0] == '"' else token[-1]
