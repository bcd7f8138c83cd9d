"""Fit values and counts to the ranges that a model accepts."""

from dataclasses import replace

from capabilities.ask import Sampling
from capabilities.resolver.selection import Selection
from capabilities.target import Abilities
from capabilities.verdicts import Obstacle, Reason, conflict

STOP = "stop-sequences"
# Of the stop sequences that Turing itself looks for: their number, and their length.
MOST_STOPS, LONGEST_STOP = 64, 256


def fit_sampling(selection: Selection, sampling: Sampling) -> Sampling:
    """Bring each value that is to be sent within its range."""
    sampling = _fit_stop(selection, sampling)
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
    return replace(sampling, temperature=temperature, top_p=top_p, max_output_tokens=cap)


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


def _fit_stop(selection: Selection, sampling: Sampling) -> Sampling:
    """Send the stop sequences that the model takes, and leave the others to Turing."""
    target = selection.target
    if not sampling.stop or (selection.is_untouched and target.abilities.stop_sequences):
        return sampling
    asked = tuple(filter(None, dict.fromkeys(sampling.stop)))  # a repeat or "" stops nothing
    sent, rule = _stops_taken(asked, target.abilities)
    taken = set(sent)
    if not (rest := tuple(stop for stop in asked if stop not in taken)):
        return replace(sampling, stop=sent)
    said, fix = f"Of stop sequences, {target.model} takes {rule}", "Change them to suit."
    if selection.ask.verbatim or len(rest) > MOST_STOPS or max(map(len, rest)) > LONGEST_STOP:
        message = f"{said}, so the reply may run past those that are left out."
        if sent:
            _adjust(selection, STOP, message, fix)
        else:
            selection.drop(STOP, Obstacle(Reason.MODEL_UNSUPPORTED, message, fix))
        return replace(sampling, stop=sent)
    message = f"{said}, so Turing cuts the reply. What the model writes after that is still billed."
    _adjust(selection, STOP, message, "Set an output limit, or use a model that takes them.")
    return replace(sampling, stop=sent, enforced_stop=rest)


def _stops_taken(kept: tuple[str, ...], abilities: Abilities) -> tuple[tuple[str, ...], str]:
    """The stop sequences that a model takes, and its rules that leave the others out."""
    if not abilities.stop_sequences:
        return (), "none on this wire"
    longest, most = abilities.max_stop_sequence_bytes, abilities.max_stop_sequences
    rules = []
    if not abilities.blank_text and any(map(str.isspace, kept)):
        kept = tuple(stop for stop in kept if not stop.isspace())
        rules.append("none that is only white space")
    if longest and any(len(stop.encode()) > longest for stop in kept):
        kept = tuple(stop for stop in kept if len(stop.encode()) <= longest)
        rules.append(f"none over {longest} bytes")
    if most and len(kept) > most:
        kept = kept[:most]
        rules.append(f"at most {most}")
    return kept, " and ".join(rules)


def _adjust(selection: Selection, key: str, message: str, fix: str) -> None:
    selection.accept(key, "", Obstacle(Reason.MODEL_UNSUPPORTED, message, fix))
