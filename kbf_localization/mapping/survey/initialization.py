"""Where one landmark stands if the path is right, found with no first guess."""

from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.mapping.survey.noise import robust_weight
from kbf_localization.mapping.survey.problem import BIAS, DEPTH, RISE, SCALE, Problem

MOST_READINGS, FEWEST_RANGES, FEWEST_BEARINGS = 150, 8, 3
TRIALS = 40
DECISIVE = 12.0  # log-likelihood by which a place must beat its mirror image
THIN = 0.08  # a path this narrow for its length could be a straight one, bent by drift
SHARP = 0.1  # doubt of a place that can be built on, as a share of its distance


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
    rise = max(problem.values[problem.landmarks[landmark, RISE]], 0.0) * problem.lifted[landmark]
    circles = Circles(centres, radii, rise, problem.noise.of_readings(rows))
    return circles.meet(problem.places[landmark] if problem.placed[landmark] else None)


def _spread_out(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """Evenly by worth, so that a long stop does not crowd out the rest."""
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
    points = origins + ranges * toward * np.exp(1j * yaw)
    return complex(np.median(points.real), np.median(points.imag))


class Circles:
    """Ranges from known centres to one point, which is √`rise` above them."""

    def __init__(self, centres: np.ndarray, radii: Array, rise: float, stddevs: Array) -> None:
        self.centres, self.radii, self.rise, self.stddevs = centres, radii, rise, stddevs

    def meet(self, guess: complex | None) -> Placing:
        trials = np.r_[self._crossings(), [] if guess is None else [guess]]
        middle = self.centres.mean()
        offsets = self.centres - middle
        axis = np.exp(0.5j * np.angle(np.sum(offsets**2)))
        best = self._refined(trials[[self._costs(trials).argmin()]])[0]
        pair = self._refined(np.array([best, middle + axis**2 * np.conj(best - middle)]))
        costs = self._costs(pair)
        best, other = pair[costs.argsort()]
        misfits, lines = (each[0] for each in self._misfits(np.array([best])))
        scatter = max(1.0, 1.5 * float(np.median(np.abs(misfits))))
        weights = robust_weight(misfits / scatter, True) / (scatter * self.stddevs) ** 2
        weakest = (weights @ np.abs(lines) ** 2 - abs(weights @ lines**2)) / 2
        doubt = 1.0 / np.sqrt(max(weakest, 1e-12))
        self.stddevs = self.stddevs * scatter
        clear = offsets[misfits < 3.0 * scatter] / axis
        thin = clear.imag.std() < max(THIN * clear.real.std(), 0.5 * np.median(self.stddevs))
        if thin:
            other = middle + axis**2 * np.conj(best - middle)
        apart = abs(best - other) > 2.0 * np.median(self.stddevs)
        mirrored = apart and (thin or np.ptp(self._costs(pair)) < DECISIVE)
        firm = not (mirrored or thin) and doubt < SHARP * np.median(self.radii)
        return Placing(complex(best), complex(other) if mirrored else None, firm)

    def _crossings(self) -> np.ndarray:
        """Both points at which each of some pairs of circles cross."""
        a, b = np.random.default_rng(0).integers(len(self.radii), size=(2, TRIALS))
        base = self.centres[b] - self.centres[a] + 1e-6
        squares, length = np.maximum(self.radii**2 - self.rise, 0.0), np.abs(base)
        along = ((squares[a] - squares[b] + length**2) / (2 * length)).clip(-self.radii[a], self.radii[a])
        across = np.sqrt(np.maximum(squares[a] - along**2, 0.0))
        return (self.centres[a] + (along + np.array([[1j], [-1j]]) * across) * base / length).ravel()

    def _misfits(self, places: np.ndarray) -> tuple[Array, np.ndarray]:
        lines = places[:, None] - self.centres
        distances = np.sqrt(np.abs(lines) ** 2 + self.rise + 1e-9)
        return (self.radii - distances) / self.stddevs, lines / distances

    def _costs(self, places: np.ndarray) -> Array:
        """Negative log-likelihoods, in which a long range costs little more than a blocked one."""
        misfits = self._misfits(places)[0]
        costs = 3.0 * np.log1p(misfits**2 / 6.0)
        return np.where(misfits > 0, np.minimum(costs, 4.0), costs).sum(axis=1)

    def _refined(self, places: np.ndarray) -> np.ndarray:
        for _ in range(6):
            misfits, lines = self._misfits(places)
            weights = robust_weight(misfits, True) / self.stddevs**2
            pull = np.sum(weights * misfits * self.stddevs * lines, axis=1)
            mean, skew = np.sum(weights * np.abs(lines) ** 2, axis=1) / 2 + 1.0, np.sum(weights * lines**2, axis=1) / 2
            places = places + (mean * pull - skew * np.conj(pull)) / (mean**2 - np.abs(skew) ** 2)
        return places
