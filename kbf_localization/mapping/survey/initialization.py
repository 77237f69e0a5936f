"""Where one landmark stands if the path is right, found with no first guess."""

from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.mapping.survey.problem import BIAS, DEPTH, RISE, SCALE, Problem
from kbf_localization.maps.geometry import Line, points_of, sighted_point
from kbf_localization.maps.multilateration import Multilateration
from kbf_localization.models.measurement.nlos_loss import nlos_loss

MOST_READINGS, FEWEST_RANGES, FEWEST_BEARINGS = 150, 8, 3
TRIALS = 40
STEPS, DAMPING = (1.0,) * 6, 1.0  # of a fit; the damping is in 1 / m²
DECISIVE = 12.0  # log-likelihood by which a place must beat its mirror image
THIN = 0.08  # a path this narrow for its length could be a straight one, bent by drift
SHARP = 0.1  # standard deviation of a place that can be built on, as a share of its distance


class Placing(NamedTuple):
    """`mirror` is another place that the readings do not rule out. A `firm` place can be built on."""

    place: complex
    mirror: complex | None
    firm: bool


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]


def place(problem: Problem, landmark: int, end: int) -> Placing | None:
    """From the readings among the first `end` keyframes, if there are enough."""
    readings = problem.readings
    rows = readings.of[landmark]
    rows = rows[problem.moments.step[rows] < end - 1]
    bearings = rows[readings.angular[rows]]
    if len(bearings) >= FEWEST_BEARINGS:
        return Placing(_pointed_at(problem, evenly(bearings, MOST_READINGS)), None, True)
    rows = rows[~readings.angular[rows]]
    if len(rows) < FEWEST_RANGES:
        return None
    rows = np.unique(rows[_spread_out(problem, rows)])
    centres, _, radii = _views(problem, rows)
    rise = np.sqrt(max(problem.values[problem.landmarks[landmark, RISE]], 0.0)) * problem.lifted[landmark]
    loss = nlos_loss(problem.noise.paths.lossy[rows])
    fit = Multilateration(centres, radii, rise, problem.noise.of_readings(rows) ** 2, loss)
    return _ranged(fit, [problem.places[landmark]] if problem.placed[landmark] else [])


def _spread_out(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """Evenly by the information in them, so that a long stop does not crowd out the rest."""
    moving = problem.track.moving[problem.moments.step[rows]]
    total = np.cumsum(problem.noise.decorrelation(rows) * (0.05 + moving))
    return np.searchsorted(total, np.linspace(total[0], total[-1], MOST_READINGS)).clip(max=len(rows) - 1)


def _views(problem: Problem, rows: np.ndarray) -> tuple[np.ndarray, Array, Array]:
    """The sensor's place, the base's heading, and the calibrated range."""
    readings = problem.readings
    base, yaw = problem.moments.take(rows).on(problem.poses)
    terms = problem.values[problem.sensors[readings.sensor[rows]]]
    scale = terms[:, SCALE] * np.maximum(1.0 - terms[:, DEPTH] * readings.off_axis[rows], 0.1)
    arm = readings.offset[rows, 0] + 1j * readings.offset[rows, 1]
    return base + arm * np.exp(1j * yaw), yaw, (readings.range[rows] - terms[:, BIAS]) / scale


def _pointed_at(problem: Problem, rows: np.ndarray) -> complex:
    readings = problem.readings
    origins, yaw, ranges = _views(problem, rows)
    facing = np.array([model.facing for model in readings.models])[readings.channel[rows]]
    cos, sin = np.cos(readings.value[rows]), np.sin(readings.value[rows])
    toward = facing[:, 0] * cos + facing[:, 1] * sin + 1j * (facing[:, 3] * cos + facing[:, 4] * sin)
    points = sighted_point(origins, ranges * np.abs(toward), yaw + np.angle(toward))
    return complex(np.median(points.real), np.median(points.imag))


def _ranged(fit: Multilateration, guesses: list[complex]) -> Placing:
    """Refines the best of the guesses and of a random sample of crossings, as in RANSAC, and then its mirror image."""
    starts, track = fit.candidates([*_crossings(fit), *guesses]), Line(fit.centres)
    first = points_of(fit.solve(starts[[fit.costs(starts)[1].argmin()]], STEPS, DAMPING)[0])[0]
    pair = fit.solve(fit.candidates([first, track.reflect(first)]), STEPS, DAMPING)[0]
    pair = pair[fit.costs(pair)[1].argsort()]
    best, other = points_of(pair).tolist()
    sizes = fit.linearize(pair)[0][0] / np.sqrt(fit.variances)
    scatter = max(1.0, 1.5 * float(np.median(np.abs(sizes))))
    fit.variances = fit.variances * scatter**2
    noise = np.median(np.sqrt(fit.variances))
    if thin := track.holds(fit.centres[sizes < 3.0 * scatter], THIN, 0.5 * noise):
        other = track.reflect(best)
    mirrored = abs(best - other) > 2.0 * noise and (thin or np.ptp(fit.costs(pair)[1]) < DECISIVE)
    least_information = np.linalg.eigvalsh(fit.solve(pair[:1], [1.0], DAMPING)[1][0])[0]
    firm = not (mirrored or thin) and max(least_information, 1e-12) ** -0.5 < SHARP * np.median(fit.ranges)
    return Placing(best, complex(other) if mirrored else None, firm)


def _crossings(fit: Multilateration) -> np.ndarray:
    """Both points at which each of some pairs of range circles cross."""
    a, b = np.random.default_rng(0).integers(len(fit.ranges), size=(2, TRIALS))
    base = fit.centres[b] - fit.centres[a] + 1e-6
    squares, length = np.maximum(fit.ranges**2 - fit.rise**2, 0.0), np.abs(base)
    along = ((squares[a] - squares[b] + length**2) / (2 * length)).clip(-fit.ranges[a], fit.ranges[a])
    across = np.sqrt(np.maximum(squares[a] - along**2, 0.0))
    return (fit.centres[a] + (along + np.array([[1j], [-1j]]) * across) * base / length).ravel()
