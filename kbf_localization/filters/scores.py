"""How well a filter's covariance explains its errors. Errors are (..., n), covariances (..., n, n).

The NEES, NIS and whiteness tests are those of Bar-Shalom, Li and Kirubarajan, "Estimation with Applications to Tracking
and Navigation", section 5.4.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Array
from kbf_localization.core.consistency import chi_square_band
from kbf_localization.errors import InputError
from kbf_localization.filters._validation import finite, fraction, rooted

FEWEST_RESIDUALS = 10


def squared_distance(errors: Array, root: Array) -> Array:
    return np.square(np.linalg.inv(root) @ errors[..., np.newaxis]).sum(axis=(-2, -1))


def nees(errors: ArrayLike, P: ArrayLike) -> Array:
    """eᵀ P⁻¹ e, for e = truth − estimate. An honest filter averages the number of states."""
    return squared_distance(*rooted(errors, P))


def nis(residuals: ArrayLike, S: ArrayLike) -> Array:
    """yᵀ S⁻¹ y, for y = reading − prediction. An honest filter averages the number of entries."""
    return nees(residuals, S)


def log_likelihood(residuals: ArrayLike, S: ArrayLike) -> Array:
    """ln N(y; 0, S)"""
    residuals, root = rooted(residuals, S)
    log_volume = np.log(np.sqrt(2.0 * np.pi) * np.diagonal(root, axis1=-2, axis2=-1)).sum(axis=-1)
    return -0.5 * squared_distance(residuals, root) - log_volume


def likelihood(residuals: ArrayLike, S: ArrayLike) -> Array:
    """N(y; 0, S)"""
    return np.exp(log_likelihood(residuals, S))


class ResidualTest(NamedTuple):
    passed: bool
    mean_square: float  # near 1 if the noise levels are right
    bias: float  # the worst entry's mean, in standard errors
    correlation: float  # the worst entry's correlation from one step to the next, in standard errors


def residual_test(whitened: ArrayLike, confidence: float = 0.99) -> ResidualTest:
    """Are whitened residuals, a row for each step, white noise of variance one?

    A filter of too low an order lags, which shows as bias and correlation. Take the lowest order that passes.
    """
    rows = np.atleast_1d(finite("the residuals", whitened))
    if rows.ndim > 2 or len(rows) < FEWEST_RESIDUALS or not rows.size:
        raise InputError(f"the residuals have shape {rows.shape}, and should be {FEWEST_RESIDUALS} or more rows")
    rows = rows.reshape(len(rows), -1)
    risk = (1.0 - fraction("confidence", confidence)) / (1 + 2 * rows.shape[1])  # shared among the comparisons
    low, high = chi_square_band(rows.size, 1.0 - risk)
    squares = np.square(rows).mean(axis=0).clip(np.finfo(float).tiny)
    bias = float(np.abs(rows.sum(axis=0) / np.sqrt(squares)).max() / len(rows) ** 0.5)
    correlation = float(np.abs((rows[1:] * rows[:-1]).sum(axis=0) / squares).max() / len(rows) ** 0.5)
    mean_square = float(squares.mean())
    passed = low <= mean_square <= high and max(bias, correlation) <= NormalDist().inv_cdf(1.0 - risk / 2)
    return ResidualTest(passed, mean_square, bias, correlation)
