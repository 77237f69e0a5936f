"""The size of a map that no measured landmarks fix. Both the ranges and the odometry have a say.

The scale is a gauge freedom of the fit. The logarithms of the two estimates are averaged, each weighted by 1 /
variance.
"""

from typing import NamedTuple

import numpy as np

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.mapping.survey.problem import SPEED_BIAS, SPEED_SCALE, TURN_LOSS, Problem
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.settings.schema import Settings

RADIO, OPTICS, WHEELS = 0.01, 0.02, 0.02  # how far the scale of each is usually out
FADING = 0.1  # m by which a radio's bias changes with the signal's strength; in a small room it passes for scale
LOSS_STDDEV = 0.25  # of the travel that is lost in turns, which the model makes up for only roughly
CRAWL = 1 / 3  # of the usual speed; what is slower is manoeuvring, or jitter at rest
AT_ODDS = 2.4  # standard deviations between the two
WORST_RADIO, WORST_OPTICS = 0.12, 0.16  # further apart than this, the fault is the wheels'


class Scale(NamedTuple):
    """The `factor` to stretch the map by, its `stddev`, and what to tell the user."""

    factor: float
    stddev: float
    warning: Diagnostic | None = None


def choose_scale(problem: Problem, settings: Settings) -> Scale:
    readings = problem.readings
    busiest = np.bincount(readings.sensor).argmax()
    sensor = settings.sensors[readings.owners[busiest]]
    span = np.ptp(np.percentile(readings.range[readings.sensor == busiest], [5, 95]))
    ranges = OPTICS if sensor.has_bearings else float(np.hypot(RADIO, FADING / max(span, 1.0)))
    measured = any(each.traits.measures_speed or each.differential for each in settings.sensors)
    if not measured or not sensor.learn or "range_scale" in dict(sensor.calibration):
        return Scale(1.0, ranges)
    gauge, (odometry, wheels) = problem.values[problem.gauge], _odometry_scale(problem)
    ratio, usual = odometry / gauge, np.hypot(ranges, wheels)
    apart, share = abs(np.log(ratio)), (ranges / usual) ** 2
    worst = WORST_OPTICS if sensor.has_bearings else WORST_RADIO
    if apart < min(AT_ODDS * usual, worst):
        return Scale(gauge * ratio**share, max(wheels * np.sqrt(share), apart / 4))
    if apart > worst:
        share, chosen = 0.0, "scales_disagree.ranges"
    elif sensor.has_bearings:
        chosen = "scales_disagree.between"
    else:
        share, chosen = 1.0, "scales_disagree.odometry"
    return Scale(gauge * ratio**share, min(apart, worst) / 2, diagnose(chosen, sensor.name, ratio=1 / ratio))


def _odometry_scale(problem: Problem) -> tuple[float, float]:
    """The odometry's distance over the map's, on a straight line at the drive's mean speed, and its standard deviation.

    Only on a straight line is it the wheels' own scale. A line fitted to noisy speeds is too flat, but right at
    their mean.
    """
    track, terms = problem.track, problem.values[problem.motion]
    velocities = track.twists[:, 0] + 1j * track.twists[:, 1]
    speeds = np.abs(velocities)
    driving = speeds >= CRAWL * np.average(speeds, weights=speeds)
    reported, made = speeds[driving].sum(), np.abs(velocities[driving] + terms[SPEED_BIAS]).sum() / terms[SPEED_SCALE]
    lost = terms[TURN_LOSS] * np.abs(track.cornering[driving]).sum() / reported
    return float(reported / made), float(np.hypot(WHEELS, LOSS_STDDEV * lost))
