"""What has become of one sensor's messages."""

from cython.cimports.libc.math import INFINITY

RECENT = 100  # messages


class Health:
    """Counts since the start, and the `recent_drops` share. Times are on the receive clock."""

    heard: int
    received: int
    fused: int
    recent_drops: float

    def __init__(self) -> None:
        self.dropped: dict[str, int] = {}
        self.first_heard = self.last_heard = -INFINITY
        self.last_reason = ""

    def hear(self, received: float) -> None:
        if received < self.last_heard - 1.0 or self.heard == 0:  # the clock has started, or started again
            self.first_heard, self.last_heard, self.heard = received, received, 0
        self.last_heard = max(self.last_heard, received)
        self.heard += 1

    def judge(self, reason: str | None) -> None:
        self.received += 1
        if reason is None:
            self.fused += 1
        else:
            self.dropped[reason] = self.dropped.get(reason, 0) + 1
            self.last_reason = reason
        self.recent_drops += ((reason is not None) - self.recent_drops) / min(self.received, RECENT)

    def rate(self) -> float | None:
        span = self.last_heard - self.first_heard
        return (self.heard - 1) / span if span > 0.0 else None
