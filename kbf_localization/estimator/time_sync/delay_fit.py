"""Finds how far a sensor's stamps are off, from the shape of the path that the odometry gives.

For each delay on a grid, the readings are regressed on where the odometry was then. The frame between the two is part
of the fit, so the filter's pose plays no part, however wrong it has become. It is a profile likelihood, by least
squares, which for ranges are reweighted as for Student's t.
"""

import numpy as np

from kbf_localization.core.arrays import Array

LONGEST_DELAY = 2.0  # s either way; a message that is older than that is dropped by default
GRID = 0.1  # s
DELAYS = np.arange(-LONGEST_DELAY - GRID, LONGEST_DELAY + 1.5 * GRID, GRID)
NEIGHBOURS = np.array([-1.0, 0.0, 1.0])
LEAST_CHANGE = 0.25  # s; the filter's own `lag` takes up less
LEAST_READINGS = 8  # for each landmark, or of a position
ROUGHNESS = 0.03  # m that the odometry and a sensor differ by at best
EXPLAINED = 0.75  # share of the misfit that a first delay must remove, since slip and jumps are a little like one
LEFT = 4.0  # times the white noise, which is the most that it may leave
PROMISING, SIGNIFICANT = 1.0, 12.0  # log-likelihood that a delay must gain to be looked for, and to be believed
PASSES = 4  # of reweighting


def places_at(trail: Array, stamps: Array, arm: complex) -> Array:
    """Of a sensor, as x + iy. The `trail` has rows of t x y yaw."""
    t, x, y, yaw = trail.T
    return np.interp(stamps, t, x + 1j * y + arm * np.exp(1j * yaw))


def range_errors(places: Array, ranges: Array, landmarks: Array, groups: Array) -> Array:
    """With the sensor at a q + b, |a q + b − landmark|² is linear in |q|², q, q times the landmark, and a constant."""
    product = places * np.conj(landmarks - landmarks.mean())
    moving = np.stack([abs(places) ** 2, places.real, places.imag, product.real, product.imag], axis=-1)
    constants = np.broadcast_to(groups[:, None] == np.unique(groups), (*places.shape, len(np.unique(groups))))
    return robust_errors(np.concatenate([moving, constants], axis=-1) / (2.0 * ranges[:, None]), 0.5 * ranges)


def position_errors(places: Array, positions: Array) -> Array:
    """After the best turn and shift. A free scale would let a receiver's drift pass for a delay."""
    places, positions = places - places.mean(axis=1, keepdims=True), positions - positions.mean()
    return positions - places * np.exp(1j * np.angle(places.conj() @ positions))[:, None]


def robust_errors(regressors: Array, readings: Array) -> Array:
    """Of a linear fit for each delay."""
    weights, ridge = np.ones(regressors.shape[:2]), 1e-9 * np.eye(regressors.shape[2])
    for _ in range(PASSES):
        weighted = (regressors * weights[..., None]).swapaxes(1, 2)
        errors = (
            readings
            - (regressors @ np.linalg.solve(weighted @ regressors + ridge, weighted @ readings[:, None]))[..., 0]
        )
        weights = 1.0 / (1.0 + errors**2 / (4.0 * variances(errors)[:, None]))
    return errors


def variances(errors: Array) -> Array:
    """From the geometric mean square, which blocked paths barely sway. It is about half of a Gaussian's variance."""
    if np.iscomplexobj(errors):  # positions have no such outliers, and a stretch that misfits must count in full
        return np.mean(abs(errors) ** 2, axis=-1) + ROUGHNESS**2
    return 2.0 * np.exp(np.mean(np.log(abs(errors) ** 2 + ROUGHNESS**2), axis=-1))


def fit_delay(trail: Array, readings: Array, arm: complex, delay: float) -> tuple[float, float]:
    """The best delay and its variance, which is infinite unless it is near this one or clearly better.

    `readings` has rows of stamp, landmark, x, y and range. A position has no range, and 0 for its landmark.
    """
    readings = readings[(readings[:, 0] > trail[0, 0]) & (readings[:, 0] < trail[-1, 0] - LONGEST_DELAY)]
    stamps, groups, x, y, ranges = readings[np.argsort(readings[:, 1], kind="stable")].T
    if len(stamps) < LEAST_READINGS * max(len(set(groups)), 2):
        return delay, np.inf

    def fits(delays: Array) -> tuple[Array, Array]:
        places = places_at(trail, stamps - delays[:, None], arm)
        places -= places.mean()
        ranged = np.isfinite(ranges[0])
        errors = range_errors(places, ranges, x + 1j * y, groups) if ranged else position_errors(places, x + 1j * y)
        return errors, 0.5 * len(stamps) * np.log(variances(errors))

    near, costs = fits(delay + LEAST_CHANGE * NEIGHBOURS)
    if costs.min() > costs[1] - PROMISING:  # as nearly always, which spares the whole grid
        return vertex(delay, LEAST_CHANGE, costs)
    errors, grid = fits(DELAYS)
    best = 1 + grid[1:-1].argmin()
    white = 0.5 * variances(np.diff(errors[best]))
    left = variances(errors[best]) - white
    explains = left < (1.0 - EXPLAINED) * (variances(near[1]) - white) and left < LEFT * white
    if abs(DELAYS[best] - delay) <= LEAST_CHANGE or (
        (explains or delay != 0.0) and costs[1] - grid[best] > SIGNIFICANT
    ):
        return vertex(DELAYS[best], GRID, grid[best - 1 : best + 2])
    return delay, np.inf


def vertex(middle: float, step: float, costs: Array) -> tuple[float, float]:
    """The least of a parabola through three negative log-likelihoods, and the variance that its curvature gives."""
    bend = costs[0] - 2.0 * costs[1] + costs[2]
    if not bend > abs(costs[0] - costs[2]) / 2.0:
        return float(middle), np.inf
    return float(middle + step * (costs[0] - costs[2]) / (2.0 * bend)), float(step * step / bend)
