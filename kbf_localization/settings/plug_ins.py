"""Finds a kind by its name. Installed packages are searched only for a name that is not built in."""

import traceback
from dataclasses import replace
from functools import cache
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.registry import KINDS, POSE_AXES, TWIST_AXES, Kind

GROUP = "kbf_localization.sensors"
MOST_VALUES = 12


def kind_named(name: str) -> Kind:
    return KINDS.get(name) or _load(name)


def kind_names() -> tuple[str, ...]:
    """Those built in, and then those installed."""
    return tuple(dict.fromkeys([*KINDS, *sorted(entry.name.lower() for entry in _entry_points())]))


def raised(error: BaseException) -> str:
    """The type of an error in a plug-in, and the line that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [each for each in frames if not each.filename.startswith(("<", __package__))]
    return type(error).__name__ + (f" at {theirs[-1].filename}:{theirs[-1].lineno}" if theirs else "")


def _entry_points() -> Any:
    from importlib.metadata import entry_points  # slow to import

    return entry_points(group=GROUP)


@cache
def _load(name: str) -> Kind:
    entries = {entry.value: entry for entry in _entry_points() if entry.name.lower() == name}
    if not entries:
        raise InputError(f"there is no kind {name}. Give one of {', '.join(kind_names())}, or install its package.")
    if len(entries) > 1:
        raise InputError(f"{' and '.join(sorted(entries))} both offer the kind {name}. Uninstall one.")
    origin, entry = entries.popitem()
    try:
        kind = entry.load()
    except Exception as error:  # another package's code may raise anything
        fault = f"cannot be imported ({raised(error)}: {error})"
    else:
        if not (fault := _fault_of(kind)):
            return replace(kind, noise_keys=kind.noise_keys or {kind.values[0]: "stddev"})
    raise InputError(f"{origin}, which offers the kind {name}, {fault}. Correct or reinstall {entry.dist.name}.")


def _fault_of(kind: Any) -> str:
    if not isinstance(kind, Kind):
        return f"is a {type(kind).__name__}, not a kbf_localization.registry.Kind"
    if not (isinstance(kind.model, type) and hasattr(kind.model, "predict")):
        return "has no `model`, which is a class with a method `predict`"
    if kind.array and not hasattr(kind.model, "measure"):
        return "has an `array`, but its model has no method `measure` to turn that into its values"
    if isinstance(kind.values, str) or not 0 < len(set(kind.values)) == len(kind.values) <= MOST_VALUES:
        return f'needs a tuple of 1 to {MOST_VALUES} different names as `values`, such as ("pressure",)'
    if lacking := [
        name for name in kind.values if not _are_numbers([kind.noise.get(name)], 1) or kind.noise[name] <= 0
    ]:
        return f"gives no positive standard deviation for {lacking[0]} in `noise`"
    for name, term in kind.calibration.items():
        if name in POSE_AXES + TWIST_AXES:
            return f"has a calibration term with the name of an axis, {name}"
        if not _are_numbers(term, 3):
            return f"does not give the calibration term {name} as (mean, stddev, walk)"
    return ""


def _are_numbers(values: Any, count: int) -> bool:
    return isinstance(values, tuple | list) and [isinstance(each, int | float) for each in values] == [True] * count
