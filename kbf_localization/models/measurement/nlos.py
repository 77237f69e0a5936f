"""Non-line-of-sight (NLOS) ranges: a path that goes round an obstacle reads long, for seconds at a time.

    p(innovation) = (1 − p_nlos) Student-t + p_nlos exponential

A Markov chain carries p_nlos from one reading to the next (Morelli, Nicoli, Rampa and Spagnolini, Hidden Markov Models
for Radio Localization in Mixed LOS/NLOS Conditions, 2007).
"""

from cython.cimports.libc.math import M_PI, erfc, exp, sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.models.measurement.range_bearing import MEAN_EXCESS_RANGE

BLOCKED_TIME = 3.0  # s that a path tends to stay blocked, or clear
SHORTEST_DETOUR = 0.05  # m beyond the noise
ONSET = 1.5  # standard deviations; a shorter detour passes for noise
SHARE_GAIN = 0.002
FREEDOM = 30.0  # of the Student's t that a clear path's residual follows


class NlosModel:
    """A two-state hidden Markov model for each path. `share` is how many are blocked in the long run."""

    def __init__(self) -> None:
        self.share = 0.05

    def predict(self, chance: float, elapsed: float) -> float:
        return chance + (self.share - chance) * max(1.0 - exp(-elapsed / BLOCKED_TIME), 0.02)

    def weigh(self, prior: float, innovation: float, variance: float) -> float:
        """The chance that a path is blocked, given its residual and the variance that this has on a clear path.

        Leaves the residual's probability density in `density`.
        """
        stddev, excess_range = sqrt(variance), sqrt(MEAN_EXCESS_RANGE * MEAN_EXCESS_RANGE + variance)
        clear = (1.0 + innovation * innovation / (variance * FREEDOM)) ** (-0.5 * (FREEDOM + 1.0))
        clear = clear / (sqrt(2.0 * M_PI) * stddev) + 1e-4 / excess_range
        onset = 0.5 * erfc((ONSET * stddev + SHORTEST_DETOUR - innovation) / (stddev * sqrt(2.0)))
        p_nlos = onset * exp(-max(innovation, 0.0) / excess_range) / excess_range
        self.density = prior * p_nlos + (1.0 - prior) * clear
        return prior * p_nlos / self.density

    def count(self, chance: float) -> None:
        self.share = min(max(self.share + (chance - self.share) * SHARE_GAIN, 0.002), 0.4)

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.share = snapshot.number(self.share)
