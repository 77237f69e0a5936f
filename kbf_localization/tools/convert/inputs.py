"""robot_localization's inputs, and what each means beside the others."""

import re
from dataclasses import dataclass, field
from typing import Any

from kbf_localization.registry import ACCELERATION_AXES, KINDS, POSE_AXES, TWIST_AXES
from kbf_localization.tools.convert.section import Section

STATE = POSE_AXES + TWIST_AXES + ACCELERATION_AXES  # the order of the 15 booleans
OFF_THE_PLANE = {"z", "roll", "pitch", "vz", "vroll", "vpitch", "az"}
PLACE = {"x", "y"}
OFFERED = {"odom": POSE_AXES + TWIST_AXES, "pose": POSE_AXES, "twist": TWIST_AXES, "imu": KINDS["imu"].axes}

# The file does not say what frame a pose is in, so where its axes leave that open, the topic's name decides.
SATELLITES = "gps|gnss|navsat|rtk|utm"
POINTS = f"{SATELLITES}|uwb|beacon|usbl"
FIXES = f"{POINTS}|mocap|vicon|optitrack|qualisys|amcl|ndt|aruco|apriltag|marker|global|local_position"
OUTPUTS = "(?<!un)filtered|odometry/(local|global)"
WHEELS = "wheel|encoder|diff|drive|controller|raw|filtered|odometry/local|^/?odom(etry)?$"
SCANS = "lio|lidar|laser|scan|rf2o|icp|kiss|glim|loam|slam"  # their poses are better than the sum of their twists
CORRECTS_ODOM = "amcl|slam_toolbox"


@dataclass
class Input:
    """`drifts` says that only the changes of its pose count. It is `local` if only a pair's odom filter reads it."""

    name: str
    family: str
    topic: str
    axes: set[str]
    drifts: bool = False
    local: bool = False
    has_gravity: bool = True
    keys: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def drop(self, axes: set[str], reason: str) -> None:
        if dropped := [axis for axis in STATE if axis in axes & self.axes]:
            self.axes -= axes
            self.remarks.append(f"Left out {' '.join(dropped)}: {reason}")

    def is_named(self, pattern: str) -> bool:
        return re.search(pattern, self.topic.lower()) is not None

    def fixes(self, *axes: str) -> bool:
        """Whether it gives the absolute value of any of these."""
        return not self.drifts and not self.axes.isdisjoint(axes)

    def moves(self, axis: str) -> bool:
        """Whether it gives the speed along an axis of the pose."""
        return f"v{axis}" in self.axes or (self.drifts and axis in self.axes)


def read_inputs(section: Section) -> list[Input]:
    inputs = [_read(section, name) for name in section.inputs]
    if section.take("use_control", bool):
        keys = {"timeout": section.take("control_timeout", float) or 0.2}
        if section.take("stamped_control", bool):
            keys["type"] = "geometry_msgs/msg/TwistStamped"
        axes = set(section.take_axes("control_config", TWIST_AXES))
        inputs.append(Input("control", "control", "cmd_vel", axes, keys=keys))
    return inputs


def _read(section: Section, name: str) -> Input:
    family = name.rstrip("0123456789")
    source = Input(name, family, section.take(name, str), set(section.take_axes(f"{name}_config", STATE)))
    source.drop(set(STATE) - set(OFFERED[family]), "its message has no such values.")
    differential, relative = (section.take(f"{name}_{key}", bool, False) for key in ("differential", "relative"))
    source.drifts = differential or relative
    if family == "imu":
        source.has_gravity = section.take(f"{name}_remove_gravitational_acceleration", bool, False)
    return source


def find_receivers(inputs: list[Input], has_navsat: bool) -> None:
    """What navsat_transform publishes becomes the family `gps`, under whatever name it was remapped to."""
    placing = [each for each in inputs if each.family == "odom" and each.axes & PLACE]
    found = [each for each in placing if each.is_named("odometry/gps$")]
    if has_navsat:
        unnamed = [each for each in placing if each.axes <= set(STATE[:3]) and not each.is_named(f"{FIXES}|{WHEELS}")]
        found = found or [each for each in placing if each.is_named(SATELLITES)] or unnamed[:1]
    for source in found:
        source.family, source.drifts = "gps", False
        source.drop(set(STATE[3:]), "a fix gives a position only.")


