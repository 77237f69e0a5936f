"""Values by name to `Measurement`s, filled in as a driver's message would be."""

import math
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from transforms3d.euler import euler2quat

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.io.files.text import nearest, shown
from kbf_localization.records.measurement import ENTRIES, Measurement
from kbf_localization.registry import ACCELERATION_AXES, ANGLES, POSE_AXES, QUATERNION, TWIST_AXES
from kbf_localization.settings.schema import SensorSettings

NOT_MEASURED, NOT_PROVIDED = 1e6, -1.0  # the variances by which ROS messages mark an axis, and a whole vector
ARRAY = -1  # the place of a kind's array, which is not in the row
VECTORS = (TWIST_AXES, ACCELERATION_AXES, POSE_AXES[:3], ANGLES)
PARTNERS = {"x": "y", "y": "x", "ax": "ay", "ay": "ax", "roll": "yaw", "pitch": "yaw"}  # fused only together


class Form(NamedTuple):
    """Where one set of names goes in a row of values and then variances. `blank` has the rest of that row."""

    places: list[int]
    blank: list[float]
    angles: int | None  # the place of a roll, pitch and yaw that must become a quaternion


class SensorInput:
    """Checks each set of names once, and each value every time."""

    def __init__(self, number: int, settings: SensorSettings) -> None:
        self.number, self.settings, self.kind = number, settings, settings.traits
        variances = {f"{name}_variance": ENTRIES + entry for name, entry in self.kind.variance_entries.items()}
        self.values = {self.kind.array: ARRAY} if self.kind.array else self.kind.entries  # its model works out the rest
        self.places = self.values | variances
        self.forms: dict[tuple[str, ...], Form] = {}

    def measure(self, t: Any, received: Any, landmark: Any, values: dict[str, Any]) -> Measurement:
        """A value of None is not given. Without a time of arrival, `received` is NaN."""
        try:
            places, blank, angles = self.forms.get(tuple(values)) or self._new_form(tuple(values))
            row, array = blank.copy(), None
            for place, (name, value) in zip(places, values.items()):  # noqa: B905
                if value is None:
                    return self.measure(t, received, landmark, {k: v for k, v in values.items() if v is not None})
                if place == ARRAY:
                    array = _numbers(name, value)
                    continue
                row[place] = value = finite(name, value)
                if place >= ENTRIES and value < 0.0:
                    raise InputError(f"{name}: {value:g} is below zero. Leave out a variance that is not known.")
            if angles is not None:
                row[angles + 3], *row[angles : angles + 3] = euler2quat(*row[angles : angles + 3]).tolist()
            t, received = finite("t", t), math.nan if received is None else finite("received", received)
            landmark = self.settings.landmark if landmark is None else self._id(landmark)
        except InputError as error:
            raise InputError(f"{self.settings.name}: {error}") from None
        measurement = Measurement(self.number, t, received, landmark)
        measurement.array = array
        return measurement.put(0, row[:ENTRIES], row[ENTRIES:])

    def measure_many(self, columns: Mapping[str, Any]) -> list[Measurement]:
        """`columns` has `t`, and may have `received` and `landmark`."""
        lists = {
            name: each.tolist() if isinstance(each, np.ndarray | np.generic) else each for name, each in columns.items()
        }
        lists = {
            name: list(each) for name, each in lists.items() if np.iterable(each) and not isinstance(each, str | bytes)
        }
        lengths = {name: len(each) for name, each in lists.items()}
        if len(set(lengths.values())) > 1:
            raise InputError(f"{self.settings.name}: the arrays' lengths are {lengths}. Give each a row a reading.")
        measurements: list[Measurement] = []
        try:
            for cells in zip(*lists.values(), strict=True) if lists else [()]:
                row = {**columns, **dict(zip(lists, cells, strict=True))}
                measurements.append(
                    self.measure(row.pop("t"), row.pop("received", None), row.pop("landmark", None), row)
                )
        except InputError as error:
            raise InputError(f"row {len(measurements)}: {error}") from None
        return measurements

    def _new_form(self, names: tuple[str, ...]) -> Form:
        self._check(names)
        kind, blank = self.kind, [math.nan] * (2 * ENTRIES)
        measured = {*names, *kind.axes_from(names)}
        for vector in () if kind.model else VECTORS:
            axes = [axis for axis in vector if axis in kind.entries and not (axis in ANGLES and "qw" in names)]
            if vector is TWIST_AXES or kind.wheeled or not set(axes).isdisjoint(names):
                for axis in axes:
                    blank[kind.entries[axis]] = 0.0
                    blank[ENTRIES + kind.entries[axis]] = math.nan if axis in measured else NOT_MEASURED
            elif axes and kind.inertial:
                blank[ENTRIES + kind.entries[axes[0]]] = NOT_PROVIDED
        if kind.wheeled:  # its message always has a pose, if only an empty one
            blank[kind.entries["qw"]] = 1.0
        angles = kind.entries["roll"] if kind.is_oriented and not set(ANGLES).isdisjoint(names) else None
        self.forms[names] = Form([self.places[name] for name in names], blank, angles)
        return self.forms[names]

    def _check(self, names: tuple[str, ...]) -> None:
        for name in names:
            if name not in self.places:
                raise unknown("value", name, self.places)
        if self.values.keys().isdisjoint(names):
            raise InputError(f"the reading has no values. Give some of {', '.join(self.values)}.")
        needs = [*self.kind.needs, *(PARTNERS[name] for name in names if PARTNERS.get(name) in self.settings.axes)]
        if self.kind.is_oriented and not set(QUATERNION).isdisjoint(names):
            if not set(ANGLES).isdisjoint(names):
                raise InputError("the reading has both angles and a quaternion. Give one of the two.")
            needs += QUATERNION
        elif self.kind.wheeled and not set(POSE_AXES[:2]).isdisjoint(names):
            needs += ("x", "y", "yaw")
        if self.kind.sees_landmarks:
            needs += ("x", "y") if "x" in names else ("range",)
        if missing := [name for name in needs if name not in names]:
            raise InputError(
                f"the reading lacks {', '.join(missing)}, without which the rest cannot be fused. Give it."
            )
        if self.kind.sees_landmarks and "bearing" in names and not self.settings.has_bearings:
            key = f"sensors.{self.settings.name}.bearing"
            warnings.warn(f"Bearings are not fused unless `{key}` is set, as in `bearing: bearing`.", stacklevel=5)

    def _id(self, landmark: Any) -> str | None:
        """Ids are text. As in a message, -1 or an empty one says that the landmark is not known."""
        if not self.kind.sees_landmarks:
            raise InputError(f"landmark: a sensor of kind {self.settings.kind} sees none. Check the sensor's name.")
        if not isinstance(landmark, str):
            if not (isinstance(landmark, Real) and float(landmark).is_integer()):
                raise InputError(f"landmark: {shown(landmark)} is not an id. Give text or a whole number.")
            landmark = int(landmark)  # type: ignore[call-overload]
        return None if (text := str(landmark)) in ("", "-1") else text


def finite(name: str, value: Any) -> float:
    try:
        if math.isfinite(value):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise InputError(f"{name}: {shown(value)} is not a finite number. Give one in SI units; arrays go to `add_many`.")


def _numbers(name: str, value: Any) -> Array:
    """NaN and infinity may be among them, as in a scan."""
    with suppress(ValueError):  # rows of different lengths
        if (array := np.asarray(value)).ndim == 1 and np.can_cast(array.dtype, float):
            return array
    raise InputError(f"{name}: {shown(value)} is not a list of numbers. Give a flat one for each reading.")


def unknown(what: str, name: Any, known: Collection[str]) -> InputError:
    guess = nearest(str(name), known)
    hint = f" Did you mean {guess}?" if guess else ""
    return InputError(f"unknown {what} {shown(name)}.{hint} The {what}s are {', '.join(known)}.")
