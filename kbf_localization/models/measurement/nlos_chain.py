"""Which of a recorded run of ranges had a blocked path: a hidden Markov model, learned by Baum-Welch (Rabiner, 1989).

A fit can take up much of an excess that lasts a whole aisle, so a residual's size says little. Three things do not
depend on the fit: the residual jumps as the path closes or opens, it scatters more meanwhile, and packets are lost.
"""

import cython
import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.robust import student_weight
from kbf_localization.models.measurement.nlos_density import USUAL_SHARE, densities

if not cython.compiled:
    from kbf_localization.core.arrays import doubles

DWELL = 10.0  # seconds plus metres for which a path stays blocked, and a fit's error stays alike
FAINT = 0.2  # share of the blocked paths whose excess passes for noise
CONTRAST = 2.0  # by which a blocked path is first taken to lose more packets, and to scatter more
LESSONS = 8  # steps of expectation-maximisation, by which the rates of loss have settled


def after_loss(gaps: Array) -> np.ndarray:
    """From the times between a path's readings, of which the lower quartile is taken for the usual one."""
    return gaps > 1.5 * np.percentile(gaps, 25)


class NlosChain:
    """Each pair has the value for a clear path and then that for a blocked one: the `rates` of leaving it, the share of
    readings that follow a lost one, and the `scatters`, which are variances of the step between two residuals.
    """

    def __init__(self, missed: np.ndarray, variance: float) -> None:
        """From all the readings that it will be given, and the `variance` of a range."""
        self.rates = np.full(2, 1.0 / DWELL)
        odds = (missed.sum() + 1.0) / (len(missed) - missed.sum() + 1.0) * CONTRAST ** np.array([-1.0, 1.0])
        self.losses, self.scatters = odds / (1.0 + odds), 2.0 * variance * np.array([1.0, CONTRAST])

    def smooth(self, exposure: Array, missed: np.ndarray, errors: Array | None = None, lessons: int = 0) -> Array:
        """The chance that each path was blocked, after so many `lessons`, or steps of expectation-maximisation.

        `exposure` is since the reading before, and infinite at a link's first. With no `errors`, lost packets are all
        that there is to go by, and the chance counts only as far as they tell the two states apart.
        """
        for _ in range(lessons):
            self._learn(self._pairs(exposure, missed, errors), exposure, missed, errors)
        blocked = self._pairs(exposure, missed, errors)[:, :, 1].sum(axis=1)
        return blocked if errors is not None else blocked * (1.0 - self.losses[0] / self.losses[1])

    def _pairs(self, exposure: Array, missed: np.ndarray, errors: Array | None) -> Array:
        """A residual counts by its step from the last while that is fresh, and by its size as the last fades."""
        renewed, kept = -np.expm1(-self.rates.sum() * exposure)[:, None, None], np.exp(-exposure / DWELL)[:, None]
        potentials = (1.0 - renewed) * np.eye(2) + renewed * self.rates[::-1] / self.rates.sum()
        potentials *= (np.where(missed[:, None], self.losses, 1.0 - self.losses) ** kept)[:, None]
        if errors is not None:
            steps, (calm, rough) = np.diff(errors, prepend=0.0), self.scatters
            rougher = densities(steps, np.array([[rough], [np.sqrt(calm * rough)]]))[0].mean(axis=0)  # thick or thin
            moves = np.column_stack([_either(steps, calm), _either(-steps, calm)[:, 1], rougher])
            potentials *= (moves**kept).reshape(-1, 2, 2) * (_either(errors, calm / 2.0) ** (1.0 - kept))[:, None]
        return forward_backward(potentials)

    def _learn(self, pairs: Array, exposure: Array, missed: np.ndarray, errors: Array | None) -> None:
        pairs = pairs * np.exp(-exposure / DWELL)[:, None, None]
        changes, spent = pairs[:, [0, 1], [1, 0]].sum(axis=0), np.minimum(exposure, DWELL) @ pairs.sum(axis=2)
        self.rates = (changes + 1.0) / (spent + DWELL / np.array([USUAL_SHARE, 1.0]))
        self.losses = _means(pairs.sum(axis=1), missed[:, None]).clip(1e-6, 1.0 - 1e-6)
        if errors is not None:
            squares = np.diff(errors, prepend=0.0)[:, None] ** 2
            weighted = squares * student_weight(squares / self.scatters)
            self.scatters = _means(pairs[:, [0, 1], [0, 1]], weighted) + 1e-6


def _either(errors: Array, variances: Array | float) -> Array:
    clear, blocked = densities(errors, variances)
    return np.column_stack([clear, blocked + FAINT * clear])


def _means(weights: Array, values: np.ndarray) -> Array:
    """For either state, with one more reading at the mean of both. A clear path's is never the greater."""
    sums, counts = (weights * values).sum(axis=0), weights.sum(axis=0)
    pooled = sums.sum() / (counts.sum() + 1e-9)
    means = (sums + pooled) / (counts + 1.0)
    return means if means[0] < means[1] else np.full(2, pooled)


def forward_backward(potentials: Array) -> Array:
    """From each step's 2 × 2 weights, by the state before and after it, to the chances of those pairs."""
    pairs = np.array(potentials, np.float64, order="C")
    pair, clear, blocked = doubles(pairs), 0.5, 0.5
    for k in range(0, pairs.size, 4):
        total = clear * (pair[k] + pair[k + 1]) + blocked * (pair[k + 2] + pair[k + 3])
        for j in range(4):
            pair[k + j] *= (clear if j < 2 else blocked) / total
        clear, blocked = pair[k] + pair[k + 2], pair[k + 1] + pair[k + 3]
    for k in range(pairs.size - 4, -1, -4):
        for j in range(2):
            total = (blocked if j else clear) / (pair[k + j] + pair[k + j + 2] + 1e-300)
            pair[k + j] *= total
            pair[k + j + 2] *= total
        clear, blocked = pair[k] + pair[k + 1], pair[k + 2] + pair[k + 3]
    return pairs
