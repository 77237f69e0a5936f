"""A recording as ROS messages. Fields are set by name, so rclpy's classes and a bag library's serve alike."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from math import isnan
from operator import attrgetter
from typing import Any

import numpy as np
from transforms3d.euler import euler2quat

from kbf_localization.records.measurement import ANGULAR, BEARING, LINEAR, ORIENTATION, POSITION, RANGE, Measurement
from kbf_localization.simulation.recording import SIGHTING_TYPE, Recording

ODOMETRY_TYPE = "nav_msgs/msg/Odometry"
RANGE_TYPE = "sensor_msgs/msg/Range"
IMU_TYPE = "sensor_msgs/msg/Imu"
TRUTH_TYPE = "geometry_msgs/msg/PoseStamped"
TRUTH = -1  # its place in the list of topics


def topic_types(recording: Recording) -> dict[str, str]:
    """The sensors' topics in order, and then the truth's."""
    settings = recording.settings
    sensors = {sensor.topic: sensor.type or str(sensor.traits.default_type) for sensor in settings.sensors}
    return sensors | {settings.ground_truth or "ground_truth": TRUTH_TYPE}


def messages(recording: Recording, blank: Callable[[str], Any], shift: float = 0.0) -> Iterator[tuple[str, float, Any]]:
    """Topic, arrival time and message, in order and `shift` seconds later than recorded.

    `blank` makes an empty message of a type. Each topic has one, which is refilled: send it before taking the next.
    """
    settings = recording.settings
    outlets = [(topic, blank(name), FILLERS[name]) for topic, name in topic_types(recording).items()]
    for sensor, (_, message, _) in zip(settings.sensors, outlets, strict=False):
        message.header.frame_id = settings.odom_frame if sensor.traits.wheeled else f"{sensor.name}_link"
        if sensor.traits.wheeled:
            message.child_frame_id = f"{sensor.name}_link" if any(sensor.mount or ()) else settings.base_frame
    outlets[TRUTH][1].header.frame_id = settings.map_frame

    for measurement in heapq.merge(recording.measurements, true_poses(recording), key=attrgetter("received")):
        topic, message, fill = outlets[measurement.sensor]
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(nanoseconds(measurement.stamp + shift), 10**9)
        fill(message, measurement.values, measurement.variances, measurement.landmark or "")
        yield topic, measurement.received + shift, message


def true_poses(recording: Recording) -> Iterator[Measurement]:
    """The truth as measurements. The quaternion is NaN where the angles are."""
    for stamp, x, y, z, *angles in map(np.ndarray.tolist, recording.truth):
        qw, qx, qy, qz = euler2quat(*angles)
        yield Measurement(TRUTH, stamp, stamp).put(POSITION, (x, y, z, qx, qy, qz, qw))


def nanoseconds(seconds: float) -> int:
    whole, fraction = divmod(seconds, 1.0)  # apart, as their product would not fit a double
    return int(whole) * 10**9 + round(fraction * 1e9)


def _fill_imu(message: Any, values: list[float], variances: list[float], _: str) -> None:
    for name, first in ("linear_acceleration", LINEAR), ("angular_velocity", ANGULAR), ("orientation", ORIENTATION):
        _set(getattr(message, name), values[first : first + 4 if first == ORIENTATION else first + 3])
        setattr(message, f"{name}_covariance", _diagonal(variances[first : first + 3]))


def _fill_odometry(message: Any, values: list[float], variances: list[float], _: str) -> None:
    _set(message.twist.twist.linear, values[LINEAR : LINEAR + 3])
    _set(message.twist.twist.angular, values[ANGULAR : ANGULAR + 3])
    message.twist.covariance = _diagonal(variances[LINEAR : ANGULAR + 3])
    if isnan(values[POSITION]):
        message.pose.pose.orientation.w = 1.0
    else:
        _fill_pose(message.pose, values, variances, "")


def _fill_pose(message: Any, values: list[float], _: list[float], __: str) -> None:
    _set(message.pose.position, values[POSITION : POSITION + 3])
    _set(message.pose.orientation, values[ORIENTATION:])


def _fill_range(message: Any, values: list[float], variances: list[float], landmark: str) -> None:
    message.header.frame_id, message.range, message.variance = landmark, values[RANGE], variances[RANGE]


def _fill_sighting(message: Any, values: list[float], _: list[float], landmark: str) -> None:
    message.id, message.range, message.bearing = landmark, values[RANGE], values[BEARING]


def _set(vector: Any, values: Sequence[float]) -> None:
    for axis, value in zip("xyzw", values, strict=False):
        setattr(vector, axis, value)


def _diagonal(variances: list[float]) -> np.ndarray:
    return np.diag(variances).ravel()


FILLERS = {
    IMU_TYPE: _fill_imu,
    ODOMETRY_TYPE: _fill_odometry,
    TRUTH_TYPE: _fill_pose,
    RANGE_TYPE: _fill_range,
    SIGHTING_TYPE: _fill_sighting,
}
