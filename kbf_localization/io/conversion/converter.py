"""One filter, or the pair that works in odom and in the map, and navsat_transform: all as one node."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.io.conversion.inputs import OFF_THE_PLANE, OUTPUTS, Input, read_inputs, sensors_of
from kbf_localization.io.conversion.section import Section, split
from kbf_localization.io.parameters import MAX_MEGABYTES, parse_settings
from kbf_localization.io.text import located, parse_yaml, read_text
from kbf_localization.models.settings import Settings

Remarks = dict[str, list[str]]  # by sensor, or under GENERAL
GENERAL = ""


def convert_file(path: Path, nodes: Sequence[str] = ()) -> tuple[Settings, Remarks]:
    """`nodes` chooses among the file's sections."""
    with located(path):
        sections = split(parse_yaml(read_text(path, MAX_MEGABYTES)))
        names = [section.name for section in sections]
        if unknown := {node.lstrip("/") for node in nodes} - set(names):
            raise InputError(f"has no node {min(unknown)}. Choose among {', '.join(names)}.")
        chosen = [each for each in sections if not nodes or each.name in nodes or f"/{each.name}" in nodes]
        return _convert(chosen)


class _Filter:
    def __init__(self, section: Section) -> None:
        self.name, take = section.name, section.take
        self.values: dict[str, Any] = {
            "rate": take("frequency", float, 30.0),
            "motion": "planar" if take("two_d_mode", bool) else "spatial",
            "map_frame": take("map_frame", str, "map"),
            "odom_frame": take("odom_frame", str, "odom"),
            "base_frame": take("base_link_frame", str, "base_link"),
        }
        frames = [self.values[key].lstrip("/") for key in ("odom_frame", "map_frame")]
        world = take("world_frame", str, frames[0]).lstrip("/")
        if world not in frames:
            raise InputError(f"{self.name}: world_frame is {world}. Set it to {' or '.join(frames)}.")
        self.in_map = world != frames[0]
        self.sends_tf = take("publish_tf", bool, True)
        self.offset = take("transform_time_offset", float, 0.0)
        self.history = take("history_length", float, 0.0)
        self.state = section.take_list("initial_state", float, [15])
        self.gives_acceleration = take("publish_acceleration", bool, False)
        self.waits = take("disabled_at_startup", bool, False)
        self.inputs = read_inputs(section, self.in_map)


def _convert(sections: list[Section]) -> tuple[Settings, Remarks]:
    filters = sorted((_Filter(section) for section in sections if section.inputs), key=lambda each: not each.in_map)
    navsats = [section for section in sections if section.is_navsat]
    if [each.in_map for each in filters] not in ([True], [False], [True, False]) or len(navsats) > 1:
        raise InputError(
            f"holds the nodes {', '.join(section.name for section in sections)}. With --node, choose one filter, "
            "or one in odom and one in the map, and at most one navsat_transform."
        )
    remarks: Remarks = defaultdict(list)
    notes, inputs = remarks[GENERAL], _merged(filters, remarks[GENERAL])
    values = _general(filters, notes)
    if values["motion"] == "spatial" and all(source.axes.isdisjoint(OFF_THE_PLANE) for source in inputs):
        values["motion"] = "planar"
        notes.append("two_d_mode is off, but no input leaves the plane, so the motion is planar.")
    sensors: dict[str, dict[str, Any]] = {}
    for source in inputs:
        made = sensors_of(source, values["motion"] == "spatial", bool(navsats))
        if not made or made.keys() & sensors.keys():
            reason = "it is a second receiver: add it as a `gnss` sensor" if made else "it has no axis to fuse"
            notes.append(" ".join([f"{source.name} ({source.topic}) is left out, as {reason}.", *source.remarks]))
        else:
            sensors |= made
            remarks[next(iter(made))] += source.remarks
    if navsats and "gps" in sensors:
        values["datum"] = _datum(navsats[0], sensors["gps"], remarks["gps"])
    if not sensors:
        raise InputError("no input has an axis to fuse. Set some of the 15 values of an input's `_config` to true.")
    values["sensors"] = sensors
    values |= _transforms(filters, parse_settings(values).tied_to_map, notes)
    notes += _left_behind(sections, "gps" in sensors)
    return parse_settings(values), remarks


