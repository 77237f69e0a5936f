"""The noise of a healthy reading, which has heavier tails than a Gaussian."""

from cython.cimports.libc.math import sqrt

from kbf_localization.core.arrays import Array

FREEDOM = 7.0  # of Student's t; an odd number makes the density a rational function, which is cheap
PEAK = 0.385  # of that density, at unit scale


def student_density(error: float, variance: float) -> float:
    """PEAK (1 + z² / 7)⁻⁴ / σ, with z = error / σ. Lange, Little and Taylor, Robust Statistical Modeling (1989)."""
    fall = FREEDOM * variance / (FREEDOM * variance + error * error)
    return PEAK * (fall * fall) * (fall * fall) / sqrt(variance)


def student_weight(squares: Array) -> Array:
    """Of a squared, normalised residual under the Student-t noise of a healthy reading."""
    return (FREEDOM + 1.0) / (FREEDOM + squares)
