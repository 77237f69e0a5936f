"""Finds the heading of a base that only an IMU and position fixes describe."""

from cython.cimports.libc.math import atan2, exp, fabs

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.snapshot import Snapshot

FAST, SLOW = 0.4, 3.0  # s; the band of accelerations that is used, above noise and below tilt and bias
SHAKING = 0.15  # m²/s³ of it over which an unknown heading's variance may fall by a factor of e
EVIDENCE = 0.3  # m²/s³ from which the heading is checked
WRONG = 0.8  # rad


class InMotionAlignment:
    """A linear filter settles on the first heading that half fits. So its variance is held at a `floor` until the
    base has been shaken enough, and the level acceleration that the IMU reports is compared with the one that the
    filter ends up with. If the two keep pointing different ways, the angle between them is the heading's error.

    `fast` and `slow` are running means of the IMU's x and y, then of the filter's.
    """

    fast: list[float]
    slow: list[float]

    def __init__(self) -> None:
        self.floor = self.shaking = 0.0
        self.unproven = False
        self.restart()

    def start(self, variance: float) -> None:
        """The heading has been set, with this variance. One that was given is left to the filter."""
        self.unproven = variance > 0.5**2
        self.floor = variance * self.unproven
        self.restart()

    def restart(self) -> None:
        self.energy = self.along = self.across = 0.0
        for i in range(4):
            self.fast[i] = self.slow[i] = 0.0

    def follow(self, accelerations: Doubles, speed: float, dt: float) -> float:
        """The angle to turn the heading by, or 0. A `speed` measured in the base's frame shows the heading too."""
        for i in range(4):
            self.fast[i] += (accelerations[i] - self.fast[i]) * dt / (FAST + dt)
            self.slow[i] += (self.fast[i] - self.slow[i]) * dt / (SLOW + dt)
        x, y = self.fast[0] - self.slow[0], self.fast[1] - self.slow[1]
        true_x, true_y = self.fast[2] - self.slow[2], self.fast[3] - self.slow[3]
        self.shaking = max(x * x + y * y - 0.01, 0.0)
        self.floor *= exp(-(self.shaking / SHAKING + speed) * dt)
        kept = exp(-dt / 10.0)
        self.energy = kept * self.energy + self.shaking * dt
        self.along = kept * self.along + (x * true_x + y * true_y) * dt
        self.across = kept * self.across + (x * true_y - y * true_x) * dt
        error = atan2(self.across, self.along)
        if (
            not self.unproven
            or self.energy < EVIDENCE
            or fabs(error) < WRONG
            or self.along**2 + self.across**2 < 0.1 * self.energy**2
        ):
            return 0.0
        self.restart()
        self.floor = max(self.floor, 1.0)
        return error

    def save_or_restore(self, snapshot: Snapshot) -> None:
        snapshot.numbers(self.fast, 4)
        snapshot.numbers(self.slow, 4)
        self.unproven = snapshot.flag(self.unproven)
        self.floor = snapshot.number(self.floor)
        self.shaking = snapshot.number(self.shaking)
        self.energy = snapshot.number(self.energy)
        self.along = snapshot.number(self.along)
        self.across = snapshot.number(self.across)
