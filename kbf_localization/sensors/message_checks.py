"""What a sample of a rate sensor's messages shows without the filter: odd covariances, and which way is up."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import ANGULAR, LINEAR, ORIENTATION, Measurement
from kbf_localization.sensors.base import marks_unmeasured
from kbf_localization.settings.schema import SensorSettings

# The block and row of each of the base's axes. A huge variance on `vy` is how drivers say that it is zero.
RATES = {"vx": (LINEAR, 0), "vyaw": (ANGULAR, 2)}
IMU_AXES = {"vyaw": (ANGULAR, 2), "ax": (LINEAR, 0), "roll": (ORIENTATION, 0), "yaw": (ORIENTATION, 2)}
USUAL_FORCE = (8.0, 12.0)  # m/s²
LEAST_SAMPLES = 5


def check_covariance(sensor: SensorSettings, newest: Measurement, base_R_sensor: Array) -> Iterator[Diagnostic]:
    places = IMU_AXES if sensor.traits.inertial else RATES
    for axis in (axis for axis in sensor.axes if axis in places):
        block, row = places[axis]
        variance = newest.variances[block + int(np.abs(base_R_sensor[row]).argmax())]
        key = "yaw_rate_stddev" if not sensor.traits.inertial and axis == "vyaw" else "stddev"
        if marks_unmeasured(variance) or (sensor.traits.inertial and newest.variances[block] == -1):
            name = "unmeasured_axis.fallback" if sensor.traits.wheeled else "unmeasured_axis.unfused"
            yield diagnose(name, sensor.name, topic=sensor.topic, axis=axis)
        elif axis in RATES and variance < 0:
            yield diagnose("bad_covariance", sensor.name, topic=sensor.topic, axis=axis, variance=variance)
        elif axis in RATES and variance == 0 and not sensor.learn and getattr(sensor, key) is None:
            yield diagnose("no_covariance", sensor.name, topic=sensor.topic, axis=axis, key=key)


def check_upright(
    sensor: SensorSettings, samples: Collection[Measurement], base_R_sensor: Array
) -> Iterator[Diagnostic]:
    up = upward(samples)
    if up is not None and (tilt := math.degrees(math.acos(np.clip(base_R_sensor[2] @ up, -1, 1)))) > 45:
        yield diagnose("imu_tilted", sensor.name, topic=sensor.topic, tilt=tilt, mount=list(level_mount(up)))


def upward(samples: Collection[Measurement]) -> Array | None:
    """The unit vector against gravity in an IMU's frame, if its accelerations show one."""
    if len(samples) < LEAST_SAMPLES:
        return None
    force = np.sort([sample.values[LINEAR : LINEAR + 3] for sample in samples], axis=0)[len(samples) // 2]
    size = math.hypot(*force)
    return force / size if USUAL_FORCE[0] < size < USUAL_FORCE[1] else None


def level_mount(up: Array) -> tuple[float, ...]:
    """A mount that turns `up` upwards. An angle near a right one is taken to be just that."""
    pitch = _squared_off(math.atan2(-up[0], math.hypot(up[1], up[2])))
    roll = _squared_off(math.atan2(up[1], up[2])) if abs(pitch) < 1.57 else 0.0
    return 0.0, 0.0, 0.0, roll, pitch, 0.0


def _squared_off(angle: float) -> float:
    right = round(angle / (math.pi / 2)) * math.pi / 2
    return round(right if abs(angle - right) < 0.2 else angle, 4)
