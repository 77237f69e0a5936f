"""Dead reckoning, cut into steps between keyframes. Places in the plane are complex numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.estimator.smoothing.batch_runner import BatchRunner
from kbf_localization.records.estimate import planar_pose
from kbf_localization.records.measurement import Measurement

SAMPLE_INTERVAL = 0.035  # s
STEP, LONGEST_STEP = 0.5, 10.0  # s between keyframes, on the move and at rest
STILL = 1e-3  # m or rad in one step
TIGHTEST = 0.1  # m; a turn of a smaller radius is one on the spot, which has no travel to lose
RATE_SPAN = 0.2  # s over which a twist is averaged


class Moments(NamedTuple):
    """Each is a `share` of the way through a `step`, and off the straight line by a `bulge` and a `swerve` in yaw.

    The bulge and the velocity are in the base frame.
    """

    step: np.ndarray
    share: Array
    bulge: np.ndarray
    swerve: Array
    velocity: np.ndarray
    turn_rate: Array

    def take(self, rows: np.ndarray) -> "Moments":
        return Moments(*(column[rows] for column in self))

    def between(self, values: np.ndarray) -> np.ndarray:
        """From one value for each keyframe."""
        return values[self.step] + self.share * (values[self.step + 1] - values[self.step])

    def on(self, poses: Array) -> tuple[np.ndarray, Array]:
        """The places and headings, if the keyframes are at these rows of x, y, yaw."""
        yaw = self.between(poses[:, 2]) + self.swerve
        return self.between(poses[:, 0]) + 1j * self.between(poses[:, 1]) + self.bulge * np.exp(1j * yaw), yaw


def reckon(estimator: Estimator, measurements: Sequence[Measurement]) -> tuple[Array, list[str | None]]:
    """Rows of t, x, y, yaw from motion sensors in time order, and the reason for each that was not fused."""
    rows, reasons, due, runner = [], [], -np.inf, BatchRunner(estimator)
    for measurement, following in zip(measurements, [*measurements[1:], None], strict=True):
        reasons.append(estimator.fuse(measurement))
        stamp = measurement.stamp
        ready = following is None or (stamp >= due and following.stamp > stamp)
        if ready and (estimate := estimator.predict(stamp)) is not None:
            rows.append((stamp, *planar_pose(estimate)))
            due = stamp + SAMPLE_INTERVAL
            runner.trim_log()
    return np.array(rows).reshape(-1, 4), reasons


class Keyframes:
    """Each step has the steady twist that `ConstantTwist2D` turns into it, and is `blind` for as long as no speed was
    `heard`.
    """

    def __init__(self, samples: Array, heard: Array) -> None:
        self.stamps, self.places = samples[:, 0], samples[:, 1] + 1j * samples[:, 2]
        self.yaws = np.unwrap(samples[:, 3])
        first, last = self.stamps[[0, -1]]
        grid = np.linspace(first, last, int((last - first) / STEP) + 2)
        places, yaws = self.at(grid)
        moved = np.abs(np.diff(places)) + np.abs(np.diff(yaws)) > STILL
        gaps = np.diff(heard)
        silence = np.cumsum(np.r_[0.0, gaps * (gaps > max(1.0, 5 * np.median(gaps)))])
        needed = moved | (np.diff(np.interp(grid, heard, silence)) > 0)
        kept = np.r_[True, needed] | np.r_[needed, True] | (np.arange(len(grid)) % int(LONGEST_STEP / STEP) == 0)
        self.times = grid[kept]
        places, yaws = places[kept], yaws[kept]
        self.poses = np.column_stack([places.real, places.imag, yaws])
        self.intervals, turns = np.diff(self.times), np.diff(yaws)
        strides = np.diff(places) * np.exp(-1j * (yaws[:-1] + turns / 2)) * (1 + turns**2 / 24)
        self.twists = np.column_stack([strides.real, strides.imag, turns]) / self.intervals[:, None]
        speeds, rates = self.twists[:, 0], np.abs(self.twists[:, 2])
        self.cornering = np.clip(speeds / TIGHTEST, -rates, rates)  # the rate of turn, with the sign of the speed
        self.moving = moved[kept[:-1]].astype(float)
        self.blind = np.diff(np.interp(self.times, heard, silence))
        self.travel = np.cumsum(np.r_[0.0, np.abs(strides)])

    def at(self, stamps: Array) -> tuple[np.ndarray, Array]:
        return np.interp(stamps, self.stamps, self.places), np.interp(stamps, self.stamps, self.yaws)

    def moments(self, stamps: Array) -> Moments:
        step = (np.searchsorted(self.times, stamps) - 1).clip(0, len(self.intervals) - 1)
        share = ((stamps - self.times[step]) / self.intervals[step]).clip(0, 1)
        (place, yaw), before, after = (self.at(stamps + shift) for shift in (0.0, -RATE_SPAN / 2, RATE_SPAN / 2))
        chord_place, chord_yaw = Moments(step, share, *np.zeros((4, 1))).on(self.poses)
        to_base = np.exp(-1j * yaw)
        velocity, turn_rate = (after[0] - before[0]) * to_base / RATE_SPAN, (after[1] - before[1]) / RATE_SPAN
        return Moments(step, share, (place - chord_place) * to_base, yaw - chord_yaw, velocity, turn_rate)
