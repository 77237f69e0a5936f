"""The heading from motion: the turn that lays the odometry's path on the path of the position readings.

This is the Procrustes problem in the plane, with fading memory: the turn is the angle of Σ conj(local) read, about
their means.
"""

import cmath
import math
from typing import NamedTuple

VAGUE_HEADING = 0.3**2  # rad², beyond which a filter's straight line does not hold
MEMORY = 30.0  # s
ODOMETRY_TURN = 0.05**2  # rad² by which the odometry's own heading may be out over that time


class TrackAlignment(NamedTuple):
    """Fading means of the two paths, as complex numbers, and sums of products about those means."""

    time: float = -math.inf
    span: float = 0.0
    weight: float = 0.0
    local: complex = 0j
    read: complex = 0j
    local_square: float = 0.0
    read_square: float = 0.0
    product: complex = 0j

    def added(self, time: float, local: complex, read: complex) -> "TrackAlignment":
        kept = math.exp((self.time - time) / MEMORY)
        weight = kept * self.weight + 1.0
        step, read_step, share = local - self.local, read - self.read, 1.0 - 1.0 / weight
        return TrackAlignment(
            time,
            min(self.span + time - self.time, MEMORY) if self.weight else 0.0,
            weight,
            self.local + step / weight,
            self.read + read_step / weight,
            kept * self.local_square + share * abs(step) ** 2,
            kept * self.read_square + share * abs(read_step) ** 2,
            kept * self.product + share * step.conjugate() * read_step,
        )

    def heading(self, local_yaw: float, white: float, wander: float) -> tuple[float, float]:
        """The heading and its variance, for readings with `white` noise that `wander` by a variance a second."""
        if self.weight < 1.6 or not self.product:
            return 0.0, math.inf
        misfit = (self.local_square + self.read_square - 2.0 * abs(self.product)) / (2.0 * self.weight - 3.0)
        noise = max(white, misfit) + wander * self.span * self.weight / 10.0
        return local_yaw + cmath.phase(self.product), noise / min(self.local_square, abs(self.product)) + ODOMETRY_TURN
