"""How one sensor's stamps have behaved, and what to tell the user about them."""

from cython.cimports.libc.math import INFINITY, NAN, fabs

from kbf_localization.diagnostics.catalogue import diagnose, lead
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.settings.schema import SensorSettings

CONFIRM = 0.25  # s that three or more stamps must keep to a story before it is believed
LONGEST_PERIOD = 5.0  # s; a longer gap is an outage


class StampMonitor:
    """`dissent` counts the latest stamps that were out of line, all by about `offset`."""

    def __init__(self, settings: SensorSettings) -> None:
        self.settings = settings
        self.configured_delay = settings.delay
        self.on_receipt = settings.stamp == "receipt"
        self.trusted = self.frozen = self.restamped = False
        self.received = self.seen = self.newest = -INFINITY
        self.period = self.delay = self.last = self.repeated_since = self.dissent_since = NAN
        self.lead = self.offset = 0.0
        self.dissent = self.strays = self.repeats = self.delays = 0

    def note(self, stamp: float, received: float, now: float) -> None:
        gap = now - self.seen
        if 0.0 < gap < INFINITY:  # the longest recent gap, since some sensors send in bursts
            self.period = self.period - 0.1 * gap if self.period > 1.1 * gap else min(gap, LONGEST_PERIOD)
        self.received, self.seen = received, now
        if stamp != self.last:
            self.last, self.repeated_since, self.repeats, self.frozen = stamp, now, 0, False
        self.repeats += 1

    def stuck(self, now: float, duration: float) -> bool:
        return self.repeats >= 3 and now - self.repeated_since > duration

    def live(self, now: float) -> bool:
        return now - self.seen < CONFIRM + 2.0 * (self.period if self.period > 0.0 else 1.0)

    def accept(self, stamp: float, received: float) -> None:
        self.trusted, self.restamped, self.dissent = True, False, 0
        self.newest = max(self.newest, stamp)
        self.lead = max(stamp - received, 0.0)

    def record_delay(self, delay: float) -> None:
        self.delays += 1
        self.delay = delay if self.delays == 1 else self.delay + (delay - self.delay) / min(self.delays, 100)

    def disagree(self, offset: float, now: float, tolerance: float) -> bool:
        """Count a stamp that is out of line, and say whether this has gone on for long enough to act on."""
        if self.dissent == 0 or fabs(offset - self.offset) > tolerance:
            self.dissent, self.dissent_since = 0, now
        self.dissent += 1
        self.offset = offset
        return self.dissent >= 3 and now - self.dissent_since >= CONFIRM

    def finding(self, window: float, ahead: float) -> Diagnostic | None:
        name, topic, case = self.settings.name, self.settings.topic, ".restamped" if self.restamped else ""
        if self.frozen:
            return diagnose(f"stamps_frozen{case}", name, topic=topic, stamp=f"{self.last:.3f}".removesuffix(".000"))
        if self.restamped and not self.trusted:
            return diagnose("stamps_offset.restamped", name, topic=topic, lead=lead(self.offset))
        if self.delay > max(window, ahead):
            return diagnose(f"stamps_late{case}", name, topic=topic, lead=lead(-self.delay))
        if self.delay < -ahead:
            return diagnose(f"stamps_offset{case}", name, topic=topic, lead=lead(-self.delay))
        if self.strays:
            stray = "stamps_stray" if self.strays > 1 else "stamps_stray.once"
            return diagnose(stray, name, topic=topic, count=self.strays, lead=lead(self.offset))
        return None
