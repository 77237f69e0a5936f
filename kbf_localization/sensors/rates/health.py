"""The fault model of a speed or turn rate that is checked against the source that leads its axis."""

from cython.cimports.libc.math import INFINITY, copysign, exp, fabs, sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.sensors.faults import FaultMode, FaultModel

# Sizes are in m/s or rad/s.
SLIP_ONSET, SLIP_DWELL = 0.01, 1.0  # a second, and s: wheels slip every minute or two, and briefly
SLIP_SPREAD = 0.5  # of a slip's size, and of its change in a second
SCALE_ONSET, SCALE_DWELL = 1e-4, 100.0  # a second, and s: a wrong scale is rare, and stays
LEAST_SCALE_ERROR = 0.5  # a smaller one is calibration
CLASH = 5.0  # standard deviations; a smaller offset is noise
AVERAGING_TIME = 0.2  # s, over which that noise is taken
MEMORY = 10.0  # m or rad of motion over which two sources are compared
MOVING = 0.1  # a slower rate may be a bias, and says nothing of sign or units


class RateHealth(FaultModel):
    """The source reads an offset (`slip`), or has a wrong sign or `scale`.

    `residual` is the recent mean innovation. The present fault has been plain to see for `clashed_for` seconds, last
    at `clashed_at`, and has added up to the distance or angle `disputed`. The source has `agreed_for` so many seconds
    of motion since. `own`, `other` and `both` are the recent integrals of its rate squared, the leader's squared, and
    their product.
    """

    def __init__(self) -> None:
        self.slip = FaultMode(SLIP_ONSET, 1.0 / SLIP_DWELL, 0.0, SLIP_SPREAD, SLIP_SPREAD**2)
        self.scale = FaultMode(SCALE_ONSET, 1.0 / SCALE_DWELL, 0.0, 2.0, 0.0)  # a wrong sign is an error of -2
        self.own = self.other = self.both = self.residual = self.clashed_for = self.disputed = 0.0
        self.clashed_at, self.agreed_for = -INFINITY, 0.0
        super().__init__([self.slip, self.scale])

    def weigh_rate(self, innovation: float, variance: float, white: float, expected: float, interval: float) -> bool:
        """Whether the source is plainly off. `white` is the part of the innovation's variance that averages out."""
        share = interval / (AVERAGING_TIME + interval)
        self.residual += (innovation - self.residual) * share
        least = CLASH * sqrt(max(variance - white, 0.0) + min(white, variance) * share / (2.0 - share))
        self.predict(interval)
        self.scale.signature = expected
        keep_from_zero(self.slip, least)
        keep_from_zero(self.scale, LEAST_SCALE_ERROR)
        self.weigh(innovation, variance)
        self.disputed = (self.disputed + innovation * interval) * (1.0 - self.healthy)
        clashes = self.healthy < 0.5 and 2.0 * fabs(self.residual) > least
        self.clashed_for = min(max(self.clashed_for + (interval if clashes else -interval), 0.0), SLIP_DWELL)
        return clashes

    def compare(self, own: float, other: float, interval: float) -> None:
        fastest = max(fabs(own), fabs(other))
        if fastest > MOVING:
            kept = exp(-fastest * interval / MEMORY)
            self.own = kept * self.own + own * own * interval
            self.other = kept * self.other + other * other * interval
            self.both = kept * self.both + own * other * interval

    def take_blame(self, accuser: "RateHealth") -> None:
        """Start from the same conflict, seen from the other side."""
        self.own, self.other, self.both = accuser.other, accuser.own, accuser.both
        self.healthy, self.slip.chance, self.scale.chance = accuser.healthy, accuser.slip.chance, accuser.scale.chance
        self.slip.mean, self.slip.variance = -accuser.slip.mean, accuser.slip.variance
        self.scale.mean, self.scale.variance = 0.0, self.scale.spread**2
        self.clashed_for, self.clashed_at, self.disputed = accuser.clashed_for, accuser.clashed_at, 0.0
        self.agreed_for = 0.0
        accuser.healthy, accuser.clashed_for, accuser.clashed_at = 1.0, 0.0, -INFINITY
        self.residual, accuser.residual = -accuser.residual, 0.0
        accuser.slip.clear()
        accuser.scale.clear()

    def save_or_restore(self, snapshot: Snapshot) -> None:
        FaultModel.save_or_restore(self, snapshot)
        self.own = snapshot.number(self.own)
        self.other = snapshot.number(self.other)
        self.both = snapshot.number(self.both)
        self.residual = snapshot.number(self.residual)
        self.disputed = snapshot.number(self.disputed)
        self.clashed_for = snapshot.number(self.clashed_for)
        self.agreed_for = snapshot.number(self.agreed_for)
        self.clashed_at = snapshot.number(self.clashed_at)


def keep_from_zero(mode: FaultMode, least: float) -> None:
    """A mode with no least size would fit a healthy source too, and keep it from being fused again."""
    if fabs(mode.mean) < least:
        mode.mean = copysign(least, mode.mean)
