"""When to tick, and at what time each message counts as received: on the wall clock or on `/clock`."""

import math
import struct
import time
from bisect import bisect_right
from collections.abc import Callable

import cython
from cython.cimports.libc.math import floor
from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.nodes.common.rclpy_private import Arrival, RawSubscription, by_time, publisher_counter
from kbf_localization.records.diagnostics import Diagnostic

Tick = Callable[[float], None]
Drain = Callable[[list[Arrival]], None]

CLOCK_TOPIC = "/clock"
LONGEST_WAIT = 0.1  # s; queues are emptied and signals heeded this often, however low the rate
PATIENCE = 2.0  # s of wall time without /clock before it counts as absent or paused
LONGEST_STEP = 10.0  # s; the ticks of a longer leap of /clock are skipped
ROUNDING = 1e-6  # s


class WallTime:
    def __init__(self, node: Node, rate: float, tick: Tick) -> None:
        self.rate = rate
        self._count_clocks, self._tick = publisher_counter(node, CLOCK_TOPIC), tick
        self._due = time.monotonic()

    @property
    def now(self) -> float:
        return time.time()

    def wait(self) -> None:
        _sleep(self._due - time.monotonic())

    def advance(self, drain: Drain) -> None:
        """Feed what has arrived, in order, and tick if it is time."""
        arrivals: list[Arrival] = []
        drain(arrivals)
        arrivals.sort(key=by_time)
        for received, feed, data in arrivals:
            feed(data, received)
        late = time.monotonic() - self._due
        if late >= 0:
            self._due += (1 + int(late * self.rate)) / self.rate
            self._tick(time.time())

    def findings(self) -> list[Diagnostic]:
        return [diagnose("clock_unused", "clock")] if self._count_clocks() else []

    def close(self) -> None:
        pass


class SimulatedTime:
    """Ticks at whole multiples of 1/rate, as `kbf replay` does.

    A message counts as received at the `/clock` value that arrived last before it, so the result depends on the
    order of arrival alone and not on when this process happened to wake.
    """

    def __init__(self, node: Node, rate: float, tick: Tick) -> None:
        self.rate = rate
        self.now = 0.0
        self._tick = tick
        self._clock = RawSubscription(node, Clock, CLOCK_TOPIC, self._set_clock)
        self._held: list[Arrival] = []
        self._started = self._flowing = False
        self._step = math.inf
        self._heard = time.monotonic()

    def wait(self) -> None:
        """Let a fine clock queue up until the next tick should be in it, rather than wake for every message."""
        if self._flowing and 0 <= self._step < 0.5 / self.rate:
            _sleep(self._next_tick(self.now) / self.rate - self.now + self._step)
        else:
            self._clock.wait(LONGEST_WAIT)

    def advance(self, drain: Drain) -> None:
        """Play clock and messages in order up to the newest clock. Later ones wait: one may have come between."""
        clocks: list[Arrival] = []
        self._clock.drain(clocks)
        arrivals = self._held + clocks
        drain(arrivals)
        arrivals.sort(key=by_time)
        self._flowing = bool(clocks)
        if clocks and not self._started:
            self._started = True
            self.now = _seconds(clocks[0][2]) - 2 * ROUNDING
        until = clocks[len(clocks) - 1][0] if clocks else time.time() - PATIENCE
        ready = bisect_right(arrivals, until, key=by_time)
        self._held = arrivals[ready:]
        before = self.now
        for _, feed, data in arrivals[:ready] if self._started else ():
            feed(data, self.now)
        if self.now != before:  # a paused simulator may keep repeating its time
            self._heard = time.monotonic()

    def findings(self) -> list[Diagnostic]:
        if time.monotonic() - self._heard < PATIENCE:
            return []
        return [diagnose("clock_paused" if self._started else "no_clock", "clock", now=self.now)]

    def close(self) -> None:
        self._clock.close()

    def _next_tick(self, after: float) -> int:
        return cython.cast(cython.longlong, floor((after + ROUNDING) * self.rate)) + 1

    def _set_clock(self, data: bytes, previous: float) -> None:
        self.now = _seconds(data)
        self._step = self.now - previous
        if not 0 <= self._step <= LONGEST_STEP:
            previous = self.now - 2 * ROUNDING
        for tick in range(self._next_tick(previous), self._next_tick(self.now)):
            self._tick(tick / self.rate)


def _sleep(seconds: float) -> None:
    time.sleep(min(max(seconds, 0.0), LONGEST_WAIT))


def _seconds(clock: bytes) -> float:
    seconds, nanoseconds = struct.unpack_from("<iI" if clock[1] & 1 else ">iI", clock, 4)
    return seconds + nanoseconds / 1e9
