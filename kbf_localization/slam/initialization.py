"""Where a landmark that is not yet on the map stands, in the frame of the base at its latest sighting.

A range with a bearing places it at once. Ranges alone need delayed initialization: they are kept along the odometry's
track until multilateration has one clear answer.
"""

import cmath
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.global_localization.observation_window import Observation
from kbf_localization.maps.geometry import Line, ground_range, points_of, sighted_point
from kbf_localization.maps.multilateration import Multilateration
from kbf_localization.models.measurement.nlos import USUAL_SHARE
from kbf_localization.models.measurement.nlos_chain import LESSONS, NlosChain, after_loss
from kbf_localization.models.measurement.nlos_loss import nlos_loss
from kbf_localization.models.priors import PRIORS

SPACING = 0.15  # m of travel between the ranges that are kept
SHORTEST_TRAIL, LONGEST_TRAIL = 16, 120  # ranges: enough to show their noise, and few enough to fit in milliseconds
RETRY = 0.5  # m of travel between tries
TRACK_ERROR = 0.015  # of the travel since a range
THINNEST_TRACK = 0.4  # m, the standard deviation across it; odometry's own errors can bend a line by less
STARTS = 12  # around each of two range circles
ANNEALING = np.geomspace(100.0, 1.0, 10)  # times the variances, in each step of a fit
GATE = 3.0  # standard deviations within which two places are one
BURST = 8.0  # s of ranges that may all be NLOS, so that no decision rests on them
MOST_LONG = 0.3  # share of the ranges that may read long with no lost packets to show why
MARGIN = 6.0  # log odds by which one place must beat every other
VAGUEST = 0.06  # standard deviation over distance, beyond which a range is too far from linear
USUAL_HEIGHT = 2.0  # m above the sensor, of a landmark whose height is not given
USUAL_SPEED = 0.3  # m/s, of a tag that moves
STEEPEST = 5.0  # slant range over ground range, beyond which a landmark counts as overhead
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
    toward, steepness = cmath.exp(1j * observation.bearing), min(observation.range / flat, STEEPEST)
    axes = np.array([[toward.real, -toward.imag], [toward.imag, toward.real]])
    shared = min(observation.shared, (VAGUEST * observation.range) ** 2)
    variances = 2.0 * np.array([(observation.white + shared) * steepness**2, observation.bearing_variance * flat**2])
    point = sighted_point(complex(observation.arm_x, observation.arm_y), flat, observation.bearing)
    per_bias = -steepness * toward
    return Place(point, axes * variances @ axes.T, per_bias * observation.range, per_bias)


class Trail(NamedTuple):
    """Some of the ranges to one landmark, each with the gap since the one that was heard before it."""

    ranges: tuple[tuple[Observation, float], ...] = ()
    heard_at: float = -np.inf

    def extended(self, observation: Observation) -> "Trail":
        ranges = self.ranges
        if not ranges or observation.distance - ranges[-1][0].distance >= SPACING:
            if len(ranges) >= LONGEST_TRAIL:
                ranges = ranges[1 : LONGEST_TRAIL // 2 : 2] + ranges[LONGEST_TRAIL // 2 :]
            ranges = (*ranges, (observation, observation.time - self.heard_at))
        return Trail(ranges, observation.time)

    def due(self, observation: Observation) -> bool:
        """Whether this latest range calls for another try."""
        if len(self.ranges) < SHORTEST_TRAIL or self.ranges[-1][0] is not observation:
            return False
        return observation.distance // RETRY != self.ranges[-2][0].distance // RETRY

    def steps(self) -> Array:
        """Rows of the exposure since the range before, and of the gap."""
        progress, gaps = np.array([(each.time + each.distance, gap) for each, gap in self.ranges]).T
        return np.array([np.diff(progress, prepend=-np.inf), gaps])


def ranged(name: str, trails: Mapping[str, Trail], height: float) -> Place | None:
    """From ranges alone. None while the mirror image, or any other place, fits nearly as well, or a motion better."""
    fit = RangeFit([each for each, _ in trails[name].ranges], height)
    count = len(fit.ranges)
    if Line(fit.centres).holds(fit.centres, width=THINNEST_TRACK):
        return None
    exposure, gaps = np.hstack(
        [trail.steps() for other, trail in trails.items() if other != name] + [trails[name].steps()]
    )
    missed = after_loss(gaps) & np.isfinite(gaps)
    chain = NlosChain(missed, float(fit.variances[-1]))
    lossy = chain.smooth(exposure, missed, lessons=LESSONS)[-count:]
    fit.loss = nlos_loss(lossy)
    around = 2.0 * np.pi * np.arange(STARTS) / STARTS
    starts = np.concatenate([sighted_point(fit.centres[k], fit.ranges[k], around) for k in (count // 2, -1)])
    candidates, information = fit.solve(fit.candidates(starts), ANNEALING, damping=0.0)
    costs, totals = fit.costs(candidates)
    best, points = totals.argmin(), points_of(candidates)
    covariance = INFLATION * np.linalg.inv(information[best, :2, :2])
    spread = np.sqrt(np.trace(covariance))
    if spread > np.sqrt(INFLATION) * VAGUEST * max(abs(points[best]), np.median(fit.ranges)):
        return None
    sizes = fit.linearize(candidates)[0][best] / np.sqrt(fit.variances)  # no blocked path makes a range short
    if np.mean(sizes < -GATE) > USUAL_SHARE or np.average(sizes > GATE, weights=1.0 - lossy) > MOST_LONG:
        return None
    others = np.abs(points - points[best]) > GATE * spread
    in_burst = np.abs(fit.times[:, None] - fit.times) <= 0.5 * BURST
    luck = ((costs[others] - costs[best]) @ in_burst).max(axis=1, initial=0.0)
    if (totals[others] - totals[best] - luck < MARGIN).any():
        return None
    if totals[best] - fit.cost_if_moving(candidates[best]) > MARGIN:
        return None
    per_scale, per_bias = np.array([1.0, 1j]) @ -covariance @ information[best, :2, 2:4] / INFLATION
    point = points[best] - per_scale * candidates[best, 2] - per_bias * candidates[best, 3]
    covariance += np.eye(2) * (fit.variances[-1] + (TRACK_ERROR * abs(point)) ** 2)
    tilt = np.isnan(height) * min(USUAL_HEIGHT, fit.ranges.min()) ** 2 / (2.0 * np.median(fit.ranges))
    return Place(point, covariance, per_scale, per_bias, fit.noise, tilt)


class RangeFit(Multilateration):
    """Candidates are rows of x, y, the errors of the ranges' scale and bias, and a velocity, which is held at zero."""

    def __init__(self, trail: list[Observation], height: float) -> None:
        now, table = trail[-1], Observation(*np.array(trail).T)
        sensors = table.x + 1j * table.y + (table.arm_x + 1j * table.arm_y) * np.exp(1j * table.yaw)
        centres = (sensors - complex(now.x, now.y)) * cmath.exp(-1j * now.yaw)
        self.times, ranges = np.asarray(table.time), np.asarray(table.range)
        self.noise = float(np.median(np.abs(np.diff(ranges, 2))) / 1.65) ** 2
        variances = max(now.white, self.noise) + (TRACK_ERROR * (now.distance - table.distance)) ** 2
        super().__init__(centres, ranges, np.nan_to_num(height - table.height), variances)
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
