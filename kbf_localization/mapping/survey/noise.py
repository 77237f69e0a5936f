"""How far each reading and each step of odometry is believed, learned from the residuals.

This is variance component estimation (Förstner, 1979): a level is multiplied by Σ r² / Σ redundancy over its weighted
residuals r. Each of n readings with a correlation c counts as 1 / (1 + (n - 1) c) of an independent one.
"""

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.robust import student_weight
from kbf_localization.mapping.survey.blocked_paths import BlockedPaths
from kbf_localization.mapping.survey.keyframes import Keyframes
from kbf_localization.mapping.survey.observations import Observations
from kbf_localization.models.measurement.nlos_loss import nlos_loss

# Variance along, across and of yaw: for each metre, radian and second.
SLIP = np.array([[4e-4, 1e-4, 1e-6], [1e-4, 1e-4, 1e-6], [2e-4, 1e-3, 1e-6]])
LEAST_SLIP = 1e-3 * SLIP
BLIND = 1.0  # m² or rad² for each second with no speed
LEAST_NOISE = np.square([[0.003, 1e-4], [5e-4, 1e-4]])  # of a range and a bearing: constant, and with distance
PATCH_LENGTH, PATCH_TIME = 1.5, 10.0  # m, s within which a landmark's errors are alike
CLIP = 3.0  # standard deviations
CLIPPED_VARIANCE = 0.973  # of a unit normal within them
PRIOR_WEIGHT = 2.0  # residuals' worth of belief in the levels as they are


class SurveyNoise:
    """Each variance is a sum of levels times exposures. Readings of one landmark in one patch of the drive share
    a `correlation` of their error, so together they count for less. A landmark that fits badly has a `penalty` above 1.
    """

    def __init__(self, track: Keyframes, readings: Observations) -> None:
        self.readings, self.blind = readings, BLIND * track.blind[:, None]
        self.slip = SLIP.copy()
        speeds = np.hypot(*track.twists[:, :2].T)
        self.exposure = np.column_stack([speeds, np.abs(track.twists[:, 2]), np.ones_like(speeds)])
        self.exposure *= track.intervals[:, None]
        channels = len(readings.models)
        self.levels = np.array([self._first_levels(channel) for channel in range(channels)])
        self.reach = np.column_stack(
            [np.ones_like(readings.range), readings.range ** np.where(readings.angular, -2, 2)]
        )
        self.correlation = np.full(channels, 0.1)
        self.penalty = np.ones(len(readings.ids))
        progress = np.interp(readings.stamp, track.times, track.travel / PATCH_LENGTH + track.times / PATCH_TIME)
        patches = ((progress - progress[0]).astype(int) * len(readings.ids) + readings.landmark) * channels
        _, self.patch, sizes = np.unique(patches + readings.channel, return_inverse=True, return_counts=True)
        self.neighbours = sizes[self.patch] - 1
        self.paths = BlockedPaths(track, readings, self.levels[::2, 0])

    def weights(self, rows: np.ndarray, errors: Array, inflation: float) -> Array:
        """The inverse standard deviations with which readings enter the fit."""
        stddevs, penalty = self.of_readings(rows), self.penalty[self.readings.landmark[rows]]
        variances = (stddevs * penalty * inflation) ** 2
        ranged = nlos_loss(self.paths.blocked[rows]).weight(errors, variances)
        robust = np.where(self.readings.angular[rows], student_weight(errors**2 / variances), ranged)
        return np.sqrt(robust * self.decorrelation(rows)) / (stddevs * penalty**2)

    def of_steps(self, steps: slice) -> Array:
        return np.sqrt(self.exposure[steps] @ self.slip.T + self.blind[steps])

    def of_readings(self, rows: np.ndarray) -> Array:
        return np.sqrt(np.einsum("ij,ij->i", self.levels[self.readings.channel[rows]], self.reach[rows]))

    def decorrelation(self, rows: np.ndarray) -> Array:
        """Of each reading, in independent ones."""
        return 1.0 / (1.0 + self.neighbours[rows] * self.correlation[self.readings.channel[rows]])

    def learn_steps(self, misfits: Array, redundancy: Array) -> None:
        """From the first steps' weighted residuals, and the squares that they would have if the levels were right."""
        steps = slice(len(misfits))
        shares = self.exposure[steps, None] * self.slip / self.of_steps(steps)[:, :, None] ** 2
        for axis in range(3):
            self.slip[axis] *= _ratio(shares[:, axis], misfits[:, axis] ** 2, redundancy[:, axis])
        self.slip = np.maximum(self.slip, LEAST_SLIP)

    def learn_readings(self, rows: np.ndarray, misfits: Array, redundancy: Array) -> None:
        good = (np.abs(misfits) < CLIP) & (self.penalty[self.readings.landmark[rows]] < 2.0)
        good &= self.paths.blocked[rows] < 0.5
        for channel, levels in enumerate(self.levels):
            chosen = good & (self.readings.channel[rows] == channel)
            own, errors = rows[chosen], misfits[chosen]
            shares = self.reach[own] * levels / self.of_readings(own)[:, None] ** 2
            levels *= _ratio(shares, errors**2, CLIPPED_VARIANCE * redundancy[chosen])
            levels[:] = np.maximum(levels, LEAST_NOISE[channel % 2])
            sums, counts = np.bincount(self.patch[own], errors), np.bincount(self.patch[own])
            squares, others = np.bincount(self.patch[own], errors**2), np.maximum(counts - 1, 1)
            alike = np.sum((sums**2 - squares) / others) / (squares[counts > 1].sum() + PRIOR_WEIGHT)
            self.correlation[channel] = np.clip(alike, 0.0, 1.0)

    def penalize(self, rows: np.ndarray, misfits: Array) -> None:
        """Set the penalties of the landmarks in these rows."""
        landmarks = self.readings.landmark[rows]
        clear = 1.0 - self.paths.blocked[rows]
        sizes = np.bincount(landmarks, clear * np.log(np.maximum(np.abs(misfits), 1.0)), len(self.penalty))
        counts = np.bincount(landmarks, clear, len(self.penalty))
        seen = counts > 0
        self.penalty[seen] = np.maximum(np.exp(sizes[seen] / counts[seen]) / 1.5, 1.0)

    def _first_levels(self, channel: int) -> tuple[float, float]:
        """From how rough each landmark's readings are, which needs no map."""
        readings = self.readings
        bends = np.concatenate(
            [np.diff(readings.value[own[readings.channel[own] == channel]], 2) for own in readings.of]
        )
        rough = 0.6 * np.median(np.abs(bends)) if len(bends) else 0.0
        return (np.clip(rough, 0.02, 0.1) ** 2, 0.01**2) if channel % 2 else (np.clip(rough, 0.05, 1.0) ** 2, 0.005**2)


def _ratio(shares: Array, squares: Array, expected: Array) -> Array:
    return ((squares @ shares + PRIOR_WEIGHT) / (expected @ shares + PRIOR_WEIGHT)).clip(0.2, 5.0)
