"""An input as the keys of sensors."""

from typing import Any

from kbf_localization.registry import POSE_AXES, TWIST_AXES
from kbf_localization.tools.convert.inputs import OUTPUTS, STATE, Input

Sensors = dict[str, dict[str, Any]]

KINDS = {"twist": "twist", "control": "command", "imu": "imu"}


def sensors_of(source: Input) -> Sensors:
    """None, one, or two where its axes are fused in two ways. Adds to the source's remarks."""
    if source.family == "gps":
        source.remarks.append(
            f"Reads the receiver itself in place of {source.topic}, so navsat_transform is not needed. "
            "If your launch file remaps gps/fix, put that topic here."
        )
        namespace = source.topic.rpartition("/odometry/gps")[0]
        return _sensor("gps", source.axes, kind="gnss", topic=f"{namespace}/gps/fix" if namespace else "gps/fix")
    if source.family in KINDS:
        return _sensor(source.name, source.axes, kind=KINDS[source.family], topic=source.topic, **source.keys)
    if source.is_named(OUTPUTS):
        source.remarks.append(f"If this node's own output is on {source.topic}, remap one of the two.")
    if source.drifts:
        source.drop({axis for axis in POSE_AXES if f"v{axis}" in source.axes}, "its twist gives the same motion.")
    pose, twist = source.axes & set(POSE_AXES), source.axes & set(TWIST_AXES)
    name = f"{source.name}_pose" if twist else source.name
    if pose and source.drifts:
        source.remarks.append(f"{name} fuses steps between poses. To follow the poses, remove `differential`.")
    elif pose:
        source.remarks.append(f"{name} is absolute. If it drifts, or is in another frame, add `differential: true`.")
    typed = {"type": "nav_msgs/msg/Odometry"} if source.family == "odom" else {}
    return _sensor(source.name, twist, kind="odometry", topic=source.topic) | _sensor(
        name, pose, kind="pose", topic=source.topic, differential=source.drifts, **typed
    )


def _sensor(name: str, axes: set[str], **keys: Any) -> Sensors:
    return {name: keys | {"use": [axis for axis in STATE if axis in axes]}} if axes else {}
