"""Fit values and counts to the ranges that a model accepts."""

from dataclasses import replace

from capabilities.ask import Sampling
from capabilities.resolver.selection import Selection
from capabilities.verdicts import Obstacle, Reason, conflict


def fit_sampling(selection: Selection, sampling: Sampling) -> Sampling:
    """Bring each value that is to be sent within its range."""
    if selection.is_untouched:
        return sampling
    model, abilities = selection.target.model, selection.target.abilities
    temperature = _within(selection, "temperature", sampling.temperature, abilities.temperatures)
    top_p = _within(selection, "top-p", sampling.top_p, abilities.top_ps)
    if temperature == 0 and top_p not in (None, 1) and not abilities.top_p_when_greedy:
        message = f"{model} refuses top-p at a temperature of 0, where it has no effect."
        selection.drop("top-p", conflict(message, "Remove top-p."))
        top_p = None
    cap, least = sampling.max_output_tokens, abilities.min_output_tokens
    if cap is not None and cap < least:
        message = f"{model} takes no output limit under {least} tokens, so that is the limit."
        _adjust(selection, "max-output-tokens", message, f"Raise the output limit to {least}.")
        cap = least
    stop = _stop_sequences(selection, sampling.stop)
    return replace(sampling, temperature=temperature, top_p=top_p, max_output_tokens=cap, stop=stop)


def withhold_excess_tools(selection: Selection, deferred: frozenset[str]) -> frozenset[str]:
    """The names of the last attached tools, past the number that the model takes."""
    most = selection.target.abilities.max_tools
    if most is None or selection.is_untouched:
        return frozenset()
    excess = len(selection.own_tool_names) - len(deferred) - most
    withheld: list[str] = []
    kept = deferred | {selection.ask.tool_choice.name}
    for attached in reversed(selection.attached):
        if (left := excess - len(withheld)) <= 0:
            break
        spare = [name for name in attached.tool_names if name not in kept]
        if not (names := spare[-left:]):
            continue
        withheld += names
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        message = f"{selection.target.model} takes {most} tools, so these are withheld: {listed}."
        fix = "Offer fewer tools, or use a model that takes more."
        if attached.searchable and not deferred:
            fix = f"Pick Turing Tool Search (turing-tool-search). Otherwise: {fix.lower()}"
        if len(names) == len(attached.tool_names):
            selection.drop(attached.key, Obstacle(Reason.MODEL_UNSUPPORTED, message, fix))
        else:
            _adjust(selection, attached.key, message, fix)
    return frozenset(withheld)


def _within(
    selection: Selection, key: str, value: float | None, bounds: tuple[float, float] | None
) -> float | None:
    if value is None or bounds is None or bounds[0] <= value <= bounds[1]:
        return value
    low, high = bounds
    nearest = min(max(value, low), high)
    message = f"{selection.target.model} takes a {key} from {low:g} to {high:g}"
    _adjust(selection, key, f"{message}, so {nearest:g} is sent.", f"Set it to {nearest:g}.")
    return nearest


def _stop_sequences(selection: Selection, asked: tuple[str, ...]) -> tuple[str, ...]:
    abilities = selection.target.abilities
    longest, most = abilities.max_stop_sequence_bytes, abilities.max_stop_sequences
    rules = []
    kept = tuple(filter(None, dict.fromkeys(asked)))  # a repeat or an empty one stops nothing
    if not abilities.blank_text and any(map(str.isspace, kept)):
        kept = tuple(stop for stop in kept if not stop.isspace())
        rules.append("none that is only white space")
    if longest and any(len(stop.encode()) > longest for stop in kept):
        kept = tuple(stop for stop in kept if len(stop.encode()) <= longest)
        rules.append(f"none over {longest} bytes")
    if most and len(kept) > most:
        kept = kept[:most]
        rules.append(f"at most {most}")
    if rules:
        message = (
            f"Of stop sequences, {selection.target.model} takes {' and '.join(rules)}, so the "
            "reply may run past those that are left out."
        )
        why = Obstacle(Reason.MODEL_UNSUPPORTED, message, "Change the stop sequences to suit.")
        if kept:
            selection.accept("stop-sequences", "", why)
        else:
            selection.drop("stop-sequences", why)
    return kept


def _adjust(selection: Selection, key: str, message: str, fix: str) -> None:
    selection.accept(key, "", Obstacle(Reason.MODEL_UNSUPPORTED, message, fix))
