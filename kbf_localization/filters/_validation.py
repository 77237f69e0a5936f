"""What users hand to the toolbox, as arrays that are safe to compute with."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError

SKEW = 1e-9  # the asymmetry or negative variance, as a share of the variances, that rounding can explain


def numbers(name: str, value: Any) -> Array:
    try:
        return np.asarray(value).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} should be an array of real numbers, and is {value!r:.80}") from error


def finite(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    """A copy in float64. Axes of length one may be added or left out, so a column will do for a vector."""
    array = numbers(name, value)
    if shape is not None and array.shape != shape:
        if array.squeeze().shape != tuple(length for length in shape if length != 1):
            raise InputError(f"{name} has shape {array.shape}, and should have {shape}")
        array = array.reshape(shape)
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity, and should be finite")
    return array


def vector(name: str, value: ArrayLike) -> Array:
    array = numbers(name, value)
    if not array.size:
        raise InputError(f"{name} is empty, and should hold at least one number")
    return finite(name, array, (array.size,))


def positive(name: str, value: float, zero: bool = False) -> float:
    number = float(finite(name, value, ()))
    if number < 0.0 or (number == 0.0 and not zero):
        raise InputError(f"{name} is {number}, and should be {'zero or more' if zero else 'above zero'}")
    return number


def fraction(name: str, value: float) -> float:
    number = positive(name, value)
    if number >= 1.0:
        raise InputError(f"{name} is {number}, and should be below one")
    return number


def rooted(errors: ArrayLike, covariance: ArrayLike) -> tuple[Array, Array]:
    """Errors (..., n), and the Cholesky factors of covariances (..., n, n) that broadcast with them."""
    errors, covariance = np.atleast_1d(finite("the error", errors)), np.atleast_2d(finite("the covariance", covariance))
    stacks = zip(errors.shape[-2::-1], covariance.shape[-3::-1], strict=False)
    if covariance.shape[-2:] != 2 * errors.shape[-1:] or any(a != b and 1 not in (a, b) for a, b in stacks):
        raise InputError(f"errors of shape {errors.shape} do not go with covariances of shape {covariance.shape}")
    try:
        root = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError as error:
        raise InputError("the covariance should be positive definite") from error
    sigmas = np.linalg.norm(root, axis=-1, keepdims=True)
    if (np.abs(covariance - covariance.swapaxes(-1, -2)) > SKEW * sigmas * sigmas.swapaxes(-1, -2)).any():
        raise InputError("the covariance should be symmetric")
    return errors, root