def _merged(filters: list[_Filter], notes: list[str]) -> list[Input]:
    """What both filters read is fused once, on the axes of either."""
    merged: dict[tuple[str, str], Input] = {}
    for source in (source for each in filters for source in each.inputs):
        key = source.family, source.topic.lstrip("/")
        if len(filters) > 1 and source.topic.endswith(OUTPUTS):
            notes.append(f"{source.name} ({source.topic}) is left out, as it is the other filter's output.")
        elif known := merged.get(key):
            known.axes |= source.axes
            known.drifts |= source.drifts
        else:
            while any(source.name == other.name for other in merged.values()):
                source.name += "_local"
            merged[key] = source
    return list(merged.values())


def _general(filters: list[_Filter], notes: list[str]) -> dict[str, Any]:
    main, local = filters[0], filters[-1]
    values = main.values | {"publish_acceleration": main.gives_acceleration or local.gives_acceleration}
    if main is not local:
        notes.append(f"One node does for both: odometry/filtered for {main.name}, odometry/local for {local.name}.")
    for key, value in local.values.items():
        if value != values[key]:
            notes.append(f"{key} is {values[key]}, as in {main.name}; {local.name} had {value}.")
    if (history := max(main.history, local.history)) > Settings.rewind_window:
        values["rewind_window"] = history
    if main.state:
        x, y, z, roll, pitch, yaw = main.state[:6]
        values["initial_pose"] = [x, y, yaw] if values["motion"] == "planar" else [x, y, z, roll, pitch, yaw]
        notes.append("Of initial_state only the pose is kept. In a map, remove `initial_pose` unless it is true.")
    if main is not local and any(local.state):
        notes.append(f"The initial_state of {local.name} is left out: odom starts where the robot does.")
    if main.waits or local.waits:
        values["autostart"] = False
        notes.append("disabled_at_startup became `autostart: false`. Start the node with ros2 lifecycle set.")
    return values


def _transforms(filters: list[_Filter], tied_to_map: bool, notes: list[str]) -> dict[str, Any]:
    main, local = filters[0], filters[-1]
    sends_map, sends_odom = main.in_map and main.sends_tf, not local.in_map and local.sends_tf
    if tied_to_map and not main.in_map:
        sends_map = main.sends_tf
        notes.append("world_frame was odom, but GNSS places the robot in the map. The smooth pose is odometry/local.")
    if main.in_map and not tied_to_map:
        sends_map = False
        notes.append("world_frame was the map, but no input gives a position in it, so there is no map→odom.")
    values: dict[str, Any] = {"publish_tf": ("none", "odom_to_base", "map_to_odom", "both")[2 * sends_map + sends_odom]}
    if sends_map and main.offset > 0:
        values["transform_tolerance"] = main.offset
    if (main.offset and len(values) == 1) or (local is not main and local.offset):
        notes.append("transform_time_offset applies only to map→odom, and forwards. odom→base has its true stamp.")
    return values


def _datum(navsat: Section, gps: dict[str, Any], remarks: list[str]) -> list[float] | None:
    if navsat.take("zero_altitude", bool):
        gps["use"] = [axis for axis in gps["use"] if axis != "z"]
    waits = navsat.take("wait_for_datum", bool)
    if not waits or not (datum := navsat.take_list("datum", float, [3])):
        remarks.append(
            "There is no datum service. "
            * bool(waits)
            + "The map's origin is the first fix, and its x points east, not where the robot first faced. "
            "Set `datum` to fix both."
        )
        return None
    # navsat_transform takes a datum's heading for a compass reading, and corrects it like one.
    correction = sum(navsat.take(key, float, 0.0) for key in ("magnetic_declination_radians", "yaw_offset"))
    if correction:
        remarks.append("The datum's yaw includes magnetic_declination_radians and yaw_offset.")
    return [*datum[:2], 0.0, math.remainder(datum[2] + correction, math.tau)]


def _left_behind(sections: list[Section], has_gps: bool) -> list[str]:
    notes, keys = [], defaultdict(list)
    for section in sections:
        if section.inputs or (section.is_navsat and has_gps):
            for key, reason in section.left_over():
                keys[reason].append(f"{section.name}.{key}" if section.is_navsat else key)
        else:
            reason = "no filter reads its odometry/gps" if section.is_navsat else "it is not a filter with inputs"
            notes.append(f"The node {section.name} is left out, as {reason}.")
    return notes + [f"Not carried over: {', '.join(dict.fromkeys(names))}. {why}" for why, names in keys.items()]
