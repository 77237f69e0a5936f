"""A bootstrap particle filter on models written in NumPy, in any number of dimensions.

Each particle is drawn from p(x | its last x) and weighted by w ∝ w p(z | x) (Gordon, Salmond and Smith, "Novel
Approach to Nonlinear/Non-Gaussian Bayesian State Estimation", 1993).
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array
from kbf_localization.core.particles.resampling import SCHEMES, resample
from kbf_localization.errors import InputError
from kbf_localization.filters._validation import finite, numbers, positive
from kbf_localization.filters.batch import checked_rows


class ParticleFilter:
    """`particles` has a row for each. `f(particles, rng, ...)` moves them all and adds the noise, and
    `log_likelihood(particles, z, ...)` scores them all. `state_angles` are the columns that wrap.
    """

    def __init__(
        self,
        particles: ArrayLike,
        *,
        f: Callable[..., ArrayLike],
        log_likelihood: Callable[..., ArrayLike],
        scheme: str = "systematic",
        resample_below: float = 0.5,
        state_angles: Sequence[int] = (),
        seed: int | None = None,
    ) -> None:
        cloud = np.atleast_1d(numbers("particles", particles))
        self.particles = checked_rows("particles", cloud, max(len(cloud), 1))
        count, size = self.particles.shape
        if scheme not in SCHEMES:
            raise InputError(f"scheme is {scheme!r}, and should be one of {', '.join(SCHEMES)}")
        if any(angle not in range(size) for angle in state_angles):
            raise InputError(f"state_angles are {state_angles}, and should be indices below {size}")
        self.f, self.score, self.scheme, self.angles = f, log_likelihood, scheme, list(state_angles)
        self.resample_below = positive("resample_below", resample_below, zero=True)
        self.weights = np.full(count, 1.0 / count)
        self.rng = np.random.default_rng(seed)
        self.log_likelihood = 0.0

    @property
    def effective(self) -> float:
        """The effective sample size, 1 / Σw²."""
        return float(1.0 / (self.weights @ self.weights))

    @property
    def x(self) -> Array:
        mean = self.weights @ self.particles
        mean[self.angles] = np.angle(self.weights @ np.exp(1j * self.particles[:, self.angles]))
        return mean

    @property
    def P(self) -> Array:
        offsets = self.particles - self.x
        offsets[:, self.angles] = wrapped(offsets[:, self.angles])
        return (self.weights * offsets.T) @ offsets

    def predict(self, *extra: Any) -> None:
        """Resample, if the effective share of the particles is below `resample_below`, and move."""
        count, drawn, weights = len(self.weights), np.arange(len(self.weights)), self.weights
        if self.effective < self.resample_below * count:
            drawn, weights = resample(weights, count, self.rng, self.scheme), np.full(count, 1.0 / count)
        moved = self.f(self.particles.take(drawn, axis=0), self.rng, *extra)
        self.particles, self.weights = finite("the result of f", moved, self.particles.shape), weights

    def update(self, z: ArrayLike, *extra: Any) -> None:
        """A score of −inf rules a particle out."""
        scores = numbers("the log-likelihoods", self.score(self.particles.copy(), finite("z", z), *extra)).ravel()
        if scores.shape != self.weights.shape or not (scores < np.inf).all():
            raise InputError(f"log_likelihood should give {len(self.weights)} numbers, with no NaN or +inf")
        with np.errstate(divide="ignore"):
            scores += np.log(self.weights)
        peak = scores.max()
        if peak == -np.inf:
            raise InputError("the reading is impossible for every particle: widen the likelihood or the cloud")
        weights = np.exp(scores - peak)
        self.weights, self.log_likelihood = weights / weights.sum(), float(peak + np.log(weights.sum()))
