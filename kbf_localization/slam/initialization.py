"""Where a landmark that is not yet on the map stands, in the frame of the base at its latest sighting."""

import cmath
from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.global_localization.observation_window import Observation
from kbf_localization.models.measurement.range_bearing import MEAN_EXCESS_RANGE

Trail = tuple[Observation, ...]

SPACING = 0.15  # m of travel between the ranges that are kept
SHORTEST_TRAIL, LONGEST_TRAIL = 16, 120
RETRY = 0.5  # m of travel between tries
TRACK_ERROR = 0.015  # of the travel since a range
THINNEST_TRACK = 0.4  # m, the standard deviation across it; odometry's own errors can bend a line by less
STARTS = 12
WIDENINGS = (100.0, 30.0, 10.0, 10.0, 3.0, 3.0, 1.0, 1.0, 1.0, 1.0)  # of the noise, in each step of a fit
BURST = 8.0  # s of ranges that may all be blocked, so that no verdict rests on them
MARGIN = 8.0  # log odds by which one place must beat every other
VAGUEST = 0.06  # standard deviation over distance, beyond which a range is too far from linear
USUAL_HEIGHT = 2.0  # m above the sensor, of a landmark whose height is not given
USUAL_SPEED = 0.3  # m/s, of a tag that moves
INFLATION = 4.0  # of a fit's covariance, whose errors are not independent


class Place(NamedTuple):
    """`per_scale` and `per_bias` say how it moves if the ranges' scale or bias is greater than believed."""

    point: complex
    covariance: Array
    per_scale: complex = 0j
    per_bias: complex = 0j
    noise: float = 0.0  # the variance seen in one range
    tilt: float = 0.0  # how far off it would be for good, if it were not level with the sensor after all


def pointed_at(observation: Observation, height: float) -> Place:
    """From one range and bearing. Its variance is doubled, since the sighting may be fused as well."""
    flat = np.sqrt(max(observation.range**2 - np.nan_to_num(height - observation.height) ** 2, 0.01))
    toward, steepness = cmath.exp(1j * observation.bearing), min(observation.range / flat, 5.0)
    axes = np.array([[toward.real, -toward.imag], [toward.imag, toward.real]])
    shared = min(observation.shared, (VAGUEST * observation.range) ** 2)
    variances = 2.0 * np.array([(observation.white + shared) * steepness**2, observation.bearing_variance * flat**2])
    point, per_bias = complex(observation.arm_x, observation.arm_y) + flat * toward, -steepness * toward
    return Place(point, axes * variances @ axes.T, per_bias * observation.range, per_bias)


