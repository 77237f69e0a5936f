"""The fault model of the path between one sensor and one landmark.

A path's exposure is the seconds plus the metres travelled, since people move in time and racks stand in place.
"""

import cython
from cython.cimports.libc.math import M_PI, sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.models.measurement.nlos import MOVED_DWELL, MOVED_ONSET, MOVED_SPREAD, ROUGHNESS
from kbf_localization.sensors.faults import FaultMode, FaultModel
from kbf_localization.sensors.landmarks.nlos_rates import NlosRates

if not cython.compiled:
    from kbf_localization.core.robust import student_density
    from kbf_localization.models.measurement.nlos import excess_density

MOVED_WALK = 0.2**2  # m² by which a moved landmark's range error changes in a metre
# A fault has a least size. A smaller offset is the pose's or the drift's, and only fusing the range can remove it.
LEAST_EXCESS, LEAST_MOVE = 0.15, 0.5  # m
PLAIN_EXCESS, PLAIN_FAULT = 1.5, 4.0  # standard deviations of the reading's noise, and of the prediction
UNSEEN_ONSET = 0.3  # share of the blockages that begin with no step in the range, but with lost packets
MOST_SHARING = 60.0  # readings that are taken to share one excess range
STEADY_SQUARE = 3.0**2  # squared standard deviations within which an offset is the same one


class NlosMode(FaultMode):
    """`needs_excess` falls from 1 as lost packets become able to tell of a blocked path by themselves."""

    needs_excess: float

    def first_density(self, innovation: float, variance: float) -> float:
        unseen = UNSEEN_ONSET * (1.0 - self.needs_excess) * student_density(innovation, variance)
        return excess_density(innovation, variance) + unseen


class LandmarkHealth(FaultModel):
    """The path is blocked (`nlos`), or the landmark has `moved`, which covers a wrong id and a range that reads short.

    It has been faulty for the exposure `faulty_for`, and off by about `steady_offset` for `steady_for` of that
    on the move. The `largest` offset so far shows whether the fault could have been the drift's.
    """

    exposure: float

    def __init__(self) -> None:
        self.nlos = NlosMode(1.0, 1.0, 0.0, MOVED_SPREAD, 0.0)
        self.moved = FaultMode(MOVED_ONSET, 1.0 / MOVED_DWELL, 0.0, MOVED_SPREAD, MOVED_WALK)
        super().__init__([self.nlos, self.moved])

    def clear(self) -> None:
        FaultModel.clear(self)
        self.steady_offset = self.steady_readings = self.steady_for = self.faulty_for = self.largest = 0.0

    def expose(self, elapsed: float, travelled: float, rates: NlosRates) -> None:
        """Go on to the next reading, and weigh whether any were lost on the way."""
        nlos, self.exposure = self.nlos, elapsed + travelled
        if self.healthy < 0.5:
            self.faulty_for += min(self.exposure, 1.0 / rates.recovery)
            self.steady_for += min(self.exposure, 2.0 * travelled, 1.0 / rates.recovery)
        nlos.onset, nlos.recovery = rates.onset, rates.recovery
        nlos.walk = nlos.scatter = (ROUGHNESS * nlos.mean) ** 2
        self.predict(self.exposure)
        odds = rates.loss_odds(self.exposure)
        nlos.chance, nlos.begun, nlos.needs_excess = nlos.chance * odds, nlos.begun * odds, rates.needs_excess()
        self.normalize()

    def weigh_range(self, innovation: float, variance: float, noise: float) -> float:
        """`noise` is the part of the innovation's `variance` that is the reading's own."""
        nlos, moved, doubt = self.nlos, self.moved, PLAIN_FAULT * sqrt(max(variance - noise, 0.0))
        nlos.mean = max(nlos.mean, nlos.needs_excess * max(LEAST_EXCESS, PLAIN_EXCESS * sqrt(noise), doubt))
        least = max(LEAST_MOVE, PLAIN_FAULT * sqrt(variance))
        if abs(moved.mean) < least and self.largest < MOVED_SPREAD:
            moved.mean, moved.variance = least if moved.mean > 0.0 else -least, min(moved.variance, variance)
        density = self.weigh(innovation, variance)
        if self.healthy > 0.5:
            self.faulty_for = self.largest = 0.0
        elif self.outlasts_nlos(self.faulty_for, 1.0):
            self.largest = max(self.largest, abs(self.offset()))
        if self.healthy > 0.5 or (self.offset() - self.steady_offset) ** 2 > STEADY_SQUARE * variance:
            self.steady_for = self.steady_readings = 0.0
        self.steady_readings += 1.0
        self.steady_offset += (innovation - self.steady_offset) / self.steady_readings
        return density

    def weigh_bearing(self, innovation: float, variance: float) -> None:
        """A moved landmark may still lie in the same direction, or in any."""
        density = student_density(innovation, variance)
        self.healthy *= density
        self.nlos.chance *= density
        self.moved.chance *= 0.5 * (density + 0.5 / M_PI)
        self.normalize()

    def hidden_variance(self) -> float:
        """What a blockage that no range shows may add to one that is fused. All those of one blockage share it."""
        sharing = MOST_SHARING / max(1.0, MOST_SHARING * self.nlos.recovery * self.exposure)
        return sharing * (1.0 - self.nlos.needs_excess**4) * self.nlos.chance * self.nlos.mean**2

    def offset(self) -> float:
        return self.nlos.mean if self.nlos.chance > self.moved.chance else self.moved.mean

    def outlasts_nlos(self, exposure: float, dwells: float) -> bool:
        return exposure * self.nlos.recovery > dwells

    def save_or_restore(self, snapshot: Snapshot) -> None:
        FaultModel.save_or_restore(self, snapshot)
        self.nlos.recovery = snapshot.number(self.nlos.recovery)
        self.steady_offset = snapshot.number(self.steady_offset)
        self.steady_readings = snapshot.number(self.steady_readings)
        self.steady_for = snapshot.number(self.steady_for)
        self.largest = snapshot.number(self.largest)
        self.faulty_for = snapshot.number(self.faulty_for)
