"""Could a measurement belong to a track? Residuals (..., n) and their covariances S (..., n, n) broadcast.

Rectangular and ellipsoidal gates are as in Blackman and Popoli, "Design and Analysis of Modern Tracking Systems".
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kbf_localization.filters._validation import finite, fraction, positive, rooted
from kbf_localization.filters.scores import nis

Passed = NDArray[np.bool_]


def gate_size(dimensions: int, probability: float = 0.99) -> float:
    """The squared Mahalanobis distance within which this share of true measurements falls."""
    from scipy.special import chdtri

    return float(chdtri(positive("dimensions", dimensions), 1.0 - fraction("probability", probability)))


def rectangular_gate(residuals: ArrayLike, S: ArrayLike, sigmas: float = 3.0) -> Passed:
    """Every entry is within so many of its own standard deviations."""
    residuals, root = rooted(residuals, S)
    return np.all(np.abs(residuals) <= positive("sigmas", sigmas) * np.linalg.norm(root, axis=-1), axis=-1)


def ellipsoidal_gate(residuals: ArrayLike, S: ArrayLike, probability: float = 0.99) -> Passed:
    """yᵀ S⁻¹ y ≤ `gate_size`: the smallest region that holds this share of true measurements."""
    return nis(residuals, S) <= gate_size(np.atleast_1d(residuals).shape[-1], probability)


def manoeuvre_gate(
    residuals: ArrayLike, S: ArrayLike, acceleration: float, dt: float, probability: float = 0.99
) -> Passed:
    """The ellipsoidal gate on positions, once up to ½ a dt² of each residual's length is put down to a manoeuvre."""
    residuals, _ = rooted(residuals, S)
    reach = 0.5 * positive("acceleration", acceleration, zero=True) * positive("dt", dt, zero=True) ** 2
    lengths = np.linalg.norm(residuals, axis=-1, keepdims=True)
    explained = np.divide(reach, lengths, out=np.ones_like(lengths), where=lengths > reach)
    return ellipsoidal_gate(residuals * (1.0 - explained), S, probability)


def two_stage_gate(residuals: ArrayLike, S: ArrayLike, reach: float, probability: float = 0.99) -> Passed:
    """A box of ± `reach`, such as top speed × dt, and then the ellipsoidal gate on only what the box lets by."""
    residuals, _ = rooted(residuals, S)
    covariances = np.atleast_2d(finite("S", S))
    stack = np.broadcast_shapes(residuals.shape[:-1], covariances.shape[:-2])
    residuals = np.broadcast_to(residuals, stack + residuals.shape[-1:])
    near = np.array(np.all(np.abs(residuals) <= positive("reach", reach), axis=-1))
    if covariances.ndim > 2:
        covariances = np.broadcast_to(covariances, stack + covariances.shape[-2:])[near]
    passed = np.zeros(stack, bool)
    passed[near] = ellipsoidal_gate(residuals[near], covariances, probability)
    return passed
