"""Wheel odometry of any drive: its twist or, where that is empty or wrong, the differences of its pose."""

from dataclasses import replace
from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, NAN, isfinite, isnan

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.base import NOT_FINITE
from kbf_localization.sensors.rates.base import RateSensor
from kbf_localization.sensors.rates.twist_check import TwistCheck
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.so3 import cross, twist_between
    from kbf_localization.process.base import AXES, YAW_AXIS
    from kbf_localization.records.measurement import ANGULAR, LINEAR, ORIENTATION, POSITION
    from kbf_localization.sensors.base import UNMEASURED

RESET = "odometry reset"
TRUSTED_TWISTS = 3  # one stray value in an empty twist does not make it a filled one


class Odometry(RateSensor):
    """`moved` says which axes of the twist have ever been other than zero, in the message's own frame.

    Wheels that are not used for a sideways or vertical speed still have none: such an axis is `unstated`.
    """

    moved: list[float]
    baseline: list[float]
    twists: int
    differenced: bool
    unstated: list[bool]

    def __init__(self, settings: SensorSettings, *site: Any) -> None:
        rolls = settings.traits.wheeled and "vx" in settings.axes
        implied = [name for name in ("vy", "vz") if rolls and name not in settings.axes]
        self.unstated = [False, "vy" in implied, "vz" in implied]
        super().__init__(replace(settings, use=(*settings.axes, *implied)) if implied else settings, *site)
        self.settings = settings
        parts = {LINEAR: ("vx", "vy", "vz"), ANGULAR: ("vroll", "vpitch", "vyaw")}
        self.checks = [TwistCheck(first) for first, names in parts.items() if set(names) & set(settings.axes)]

    def fuse(self, measurement: Measurement) -> str | None:
        values, variances = cython.address(measurement.values[0]), cython.address(measurement.variances[0])
        filled = False
        for axis in range(AXES):
            if values[axis] != 0.0 and isfinite(values[axis]):
                filled, self.moved[axis] = True, 1.0
        if self.twists < TRUSTED_TWISTS:
            self.twists = self.twists + 1 if filled else 0
        has_twist = filled or self.twists >= TRUSTED_TWISTS or (isnan(values[POSITION]) and not self.differenced)
        if has_twist and not self.pose_refutes_twist(measurement) and not self.clock_has_stepped(measurement):
            self.take_twist(values, variances)
            if isfinite(values[POSITION]):
                self.take_baseline(measurement)
            return self.fuse_twist(measurement.stamp, False)
        return self.fuse_difference(measurement)

    def pose_refutes_twist(self, measurement: Measurement) -> bool:
        """What the twist has led astray before it was found out is added to the pose's variance."""
        values, turned = cython.address(measurement.values[0]), length_squared(cython.address(self.moved[ANGULAR]), 3)
        oriented = length_squared(cython.address(values[ORIENTATION]), 3) > 0.0 or not turned
        if not (oriented and length_squared(cython.address(values[POSITION]), 3) > 0.0):
            return False  # a part of the pose is left empty
        interval, refuted = measurement.stamp - self.heard_at if measurement.stamp <= self.overdue_at() else NAN, False
        for check in self.checks:
            if check.add(measurement, interval) and self.leads(YAW_AXIS if check.first == ANGULAR else 0):
                for axis in [YAW_AXIS] if check.first == ANGULAR else [0, 1]:
                    self.state.add_variance(self.motion.pose_index[axis], check.rates.gap**2)
            refuted = refuted or check.is_faulty()
        return refuted

    def clock_has_stepped(self, measurement: Measurement) -> bool:
        """Whether the stamps show a gap across which the pose has gone just one ordinary step."""
        if measurement.stamp <= self.overdue_at() or not self.period:
            return False
        twist = cython.declare(cython.double[6])
        twist_between(self.baseline, cython.address(measurement.values[POSITION]), self.period, twist)
        for axis in range(AXES):
            twist[axis] -= measurement.values[axis]
        return 4.0 * length_squared(twist, AXES) < length_squared(measurement.values, AXES)

    def stands_in(self, axis: int) -> bool:
        """Wheel drivers mark the sideways and upward speeds that their base cannot have, and leave them at zero. Many
        also mark a yaw rate that they do fill in, so that a gyro is preferred.
        """
        if not self.wheeled:
            return False
        return not (self.moved[1] or self.moved[axis]) if 1 <= axis <= 2 else self.moved[axis] != 0.0

    def fuse_difference(self, measurement: Measurement) -> str | None:
        pose = cython.address(measurement.values[POSITION])
        twist = cython.declare(cython.double[12])
        interval = measurement.stamp - self.heard_at
        if not isfinite(length_squared(pose, 7)):
            return NOT_FINITE
        returned_to_zero = length_squared(pose, 6) == 0.0 and length_squared(self.baseline, 6) > 0.0
        for axis in range(AXES):
            twist[axis] = 0.0
            twist[AXES + axis] = NAN
        oriented = length_squared(cython.address(pose[3]), 4) > 0.0
        if 0.0 < interval < INFINITY and oriented:
            twist_between(self.baseline, pose, interval, twist)
        elif interval == 0.0 or (not oriented and length_squared(pose, 3) > 0.0):
            return NOT_FINITE
        if returned_to_zero:
            twist[LINEAR] = NAN
        self.differenced = True
        self.take_baseline(measurement)
        self.take_twist(twist, cython.address(twist[AXES]))
        reason = self.fuse_twist(measurement.stamp, True)
        return RESET if returned_to_zero else reason

    def take_baseline(self, measurement: Measurement) -> None:
        for k in range(7):
            self.baseline[k] = measurement.values[POSITION + k]

    def take_twist(self, values: Doubles, variances: Doubles) -> None:
        """Move the twist from the odometry's frame to the base's."""
        self.to_base(values, variances, LINEAR)
        self.to_base(cython.address(values[ANGULAR]), cython.address(variances[ANGULAR]), ANGULAR)
        if length_squared(self.offset, 3) > 0.0:
            spin = cython.declare(cython.double[3])
            swing = cython.declare(cython.double[3])
            for i in range(3):
                measured = isfinite(self.twist[ANGULAR + i]) and not self.twist_variance[ANGULAR + i] >= UNMEASURED
                spin[i] = self.twist[ANGULAR + i] if measured else 0.0
            cross(spin, self.offset, swing)
            for i in range(3):
                self.twist[i] -= swing[i]
        for i in range(3):
            self.twist_variance[i] = UNMEASURED if self.unstated[i] else self.twist_variance[i]

    def findings(self) -> list[Diagnostic]:
        return [each for check in self.checks for each in check.findings(self.settings)] + RateSensor.findings(self)

    def save_or_restore(self, snapshot: Snapshot) -> None:
        RateSensor.save_or_restore(self, snapshot)
        for check in self.checks:
            check.save_or_restore(snapshot)
        snapshot.numbers(self.baseline, 7)
        snapshot.numbers(self.moved, AXES)
        self.twists = snapshot.count(self.twists)
        self.differenced = snapshot.flag(self.differenced)


def length_squared(vector: Doubles, count: int) -> float:
    total = 0.0
    for k in range(count):
        total += vector[k] * vector[k]
    return total
