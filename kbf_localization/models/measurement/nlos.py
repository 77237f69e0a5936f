"""The error of a range, whose path may be non-line-of-sight (NLOS): one that goes round an obstacle reads long.

    p(error) = (1 − p_nlos) Student-t(error / σ) + p_nlos onset(error / σ) Lomax(error)

The onset rises from 0 to 1 from one to three σ beyond SHORTEST_EXCESS, since a shorter excess passes for noise.
Morelli, Nicoli, Rampa and Spagnolini, Hidden Markov Models for Radio Localization in Mixed LOS/NLOS Conditions
(2007).
"""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt

from kbf_localization.core.arrays import Array

if not cython.compiled:
    from kbf_localization.core.arrays import doubles
    from kbf_localization.core.robust import student_density

EXCESS_SCALE = 3.0  # m; half of all excess ranges are then under 0.8 m, and one in twenty is over 5 m
SHORTEST_EXCESS = 0.05  # m beyond the noise, however small that is
USUAL_SHARE = 0.05  # of the paths that are blocked, until it has been learned
# A path's exposure is the seconds plus the metres travelled, since people move in time and racks stand in place.
USUAL_DWELL = 10.0  # exposure for which a path stays blocked, until it has been learned
ROUGHNESS = 0.15  # of an excess range: its scatter, and its change in a metre
MOVED_ONSET, MOVED_DWELL = 1e-4, 100.0  # per exposure, and exposure: a landmark is seldom moved, and then stays so
MOVED_SHARE = MOVED_ONSET * MOVED_DWELL
MOVED_SPREAD = 3.0  # m by which its range is then off


def excess_density(error: float, variance: float) -> float:
    onset = min(max(0.5 * ((error - SHORTEST_EXCESS) / sqrt(variance) - 1.0), 0.0), 1.0)
    fall = EXCESS_SCALE / (EXCESS_SCALE + abs(error))
    return onset * 3.0 / EXCESS_SCALE * (fall * fall) * (fall * fall)


def densities(errors: Array, variances: Array | float) -> tuple[Array, Array]:
    """Of each error on a clear path, and on a blocked one."""
    table = np.array(np.broadcast_arrays(errors, variances), np.float64, order="C")
    first, count = doubles(table), table.size // 2
    for k in range(count):
        error, variance = first[k], first[count + k]
        first[k], first[count + k] = student_density(error, variance), excess_density(error, variance)
    return table[0], table[1]
