"""What one stream of rate readings says about itself, with no filter involved."""

from cython.cimports.libc.math import INFINITY, fabs, sqrt

from kbf_localization.core.snapshot import Tape

LEAST_JITTER = 1e-6  # (m/s)² or (rad/s)²
LEAST_AGILITY = 1e-3  # the same, per second
TREND_TIME = 0.25  # s
REST_TIME = 0.5  # s
CREEP = 0.02  # m/s or rad/s; however noisy the readings, a faster mean is motion


class Signal:
    """Tracks `jitter`, the variance of the white noise, and `agility`, how fast the true rate changes.

    `plateau` follows the reading only when it really changes. Calibration is regressed on that: on the reading itself,
    noise would pass for excitation, and on a steady circle a scale and a bias would run away together.

    No robot passes `limit`, or changes its rate faster than a random walk of strength `nimbleness`.
    """

    trend: float
    plateau: float
    offered: float
    last: float
    before_last: float
    creep: float
    streak: int
    count: int

    def __init__(self, jitter: float, limit: float, nimbleness: float) -> None:
        self.jitter = jitter
        self.limit = limit
        self.nimbleness = nimbleness
        self.agility = 0.1
        self.accepted_at = -INFINITY
        self.quiet_since = INFINITY

    def plausible(self, reading: float, stamp: float, interval: float) -> bool:
        """Whether a reading follows on from the last good one or, failing that, from the two before it."""
        smooth = (reading - self.offered) ** 2 <= 25.0 * (2.0 * self.jitter + self.nimbleness * max(interval, 0.01))
        self.streak = self.streak + 1 if smooth else 0
        self.offered = reading
        reach = 2.0 * self.jitter + self.nimbleness * min(max(stamp - self.accepted_at, 0.01), 0.25)
        return fabs(reading) <= self.limit and ((reading - self.last) ** 2 <= 25.0 * reach or self.streak >= 2)

    def accept(self, reading: float, stamp: float) -> None:
        dt = min(stamp - self.accepted_at, TREND_TIME)
        self.count += 1
        if self.count == 1:
            self.trend = self.last = reading
        elif self.count > 2:  # second differences are blind to a steady acceleration
            sample = min((reading - 2.0 * self.last + self.before_last) ** 2 / 6.0, 25.0 * self.jitter)
            self.jitter = max(self.jitter + (sample - self.jitter) / min(self.count, 200), LEAST_JITTER)
        self.before_last, self.last, self.accepted_at = self.last, reading, stamp
        departure = (reading - self.trend) ** 2
        self.trend += (reading - self.trend) * dt / (TREND_TIME + dt)
        self.agility += ((departure - self.jitter) * 2.0 / TREND_TIME - self.agility) * dt
        self.agility = max(self.agility, (departure - 9.0 * self.jitter) / TREND_TIME, LEAST_AGILITY)
        drift = 5.0 * sqrt(0.5 * self.jitter * dt / TREND_TIME)
        if fabs(self.trend - self.plateau) > drift or (reading - self.plateau) ** 2 > 25.0 * self.jitter:
            self.plateau = self.steady()
        self.watch_for_rest(reading, stamp, dt / (REST_TIME + dt))

    def watch_for_rest(self, reading: float, stamp: float, share: float) -> None:
        self.creep += (reading - self.creep) * share
        noticeable = min(4.0 * sqrt(0.5 * share * self.jitter), CREEP)
        if reading * reading > 20.0 * self.jitter or fabs(self.creep) > noticeable:
            self.quiet_since = INFINITY
            self.creep = min(max(self.creep, -noticeable), noticeable)
        else:
            self.quiet_since = min(self.quiet_since, stamp)

    def steady(self) -> float:
        """The last reading, with as much of its noise smoothed away as can be without lagging."""
        noise = 2.0 * sqrt(self.jitter)
        return min(max(self.trend, self.last - noise), self.last + noise)

    def slope(self) -> float:
        return (self.plateau - self.trend) / TREND_TIME

    def at_rest(self) -> bool:
        return self.accepted_at - self.quiet_since >= REST_TIME

    def remember(self, tape: Tape) -> None:
        self.jitter = tape.number(self.jitter)
        self.agility = tape.number(self.agility)
        self.offered = tape.number(self.offered)
        self.last = tape.number(self.last)
        self.before_last = tape.number(self.before_last)
        self.accepted_at = tape.number(self.accepted_at)
        self.trend = tape.number(self.trend)
        self.plateau = tape.number(self.plateau)
        self.creep = tape.number(self.creep)
        self.quiet_since = tape.number(self.quiet_since)
        self.streak = tape.count(self.streak)
        self.count = tape.count(self.count)
