"""Nonlinear least squares by Gauss-Newton: x += (JᵀJ)⁻¹ Jᵀ (z − h(x))."""

from collections.abc import Callable

import numpy as np

from kbf_localization.core.arrays import Array


def iterative_least_squares(
    readings: Array, predict: Callable[[Array], tuple[Array, Array]], guess: Array, iterations: int = 20
) -> Array:
    """Gauss-Newton from `guess`, where `predict(x)` gives the expected readings and their Jacobian."""
    x = np.array(guess, np.float64)
    for _ in range(iterations):
        expected, jacobian = predict(x)
        step = np.linalg.lstsq(jacobian, readings - expected, rcond=None)[0]
        x += step
        if step @ step <= 1e-20 * (1.0 + x @ x):
            break
    return x
