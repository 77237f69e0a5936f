"""An odometry message's own pose as a check on its twist."""

import cython
from cython.cimports.libc.math import NAN, isfinite

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.rates.rate_check import RateCheck
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.so3 import from_quaternion, rotate, twist_between
    from kbf_localization.records.measurement import ANGULAR, ORIENTATION, POSITION
    from kbf_localization.sensors.base import UNMEASURED
    from kbf_localization.sensors.rates.rate_check import SOUND, TOO_LARGE, UNEXPLAINED

WINDOW = 0.2  # s over which the twist is averaged, so that jitter in the stamps does not count
STRIDE = 0.1  # m or rad that also end a window, so that a gross fault is seen before it has done harm
FLOOR = 0.03  # m/s or rad/s by which a healthy twist and its pose may differ
CODES = ("wrong_sign", "wrong_units", "wrong_units", "wrong_sign", "wrong_frame", "frozen_twist")  # by fault


class TwistCheck:
    """Of the three axes from `first` on, linear or angular. `travel` is their sum since the pose `start`, at `since`.

    A pose that stands exactly still may be empty or stale, so a window stays open until it moves.
    """

    start: list[float]
    travel: list[float]
    last: list[float]
    repeated: bool

    def __init__(self, first: int) -> None:
        self.first, self.since = first, NAN
        self.rates = RateCheck(UNEXPLAINED)

    def is_faulty(self) -> bool:
        return self.rates.fault != SOUND

    def add(self, measurement: Measurement, interval: float) -> bool:
        """`interval` is the time since the last message, or NaN after a gap. True if a fault has just been found."""
        rates, pose = cython.address(measurement.values[self.first]), cython.address(measurement.values[POSITION])
        length, moved = 0.0, False
        for i in range(3):
            self.travel[i] += rates[i] * interval if self.is_measured(measurement, i) else 0.0
            self.repeated = self.repeated and rates[i] == self.last[i]
            self.last[i] = rates[i]
            length += self.travel[i] ** 2
            moved = moved or pose[self.first + i] != self.start[self.first + i]
        span, found = measurement.stamp - self.since, False
        if isfinite(length + span + interval):
            if not (moved and span > 0.0 and (span >= WINDOW or length >= STRIDE * STRIDE)):
                return False
            found = self.compare(measurement, span)
        self.since, self.repeated = measurement.stamp, True
        self.travel[0] = self.travel[1] = self.travel[2] = 0.0
        for k in range(7):
            self.start[k] = pose[k]
        return found

    def is_measured(self, measurement: Measurement, axis: int) -> bool:
        """Drivers mark axes that they do fill in, but a marked zero or sideways speed is no reading."""
        entry = self.first + axis
        unmarked = not measurement.variances[entry] >= UNMEASURED
        return isfinite(measurement.values[entry]) and (
            unmarked or (measurement.values[entry] != 0.0 and not 0 < entry < ANGULAR)
        )

    def compare(self, measurement: Measurement, span: float) -> bool:
        twist, outer = cython.declare(cython.double[6]), cython.declare(cython.double[3])
        odom_R_child = cython.declare(cython.double[9])
        twist_between(self.start, cython.address(measurement.values[POSITION]), span, twist)
        q = cython.address(measurement.values[ORIENTATION])
        from_quaternion(q[0], q[1], q[2], q[3], odom_R_child)
        reference = cython.address(twist[self.first])
        rotate(odom_R_child, reference, outer)
        for i in range(3):
            self.travel[i] /= span
            reference[i] *= self.is_measured(measurement, i)
        finite = isfinite((outer[0] + outer[1] + outer[2]) ** 4)
        return finite and self.rates.compare(self.travel, reference, outer, span, FLOOR, self.repeated)

    def findings(self, settings: SensorSettings) -> list[Diagnostic]:
        if not self.is_faulty():
            return []
        part, unit = ("angular", "rad/s, not deg/s") if self.first == ANGULAR else ("linear", "m/s")
        size = "large" if self.rates.fault == TOO_LARGE else "small"
        name = f"{CODES[self.rates.fault]}.twist"
        return [diagnose(name, settings.name, topic=settings.topic, part=part, unit=unit, size=size)]

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.rates.save_or_restore(snapshot)
        snapshot.numbers(self.start, 7)
        snapshot.numbers(self.travel, 3)
        snapshot.numbers(self.last, 3)
        self.since = snapshot.number(self.since)
        self.repeated = snapshot.flag(self.repeated)
