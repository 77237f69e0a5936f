"""The keys that a sensor of each kind takes, and the names that its `fields` may map."""

import copy
import re
from collections.abc import Mapping
from dataclasses import Field, fields, is_dataclass
from functools import cache
from math import inf
from types import MappingProxyType
from typing import Any, get_type_hints

from kbf_localization.errors import InputError
from kbf_localization.registry import ANGLES, KINDS, QUATERNION, Kind
from kbf_localization.settings.plug_ins import kind_named
from kbf_localization.settings.schema import SensorSettings

SENSOR_FIELDS = {field.name: field for field in fields(SensorSettings) if field.metadata}
SPREADS = ("variance", "stddev")
OWN_TYPES = (bool, int, float, str, tuple[float, ...], tuple[str, ...])
# A plug-in's values are in units of its own, so the usual limits do not hold.
ANY_UNITS = {"stddev": (1e-30, inf), "noise": (1e-30, inf), "calibration": (-inf, inf)}


def kinds_with(key: str) -> list[str]:
    """The built-in kinds that have a key. None for a key that all have."""
    return [name for name, kind in KINDS.items() if key in kind.keys]


@cache
def keys_of(name: str) -> dict[str, Field]:
    kind = kind_named(name)
    keys = {key: field for key, field in SENSOR_FIELDS.items() if key in kind.keys or not kinds_with(key)}
    if "use" in keys:
        keys["use"] = _amended(keys["use"], choices=kind.axes)
    if kind.model:
        keys["kind"] = _amended(keys["kind"], choices=(*KINDS, name))
        keys |= {key: _amended(keys[key], range=limits, unit="") for key, limits in ANY_UNITS.items()}
    for field in fields(kind.model) if is_dataclass(kind.model) else ():
        if field.init:
            keys[field.name] = _own_key(name, kind, field)
    return keys


def _own_key(name: str, kind: Kind, field: Field) -> Field:
    key = _amended(field, help=field.metadata.get("help", ""))
    key.type = get_type_hints(kind.model)[key.name]
    if key.name in SENSOR_FIELDS or key.name in ("name", "options"):
        raise InputError(f"the model of {name} has a field `{key.name}`, which is a key of all sensors. Rename it.")
    if not any(key.type in (each, each | None) for each in OWN_TYPES):
        raise InputError(f"the model of {name} has a field `{key.name}` that YAML cannot give. Use a number or text.")
    return key


def _amended(field: Field, **about: Any) -> Field:
    field = copy.copy(field)
    field.metadata = MappingProxyType({**field.metadata, **about})
    return field


def split_factor(text: str) -> tuple[str, float]:
    """The path and the factor in `lat * 1e-7`."""
    parts = re.fullmatch(r"([^\s*]+)(?:\s*\*\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?))?", text)
    if not parts or not (factor := float(parts[2] or 1.0)):
        raise InputError(
            f"`{text}` is not a field's path. Write it like `twist.speed`, or with a factor: `lat * 1e-7`."
        )
    return parts[1], factor


def check_fields(kind: Kind, paths: Mapping[str, str]) -> None:
    values = [*kind.entries, *filter(None, [kind.array])]
    spreads = [f"{name}_{spread}" for name in kind.variance_entries for spread in SPREADS]
    for name, text in paths.items():
        if name not in values + spreads:
            also = ", ".join(spreads[: len(SPREADS)])
            raise InputError(
                f"this kind has no value `{name}`. It has {', '.join(values)}, and spreads such as {also}."
            )
        if split_factor(text)[1] < 0.0 and name in spreads:
            raise InputError(f"{name} cannot be negative. Give a positive factor.")
    if paths.keys().isdisjoint(values):
        raise InputError(f"names no value. Give the path of {' or '.join(values)}.")
    parts = paths.keys() & QUATERNION if kind.is_oriented else ()
    if missing := [name for name in kind.needs + QUATERNION * bool(parts) if name not in paths]:
        raise InputError(f"lacks {' and '.join(missing)}. Give the path of each.")
    if parts and paths.keys() & ANGLES:
        raise InputError("has both a quaternion and angles. Keep one of the two.")
