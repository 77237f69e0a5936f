"""Where a landmark that is not yet on the map stands, in the frame of the base at its latest sighting.

A range with a bearing places it at once. Ranges alone need delayed initialization: they are kept along the odometry's
track until multilateration has one clear answer.
"""

import cmath
from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.global_localization.observation_window import Observation
from kbf_localization.maps.geometry import Line, ground_range, points_of, sighted_point
from kbf_localization.maps.multilateration import Loss, Multilateration
from kbf_localization.models.measurement.range_bearing import MEAN_EXCESS_RANGE
from kbf_localization.models.priors import PRIORS

Trail = tuple[Observation, ...]

SPACING = 0.15  # m of travel between the ranges that are kept
SHORTEST_TRAIL, LONGEST_TRAIL = 16, 120
RETRY = 0.5  # m of travel between tries
TRACK_ERROR = 0.015  # of the travel since a range
THINNEST_TRACK = 0.4  # m, the standard deviation across it; odometry's own errors can bend a line by less
STARTS = 12
ANNEALING = (100.0, 30.0, 10.0, 10.0, 3.0, 3.0, 1.0, 1.0, 1.0, 1.0)  # times the variances, in each step of a fit
BURST = 8.0  # s of ranges that may all be NLOS, so that no decision rests on them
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
    flat = ground_range(observation.range, height - observation.height)
    toward, steepness = cmath.exp(1j * observation.bearing), min(observation.range / flat, 5.0)
    axes = np.array([[toward.real, -toward.imag], [toward.imag, toward.real]])
    shared = min(observation.shared, (VAGUEST * observation.range) ** 2)
    variances = 2.0 * np.array([(observation.white + shared) * steepness**2, observation.bearing_variance * flat**2])
    point = sighted_point(complex(observation.arm_x, observation.arm_y), flat, observation.bearing)
    per_bias = -steepness * toward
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
    if Line(fit.centres).holds(fit.centres, width=THINNEST_TRACK * np.sqrt(1.0 - 1.0 / len(trail))):  # Bessel's factor
        return None
    around = 2.0 * np.pi * np.arange(STARTS) / STARTS
    starts = np.concatenate([sighted_point(fit.centres[k], fit.ranges[k], around) for k in (len(trail) // 2, -1)])
    candidates, information = fit.solve(fit.candidates(starts), ANNEALING, damping=0.0)
    residuals = fit.linearize(candidates)[0]
    costs, totals = fit.costs(candidates)
    best = totals.argmin()
    covariance = np.linalg.inv(information[best, :2, :2])
    points = points_of(candidates)
    sizes = residuals[best] / np.sqrt(fit.variances)
    if np.mean(np.abs(sizes) < 2.5) < 0.7 or np.mean(sizes < -3.0) > 0.05:  # no NLOS path makes a range short
        return None
    if np.trace(covariance) > (VAGUEST * max(abs(points[best]), 4.0)) ** 2:
        return None
    others = np.abs(points - points[best]) > 3.0 * np.sqrt(np.trace(covariance)) + 0.3
    in_burst = np.abs(fit.times[:, None] - fit.times) <= 0.5 * BURST
    luck = ((costs[others] - costs[best]) @ in_burst).max(axis=1, initial=0.0)
    if (totals[others] - totals[best] - luck < MARGIN).any():
        return None
    if totals[best] - fit.cost_if_moving(candidates[best]) > MARGIN:
        return None
    per_scale, per_bias = np.array([1.0, 1j]) @ -covariance @ information[best, :2, 2:4]
    point = points[best] - per_scale * candidates[best, 2] - per_bias * candidates[best, 3]
    covariance = INFLATION * covariance + np.eye(2) * (0.1**2 + (TRACK_ERROR * abs(point)) ** 2)
    tilt = np.isnan(height) * min(USUAL_HEIGHT, fit.ranges.min()) ** 2 / (2.0 * np.median(fit.ranges))
    return Place(point, covariance, per_scale, per_bias, fit.noise, tilt)


def densities(residuals: Array, variances: Array) -> tuple[Array, Array]:
    """Of each residual on a line of sight, and otherwise: an exponential NLOS excess, or a Cauchy outlier."""
    clear = np.exp(-0.5 * residuals**2 / variances) / np.sqrt(2.0 * np.pi * variances)
    nlos = (residuals > 0.0) * np.exp(-np.abs(residuals) / MEAN_EXCESS_RANGE) / MEAN_EXCESS_RANGE
    return clear, 0.1 * nlos + 0.003 / (1.0 + residuals**2)


def line_of_sight_weight(residuals: Array, variances: Array) -> Array:
    """The chance that the path was clear, as in the E step of expectation-maximisation, and never quite zero."""
    clear, other = densities(residuals, variances)
    return clear / (clear + other) + 1e-3 / (1.0 + residuals**2)


MIXTURE = Loss(lambda residuals, variances: -np.log(sum(densities(residuals, variances))), line_of_sight_weight)


class RangeFit(Multilateration):
    """Candidates are rows of x, y, the errors of the ranges' scale and bias, and a velocity, which is held at zero."""

    def __init__(self, trail: Trail, height: float) -> None:
        now, table = trail[-1], Observation(*np.array(trail).T)
        sensors = table.x + 1j * table.y + (table.arm_x + 1j * table.arm_y) * np.exp(1j * table.yaw)
        centres = (sensors - complex(now.x, now.y)) * cmath.exp(-1j * now.yaw)
        self.times, ranges = np.asarray(table.time), np.asarray(table.range)
        self.noise = float(np.median(np.abs(np.diff(ranges, 2))) / 1.65) ** 2
        variances = max(now.white, self.noise) + (TRACK_ERROR * (now.distance - table.distance)) ** 2
        super().__init__(centres, ranges, np.nan_to_num(height - table.height), variances, MIXTURE)
        scale, bias = (PRIORS[name].stddev ** -2 for name in ("range_scale", "range_bias"))
        self.prior = np.array([1e-9, 1e-9, scale, bias, 1e12, 1e12])

    def linearize(self, candidates: Array) -> tuple[Array, Array]:
        x, y, scale, bias, vx, vy = candidates.T[..., None]
        since = self.times - self.times[-1]
        distances, gradients = self.sight_lines(x + 1j * y + (vx + 1j * vy) * since)
        along = (1.0 + scale) * gradients
        columns = along.real, along.imag, distances, np.ones_like(distances), along.real * since, along.imag * since
        return self.ranges - (1.0 + scale) * distances - bias, np.stack(columns, axis=-1)

    def cost_if_moving(self, candidate: Array) -> float:
        """Frees the velocity, and fits again."""
        self.prior[4:] = USUAL_SPEED**-2
        return float(self.costs(self.solve(candidate[None], ANNEALING, damping=0.0)[0])[1][0])
