"""Writes into messages that were serialised once, which is far cheaper than building one each time.

An estimate's messages all start with a stamp and end in a run of doubles; the frame names between stay as they are.
"""

from collections.abc import Sequence
from typing import Any

import cython
from cython.cimports.libc.math import fmax, fmin, llround
from cython.cimports.libc.string import memcpy

from kbf_localization.core.arrays import Array
from kbf_localization.records.estimate import Estimate

Status = tuple[int, str, str, str, list[tuple[str, str]]]  # level, name, message, hardware id, keys and values


def pack_odometry(message: bytearray, estimate: Estimate, local: bool) -> bytes:
    """A `nav_msgs/Odometry` of the estimate's pose, or of its local pose."""
    _put_stamp(message, 4, estimate.stamp)
    end = _put_before(message, len(message), estimate.twist_covariance, 36)
    end = _put_before(message, end, estimate.twist, 6)
    if local:
        _put_before(message, _put_before(message, end, estimate.local_covariance, 36), estimate.local_pose, 7)
    else:
        _put_before(message, _put_before(message, end, estimate.covariance, 36), estimate.pose, 7)
    return bytes(message)


def pack_pose(message: bytearray, estimate: Estimate) -> bytes:
    """A `geometry_msgs/PoseWithCovarianceStamped`."""
    _put_stamp(message, 4, estimate.stamp)
    _put_before(message, _put_before(message, len(message), estimate.covariance, 36), estimate.pose, 7)
    return bytes(message)


def patch_transform(message: bytearray, start: int, end: int, stamp: float, pose: Sequence[float]) -> None:
    """Rewrite the `geometry_msgs/TransformStamped` that lies between `start` and `end`."""
    values = pose
    _put_stamp(message, start, stamp)
    _put_before(message, end, values, 7)


def pack_diagnostics(blank: bytearray, stamp: float, statuses: list[Status]) -> bytes:
    """A `diagnostic_msgs/DiagnosticArray`. An empty one ends in its count of statuses."""
    message = blank[: len(blank) - 4]
    _put_stamp(message, 4, stamp)
    _append_count(message, len(statuses))
    for level, name, words, hardware, values in statuses:
        message.append(level)
        for text in (name, words, hardware):
            _append_text(message, text)
        _append_count(message, len(values))
        for key, value in values:
            _append_text(message, key)
            _append_text(message, value)
    return bytes(message)


def pack_poses(blank: bytes, poses: Array) -> bytes:
    """A `geometry_msgs/PoseArray`, from an empty one and rows of x y z qx qy qz qw."""
    message = bytearray(blank[: len(blank) - 4])
    _append_count(message, len(poses))
    if len(poses) and len(message) % 8 == 0:  # doubles align to 8, counted from the fourth byte
        _append_count(message, 0)
    return bytes(message) + poses.tobytes()


def _append_count(message: bytearray, count: int) -> int:
    end = (len(message) + 3) // 4 * 4 + 4
    while len(message) < end:
        message.append(0)
    memcpy(_at(message, end - 4, 4), cython.address(count), 4)
    return 0


def _append_text(message: bytearray, text: str) -> int:
    """ROS's strings end at their first zero."""
    encoded = text.encode().partition(b"\0")[0]
    _append_count(message, len(encoded) + 1)
    message.extend(encoded)
    message.append(0)
    return 0


def _put_stamp(message: bytearray, offset: int, stamp: float) -> int:
    # A double holds today's date to a quarter of a microsecond: finer digits would be noise.
    microseconds = llround(fmin(fmax(stamp, 0.0), 2147483647.0) * 1e6)
    time = [microseconds // 1000000, microseconds % 1000000 * 1000]
    memcpy(_at(message, offset, 8), time, 8)
    return 0


def _put_before(message: bytearray, end: int, values: Sequence[float], count: int) -> int:
    start = end - 8 * count
    memcpy(_at(message, start, 8 * count), values, 8 * count)
    return start


def _at(message: bytearray, offset: int, size: int) -> Any:
    if offset < 4 or offset + size > len(message):
        raise ValueError("the message is too short for its type")
    return cython.cast(cython.p_char, message) + offset
