"""The fault model of the path between one sensor and one landmark."""

import cython
from cython.cimports.libc.math import M_PI, sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.knobs import K
from kbf_localization.models.measurement.nlos import USUAL_SHARE
from kbf_localization.sensors.faults import FaultMode, FaultModel

if not cython.compiled:
    from kbf_localization.core.robust import student_density
    from kbf_localization.models.measurement.nlos import excess_density

# A path's exposure is the seconds plus the metres travelled, since people move in time and racks stand in place.
USUAL_DWELL = K("dwell", 10.0)  # exposure for which a path stays blocked, until it has been learned
LONGEST_DWELL = K("longest", 60.0)  # the longest aisle
LEAST_SHARE = K("least", 0.002)  # of the paths that are taken to be blocked, however few have been
MEMORY = K("memory", 600.0)  # exposure, over all paths, from which the share and the dwell are learned
ROUGHNESS = K("rough", 0.15)  # of an excess range: its scatter, and its change in a metre
MOVED_ONSET, MOVED_DWELL = K("mon", 1e-4), 100.0  # a landmark is seldom moved or misnamed, and then stays so
MOVED_SPREAD = 3.0  # m by which its range is then off
MOVED_WALK = 0.2**2  # m² for each metre travelled, as that offset changes with the view
STEADY_SQUARE = 2.0**2  # squared standard deviations within which an offset is the same one


class NlosRates:
    """How often one sensor's paths become blocked and clear again: online expectation-maximisation (Baum-Welch)."""

    def __init__(self) -> None:
        self.onset, self.recovery = USUAL_SHARE / USUAL_DWELL, 1.0 / USUAL_DWELL
        self.share = USUAL_SHARE
        self.clear_loss, self.blocked_loss = K("l0", 0.05), K("l1", 0.3)
        self.period, self.missed = 0.0, False

    def hear(self, elapsed: float) -> None:
        """A path's usual `period` is a low quantile of the times between its readings."""
        self.missed = 1.5 * self.period < elapsed and self.period > 0.0
        if 0.0 < elapsed < USUAL_DWELL:
            self.period = self.period * (1.02 if elapsed > self.period else 0.95) if self.period else elapsed

    def learn(self, health: "LandmarkHealth", exposure: float) -> None:
        if exposure < USUAL_DWELL:  # a longer gap may hide several changes
            nlos, gain = health.nlos, exposure / MEMORY
            blocked = nlos.chance - nlos.begun + health.recovered
            self.onset = max(self.onset * (1.0 - gain) + nlos.begun / MEMORY, LEAST_SHARE / USUAL_DWELL)
            self.clear_loss += (0.01 + 0.98 * self.missed - self.clear_loss) * health.healthy / LOSS_MEMORY
            self.blocked_loss += (0.01 + 0.98 * self.missed - self.blocked_loss) * nlos.chance / LOSS_MEMORY
            self.share += (nlos.chance - self.share) * gain
            surplus = health.recovered - self.recovery * blocked * exposure
            self.recovery += surplus / (MEMORY * (self.share + USUAL_SHARE))
            self.recovery = min(max(self.recovery, 1.0 / LONGEST_DWELL), 1.0)

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.onset = snapshot.number(self.onset)
        self.recovery = snapshot.number(self.recovery)
        self.share = snapshot.number(self.share)
        self.period = snapshot.number(self.period)
        self.clear_loss = snapshot.number(self.clear_loss)
        self.blocked_loss = snapshot.number(self.blocked_loss)


class NlosMode(FaultMode):
    def first_density(self, innovation: float, variance: float) -> float:
        return excess_density(innovation, variance)


class LandmarkHealth(FaultModel):
    """The path is blocked (`nlos`), or the landmark has `moved`, which covers a wrong id and a range that reads short.

    A fault's `offset` has been about `steady_offset` for the exposure `steady_for`.
    """

    def __init__(self) -> None:
        self.nlos = NlosMode(1.0, 1.0, 0.0, MOVED_SPREAD, 0.0)
        self.moved = FaultMode(MOVED_ONSET, 1.0 / MOVED_DWELL, 0.0, MOVED_SPREAD, MOVED_WALK)
        super().__init__([self.nlos, self.moved])

    def clear(self) -> None:
        FaultModel.clear(self)
        self.steady_offset = self.steady_for = self.faulty_for = 0.0

    def expose(self, exposure: float, rates: NlosRates) -> None:
        nlos = self.nlos
        self.faulty_for += min(exposure, USUAL_DWELL) * (self.healthy < 0.5)
        nlos.onset, nlos.recovery = rates.onset, rates.recovery
        nlos.walk = nlos.scatter = (ROUGHNESS * nlos.mean) ** 2
        self.predict(exposure)
        if (
            exposure < USUAL_DWELL and rates.period and rates.blocked_loss > rates.clear_loss
        ):  # a blocked path loses more packets
            odds = (rates.blocked_loss - (not rates.missed)) / (rates.clear_loss - (not rates.missed))
            nlos.chance, nlos.begun = nlos.chance * odds, nlos.begun * odds
            self.normalize()
        self.steady_for += min(exposure, USUAL_DWELL)

    def weigh_range(self, innovation: float, variance: float, noise: float) -> float:
        """`noise` is the part of the innovation's `variance` that is the reading's own."""
        doubt = K_DOUBT * sqrt(max(variance - noise, 0.0))
        self.nlos.mean = max(self.nlos.mean, max(K_LEAST, K_FLOOR * sqrt(noise)), doubt)
        least = max(K_MOVED, 5.0 * sqrt(noise), doubt)
        if abs(self.moved.mean) < least:
            self.moved.mean = least if self.moved.mean > 0.0 else -least
            self.moved.variance = min(self.moved.variance, 0.04 * least * least)
        density = self.weigh(innovation, variance)
        if self.healthy > 0.5:
            self.faulty_for = 0.0
        if self.healthy > 0.5 or (self.offset() - self.steady_offset) ** 2 > STEADY_SQUARE * variance:
            self.steady_offset, self.steady_for = self.offset(), 0.0
        return density

    def weigh_bearing(self, innovation: float, variance: float) -> None:
        density = student_density(innovation, variance)
        self.healthy *= density
        self.nlos.chance *= density
        self.moved.chance *= 0.5 * density + 0.25 / M_PI
        self.normalize()

    def offset(self) -> float:
        return self.nlos.mean if self.nlos.chance > self.moved.chance else self.moved.mean

    def outlasts_nlos(self, exposure: float, dwells: float) -> bool:
        return exposure * self.nlos.recovery > dwells

    def save_or_restore(self, snapshot: Snapshot) -> None:
        FaultModel.save_or_restore(self, snapshot)
        self.nlos.recovery = snapshot.number(self.nlos.recovery)
        self.steady_offset = snapshot.number(self.steady_offset)
        self.steady_for = snapshot.number(self.steady_for)
        self.faulty_for = snapshot.number(self.faulty_for)


LOSS_MEMORY = K("lm", 200.0)
K_DOUBT, K_LEAST = K("doubt", 4.0), K("le", 0.15)
K_MOVED = K("moved", 0.5)
K_FLOOR = K("floor", 1.5)
