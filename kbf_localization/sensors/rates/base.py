"""A sensor that reports some axes of a twist."""

import cython
from cython.cimports.libc.math import INFINITY, fabs, isfinite, sqrt

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Tape
from kbf_localization.process.base import Motion
from kbf_localization.records.diagnostics import WARNING, Finding
from kbf_localization.sensors.base import IMPOSSIBLE, NOT_FINITE, Sensor
from kbf_localization.sensors.rates.gyro_check import Referee
from kbf_localization.sensors.rates.rate_axis import AXIS_NAMES, Channel
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.process.base import FORCE_AXIS, RATES, YAW_AXIS
    from kbf_localization.sensors.base import UNMEASURED

DISAGREES = "disagrees with the other sensors"
HELD_OUT = "held out"
NOT_MEASURED = "marked as not measured"
NOT_PROVIDED = -1.0  # the first variance of a block that an IMU's message does not fill


class RateSensor(Sensor):
    """Subclasses fill `twist` and `twist_variance`, in the base frame, and call `fuse_twist`.

    `defined` lists the axes whose units a better-ranked sensor has already set.
    """

    twist: list[float]
    twist_variance: list[float]

    def __init__(self, settings: SensorSettings, motion: Motion, rank: int, defined: set[str]) -> None:
        super().__init__(settings, motion)
        self.gyro, self.wheeled = settings.kind == "imu", settings.kind == "odometry"
        self.channels = [
            Channel(self, axis, rank, self.gyro, name not in defined)
            for axis, name in enumerate(AXIS_NAMES)
            if name in settings.axes and self.motion.velocity_index[axis] != FIXED
        ]
        self.referee: Referee | None = None
        self.senses_rest = "vx" in settings.axes
        self.configure(settings)

    def configure(self, settings: SensorSettings) -> None:
        for channel in self.channels:
            if channel.axis < FORCE_AXIS:
                channel.configure(settings.stddev if self.gyro or channel.axis < 3 else settings.yaw_rate_stddev)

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
        for channel in self.channels:
            channel.heard = False
            reading, variance = self.twist[channel.axis], self.twist_variance[channel.axis]
            if not variance >= UNMEASURED:
                self.motion.measured_until[channel.axis] = self.overdue_at()
            elif stamp <= self.motion.measured_until[channel.axis] or not self.stands_in(channel.axis):
                continue
            if not isfinite(reading):
                reason = NOT_FINITE
            elif not channel.listen(reading, variance, stamp, interval):
                reason = IMPOSSIBLE
            else:
                heard += 1
                at_rest = at_rest and channel.signal.at_rest()
        if reason is None and heard == 0 and self.channels:
            reason = NOT_MEASURED
        self.motion.advance(stamp)
        if reason is None:
            reason = self.fuse_channels(
                interval if isfinite(interval) and (spans_gaps or not overdue) else 0.0, at_rest
            )
        for channel in self.channels:
            channel.restart()
        return reason

    def stands_in(self, axis: int) -> bool:
        """Whether an axis that the message marks as not measured may serve while no sensor does measure it."""
        return False

    def fuse_channels(self, interval: float, at_rest: bool) -> str | None:
        trends = cython.declare(cython.double[9])  # smoothed, or noise would pass for motion and be charged for slip
        for axis in range(RATES):
            trends[axis] = 0.0
        for channel in self.channels:
            trends[channel.axis] = channel.signal.steady()
        speed = 1.0 if self.gyro else sqrt(trends[0] ** 2 + trends[1] ** 2 + trends[2] ** 2)
        turn_rate = sqrt(trends[3] ** 2 + trends[4] ** 2 + trends[5] ** 2)
        reason = None
        for channel in self.channels:
            if channel.heard and channel.held:
                reason = HELD_OUT
            elif channel.heard and not channel.fuse(interval, speed, turn_rate, at_rest):
                reason = DISAGREES
            if channel.heard and channel.leads and channel.axis == 0:
                self.motion.still_until = self.overdue_at() if at_rest else self.motion.time
        return reason

    def noise(self) -> dict[str, float]:
        return {name: level for channel in self.channels for name, level in channel.noise().items()}

    def learned_noises(self) -> dict[str, tuple[Noise, float]]:
        return {name: noise for channel in self.channels for name, noise in channel.learned_noises().items()}

    def yaw_channel(self) -> Channel | None:
        return next((channel for channel in self.channels if channel.axis == YAW_AXIS), None)

    def check_against(self, wheels: "RateSensor") -> None:
        """Put this gyro on probation."""
        own, theirs = self.yaw_channel(), wheels.yaw_channel()
        if own is not None and theirs is not None:
            own.referee = self.referee = Referee(theirs.signal, self.settings.name, wheels.settings.name)
            theirs.referee = theirs.referee or own.referee

    def refuted(self) -> None:
        if self.referee is not None:
            self.referee.refuted()

    def findings(self) -> list[Finding]:
        refereed = self.referee.findings(self.motion.tied_to_map) if self.referee else []
        return (refereed or self.clashes()) + Sensor.findings(self)

    def clashes(self) -> list[Finding]:
        axes = [AXIS_NAMES[channel.axis] for channel in self.channels if self.motion.time - channel.clashed_at < 3.0]
        if not axes:
            return []
        message = (
            f"{self.settings.topic} disagrees with a better sensor on {', '.join(axes)}, and is ignored while it does. "
            + (
                "Check its mount."
                if self.gyro
                else "The wheels are slipping; if this lasts, check their size and track."
            )
        )
        return [Finding(WARNING, self.settings.name, "disagrees" if self.gyro else "wheel_slip", message)]

    def remember(self, tape: Tape) -> None:
        Sensor.remember(self, tape)
        for channel in self.channels:
            channel.remember(tape)
