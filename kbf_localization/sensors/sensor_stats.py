"""What has become of one sensor's messages."""

from collections import deque

from cython.cimports.libc.math import INFINITY

from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.base import NO_POSE
from kbf_localization.sensors.landmarks.slam import UNPLACED

RECENT = 100  # messages
SAMPLE_EVERY = 16


class SensorStats:
    """Counts since the start, and the `recent_drops` share. Times are on the receive clock.

    `samples` has a few of the recent measurements. A silence is not a gap unless it is longer than `patience`.
    """

    heard: int
    received: int
    fused: int
    recent_drops: float
    gaps: int
    longest_gap: float

    def __init__(self, patience: float) -> None:
        self.patience = patience
        self.samples: deque[Measurement] = deque(maxlen=16)
        self.dropped: dict[str, int] = {}
        self.dropped_at: dict[str, float] = {}
        self.first_heard = self.last_heard = -INFINITY
        self.last_reason = ""

    def hear(self, measurement: Measurement) -> None:
        received = measurement.received
        if received < self.last_heard - 1.0 or self.heard == 0:  # the clock has started, or started again
            self.first_heard, self.last_heard, self.heard = received, received, 0
        if self.is_gap(received - self.last_heard):
            self.gaps += 1
            self.longest_gap = max(self.longest_gap, received - self.last_heard)
        if self.heard % SAMPLE_EVERY == 0:
            self.samples.append(measurement)
        self.last_heard = max(self.last_heard, received)
        self.heard += 1

    def is_gap(self, silence: float) -> bool:
        """Whether a silence is also longer than five of the usual periods."""
        return silence > self.patience and silence * (self.heard - 1) > 5.0 * (self.last_heard - self.first_heard) > 0.0

    def judge(self, reason: str | None) -> None:
        self.received += 1
        if reason is None:
            self.fused += 1
        else:
            self.dropped[reason] = self.dropped.get(reason, 0) + 1
            self.last_reason = reason
            self.dropped_at[reason] = self.last_heard
        wasted = reason is not None and reason not in (UNPLACED, NO_POSE)  # neither is the sensor's fault
        self.recent_drops += (wasted - self.recent_drops) / min(self.received, RECENT)

    def rate(self) -> float | None:
        span = self.last_heard - self.first_heard
        return (self.heard - 1) / span if span > 0.0 else None
