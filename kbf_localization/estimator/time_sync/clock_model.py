"""What the sensors' header clock reads at a given time on the receive clock."""

from cython.cimports.libc.math import INFINITY, NAN, fabs

AHEAD = 0.5  # s that a stamp may lead its own receipt on one clock, as `/clock` comes in steps
LATE = 10.0  # s; further behind than this is another clock, not a slow link
BUCKET = 0.5  # s between corrections of the offset and the rate


class ClockModel:
    """header = anchor + rate · (received − anchor_received), or just `received` while the two are one clock.

    The anchor is the recent message that was quickest to arrive. The rate is not 1 when a bag or a
    simulator runs at its own pace beside a node on wall time.
    """

    def __init__(self, tolerance: float) -> None:
        self.tolerance = self.hold = tolerance
        self.heard = -INFINITY
        self.start(NAN, NAN)
        self.anchored, self.one_clock = False, True

    def start(self, stamp: float, received: float) -> None:
        self.anchored = True
        self.one_clock = self.agrees(stamp, received)
        self.newest = self.anchor = self.best = self.opened = self.agreed = stamp
        self.newest_received = self.anchor_received = self.best_received = self.opened_received = received
        self.rate = self.slope = self.slope_before = 1.0
        self.disagreements = 0

    def agrees(self, stamp: float, received: float) -> bool:
        return -self.tolerance <= stamp - received <= AHEAD

    def at(self, received: float) -> float:
        if self.one_clock:
            return received
        return self.anchor + self.rate * (min(received, self.heard + self.hold) - self.anchor_received)

    def latest_possible(self, received: float) -> float:
        """How far the stamps can have come, had every silence been a gap in the data and not a pause."""
        return self.newest + max(self.rate, 1.0) * max(received - self.newest_received, 0.0)

    def hear(self, received: float, period: float) -> None:
        """Any message. A long silence before it counts as a pause, until a stamp shows that time went on."""
        silence = received - self.heard
        if self.anchored and silence > self.hold:
            self.anchor_received += silence
            self.best_received += silence
        self.heard = max(self.heard, received)
        self.hold = max(self.tolerance, 2.0 * period / self.rate)

    def follow(self, stamp: float, received: float) -> None:
        """A stamp that can be trusted."""
        if self.agrees(stamp, received):
            self.one_clock, self.agreed, self.disagreements = True, stamp, 0
        elif self.one_clock and stamp > self.newest:
            self.disagreements += 1
            self.one_clock = self.disagreements < 3 or stamp - self.agreed <= self.tolerance
        if stamp <= self.newest:
            return
        self.newest, self.newest_received = stamp, received
        if stamp - self.anchor > self.rate * (received - self.anchor_received):
            self.anchor, self.anchor_received = stamp, received
        if not stamp - self.best < self.rate * (received - self.best_received):  # NaN in a new bucket
            self.best, self.best_received = stamp, received
        if received - self.opened_received >= BUCKET:
            self._close_bucket()

    def _close_bucket(self) -> None:
        slope = (self.newest - self.opened) / (self.newest_received - self.opened_received)
        # The median of three, so that one pause or skip does not count as a change of pace.
        rate = max(min(slope, self.slope), min(max(slope, self.slope), self.slope_before))
        self.rate = 1.0 if fabs(rate - 1.0) < 0.02 else rate
        self.slope_before, self.slope = self.slope, slope
        self.anchor, self.anchor_received, self.best = self.best, self.best_received, NAN
        self.opened, self.opened_received = self.newest, self.newest_received

    def shift(self, step: float) -> None:
        """The receive clock was set by `step`, and the stamps were not."""
        self.one_clock = not self.anchored
        self.heard += step
        self.newest_received += step
        self.anchor_received += step
        self.best_received += step
        self.opened_received += step