def settle_poses(inputs: list[Input], in_map: bool) -> None:
    """Decide which poses are absolute. Odometry has an origin of its own, so it yields to any other position."""
    odometries = []
    for source in (each for each in inputs if each.family in ("odom", "pose")):
        if source.axes & PLACE and "yaw" not in source.axes and source.is_named(POINTS):
            if source.drifts:
                source.remarks.append("Its positions are fused as they are: a step needs an orientation.")
            source.drifts = False
        elif source.local or (not in_map and source.is_named(CORRECTS_ODOM)):
            source.drifts = True
        elif source.family == "odom" and not source.is_named(FIXES):
            reckons = bool(source.axes & set(TWIST_AXES)) and source.fixes(*PLACE, "yaw")
            source.drifts |= source.is_named(WHEELS) or (reckons and not in_map and not source.is_named(SCANS))
            odometries += [source] * (reckons or "yaw" in source.axes)
    for source in reversed(odometries):
        outdone = any(each.fixes(*PLACE) for each in inputs if each is not source)
        source.drifts |= outdone and (source.fixes(*PLACE) or not source.axes.isdisjoint(TWIST_AXES))


def find_compass(inputs: list[Input], correction: float) -> None:
    """One input defines the heading, and any other IMU's offset from it is learned."""
    has_gps = any(each.family == "gps" for each in inputs)
    taken = any(each.fixes("yaw") for each in inputs if each.family != "imu")
    for source in (each for each in inputs if each.family == "imu" and "yaw" in each.axes):
        if source.drifts or taken or (source.local and not has_gps):
            source.remarks.append("Its yaw is relative: the offset from the robot's heading is learned.")
            continue
        source.keys["yaw_offset"], taken = correction, True
        sum_of = "`yaw_offset` is navsat_transform's plus its magnetic_declination_radians. " * has_gps
        source.remarks.append(f"Its yaw is a compass's. {sum_of}Remove `yaw_offset` if the yaw has no fixed zero.")


def allow_for_gravity(inputs: list[Input]) -> None:
    """A spatial base takes all three accelerations or none."""
    forces = set(ACCELERATION_AXES)
    holds_z = any(each.axes & {"z", "vz"} for each in inputs if each.family != "imu")
    turning = [each for each in inputs if each.axes & {"yaw", "vyaw"} or each.fixes(*PLACE)]
    for source in (each for each in inputs if each.axes & forces):
        has_only_gyro = turning == [source] and "yaw" not in source.axes
        if not source.has_gravity:
            source.drop(
                forces,
                "without remove_gravitational_acceleration it seems to report no gravity, which `motion: spatial` "
                "needs. If it reads 9.8 m/s² at rest, add ax, ay and az to `use`.",
            )
        elif "az" not in source.axes and not holds_z:
            source.drop(forces, "they need az too, and nothing would keep its errors out of the height.")
        elif has_only_gyro and {"roll", "pitch"} <= source.axes and any(each.moves("x") for each in inputs):
            source.drop(forces, "speed and tilt are measured, and their errors would pass for the gyro's bias.")
        elif not forces <= source.axes:
            source.axes |= forces
            source.remarks.append("All three accelerations are fused, since gravity has a share in each.")


def keep_on_path(inputs: list[Input], spatial: bool) -> None:
    """robot_localization leaves a speed that nothing measures near zero. Here it would be free, and the base slide."""
    driver = next((each for each in inputs if each.moves("x")), None)
    if driver is None:
        return
    has_height = any(each.fixes("z") for each in inputs if each.family != "gps")
    floats = driver.moves("y") and not driver.is_named(WHEELS) and (has_height or driver.family == "twist")
    tilts = any(each.axes & {"roll", "pitch", "vroll", "vpitch"} for each in inputs)
    axes = "yz" if spatial and not (floats and tilts) else "y"
    if free := [axis for axis in axes if not any(each.moves(axis) for each in inputs if each.family != "control")]:
        added = [f"v{axis}" if "vx" in driver.axes else axis for axis in free]
        driver.axes |= set(added)
        driver.remarks.append(f"Added {' '.join(added)}, which nothing else measures, so that the base cannot slide.")
