"""Times one sensor's turning against another's.

The filter's own likelihood would do, but the noise of single readings makes it too rough to find a peak in.

With r the residuals of a straight-line fit of one's turns to the other's, the score is Student's: -½ (ν + 1) Σ log(1 +
r² / νσ²).
"""

from collections.abc import Callable

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.tools.tune.passes import BLOCKS, Stretch

WINDOW = 0.3  # s over which turns are compared
OVERLAP = 10  # windows that cover each moment
MARGIN = 1.5  # s at either end, where a shifted sensor would have no readings
FREEDOM = 8.0  # of the Student-t distribution, whose tails allow for slipping wheels
LEAST_VARIANCE = 1e-12  # rad²


def turn_score(stretch: Stretch, pivot: int, number: int) -> Callable[[float], Array]:
    """For a delay of sensor `number`, each block's log-likelihood that its turns are the pivot's, scaled and biased."""
    own, other = stretch.headings(number), stretch.headings(pivot)
    times = np.arange(max(own[0][0], other[0][0]) + MARGIN, min(own[0][-1], other[0][-1]) - MARGIN, WINDOW / OVERLAP)
    if len(times) < BLOCKS:
        return lambda _: np.zeros(BLOCKS)
    given, target = stretch.settings.sensors[number].delay, _turns(other, times)

    def misfits(delay: float) -> Array:
        design = np.column_stack([_turns(own, times + delay - given), np.ones(len(times))])
        return (target - design @ np.linalg.lstsq(design, target, rcond=None)[0]) ** 2

    variance = max(float(misfits(given).mean()), LEAST_VARIANCE)
    starts = np.arange(BLOCKS) * len(times) // BLOCKS

    def score(delay: float) -> Array:
        densities = -0.5 * (FREEDOM + 1.0) * np.log1p(misfits(delay) / (FREEDOM * variance))
        return np.add.reduceat(densities, starts) / OVERLAP

    return score


def _turns(headings: tuple[Array, Array], times: Array) -> Array:
    return np.interp(times + WINDOW / 2, *headings) - np.interp(times - WINDOW / 2, *headings)