def extended(trail: Trail, observation: Observation) -> Trail:
    if trail and observation.distance - trail[-1].distance < SPACING:
        return trail
    if len(trail) >= LONGEST_TRAIL:
        trail = trail[1 : LONGEST_TRAIL // 2 : 2] + trail[LONGEST_TRAIL // 2 :]
    return (*trail, observation)


def ranged(trail: Trail, height: float) -> Place | None:
    """From ranges alone. None while the mirror image, or any other place, fits nearly as well, or a motion better."""
    if len(trail) < SHORTEST_TRAIL or trail[-1].distance // RETRY == trail[-2].distance // RETRY:
        return None
    fit = RangeFit(trail, height)
    if np.linalg.eigvalsh(np.cov(fit.sensors.real, fit.sensors.imag))[0] < THINNEST_TRACK**2:
        return None
    around = np.exp(2j * np.pi * np.arange(STARTS) / STARTS)
    starts = np.concatenate([fit.sensors[k] + fit.ranges[k] * around for k in (len(trail) // 2, -1)])
    candidates = np.column_stack([starts.real, starts.imag, np.zeros((len(starts), 4))])
    for widening in WIDENINGS:
        candidates, information = fit.step(candidates, widening)
    residuals = fit.linearize(candidates)[0]
    costs, totals = fit.costs(candidates)
    best = totals.argmin()
    covariance = np.linalg.inv(information[best, :2, :2])
    points = candidates[:, 0] + 1j * candidates[:, 1]
    sizes = residuals[best] / np.sqrt(fit.variances)
    if np.mean(np.abs(sizes) < 2.5) < 0.7 or np.mean(sizes < -3.0) > 0.05:  # no blocked path makes a range short
        return None
    if np.trace(covariance) > (VAGUEST * max(abs(points[best]), 4.0)) ** 2:
        return None
    rivals = np.abs(points - points[best]) > 3.0 * np.sqrt(np.trace(covariance)) + 0.3
    in_burst = np.abs(fit.times[:, None] - fit.times) <= 0.5 * BURST
    luck = ((costs[rivals] - costs[best]) @ in_burst).max(axis=1, initial=0.0)
    if (totals[rivals] - totals[best] - luck < MARGIN).any():
        return None
    if totals[best] - fit.cost_if_moving(candidates[best]) > MARGIN:
        return None
    per_scale, per_bias = np.array([1.0, 1j]) @ -covariance @ information[best, :2, 2:4]
    point = points[best] - per_scale * candidates[best, 2] - per_bias * candidates[best, 3]
    covariance = INFLATION * covariance + np.eye(2) * (0.1**2 + (TRACK_ERROR * abs(point)) ** 2)
    tilt = np.isnan(height) * min(USUAL_HEIGHT, fit.ranges.min()) ** 2 / (2.0 * np.median(fit.ranges))
    return Place(point, covariance, per_scale, per_bias, fit.noise, tilt)


class RangeFit:
    """Candidates are rows of x, y, the errors of the ranges' scale and bias, and a velocity, which is held at zero."""

    def __init__(self, trail: Trail, height: float) -> None:
        now, table = trail[-1], Observation(*np.array(trail).T)
        sensors = table.x + 1j * table.y + (table.arm_x + 1j * table.arm_y) * np.exp(1j * table.yaw)
        self.sensors = (sensors - complex(now.x, now.y)) * cmath.exp(-1j * now.yaw)
        self.times, self.ranges = np.asarray(table.time), np.asarray(table.range)
        self.rise = np.nan_to_num(height - table.height)
        self.noise = float(np.median(np.abs(np.diff(self.ranges, 2))) / 1.65) ** 2
        self.variances = max(now.white, self.noise) + (TRACK_ERROR * (now.distance - table.distance)) ** 2
        self.prior = np.array([1e-9, 1e-9, 0.04**-2, 0.15**-2, 1e12, 1e12])

    def linearize(self, candidates: Array) -> tuple[Array, Array]:
        x, y, scale, bias, vx, vy = candidates.T[..., None]
        since = self.times - self.times[-1]
        lines = x + 1j * y + (vx + 1j * vy) * since - self.sensors
        distances = np.sqrt(np.abs(lines) ** 2 + self.rise**2 + 1e-9)
        along = (1.0 + scale) * lines / distances
        columns = along.real, along.imag, distances, np.ones_like(distances), along.real * since, along.imag * since
        jacobians = np.stack(columns, axis=-1)
        return self.ranges - (1.0 + scale) * distances - bias, jacobians

    def densities(self, residuals: Array, widening: float) -> tuple[Array, Array]:
        """Of each residual on a clear path, and otherwise."""
        variances = widening * self.variances
        clear = np.exp(-0.5 * residuals**2 / variances) / np.sqrt(2.0 * np.pi * variances)
        blocked = (residuals > 0.0) * np.exp(-np.abs(residuals) / MEAN_EXCESS_RANGE) / MEAN_EXCESS_RANGE
        return clear, 0.1 * blocked + 0.003 / (1.0 + residuals**2)

    def costs(self, candidates: Array) -> tuple[Array, Array]:
        """Negative log-likelihoods: of each range, and of all with the prior."""
        costs = -np.log(sum(self.densities(self.linearize(candidates)[0], 1.0)))
        return costs, costs.sum(axis=1) + 0.5 * candidates**2 @ self.prior

    def cost_if_moving(self, candidate: Array) -> float:
        """Frees the velocity, and fits again."""
        self.prior[4:], candidates = USUAL_SPEED**-2, candidate[None]
        for widening in WIDENINGS:
            candidates = self.step(candidates, widening)[0]
        return float(self.costs(candidates)[1][0])

    def step(self, candidates: Array, widening: float) -> tuple[Array, Array]:
        """One of Gauss-Newton, with each range weighed by the chance that its path was clear."""
        residuals, jacobians = self.linearize(candidates)
        clear, other = self.densities(residuals, widening)
        weights = (clear / (clear + other) + 1e-3 / (1.0 + residuals**2)) / (widening * self.variances)
        weighted = (jacobians * weights[..., None]).transpose(0, 2, 1)
        information = weighted @ jacobians + np.diag(self.prior)
        gradient = weighted @ residuals[..., None] - (self.prior * candidates)[..., None]
        return candidates + np.linalg.solve(information, gradient)[..., 0], information
