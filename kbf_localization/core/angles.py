"""Angles, in radians."""

import numpy as np
from cython.cimports.libc.math import M_PI, floor

from kbf_localization.core.arrays import Array

UNKNOWN_ANGLE = np.pi**2 / 3.0  # rad², the variance of an angle that could be any


def wrap(angle: float) -> float:
    """The same direction in [−π, π)."""
    if -M_PI <= angle < M_PI:
        return angle
    return angle - 2.0 * M_PI * floor(angle / (2.0 * M_PI) + 0.5)


def wrapped(angles: Array) -> Array:
    """`wrap`, for an array."""
    return angles - 2.0 * np.pi * np.floor(angles / (2.0 * np.pi) + 0.5)
