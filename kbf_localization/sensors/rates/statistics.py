"""What one stream of rate readings says about itself, with no filter involved."""

from cython.cimports.libc.math import INFINITY, fabs, sqrt

from kbf_localization.core.snapshot import Snapshot

LEAST_VARIANCE = 1e-6  # (m/s)² or (rad/s)²
LEAST_DENSITY = 1e-3  # the same, per second
TREND_TIME = 0.25  # s
REST_TIME = 0.5  # s
CREEP = 0.02  # m/s or rad/s; however noisy the readings, a faster mean is motion


class RateStatistics:
    """Tracks `noise_variance`, the variance of the white noise, and `process_noise_density`, how fast the true rate
    changes.

    `denoised_rate` follows the reading only when it really changes. Calibration is regressed on that: on the reading
    itself, noise would pass for excitation, and on a steady circle a scale and a bias would run away together.

    No robot passes `limit`, or changes its rate faster than a random walk of strength `max_slew`.
    """

    trend: float
    denoised_rate: float
    offered: float
    last: float
    before_last: float
    creep: float
    least: float
    most: float
    streak: int
    count: int

    def __init__(self, noise_variance: float, limit: float, max_slew: float) -> None:
        self.noise_variance = noise_variance
        self.limit = limit
        self.max_slew = max_slew
        self.process_noise_density = 0.1
        self.accepted_at = -INFINITY
        self.quiet_since = INFINITY

    def plausible(self, reading: float, stamp: float, interval: float) -> bool:
        """Whether a reading follows on from the last good one or, failing that, from the two before it."""
        smooth = (reading - self.offered) ** 2 <= 25.0 * (
            2.0 * self.noise_variance + self.max_slew * max(interval, 0.01)
        )
        self.streak = self.streak + 1 if smooth else 0
        self.offered = reading
        reach = 2.0 * self.noise_variance + self.max_slew * min(max(stamp - self.accepted_at, 0.01), 0.25)
        return fabs(reading) <= self.limit and ((reading - self.last) ** 2 <= 25.0 * reach or self.streak >= 2)

    def accept(self, reading: float, stamp: float) -> None:
        dt = min(stamp - self.accepted_at, TREND_TIME)
        self.count += 1
        if self.count == 1:
            self.trend = self.last = reading
        elif reading == 0.0 and self.at_rest():  # encoders that stand still say nothing of their noise
            if self.most == self.least:
                self.count, self.noise_variance = 2, LEAST_VARIANCE
        elif self.count > 2:  # second differences are blind to a steady acceleration
            sample = min((reading - 2.0 * self.last + self.before_last) ** 2 / 6.0, 25.0 * self.noise_variance)
            self.noise_variance = max(
                self.noise_variance + (sample - self.noise_variance) / min(self.count, 200), LEAST_VARIANCE
            )
        self.before_last, self.last, self.accepted_at = self.last, reading, stamp
        departure = (reading - self.trend) ** 2
        self.trend += (reading - self.trend) * dt / (TREND_TIME + dt)
        self.least, self.most = min(self.least, self.trend), max(self.most, self.trend)
        self.process_noise_density += (
            (departure - self.noise_variance) * 2.0 / TREND_TIME - self.process_noise_density
        ) * dt
        self.process_noise_density = max(
            self.process_noise_density, (departure - 9.0 * self.noise_variance) / TREND_TIME, LEAST_DENSITY
        )
        drift = 5.0 * sqrt(0.5 * self.noise_variance * dt / TREND_TIME)
        if (
            fabs(self.trend - self.denoised_rate) > drift
            or (reading - self.denoised_rate) ** 2 > 25.0 * self.noise_variance
        ):
            self.denoised_rate = self.steady()
        self.watch_for_rest(reading, stamp, dt / (REST_TIME + dt))

    def watch_for_rest(self, reading: float, stamp: float, share: float) -> None:
        self.creep += (reading - self.creep) * share
        noticeable = min(4.0 * sqrt(0.5 * share * self.noise_variance), CREEP)
        if reading * reading > 20.0 * self.noise_variance or fabs(self.creep) > noticeable:
            self.quiet_since = INFINITY
            self.creep = min(max(self.creep, -noticeable), noticeable)
        else:
            self.quiet_since = min(self.quiet_since, stamp)

    def steady(self) -> float:
        """The last reading, with as much of its noise smoothed away as can be without lagging."""
        noise = 2.0 * sqrt(self.noise_variance)
        return min(max(self.trend, self.last - noise), self.last + noise)

    def slope(self) -> float:
        return (self.denoised_rate - self.trend) / TREND_TIME

    def span(self) -> float:
        return self.most - self.least

    def goes_both_ways(self) -> bool:
        """Whether it has shown motion that neither noise nor an offset could feign."""
        return min(self.most, -self.least) > 5.0 * max(CREEP, sqrt(self.noise_variance))

    def at_rest(self) -> bool:
        return self.accepted_at - self.quiet_since >= REST_TIME

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.noise_variance = snapshot.number(self.noise_variance)
        self.process_noise_density = snapshot.number(self.process_noise_density)
        self.offered = snapshot.number(self.offered)
        self.last = snapshot.number(self.last)
        self.before_last = snapshot.number(self.before_last)
        self.accepted_at = snapshot.number(self.accepted_at)
        self.trend = snapshot.number(self.trend)
        self.denoised_rate = snapshot.number(self.denoised_rate)
        self.creep = snapshot.number(self.creep)
        self.least = snapshot.number(self.least)
        self.most = snapshot.number(self.most)
        self.quiet_since = snapshot.number(self.quiet_since)
        self.streak = snapshot.count(self.streak)
        self.count = snapshot.count(self.count)
