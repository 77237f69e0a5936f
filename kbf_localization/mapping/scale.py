"""The size of a map that no measured landmarks fix. Both the ranges and the odometry have a say."""

from typing import NamedTuple

import numpy as np

from kbf_localization.mapping.problem import Problem
from kbf_localization.models.settings import Settings

RADIO, OPTICS, WHEELS = 0.01, 0.02, 0.02  # how far the scale of each is usually out
RADIO_FAULT = 0.055  # a radio this far from the wheels is not calibrated
WHEEL_FAULT = 0.12  # no radio or camera is this far out, so the wheels are


class Scale(NamedTuple):
    """The `factor` to stretch the map by, its `doubt`, and what to tell the user of a sensor."""

    factor: float
    doubt: float
    sensor: str = ""
    warning: str = ""


def choose_scale(problem: Problem, settings: Settings) -> Scale:
    """For a map that has the scale of the ruler's ranges."""
    readings = problem.readings
    sensor = settings.sensors[readings.owners[np.bincount(readings.sensor).argmax()]]
    usual = OPTICS if sensor.has_bearings else RADIO
    measured = any(each.kind in ("odometry", "twist") or each.differential for each in settings.sensors)
    if not measured or not sensor.learn or "range_scale" in dict(sensor.calibration):
        return Scale(1.0, usual)
    ratio = _distance_ratio(problem)
    apart = abs(np.log(ratio))
    share = usual**2 / (usual**2 + WHEELS**2)
    if apart < RADIO_FAULT:
        return Scale(ratio**share, max(WHEELS * np.sqrt(share), apart / 4))
    if apart > WHEEL_FAULT:
        share, chosen = 0.0, "has the ranges' scale"
    elif sensor.has_bearings:
        chosen = "splits the difference"
    else:
        share, chosen = 1.0, "has the odometry's scale"
    warning = (
        f"Its ranges are {1 / ratio:.3f} times what the odometry gives, and the map {chosen}. "
        "To be sure, list two landmarks that you have measured, and survey again."
    )
    return Scale(ratio**share, min(apart, WHEEL_FAULT) / 2, sensor.name, warning)


def _distance_ratio(problem: Problem) -> float:
    """The odometry's steps over the path's, by least squares, so that jitter at rest counts for nothing."""
    reported, steps = np.diff(problem.track.travel), np.hypot(*np.diff(problem.poses[:, :2], axis=0).T)
    return float(reported @ reported / (reported @ steps))
