"""One pass of the filter over part of a drive, with trial delays, and what it showed.

Its log-likelihood is the prediction-error decomposition, -½ Σ (y² / S + log S) for Gaussian innovations y of variance
S.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.estimator.smoothing.batch_runner import BatchRunner, fusion_order
from kbf_localization.estimator.smoothing.spool import Selection
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.ins import ErrorStateIns
from kbf_localization.records.diagnostics import Term
from kbf_localization.records.estimate import INITIALIZING, LOST, planar_pose
from kbf_localization.runtime.recording import Drive, Pose
from kbf_localization.sensors.building import ranks
from kbf_localization.settings.schema import Settings

BLOCKS = 60
EXACT = 1e-5  # a noise so low that the filter smooths nothing, since smoothing would pass for delay
NLOS_COST = 6.0  # half the square of the innovation at which a range is taken for NLOS


class PathSample(NamedTuple):
    """The filter at the end of a block. `pose` is None while it is not known. The lists go by sensor."""

    time: float
    pose: Pose | None
    distance: float
    noise: list[dict[str, float]]
    calibration: list[dict[str, Term]]


@dataclass
class Pass:
    """The arrays have a row for each block of time and a column for each sensor, and sum over its innovations."""

    settings: Settings
    checkpoints: list[PathSample]
    log_likelihood: Array
    fused: Array
    rejected: Array
    mapped: Landmarks | None = None  # with `map_landmarks`, the map at the end

    def score(self, baseline: "Pass") -> Array:
        """Each block's log-likelihood, beyond that of as many of the baseline's average innovations.

        A rejected innovation counts as one on the edge of rejection, so nothing is gained by rejecting more.
        The leading sensor is left out. Its innovations tell only how smooth the motion was, and shrink when another
        sensor's readings come too early and foretell them.
        """
        average = baseline.log_likelihood.sum(axis=0) / np.maximum(baseline.fused.sum(axis=0), 1)
        costs = [
            NLOS_COST if each.traits.sees_landmarks else self.settings.gate**2 / 2 for each in self.settings.sensors
        ]
        scores = self.log_likelihood - self.fused * average - self.rejected * costs
        leader = np.argmin(np.where(baseline.fused.any(axis=0), ranks(self.settings), np.inf))
        return np.delete(scores, leader, axis=1).sum(axis=1)


class Stretch:
    """Measurements on the clock that `settings` gave them. `start` replaces the settings' initial pose."""

    def __init__(self, drive: Drive, settings: Settings, measurements: Selection, start: Pose | None = None) -> None:
        self.drive, self.settings, self.start = drive, settings, start
        self.measurements, self.stamps = measurements, measurements.stamps
        self.sensors = np.fromiter((each.sensor for each in measurements), np.int16)
        self.edges = np.linspace(self.stamps.min(), self.stamps.max(), BLOCKS + 1)[1:-1]

    def within(self, first: float, last: float, start: Pose) -> "Stretch":
        inside = np.flatnonzero((first <= self.stamps) & (self.stamps <= last))
        return Stretch(self.drive, self.settings, self.measurements.take(inside), start)

    def headings(self, number: int) -> tuple[Array, Array]:
        """The stamps of one sensor, and the heading that it alone adds up to at each."""
        believed: dict[str, Any] = {"learn": False, "stddev": EXACT, "yaw_rate_stddev": EXACT}
        sensors = tuple(replace(each, calibration=(), **believed) for each in self.settings.sensors)
        runner = BatchRunner(self.drive.localizer(replace(self.settings, sensors=sensors, filter="ekf")).estimator)
        own = np.flatnonzero(self.sensors == number)
        ordered, headings = self.measurements.take(own[np.argsort(self.stamps[own], kind="stable")]), np.empty(len(own))
        for k, measurement in enumerate(ordered):
            runner.fuse(measurement)
            headings[k] = runner.estimator.motion.local_pose()[2]
        return ordered.stamps, np.unwrap(headings)

    def run(self, settings: Settings) -> Pass:
        localizer = self.drive.localizer(settings, self.start)
        estimator = localizer.estimator
        shifts = np.array([a.delay - b.delay for a, b in zip(settings.sensors, self.settings.sensors, strict=True)])
        stamps = self.stamps - shifts[self.sensors]
        order = fusion_order(settings, self.sensors, stamps)
        shifted = Selection(self.measurements.source, self.measurements.rows, stamps)
        fuse, sums, checkpoints = BatchRunner(estimator).fuse, [], []
        for block in np.split(order, np.searchsorted(stamps[order], self.edges)):
            for measurement in shifted.take(block):
                fuse(measurement)
            innovations = [sensor.innovations for sensor in estimator.sensors]
            sums.append([(each.log_likelihood, each.count, each.judged - each.count) for each in innovations])
            checkpoints.append(checkpoint(estimator))
        log_likelihood, fused, rejected = np.diff(sums, axis=0, prepend=0.0).transpose(2, 0, 1)
        mapped = localizer.map_estimate().landmarks if settings.map_landmarks else None
        return Pass(settings, checkpoints, log_likelihood, fused, rejected, mapped)


def checkpoint(estimator: Estimator) -> PathSample:
    motion = estimator.motion
    known = estimator.status(motion.time) not in (INITIALIZING, LOST)
    estimate = estimator.estimate(motion.time) if known else None
    pose: Pose | None = None
    if estimate:
        pose = (*estimate.pose[:3], *estimate.angles) if isinstance(motion, ErrorStateIns) else planar_pose(estimate)
    return PathSample(
        motion.time,
        pose,
        motion.distance,
        [sensor.noise() for sensor in estimator.sensors],
        [sensor.calibration() for sensor in estimator.sensors],
    )
