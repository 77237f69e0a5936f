"""How often one sensor's paths become blocked and clear again, and how many packets each kind of path loses.

These are the parameters of a hidden Markov model, learned by online expectation-maximisation (Cappé, 2011). Lost
packets tell of a blocked path even where the pose is in doubt, and where the excess range is within the noise.
"""

from cython.cimports.libc.math import sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.models.measurement.nlos import USUAL_DWELL, USUAL_SHARE
from kbf_localization.sensors.faults import FaultMode

LONGEST_DWELL = 60.0  # exposure for which a path stays blocked in the longest aisle
LEAST_SHARE = 0.002  # of the paths that are taken to be blocked, however few have been
MEMORY = 600.0  # exposure, over all paths, from which the rates are learned
BLOCKED_LOSS, LEAST_LOSS = 0.3, 0.01  # share of the packets that a blocked path loses at first, and that any path does
LOSS_PROOF, LOSS_MEMORY = 30.0, 200.0  # readings from which a loss is known, and over which it is learned
GAP = 1.5  # periods between two readings of one path, beyond which one was lost
PERIOD_STEP, PERIOD_QUANTILE = 0.07, 0.3  # a path's period is a low quantile of those times, found in relative steps


class NlosRates:
    """`onset` and `recovery` are per exposure. The last reading came after a gap if it `missed` one."""

    missed: bool
    period: float
    clear_loss: float
    clear_readings: float

    def __init__(self) -> None:
        self.onset, self.recovery = USUAL_SHARE / USUAL_DWELL, 1.0 / USUAL_DWELL
        self.share, self.blocked_loss = USUAL_SHARE, BLOCKED_LOSS

    def hear(self, elapsed: float) -> None:
        """Take the time since the same path's last reading."""
        self.missed = 0.0 < GAP * self.period < elapsed
        if 0.0 < elapsed < USUAL_DWELL:
            step = max(PERIOD_STEP, 1.0 / (2.0 + self.clear_readings)) * (PERIOD_QUANTILE - (elapsed <= self.period))
            self.period = self.period * (1.0 + step) if self.period else elapsed

    def loss_tells(self) -> bool:
        return self.period > 0.0 and self.clear_readings > LOSS_PROOF and self.blocked_loss > self.clear_loss

    def loss_odds(self, exposure: float) -> float:
        """The likelihood ratio of the last gap, or of its absence, on a blocked path over a clear one."""
        if exposure >= USUAL_DWELL or not self.loss_tells():
            return 1.0
        return (self.blocked_loss - (not self.missed)) / (self.clear_loss - (not self.missed))

    def needs_excess(self) -> float:
        return sqrt(sqrt(self.clear_loss / self.blocked_loss)) if self.loss_tells() else 1.0

    def learn(self, nlos: FaultMode, recovered: float, exposure: float, innovation: float) -> None:
        if exposure >= USUAL_DWELL:  # so long a gap may hide several changes
            return
        lost, gain = abs(self.missed - LEAST_LOSS), exposure / MEMORY
        if innovation < 0.0:  # no blocked path reads short, so this owes nothing to what the losses have shown
            self.clear_readings = min(self.clear_readings + 1.0, LOSS_MEMORY)
            self.clear_loss += (lost - self.clear_loss) / self.clear_readings
        self.blocked_loss += (lost - self.blocked_loss) * nlos.chance / LOSS_MEMORY
        self.onset = max(self.onset * (1.0 - gain) + nlos.begun / MEMORY, LEAST_SHARE / USUAL_DWELL)
        self.share += (nlos.chance - self.share) * gain
        surplus = recovered - self.recovery * (nlos.chance - nlos.begun + recovered) * exposure
        self.recovery += surplus / (MEMORY * (self.share + USUAL_SHARE))
        self.recovery = min(max(self.recovery, 1.0 / LONGEST_DWELL), 1.0)

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.onset = snapshot.number(self.onset)
        self.recovery = snapshot.number(self.recovery)
        self.share = snapshot.number(self.share)
        self.period = snapshot.number(self.period)
        self.clear_readings = snapshot.number(self.clear_readings)
        self.clear_loss = snapshot.number(self.clear_loss)
        self.blocked_loss = snapshot.number(self.blocked_loss)
