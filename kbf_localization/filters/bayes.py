"""Bayes' rule on a grid of cells, and on two Gaussians."""

import numpy as np
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.filters._validation import finite, vector
from kbf_localization.filters.kalman import KalmanFilter


def normalized(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    weights = finite(name, value, shape)
    if not weights.any() or weights.min() < 0.0:
        raise InputError(f"{name} should be above zero somewhere, and negative nowhere")
    weights /= weights.max()
    return weights / weights.sum()


class DiscreteBayes:
    """A `belief` over cells, in any number of dimensions. A grid that does not `wrap` has walls at its edges.

    `predict` gives p(k) = Σᵢ p(k | i) p(i), and `update` gives p(k) ∝ p(z | k) p(k) (Thrun, Burgard and Fox,
    "Probabilistic Robotics", section 4.1).
    """

    def __init__(self, belief: ArrayLike, wrap: bool = True) -> None:
        self.belief, self.wrap = np.atleast_1d(normalized("the belief", belief)), wrap

    def predict(self, offset: ArrayLike, kernel: ArrayLike) -> None:
        """Move by `offset` cells on each axis. `kernel` has the chances of falling short and of going further."""
        shape = self.belief.shape
        offset, kernel = finite("the offset", offset, (len(shape),)), normalized("the kernel", kernel)
        if kernel.ndim != len(shape) or not all(length % 2 for length in kernel.shape):
            raise InputError(f"the kernel has shape {kernel.shape}, and should have {len(shape)} axes of odd length")
        if (offset % 1.0).any() or np.abs(offset).max() > 2**53:
            raise InputError(f"the offset is {offset}, and should be whole cells")
        moved, cells = np.zeros(self.belief.size), np.indices(shape).reshape(len(shape), -1)
        for entry in np.argwhere(kernel):
            shift = offset.astype(np.intp) + entry - np.array(kernel.shape) // 2
            shift = shift % shape if self.wrap else shift
            targets = np.ravel_multi_index(tuple(cells + shift[:, None]), shape, "wrap" if self.wrap else "clip")
            moved += kernel[tuple(entry)] * np.bincount(targets, self.belief.ravel(), len(moved))
        self.belief = moved.reshape(shape)

    def update(self, likelihood: ArrayLike) -> None:
        """`likelihood` has the chance of the reading in each cell, on any scale."""
        weights = normalized("the likelihood", likelihood, self.belief.shape)
        self.belief = normalized("the likelihood times the belief", weights * self.belief)


def gaussian_product(
    mean: ArrayLike, covariance: ArrayLike, other_mean: ArrayLike, other_covariance: ArrayLike
) -> tuple[Array, Array]:
    """The mean and covariance of the normalized product, which is a Kalman update. Numbers give numbers."""
    kalman = KalmanFilter(vector("the mean", mean), covariance)
    kalman.update(finite("the other mean", other_mean, (kalman.size,)), H=np.eye(kalman.size), R=other_covariance)
    return (kalman.x.copy(), kalman.P.copy()) if np.ndim(mean) else (kalman.x[0], kalman.P[0, 0])
