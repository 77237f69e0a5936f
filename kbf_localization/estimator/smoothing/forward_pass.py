"""The smoother's first pass: how noisy the sensors were, and where the base was while it was being searched for."""

import cmath
import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.estimator.smoothing.batch_runner import BatchRunner
from kbf_localization.estimator.smoothing.spool import Selection
from kbf_localization.process.alternative import Choice
from kbf_localization.sensors.landmarks.sensor import UNLISTED, LandmarkSensor

LEVEL_STEP = 1.0  # s between samples of the noise levels
LEVEL_LEAD, LEVEL_SPAN = 20, 600  # samples; a learned level trails the noise, so later samples describe it best
LOOK_BACK = 15.0  # s before an alarm in which the base may have been carried off
MARGIN = 4.0  # on the covariance of a pose that was found, since the second pass fuses the same sightings again
LEAST_DOUBT = np.square([0.5, 0.5, 0.2])  # m², m², rad²
KNOWN_HEADING = 0.4**2  # rad²; were it much vaguer, the filter would leave out the sensors' lever arms
CARRIED_HEADING = 0.25**2  # rad²; were it much vaguer, a sensor of position would look for it afresh
DRIFT = np.square([0.2, 0.2, 0.02])  # the same, for each m² of travel that a pose is carried back over


class Restart(NamedTuple):
    """The base was about here (x, y, yaw) at `stamp`, wherever it had been before. `height` has z's variance too."""

    stamp: float
    pose: Array
    covariance: Array
    height: tuple[float, float]


class Moment(NamedTuple):
    """`fitted` says whether the sighting at `stamp` agreed with the filter's pose."""

    stamp: float
    fitted: bool
    local_pose: tuple[float, float, float]
    distance: float


class ForwardPass:
    """Runs the filter once over measurements in time order. It makes the `choices` that won in the live run."""

    def __init__(self, offline: BatchRunner, measurements: Selection, choices: Sequence[Choice]) -> None:
        self.offline, self.motion = offline, offline.estimator.motion
        self.unheaded: Moment | None = None
        self.placements: list[Restart] = []
        self.recent: deque[Moment] = deque()
        self.lost_at = self._moment(measurements[0].stamp, False) if offline.searching() else None
        sighting = [sensor.settings.ties_to_map for sensor in offline.estimator.sensors]
        stamps, levels, pending = [-math.inf], [], deque(choices)
        for measurement in measurements:
            while pending and pending[0].stamp < measurement.stamp and offline.found():
                pending.popleft().alternative.assume(offline.estimator)
            reason = offline.fuse_again(measurement)
            if sighting[measurement.sensor] and reason != UNLISTED:
                self._follow(self._moment(measurement.stamp, reason is None))
            if measurement.stamp >= stamps[-1] + LEVEL_STEP:
                stamps.append(measurement.stamp)
                levels.append([noise.level for noise in offline.learned])
                offline.trim_log()
        self.stamps, self.levels = stamps[1:], _looking_ahead(np.array(levels))

    def pass_on_nlos_share(self, offline: BatchRunner) -> None:
        """Tell a fresh estimator how often each sensor's paths were blocked."""
        for fresh, seasoned in zip(offline.estimator.sensors, self.offline.estimator.sensors, strict=True):
            if isinstance(fresh, LandmarkSensor) and isinstance(seasoned, LandmarkSensor):
                fresh.nlos.onset, fresh.nlos.recovery = seasoned.nlos.onset, seasoned.nlos.recovery

    def _moment(self, stamp: float, fitted: bool) -> Moment:
        return Moment(stamp, fitted, self.motion.local_pose(), self.motion.distance)

    def _follow(self, now: Moment) -> None:
        if self.unheaded is not None and self.lost_at is None:
            self._carry_back_heading(now, self.unheaded)
        if self.lost_at is None:
            self.recent.append(now)
            while self.recent[0].stamp < now.stamp - LOOK_BACK:
                self.recent.popleft()
            if self.offline.searching():
                self.lost_at = _onset(self.recent)
        elif self.offline.found():
            self.placements.append(_carried_back(*self.motion.guess(), self.motion.height(), now, self.lost_at))
            self.unheaded = self.lost_at if self.placements[-1].covariance[2, 2] > KNOWN_HEADING else None
            self.lost_at = None
            self.recent.clear()

    def _carry_back_heading(self, now: Moment, then: Moment) -> None:
        """With no wheels, the heading is found long after the position."""
        pose, covariance = self.motion.guess()
        if covariance[2, 2] < 0.1 * KNOWN_HEADING:
            placement = self.placements[-1]
            placement.pose[2] = pose[2] + then.local_pose[2] - now.local_pose[2]
            placement.covariance[2, 2], self.unheaded = CARRIED_HEADING, None


def _onset(moments: Sequence[Moment]) -> Moment:
    """The sighting from which on misfits most outweigh fits. Some fit by chance, so a fit weighs less."""
    weights = np.cumsum([-0.6 if moment.fitted else 1.0 for moment in reversed(moments)])
    return moments[-1 - int(weights.argmax())]


def _carried_back(pose: Array, covariance: Array, height: tuple[float, float], now: Moment, then: Moment) -> Restart:
    (x, y, yaw), (old_x, old_y, old_yaw) = now.local_pose, then.local_pose
    back = complex(old_x - x, old_y - y) * cmath.exp(1j * (pose[2] - yaw))
    variances = MARGIN * np.diag(covariance) + LEAST_DOUBT + DRIFT * (now.distance - then.distance) ** 2
    variances[2] = min(variances[2], max(covariance[2, 2], KNOWN_HEADING))
    pose = pose + np.array([back.real, back.imag, old_yaw - yaw])
    return Restart(then.stamp, pose, np.diag(variances), (height[0], MARGIN * height[1] + variances[0]))


def _looking_ahead(levels: Array) -> Array:
    """For each row, the geometric mean of later ones."""
    count = len(levels)
    sums = np.cumsum(np.log(np.vstack([np.ones_like(levels[:1]), np.maximum(levels, 1e-300)])), axis=0)
    first = np.minimum(np.arange(count) + LEVEL_LEAD, max(count - LEVEL_SPAN, count // 3))
    last = np.minimum(first + LEVEL_SPAN, count)
    return np.exp((sums[last] - sums[first]) / (last - first)[:, None])
