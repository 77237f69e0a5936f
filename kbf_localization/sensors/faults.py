"""A fault model that sources share: a source is healthy or in one of a few fault modes, by Bayes' rule.

In a fault mode the source's error is θ × signature. The signature is 1 for an offset, the expected reading for a wrong
sign or scale, and the reading's rate of change for a late stamp. Each mode has a scalar Kalman filter of its own for θ,
and the modes switch as a Markov chain. Willsky, A Survey of Design Methods for Failure Detection in Dynamic Systems
(1976); Bar-Shalom, Li and Kirubarajan (2001), section 11.6.
"""

import cython
from cython.cimports.libc.math import NAN

from kbf_localization.core.snapshot import Snapshot

if not cython.compiled:
    from kbf_localization.core.robust import student_density

STUCK_READINGS = 5  # equal ones in a row, which a coarse sensor can give by chance
STUCK_SQUARE = 3.0**2  # squared standard deviations by which a healthy reading would have changed meanwhile


class FaultMode:
    """Begins at the rate `onset`, in place of whatever went before, and ends at the rate `recovery`. Then θ is about
    `size`, give or take `spread`, and its variance grows at the rate `walk`. Rates are per unit of exposure, which the
    source chooses: usually seconds. The source may also set the `signature` of each reading.

    `chance` is the mode's probability, of which `begun` is that it began with the last reading. θ has a `mean` and a
    `variance`, and the fault is expected to have lasted for the exposure `age`.
    """

    def __init__(self, onset: float, recovery: float, size: float, spread: float, walk: float) -> None:
        self.onset, self.recovery, self.size, self.spread, self.walk = onset, recovery, size, spread, walk
        self.signature = 1.0
        self.clear()

    def clear(self) -> None:
        self.chance = self.begun = self.age = 0.0
        self.mean, self.variance = self.size, self.spread**2

    def first_density(self, innovation: float, variance: float) -> float:
        return student_density(innovation - self.size * self.signature, variance + (self.spread * self.signature) ** 2)

    def weigh(self, innovation: float, variance: float) -> float:
        """Update θ, and multiply the chance by the innovation's density. Returns that product."""
        signature, prior = self.signature, self.spread**2
        error, whole = innovation - self.mean * signature, variance + self.variance * signature**2
        lasting = (self.chance - self.begun) * student_density(error, whole) if self.chance > self.begun else 0.0
        self.begun *= self.first_density(innovation, variance)
        self.chance = lasting + self.begun
        if self.chance > 0.0:
            share = self.begun / self.chance
            gain, first_gain = self.variance * signature / whole, prior * signature / (variance + prior * signature**2)
            old, new = self.mean + gain * error, self.size + first_gain * (innovation - self.size * signature)
            self.variance *= (1.0 - share) * (1.0 - gain * signature)
            self.variance += share * (prior * (1.0 - first_gain * signature) + (1.0 - share) * (new - old) ** 2)
            self.mean, self.age = old + share * (new - old), (1.0 - share) * self.age
        return self.chance


class FaultModel:
    """Call `predict` and then `weigh` for each reading. `healthy` is the probability of no fault."""

    def __init__(self, modes: list[FaultMode]) -> None:
        self.modes = modes
        self.clear()

    def clear(self) -> None:
        self.healthy = 1.0
        self.held, self.held_for, self.repeats, self.stuck = NAN, 0.0, 0, False
        for mode in self.modes:
            mode.clear()

    def predict(self, exposure: float) -> None:
        """After a long exposure each mode has its share in the long run, onset / (onset + recovery)."""
        begun = 0.0
        for mode in self.modes:
            renewed = 1.0 - 1.0 / (1.0 + (mode.onset + mode.recovery) * min(exposure, 1e9))
            mode.begun = renewed * mode.onset / (mode.onset + mode.recovery)
            begun += mode.begun
            mode.chance *= 1.0 - renewed
            mode.variance = min(mode.variance + mode.walk * exposure, mode.spread**2) if mode.walk else mode.variance
            mode.age += min(exposure, 1.0 / mode.recovery)
        self.healthy = 1.0
        for mode in self.modes:
            mode.chance = mode.chance * (1.0 - begun + mode.begun) + mode.begun
            self.healthy -= mode.chance
        self.healthy = max(self.healthy, 1e-12)

    def weigh(self, innovation: float, variance: float) -> float:
        """`variance` is the innovation's for a healthy source. Returns its probability density, over all the modes."""
        self.healthy *= student_density(innovation, variance)
        for mode in self.modes:
            mode.weigh(innovation, variance)
        return self.normalize()

    def normalize(self) -> float:
        total = self.healthy + 1e-300
        for mode in self.modes:
            total += mode.chance
        self.healthy /= total
        for mode in self.modes:
            mode.chance, mode.begun = mode.chance / total, mode.begun / total
        return total

    def is_stuck(self, reading: float, expected: float, variance: float) -> bool:
        """Whether the reading has stayed exactly the same, while what the other sources `expected` of it has not."""
        if reading != self.held:
            self.held, self.held_for, self.repeats, self.stuck = reading, expected, 0, False
        self.repeats += 1
        if self.repeats >= STUCK_READINGS and (expected - self.held_for) ** 2 > STUCK_SQUARE * variance:
            self.stuck = True
        return self.stuck

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.healthy = snapshot.number(self.healthy)
        self.held = snapshot.number(self.held)
        self.held_for = snapshot.number(self.held_for)
        self.repeats = snapshot.count(self.repeats)
        self.stuck = snapshot.flag(self.stuck)
        for mode in self.modes:
            mode.chance = snapshot.number(mode.chance)
            mode.age = snapshot.number(mode.age)
            mode.mean = snapshot.number(mode.mean)
            mode.variance = snapshot.number(mode.variance)
