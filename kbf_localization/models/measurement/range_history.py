"""The likelihood of a run of ranges to each landmark, for many poses at once.

A path is clear, or it is off by an amount that lasts, and it changes between the two as a Markov chain. So a fault is
paid for once, however many readings show it, while the change in range still says how the base has moved. This is the
forward algorithm (Rabiner, 1989), with a scalar Kalman filter for the offset in each mode.
"""

import cython
import numpy as np
from cython.cimports.libc.math import log

from kbf_localization.core.arrays import Array
from kbf_localization.models.measurement.nlos import MOVED_SHARE, MOVED_SPREAD, ROUGHNESS, USUAL_DWELL

if not cython.compiled:
    from kbf_localization.core.arrays import doubles
    from kbf_localization.core.robust import student_density
    from kbf_localization.models.measurement.nlos import excess_density

SMALL_PRODUCT = 1e-100  # of densities, whose logarithm is taken before it can underflow


class Offset:
    """A mode of one path: its `chance`, and the `mean` and `variance` of the range's offset in it."""

    chance: float
    mean: float
    variance: float

    def weigh(self, error: float, noise: float, kept: float, begun: float) -> None:
        """`kept` is the chance that the mode has lasted, and `begun` the joint density that it starts here."""
        whole = noise + self.variance
        lasting = kept * self.chance * student_density(error - self.mean, whole)
        self.chance = lasting + begun
        if begun > lasting:
            self.mean, self.variance = error, noise
        else:
            self.update(error, self.variance / whole)

    def update(self, error: float, gain: float) -> None:
        self.mean += gain * (error - self.mean)
        self.variance *= 1.0 - gain


def weigh_histories(errors: Array, exposures: Array, whites: Array, biases: Array, share: float) -> tuple[Array, Array]:
    """The log-likelihood of each row of `errors`, and for each error the chance that its path was then clear.

    The columns go landmark by landmark, in time order. Each has its exposure since the one before, which is infinite
    for a landmark's first, and the variances of its own noise and of its landmark's bias. The `share` of the paths
    that are blocked are half `steady`, as through a wall, and half `rough`. A landmark that has moved is steady.
    """
    chances, scores = np.array(errors, np.float64, order="C"), np.zeros(len(errors))
    columns = np.array([1.0 / (1.0 + exposures / USUAL_DWELL), whites, biases])
    row, score, lasts, count = doubles(chances), doubles(scores), doubles(columns), len(whites)
    clear, steady, rough = Offset(), Offset(), Offset()
    for i in range(len(scores)):
        product = 1.0
        for k in range(count):
            error, kept, white = row[i * count + k], lasts[k], lasts[count + k]
            if kept == 0.0:
                clear.mean, clear.variance = 0.0, lasts[2 * count + k]
            renewed, whole, scatter = 1.0 - kept, white + clear.variance, (ROUGHNESS * rough.mean) ** 2
            blocked = 0.5 * renewed * share * excess_density(error - clear.mean, whole)
            moved = renewed * MOVED_SHARE * student_density(error, MOVED_SPREAD * MOVED_SPREAD)
            clear.chance = kept * clear.chance + renewed * (1.0 - share) * (1.0 - MOVED_SHARE)
            clear.chance *= student_density(error - clear.mean, whole)
            steady.weigh(error, white, kept, blocked + moved)
            rough.weigh(error, white + scatter, kept, blocked)
            rough.variance += scatter * renewed * USUAL_DWELL
            density = clear.chance + steady.chance + rough.chance
            product, scale = product * density, 1.0 / density
            clear.chance, steady.chance, rough.chance = (
                clear.chance * scale,
                steady.chance * scale,
                rough.chance * scale,
            )
            clear.update(error, clear.chance * clear.variance / whole)
            row[i * count + k] = clear.chance
            if product < SMALL_PRODUCT or k == count - 1:
                score[i] += log(product)
                product = 1.0
    return scores, chances
