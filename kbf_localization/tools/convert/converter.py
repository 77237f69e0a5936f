"""One filter, or the pair that works in odom and in the map, and navsat_transform: all as one node."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.io.files.text import located, parse_yaml, read_text
from kbf_localization.io.parameters.load import MAX_MEGABYTES, parse_settings
from kbf_localization.settings.schema import Settings
from kbf_localization.tools.convert import inputs as meaning
from kbf_localization.tools.convert.inputs import OFF_THE_PLANE, OUTPUTS, Input, read_inputs
from kbf_localization.tools.convert.section import Section, split
from kbf_localization.tools.convert.sensors import Sensors, sensors_of

Remarks = dict[str, list[str]]  # by sensor, or under GENERAL
GENERAL = ""


def convert_file(path: Path, nodes: Sequence[str] = ()) -> tuple[Settings, Remarks]:
    """`nodes` chooses among the file's sections."""
    with located(path):
        repeats: list[str] = []
        sections = split(parse_yaml(read_text(path, MAX_MEGABYTES), repeats))
        names = [section.name for section in sections]
        if unknown := {node.lstrip("/") for node in nodes} - set(names):
            raise InputError(f"has no node {min(unknown)}. Choose among {', '.join(names)}.")
        chosen = [each for each in sections if not nodes or each.name in nodes or f"/{each.name}" in nodes]
        return _convert(chosen, [f"Repeated key, {repeat} The last one wins, as in ROS." for repeat in repeats])


class _Filter:
    def __init__(self, section: Section) -> None:
        section.refuse_substitutions()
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
        self.start = section.take_list("initial_state", float, [15])[:6]
        self.gives_acceleration = take("publish_acceleration", bool, False)
        self.waits = take("disabled_at_startup", bool, False)
        self.inputs = read_inputs(section)


def _convert(sections: list[Section], notes: list[str]) -> tuple[Settings, Remarks]:
    filters = sorted((_Filter(section) for section in sections if section.inputs), key=lambda each: not each.in_map)
    navsats = [section for section in sections if section.is_navsat]
    if [each.in_map for each in filters] not in ([True], [False], [True, False]) or len(navsats) > 1:
        raise InputError(
            f"holds the nodes {', '.join(section.name for section in sections)}. With --node, choose one filter, "
            "or one in odom and one in the map, and at most one navsat_transform."
        )
    remarks: Remarks = defaultdict(list, {GENERAL: notes})
    inputs, values = _merged(filters, notes), _general(filters, notes)
    if values["motion"] == "spatial" and all(source.axes.isdisjoint(OFF_THE_PLANE) for source in inputs):
        values["motion"] = "planar"
        notes.append("two_d_mode is off, but no input leaves the plane, so the motion is planar.")
    correction = _interpret(inputs, filters[0].in_map, values["motion"] == "spatial", navsats)
    sensors: Sensors = {}
    for source in inputs:
        made = sensors_of(source)
        if not made or made.keys() & sensors.keys():
            reason = "it is a second receiver: add it as a `gnss` sensor" if made else "it has no axis to fuse"
            notes.append(" ".join([f"{source.name} ({source.topic}) is left out, as {reason}.", *source.remarks]))
        else:
            sensors |= made
            remarks[next(iter(made))] += source.remarks
    if navsats and "gps" in sensors:
        values["datum"] = _datum(navsats[0], correction, sensors["gps"], remarks["gps"])
    if not sensors:
        raise InputError("no input has an axis to fuse. Set some of the 15 values of an input's `_config` to true.")
    values["sensors"] = sensors
    settings = parse_settings(values)
    values |= _start(filters, settings, notes) | _transforms(filters, settings, notes)
    notes += _left_behind(sections, "gps" in sensors)
    return parse_settings(values), remarks


