"""Angles, in radians."""

from cython.cimports.libc.math import M_PI, floor


def wrap(angle: float) -> float:
    """The same direction in [−π, π)."""
    if -M_PI <= angle < M_PI:
        return angle
    return angle - 2.0 * M_PI * floor(angle / (2.0 * M_PI) + 0.5)
