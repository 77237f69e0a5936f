"""What goes into a whole batch of the linear Kalman filter, and what comes out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.filters._validation import finite, numbers


class Run(NamedTuple):
    """A row for each step. One with no reading has a residual and NIS of NaN, and a log-likelihood of zero."""

    x: Array
    P: Array
    whitened_residual: Array
    nis: Array
    log_likelihood: Array

    @classmethod
    def blank(cls, steps: int, states: int, entries: int) -> "Run":
        x, P = np.empty((steps, states)), np.empty((steps, states, states))
        return cls(x, P, np.full((steps, entries), np.nan), np.full(steps, np.nan), np.zeros(steps))


def checked_rows(name: str, value: ArrayLike, steps: int) -> Array:
    array = numbers(name, value)
    return finite(name, array, (steps, max(array.size // steps, 1) if array.ndim < 2 else array.shape[1]))


def checked_readings(zs: ArrayLike, seen: ArrayLike | None) -> tuple[Array, Array]:
    """The readings as rows, and a one for each that was seen. The others may hold anything."""
    zs = numbers("zs", zs)
    if not (zs.ndim and zs.size):
        raise InputError(f"zs has shape {zs.shape}, and should have a reading for each step")
    seen = np.ones(len(zs)) if seen is None else finite("seen", seen, (len(zs),))
    zs[seen == 0.0] = 0.0
    return checked_rows("zs", zs, len(zs)), seen
