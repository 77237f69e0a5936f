"""Iterative least squares on a model written in Python, with weights and a covariance."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Array
from kbf_localization.core.least_squares import iterative_least_squares
from kbf_localization.errors import InputError
from kbf_localization.filters._checked_array import checked_covariance
from kbf_localization.filters._validation import rooted, vector
from kbf_localization.filters.nonlinear import Function

SETTLED = 1e-3  # the largest step that may remain, in standard deviations


def fit(
    z: ArrayLike, h: Callable, guess: ArrayLike, *, R: ArrayLike = 1.0, H: Callable | None = None, iterations: int = 50
) -> tuple[Array, Array]:
    """The x that best explains z = h(x) + noise of covariance R, and its covariance. `H` gives the Jacobian.

    Gauss-Newton: x += P Hᵀ R⁻¹ (z − h(x)), where P = (Hᵀ R⁻¹ H)⁻¹ (Bar-Shalom, Li and Kirubarajan, "Estimation with
    Applications to Tracking and Navigation", section 3.4).
    """
    z, guess = vector("z", z), vector("the guess", guess)
    model = Function("h", h, H, len(guess), len(z), ())
    whiten = np.linalg.inv(rooted(z, checked_covariance("R", R, len(z)))[1])

    def predict(x: Array) -> tuple[Array, Array]:
        expected, jacobian = model.at(x.tolist())
        return whiten @ expected, whiten @ jacobian

    x = iterative_least_squares(whiten @ z, predict, guess, iterations)
    expected, jacobian = predict(x)
    if np.linalg.matrix_rank(jacobian, 1e-9 * np.linalg.norm(jacobian)) < len(x):
        raise InputError(f"the readings do not fix every entry of x at {x}: add readings, or try another guess")
    inverse = np.linalg.pinv(jacobian)
    if np.linalg.norm(jacobian @ inverse @ (whiten @ z - expected)) > SETTLED:
        raise InputError(f"the fit did not settle in {iterations} iterations: try a nearer guess")
    return x, inverse @ inverse.T
