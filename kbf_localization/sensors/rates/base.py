"""A sensor that reports some axes of a twist."""

from collections.abc import Hashable
from operator import attrgetter

import cython
from cython.cimports.libc.math import INFINITY, fabs, isfinite, sqrt

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.sensors.base import IMPOSSIBLE, NOT_FINITE, Sensor
from kbf_localization.sensors.rates.conflict import AXIS_NAMES, FROZEN, finding, is_proven
from kbf_localization.sensors.rates.rate_axis import RateAxis
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.process.base import FORCE_AXIS, RATES
    from kbf_localization.sensors.base import UNMEASURED

DISAGREES = "disagrees with the other sensors"
HELD_OUT = "held out"
NOT_MEASURED = "marked as not measured"
REPORTED_FOR = 3.0  # s after a conflict, so that one that comes and goes is one finding
NOT_PROVIDED = -1.0  # the first variance of a block that an IMU's message does not fill


class RateSensor(Sensor):
    """Subclasses fill `twist` and `twist_variance`, in the base frame, and call `fuse_twist`.

    `defined` lists the axes whose units a better-ranked sensor has already set.
    """

    twist: list[float]
    twist_variance: list[float]

    def __init__(self, settings: SensorSettings, motion: ProcessModel, rank: int, defined: set[str]) -> None:
        super().__init__(settings, motion)
        self.gyro, self.wheeled = settings.traits.inertial, settings.traits.wheeled
        self.rate_axes = [
            RateAxis(self, axis, rank, self.gyro, name not in defined)
            for axis, name in enumerate(AXIS_NAMES)
            if name in settings.axes and self.motion.velocity_index[axis] != FIXED
        ]
        self.senses_rest = "vx" in settings.axes
        self.configure(settings)

    def configure(self, settings: SensorSettings) -> None:
        for rate_axis in self.rate_axes:
            if rate_axis.axis < FORCE_AXIS:
                rate_axis.configure(settings.stddev if self.gyro or rate_axis.axis < 3 else settings.yaw_rate_stddev)

    def to_base(self, values: Doubles, variances: Doubles, first: int) -> None:
        """Turn three axes into the base frame. What an axis does not depend on cannot spoil it."""
        for i in range(3):
            self.twist[first + i] = 0.0
            self.twist_variance[first + i] = INFINITY if self.gyro and variances[0] == NOT_PROVIDED else 0.0
            for j in range(3):
                weight = self.base_R_sensor[3 * i + j]
                if fabs(weight) > 1e-3:
                    unmeasured = variances[j] >= UNMEASURED and fabs(weight) < 0.7
                    self.twist[first + i] += weight * values[j]
                    self.twist_variance[first + i] += 0.0 if unmeasured else weight * weight * variances[j]

    def fuse_twist(self, stamp: float, spans_gaps: bool) -> str | None:
        """After a gap a twist is taken as the rate now, unless it `spans_gaps`, as a difference of poses does."""
        overdue = stamp > self.overdue_at()
        if overdue:  # the gap is crossed without this sensor
            self.motion.advance(stamp)
        interval = self.hear(stamp)
        reason, heard, at_rest = None, 0, self.senses_rest
        for rate_axis in self.rate_axes:
            rate_axis.heard = False
            reading, variance = self.twist[rate_axis.axis], self.twist_variance[rate_axis.axis]
            if not variance >= UNMEASURED:
                self.motion.measured_until[rate_axis.axis] = self.overdue_at()
            elif stamp <= self.motion.measured_until[rate_axis.axis] or not self.stands_in(rate_axis.axis):
                continue
            if not isfinite(reading):
                reason = NOT_FINITE
            elif not rate_axis.listen(reading, variance, stamp, interval):
                reason = IMPOSSIBLE
            else:
                heard += 1
                at_rest = at_rest and rate_axis.statistics.at_rest()
        if reason is None and heard == 0 and self.rate_axes:
            reason = NOT_MEASURED
        self.motion.advance(stamp)
        if reason is None:
            reason = self.fuse_axes(interval if isfinite(interval) and (spans_gaps or not overdue) else 0.0, at_rest)
        for rate_axis in self.rate_axes:
            rate_axis.restart()
        return reason

    def stands_in(self, axis: int) -> bool:
        """Whether an axis that the message marks as not measured may serve while no sensor does measure it."""
        return False

    def fuse_axes(self, interval: float, at_rest: bool) -> str | None:
        trends = cython.declare(cython.double[9])  # smoothed, or noise would pass for motion and be charged for slip
        for axis in range(RATES):
            trends[axis] = 0.0
        frozen = False
        for rate_axis in self.rate_axes:
            trends[rate_axis.axis] = rate_axis.statistics.steady()
            frozen = frozen or (rate_axis.cause == FROZEN and rate_axis.is_held())
        speed = 1.0 if self.gyro else sqrt(trends[0] ** 2 + trends[1] ** 2 + trends[2] ** 2)
        turn_rate = sqrt(trends[3] ** 2 + trends[4] ** 2 + trends[5] ** 2)
        reason = None
        for rate_axis in self.rate_axes:
            if frozen and rate_axis.cause != FROZEN and rate_axis.health.repeats > 1 and not rate_axis.primary:
                continue  # a message freezes whole
            if rate_axis.heard and not rate_axis.fuse(interval, speed, turn_rate, at_rest):
                reason = HELD_OUT if rate_axis.is_held() else DISAGREES
            if rate_axis.heard and rate_axis.primary and rate_axis.axis == 0:
                self.motion.still_until = self.overdue_at() if at_rest else self.motion.time
        return reason

    def noise(self) -> dict[str, float]:
        return {name: level for rate_axis in self.rate_axes for name, level in rate_axis.noise().items()}

    def learned_noises(self) -> dict[str, tuple[Noise, float]]:
        return {name: noise for rate_axis in self.rate_axes for name, noise in rate_axis.learned_noises().items()}

    def leads(self, axis: int) -> bool:
        return any(each.primary and each.axis == axis for each in self.rate_axes)

    def story(self) -> Hashable:
        return tuple([rate_axis.demoted for rate_axis in self.rate_axes])

    def findings(self) -> list[Diagnostic]:
        faulty = [
            each
            for each in self.rate_axes
            if each.is_held() or (self.motion.time - each.health.clashed_at < REPORTED_FOR and is_proven(each))
        ]
        return ([finding(max(faulty, key=attrgetter("cause")))] if faulty else []) + Sensor.findings(self)

    def save_or_restore(self, snapshot: Snapshot) -> None:
        Sensor.save_or_restore(self, snapshot)
        for rate_axis in self.rate_axes:
            rate_axis.save_or_restore(snapshot)
