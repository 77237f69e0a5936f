"""Which field of which message fills which entry of a `Measurement`."""

from dataclasses import dataclass, field

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.messages.definitions import Definitions
from kbf_localization.io.messages.plan import Plan
from kbf_localization.records.measurement import ANGULAR, ENTRIES, LINEAR, ORIENTATION
from kbf_localization.registry import ANGLES, IMU, QUATERNION, RANGE_MESSAGE, TWIST_AXES, Paths, point
from kbf_localization.settings.keys import check_fields, split_factor
from kbf_localization.settings.schema import SensorSettings

NOT_LENGTHS = (*TWIST_AXES[3:], *QUATERNION, "latitude", "longitude", "status")  # nor are a kind's `angles`


@dataclass
class Layout:
    """A plan, and its handles for each thing that the decoder reads; -1 where the message does not have it."""

    plan: Plan
    values: list[int] = field(default_factory=lambda: [-1] * ENTRIES)
    variances: list[int] = field(default_factory=lambda: [-1] * ENTRIES)
    scales: list[float] = field(default_factory=lambda: [1.0] * ENTRIES)
    spread_scales: list[float] = field(default_factory=lambda: [1.0] * ENTRIES)  # of standard deviations
    deviations: list[int] = field(default_factory=list)  # entries with a standard deviation in place of a variance
    implied: list[int] = field(default_factory=list)  # entries that are zero, and not measured
    has_angles: bool = False  # in place of a quaternion
    array: tuple[int, float] = (-1, 1.0)  # and its scale
    optional_blocks: list[tuple[int, int]] = field(default_factory=list)  # left out by a first variance of -1
    stamp: tuple[int, int] = (-1, -1)
    limits: tuple[int, int] = (-1, -1)
    frame: int = -1
    parent_frame: int = -1
    id: int = -1
    id_is_frame: bool = False
    landmark: str | None = None
    where: list[tuple[int, str]] = field(default_factory=list)


def lay_out(sensor: SensorSettings, type_name: str, definitions: Definitions, ros1: bool = False) -> Layout:
    plan = Plan(type_name, definitions, ros1, sensor.items)
    layout = Layout(plan, where=[_condition(plan, path, value) for path, value in sensor.where])
    kind = sensor.traits
    if plan.type_of("header.stamp.nanosec"):
        layout.stamp = (plan.number("header.stamp.sec", False), plan.number("header.stamp.nanosec", False))
        layout.frame = plan.text("header.frame_id", False)
    if plan.type_of("child_frame_id"):
        layout.parent_frame, layout.frame = layout.frame, plan.text("child_frame_id")
    elif kind.gives_pose or kind.commanded:  # a pose's header names the frame that it is in, not the sensor's
        layout.frame = -1
    if sensor.fields:
        _map_values(layout, sensor, dict(sensor.fields))
    elif kind.sees_landmarks:
        _map_values(layout, sensor, point(sensor.position) if sensor.position else _range_paths(layout, sensor))
    elif type_name in kind.messages:
        _map_values(layout, sensor, kind.messages[type_name])
        if type_name == IMU and kind.inertial:
            layout.optional_blocks = [(LINEAR, LINEAR + 3), (ANGULAR, ANGULAR + 3), (ORIENTATION, ENTRIES)]
    else:
        known = f", but {sensor.kind} is read from {' or '.join(kind.messages)}" if kind.messages else ""
        raise InputError(f"it carries {type_name}{known}. Set `fields` to say where it has {', '.join(kind.entries)}.")
    if kind.sees_landmarks:
        _map_id(layout, sensor)
    return layout


def _map_values(layout: Layout, sensor: SensorSettings, paths: Paths) -> None:
    kind, plan = sensor.traits, layout.plan
    check_fields(kind, paths)
    for name, text in paths.items():
        path, factor = split_factor(text)
        value, _, spread = (name, "", "") if name in (*kind.entries, kind.array) else name.rpartition("_")
        scale = 1.0 if value in NOT_LENGTHS + kind.angles else sensor.scale
        if name == kind.array:
            layout.array = plan.numbers(path), scale * factor
        elif spread:
            entry = kind.variance_entries[value]
            layout.variances[entry] = plan.number(path)
            layout.spread_scales[entry] = scale * (factor if spread == "stddev" else factor**0.5)
            layout.deviations += [entry] * (spread == "stddev")
        else:
            layout.values[kind.entries[name]], layout.scales[kind.entries[name]] = plan.number(path), scale * factor
    layout.implied = kind.implied_by(paths)
    layout.has_angles = kind.is_oriented and not paths.keys().isdisjoint(ANGLES)


def _range_paths(layout: Layout, sensor: SensorSettings) -> Paths:
    plan = layout.plan
    item = plan.type_of(".")
    is_number = item is not None and "/" not in item.base
    paths = {"range": sensor.range or ("." if is_number else "range"), "bearing": sensor.bearing}
    if item and item.base == RANGE_MESSAGE and sensor.range in (None, "range"):
        layout.limits = (plan.number("min_range"), plan.number("max_range"))
        paths["range_variance"] = "variance" if plan.type_of("variance") else None
    return {name: path for name, path in paths.items() if path}


def _map_id(layout: Layout, sensor: SensorSettings) -> None:
    plan = layout.plan
    item = plan.type_of(".")
    path = sensor.id or ("header.frame_id" if item and item.base == RANGE_MESSAGE else "id")
    if sensor.landmark is not None or path == "none":
        layout.landmark = sensor.landmark
    elif path == "index":
        layout.id = plan.index()
    else:
        try:
            layout.id = plan.text(path)
        except InputError as error:
            raise InputError(f"{error} Set `id` to a field, `index` or `none`, or set `landmark`.") from None
        layout.id_is_frame = path.endswith("frame_id")
        if layout.id_is_frame and plan.same(layout.id, layout.frame):
            layout.frame = -1


def _condition(plan: Plan, path: str, value: str) -> tuple[int, str]:
    """A field of `where`, and the wanted value as the reader would write it."""
    handle, found = plan.text(path, item_first=False), plan.type_of(path, item_first=False)
    if found is None or found.base == "string" or " " in value:
        return handle, value
    number = {"true": "1", "false": "0"}.get(value.lower(), value)
    try:
        if found.base.startswith("float"):
            return handle, repr(float(np.dtype(found.base).type(number))).removesuffix(".0")
        return handle, str(int(number, 16 if "x" in number.lower() else 10))
    except ValueError:
        raise InputError(f"`where` compares `{path}`, a {found.base}, with {value!r}. Give such a number.") from None
