"""Textbook estimators, written plainly, for a log of one odometry and one range sensor.

Each is given the true start pose, and returns rows of t, x, y, var x, cov x y, var y; NaN where it has no covariance.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.least_squares import iterative_least_squares
from kbf_localization.records.measurement import ANGULAR, BEARING, LINEAR, RANGE
from kbf_localization.simulation.recording import Recording, wrapped

FRESH = 2.0  # s for which trilateration uses a landmark's last range
WHEEL_NOISE = np.diag(np.square([0.03, 0.03]))  # of distance and of heading, per second
RANGE_NOISE, BEARING_NOISE = 0.3**2, 0.05**2
START_NOISE = np.diag(np.square([0.1, 0.1, 0.1]))
NO_COVARIANCE = (np.nan,) * 3


def trilateration(recording: Recording) -> Array:
    """Least squares on the last range to each landmark, from the last fix. It needs three fresh ranges."""
    position, latest, rows = _start(recording)[:2], {}, []
    for stamp, landmark, values in _readings(recording):
        if landmark is not None:
            latest[landmark] = (stamp, values[RANGE], *landmark)
            fresh = np.array([each[1:] for each in latest.values() if each[0] > stamp - FRESH])
            if len(fresh) >= 3 and (not rows or stamp > rows[-1][0]):
                position = iterative_least_squares(fresh[:, 0], partial(_ranges, fresh[:, 1:]), position, 3)
                rows.append((stamp, *position, *NO_COVARIANCE))
    return np.array(rows)


def dead_reckoning(recording: Recording) -> Array:
    rows = ekf(recording, sightings=False)
    rows[:, 3:] = NO_COVARIANCE
    return rows


def ekf(recording: Recording, sightings: bool = True) -> Array:
    """The state is x, y and yaw. Odometry is the control, and the noise is fixed. Nothing is gated or calibrated."""
    pose, P, rows = _start(recording), START_NOISE, []
    sensor = recording.settings.sensors[1]
    ahead = sensor.mount[0] if sensor.mount else 0.0
    time = recording.measurements[0].stamp
    for stamp, landmark, values in _readings(recording):
        if landmark is None:
            pose, P = _predict(pose, P, values[LINEAR], values[ANGULAR + 2], stamp - time)
            time = stamp
        elif sightings:
            pose, P = _update(pose, P, landmark, ahead, values[RANGE], values[BEARING] if sensor.has_bearings else None)
        if rows and rows[-1][0] == stamp:
            rows.pop()
        rows.append((stamp, *pose[:2], P[0, 0], P[0, 1], P[1, 1]))
    return np.array(rows)


def _predict(pose: Array, P: Array, speed: float, turn_rate: float, dt: float) -> tuple[Array, Array]:
    step, turn = speed * dt, turn_rate * dt
    c, s = np.cos(pose[2] + turn / 2), np.sin(pose[2] + turn / 2)
    F = np.array([[1, 0, -step * s], [0, 1, step * c], [0, 0, 1]])
    G = np.array([[c, -step * s / 2], [s, step * c / 2], [0, 1]])
    return pose + np.array([step * c, step * s, turn]), F @ P @ F.T + G @ WHEEL_NOISE @ G.T * dt


def _update(
    pose: Array, P: Array, landmark: tuple[float, float], ahead: float, distance: float, bearing: float | None
) -> tuple[Array, Array]:
    arm_x, arm_y = ahead * np.cos(pose[2]), ahead * np.sin(pose[2])
    dx, dy = landmark[0] - pose[0] - arm_x, landmark[1] - pose[1] - arm_y
    r = np.hypot(dx, dy)
    rows, residuals = [[-dx / r, -dy / r, (dx * arm_y - dy * arm_x) / r]], [distance - r]
    if bearing is not None:
        rows.append([dy / r**2, -dx / r**2, -(dx * arm_x + dy * arm_y) / r**2 - 1])
        residuals.append(wrapped(bearing - np.arctan2(dy, dx) + pose[2]))
    H = np.array(rows)
    S = H @ P @ H.T + np.diag([RANGE_NOISE, BEARING_NOISE][: len(H)])
    K = P @ H.T @ np.linalg.inv(S)
    return pose + K @ residuals, P - K @ S @ K.T


def _ranges(landmarks: Array, position: Array) -> tuple[Array, Array]:
    ranges = np.hypot(*(position - landmarks).T)
    return ranges, (position - landmarks) / ranges[:, None]


def _start(recording: Recording) -> Array:
    return np.array(recording.settings.initial_pose)


def _readings(recording: Recording) -> Iterator[tuple[float, tuple[float, float] | None, list[float]]]:
    """In time order: the stamp, where the landmark is (None for odometry), and the values."""
    places = {
        name: (x, y) for name, (x, y, _) in zip(recording.landmarks.ids, recording.landmarks.positions, strict=True)
    }
    for each in sorted(recording.measurements, key=lambda each: (each.stamp, each.sensor)):
        if each.sensor == 0:
            yield each.stamp, None, each.values
        elif each.landmark in places:
            yield each.stamp, places[each.landmark], each.values
