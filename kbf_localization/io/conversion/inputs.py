"""robot_localization's inputs as sensors."""

from dataclasses import dataclass, field
from typing import Any

from kbf_localization.io.conversion.section import Section
from kbf_localization.models.settings import ACCELERATION_AXES, OFFERED_AXES, POSE_AXES, TWIST_AXES

STATE = POSE_AXES + TWIST_AXES + ACCELERATION_AXES  # the order of the 15 booleans
OFF_THE_PLANE = {"z", "roll", "pitch", "vz", "vroll", "vpitch", "az"}
OFFERED = {"odom": POSE_AXES + TWIST_AXES, "pose": POSE_AXES, "twist": TWIST_AXES, "imu": OFFERED_AXES["imu"]}
KINDS = {"twist": "twist", "control": "command"}
OUTPUTS = ("odometry/filtered", "odometry/local", "odometry/global")


@dataclass
class Input:
    """`drifts` says that its pose has an origin of its own, or none in the map."""

    name: str
    family: str
    topic: str
    axes: set[str]
    drifts: bool = True
    has_gravity: bool = True
    keys: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def drop(self, axes: set[str], reason: str) -> None:
        if dropped := [axis for axis in STATE if axis in axes & self.axes]:
            self.axes -= axes
            self.remarks.append(f"Left out {' '.join(dropped)}: {reason}")


def read_inputs(section: Section, in_map: bool) -> list[Input]:
    inputs = [_read(section, name, in_map) for name in section.inputs]
    if section.take("use_control", bool):
        keys = {"timeout": section.take("control_timeout", float) or 0.2}
        if section.take("stamped_control", bool):
            keys["type"] = "geometry_msgs/msg/TwistStamped"
        axes = set(section.take_axes("control_config", TWIST_AXES))
        inputs.append(Input("control", "control", "cmd_vel", axes, keys=keys))
    return inputs


def _read(section: Section, name: str, in_map: bool) -> Input:
    family = name.rstrip("0123456789")
    source = Input(name, family, section.take(name, str), set(section.take_axes(f"{name}_config", STATE)))
    source.drop(set(STATE) - set(OFFERED[family]), "its message has no such values.")
    differential, relative = (section.take(f"{name}_{key}", bool, False) for key in ("differential", "relative"))
    source.drifts = differential or relative or not in_map
    if family == "odom" and not source.axes.isdisjoint(TWIST_AXES):
        source.drifts = True  # wheels, whose pose is in odom even when the filter's is in the map
    if family == "imu":
        source.drifts = differential or relative or in_map  # a compass need not agree with the map
        source.has_gravity = section.take(f"{name}_remove_gravitational_acceleration", bool, False)
    return source


def sensors_of(source: Input, spatial: bool, has_navsat: bool) -> dict[str, dict[str, Any]]:
    """None, one, or two where its axes are fused in two ways. Adds to the source's remarks."""
    if not spatial:
        source.drop(OFF_THE_PLANE, "two_d_mode keeps the base level.")
    if source.family == "odom" and (source.topic.endswith("odometry/gps") or (has_navsat and "gps" in source.topic)):
        source.drop(set(STATE[3:]), "a fix gives a position only.")
        source.remarks.append(
            f"Reads the receiver itself in place of {source.topic}, so navsat_transform is not needed. "
            "If your launch file remaps gps/fix, put that topic here."
        )
        return _sensor("gps", source.axes, kind="gnss", topic="gps/fix")
    if source.family == "imu":
        return _imu_sensors(source, spatial)
    if source.family not in ("odom", "pose"):
        return _sensor(source.name, source.axes, kind=KINDS[source.family], topic=source.topic, **source.keys)
    if source.topic.endswith(OUTPUTS):
        source.remarks.append(f"If this node's own output is on {source.topic}, remap one of the two.")
    if source.drifts:
        source.drop({axis for axis in POSE_AXES if f"v{axis}" in source.axes}, "its twist gives the same motion.")
    pose, twist = source.axes & set(POSE_AXES), source.axes & set(TWIST_AXES)
    name = f"{source.name}_pose" if twist else source.name
    if pose and source.drifts:
        source.remarks.append(f"{name} fuses steps between poses. If they are in the map frame, remove `differential`.")
    elif pose:
        source.remarks.append(f"{name} is taken to be in the map frame. If it drifts, add `differential: true`.")
    typed = {"type": "nav_msgs/msg/Odometry"} if source.family == "odom" else {}
    return _sensor(source.name, twist, kind="odometry", topic=source.topic) | _sensor(
        name, pose, kind="pose", topic=source.topic, differential=source.drifts, **typed
    )


def _imu_sensors(source: Input, spatial: bool) -> dict[str, dict[str, Any]]:
    forces = set(ACCELERATION_AXES)
    if spatial and not source.has_gravity:
        source.drop(
            forces,
            "without remove_gravitational_acceleration it seems to report no gravity, which `motion: spatial` needs. "
            "If it reads 9.8 m/s² at rest, add ax, ay and az to `use`.",
        )
    elif spatial and source.axes & forces and not forces <= source.axes:
        source.axes |= forces
        source.remarks.append("All three accelerations are fused, since gravity has a share in each.")
    compass = set() if source.drifts else source.axes & {"yaw"}
    if compass:
        source.remarks.append(
            f"{source.name}_heading takes the yaw as absolute. Without `learn: false` it is relative."
        )
    elif "yaw" in source.axes:
        source.remarks.append("Its yaw is relative: the offset from the robot's heading is learned.")
    imu = {"kind": "imu", "topic": source.topic}
    return _sensor(source.name, source.axes - compass, **imu) | _sensor(
        f"{source.name}_heading", compass, **imu, learn=False
    )


def _sensor(name: str, axes: set[str], **keys: Any) -> dict[str, dict[str, Any]]:
    return {name: keys | {"use": [axis for axis in STATE if axis in axes]}} if axes else {}
