"""A point in the plane from its ranges to known places. Points are complex numbers."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.maps.geometry import points_of


class Loss(NamedTuple):
    """A model of range errors, as two functions of the residuals r and their variances σ².

    `cost` is the negative log-likelihood, and `weight` the share of 1 / σ² that a range keeps in a fit.
    """

    cost: Callable[[Array, Array], Array]
    weight: Callable[[Array, Array], Array]


GAUSSIAN = Loss(
    lambda residuals, variances: 0.5 * residuals**2 / variances, lambda residuals, _: np.ones_like(residuals)
)


class Multilateration:
    """Minimises Σ cost(rᵢ) + ½ θᵀΛθ, where rᵢ = rangeᵢ - √(|point - centreᵢ|² + riseᵢ²), from many starts at once.

    A candidate θ is a row that starts with the point's x and y. A subclass may add unknowns after them, and give
    them a `prior`, which is the diagonal of Λ.
    """

    prior = np.zeros(2)

    def __init__(
        self,
        centres: np.ndarray,
        ranges: Array,
        rise: Array | float = 0.0,
        variances: Array | float = 1.0,
        loss: Loss = GAUSSIAN,
    ) -> None:
        self.centres, self.ranges, self.rise, self.loss = centres, ranges, rise, loss
        self.variances = np.broadcast_to(variances, ranges.shape)

    def candidates(self, points: Iterable[complex]) -> Array:
        """With the other unknowns at zero."""
        rows = np.fromiter(points, complex).view(float).reshape(-1, 2)
        return np.hstack([rows, np.zeros((len(rows), len(self.prior) - 2))])

    def sight_lines(self, points: np.ndarray) -> tuple[Array, np.ndarray]:
        """The distances from the centres, and their gradients."""
        lines = points - self.centres
        distances = np.sqrt(np.abs(lines) ** 2 + self.rise**2 + 1e-9)
        return distances, lines / distances

    def linearize(self, candidates: Array) -> tuple[Array, Array]:
        """Each candidate's residuals, and the Jacobian J of the ranges that it predicts."""
        distances, gradients = self.sight_lines(points_of(candidates)[:, None])
        return self.ranges - distances, gradients[..., None].view(float)

    def costs(self, candidates: Array) -> tuple[Array, Array]:
        """Of each range, and of all with the prior."""
        costs = self.loss.cost(self.linearize(candidates)[0], self.variances)
        return costs, costs.sum(axis=1) + 0.5 * candidates**2 @ self.prior

    def solve(self, candidates: Array, inflations: Iterable[float], damping: float = 1e-9) -> tuple[Array, Array]:
        """The refined candidates, and the information matrices JᵀWJ + Λ of the last step.

        This is iteratively reweighted least squares (Holland and Welsch, 1977), with Levenberg's damping λ:
        θ += (JᵀWJ + Λ + λI)⁻¹ (JᵀWr - Λθ). There is a step for each of the `inflations` of the variances. Large
        ones at first keep a robust loss from settling on the few ranges that happen to fit the start.
        """
        for inflation in inflations:
            (residuals, jacobians), variances = self.linearize(candidates), inflation * self.variances
            weighted = (jacobians * (self.loss.weight(residuals, variances) / variances)[..., None]).transpose(0, 2, 1)
            information = weighted @ jacobians + np.diag(self.prior)
            gradient = weighted @ residuals[..., None] - (self.prior * candidates)[..., None]
            candidates = candidates + np.linalg.solve(information + damping * np.eye(len(self.prior)), gradient)[..., 0]
        return candidates, information

    def nearest(self, start: complex, steps: int) -> complex:
        """The minimum that lies downhill of one start."""
        return complex(points_of(self.solve(self.candidates([start]), [1.0] * steps)[0])[0])
