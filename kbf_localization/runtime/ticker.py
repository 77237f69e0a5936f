"""The inner loop of a replay: each message goes to its feed, after the ticks that are due before it."""

from collections.abc import Callable, Iterable

from cython.cimports.libc.math import INFINITY, floor

from kbf_localization.records.estimate import INITIALIZING, Estimate

# A longer silence is a jump of the recorder's clock, which may be decades long, and gets no ticks.
MAX_SILENCE = 600.0


class Ticker:
    """Calls `tick(now)` at whole multiples of 1 / `rate`, and gives each estimate that comes of it to `write`.

    `look(now)` follows one tick in `ticks_a_look`. `statuses` has the tick at which each status began. `silences` are
    the length and the end of each gap that got no ticks. `now` is the latest message's time.
    """

    def __init__(
        self,
        rate: float,
        tick: Callable[[float], Estimate | None],
        write: Callable[[Estimate], None],
        look: Callable[[float], None],
        ticks_a_look: int,
    ) -> None:
        self.rate, self.tick, self.write = rate, tick, write
        self.look, self.ticks_a_look = look, ticks_a_look
        self.status = INITIALIZING
        self.statuses = [(0, self.status)]
        self.ticks = self.rows = self.messages = 0
        self.now = -INFINITY
        self.silences: list[tuple[float, float]] = []

    def run(self, messages: Iterable[tuple[str, float, bytes]], feeds: dict[str, Callable]) -> None:
        number, due = 0.0, -INFINITY
        for topic, received, data in messages:
            self.now = received
            if self.now - due > MAX_SILENCE:
                if self.ticks:
                    self.silences.append((self.now - due, self.now))
                number = floor(self.now * self.rate)
                number += number / self.rate < self.now
                due = number / self.rate
            while due < self.now:
                estimate = self.tick(due)
                if estimate is not None:
                    self.rows += 1
                    self.write(estimate)
                    if estimate.status != self.status:
                        self.status = estimate.status
                        self.statuses.append((self.ticks, self.status))
                if self.ticks % self.ticks_a_look == 0:
                    self.look(due)
                self.ticks += 1
                number += 1.0
                due = number / self.rate
            feeds[topic](data, received)
            self.messages += 1