def _interpret(inputs: list[Input], in_map: bool, spatial: bool, navsats: list[Section]) -> float:
    """Settle how each input is fused. Returns the angle that navsat_transform adds to a compass's yaw."""
    for source in inputs * (not spatial):
        source.drop(OFF_THE_PLANE, "two_d_mode keeps the base level.")
    meaning.find_receivers(inputs, bool(navsats))
    correction = 0.0
    if navsats and any(source.family == "gps" for source in inputs):
        navsats[0].refuse_substitutions()
        correction = sum(navsats[0].take(key, float, 0.0) for key in ("magnetic_declination_radians", "yaw_offset"))
    meaning.settle_poses(inputs, in_map)
    meaning.find_compass(inputs, math.remainder(correction, math.tau))
    meaning.keep_on_path(inputs, spatial)
    if spatial:
        meaning.allow_for_gravity(inputs)
    return correction


def _merged(filters: list[_Filter], notes: list[str]) -> list[Input]:
    """What both filters read is fused once, on the axes of either. The map's filter says whether it is absolute."""
    merged: dict[tuple[str, str], Input] = {}
    read_locally = {source.topic for source in filters[-1].inputs}
    for source, local in ((source, each is not filters[0]) for each in filters for source in each.inputs):
        key, source.local = (source.family, source.topic.lstrip("/")), local
        if source.family == "odom" and source.is_named(OUTPUTS) and source.topic not in read_locally:
            notes.append(f"{source.name} ({source.topic}) is left out, as it is the other filter's output.")
        elif known := merged.get(key):
            if known.axes.isdisjoint(("x", "y", "yaw")):
                known.drifts, known.local = source.drifts, local
            known.axes |= source.axes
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
    if main.waits or local.waits:
        values["autostart"] = False
        notes.append("disabled_at_startup became `autostart: false`. Start the node with ros2 lifecycle set.")
    return values


def _start(filters: list[_Filter], settings: Settings, notes: list[str]) -> dict[str, Any]:
    """Zeros are robot_localization's default, and state nothing about a map."""
    main, local = filters[0], filters[-1]
    if main is not local and any(local.start):
        notes.append(f"The initial_state of {local.name} is left out: odom starts where the robot does.")
    floats = any(sensor.traits.geodetic for sensor in settings.sensors) and not settings.datum
    if floats or not any(main.start):
        reason = "the first fix is the origin" if floats else "a pose of zeros states nothing"
        notes += [f"initial_state is left out, as {reason}."] * bool(main.start)
        return {}
    x, y, *_, yaw = main.start
    values = {"initial_pose": [x, y, yaw] if settings.motion == "planar" else main.start}
    notes.append("Of initial_state only the pose is kept. In a map, remove `initial_pose` unless it is true.")
    if settings.tied_to_map and not yaw:
        values["initial_pose_stddev"] = [0.1] * 5 + [1.8]
        notes.append("Its yaw of 0 is taken for unknown. Remove `initial_pose_stddev` if it is true.")
    return values


def _transforms(filters: list[_Filter], settings: Settings, notes: list[str]) -> dict[str, Any]:
    main, local, tied_to_map = filters[0], filters[-1], settings.tied_to_map
    values: dict[str, Any] = {}
    sends_map, sends_odom = main.in_map and main.sends_tf, not local.in_map and local.sends_tf
    if tied_to_map and not main.in_map:
        sends_map, world, smooth = main.sends_tf, settings.odom_frame, f"{settings.odom_frame}_smooth"
        values = {"map_frame": world, "odom_frame": smooth, "transform_tolerance": 0.0}
        notes.append(
            f"Absolute positions were fused in {world}, so it is the `map_frame`, and the pose in it is as before. "
            f"The new frame {smooth} lies between it and the base, and nothing is sent above {world}."
        )
    if main.in_map and not tied_to_map:
        sends_map = False
        notes.append("world_frame was the map, but no input gives a position in it, so there is no map→odom.")
    values["publish_tf"] = ("none", "odom_to_base", "map_to_odom", "both")[2 * sends_map + sends_odom]
    if sends_map and main.offset > 0:
        values["transform_tolerance"] = main.offset
    if (main.offset and not values.get("transform_tolerance")) or (local is not main and local.offset):
        notes.append("transform_time_offset applies only to map→odom, and forwards. odom→base has its true stamp.")
    return values


def _datum(navsat: Section, correction: float, gps: dict[str, Any], remarks: list[str]) -> list[float] | None:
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
    if correction:  # navsat_transform takes a datum's heading for a compass reading, and corrects it like one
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
