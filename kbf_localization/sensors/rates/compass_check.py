"""The fault model of an IMU's yaw, which the gyro and the wheels bear witness to."""

import cython
from cython.cimports.libc.math import INFINITY, M_PI, copysign, sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.sensors.faults import FaultMode, FaultModel
from kbf_localization.sensors.rates.rate_check import FROM_THE_START, RateCheck
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.process.base import YAW_AXIS
    from kbf_localization.sensors.rates.rate_check import REVERSED, SOUND, TOO_SMALL

DEVIATION = 0.04  # rad by which a healthy compass errs with its heading, and by lagging in a turn
LEAST_OFFSET = 5.0  # standard deviations of a healthy reading; less cannot be told from the others' drift
ONSET, DWELL = 1e-3, 30.0  # of a disturbance: per s, and s
WALK = 0.3**2  # rad² per s, of its offset


class CompassCheck:
    """The yaw may be `disturbed` by an offset, stick, or turn the wrong way or in degrees (`turns`).

    Two `witnesses` of the yaw rate outvote it, and it is `excluded` while the fault lasts. One cannot. `turned` is the
    witnesses' whole turn, and the window that began at `since` has their `turn` and the compass's `surplus`.
    """

    excluded: bool

    def __init__(self, settings: SensorSettings, motion: ProcessModel) -> None:
        self.settings, self.motion = settings, motion
        self.witnesses = 0
        self.disturbed = FaultMode(ONSET, 1.0 / DWELL, 0.0, 0.5 * M_PI, WALK)
        self.offsets, self.turns = FaultModel([self.disturbed]), RateCheck(TOO_SMALL)
        self.since = self.heard_at = -INFINITY
        self.turned = self.turn = self.surplus = self.innovation = 0.0

    def restart(self) -> None:
        """The yaw has been taken afresh."""
        self.offsets.clear()
        self.heard_at = -INFINITY

    def admits(self, reading: float, innovation: float, variance: float) -> bool:
        """`reading` is any number that changes with the yaw, and `variance` is the innovation's."""
        if self.witnesses < 2:
            return True
        rates = cython.declare(cython.double[6])
        self.motion.rates(rates)
        now = self.motion.time
        if self.heard_at == -INFINITY:
            self.since, self.turn, self.surplus = now, 0.0, 0.0
        else:
            step = rates[YAW_AXIS] * (now - self.heard_at)
            self.turned, self.turn = self.turned + step, self.turn + step
            self.surplus += wrap(innovation - self.innovation)
            self.offsets.predict(now - self.heard_at)
        self.heard_at, self.innovation = now, innovation
        if now > self.since and max(abs(self.turn), abs(self.turn + self.surplus)) > LEAST_OFFSET * DEVIATION:
            self.compare_turns(now - self.since)
        variance += DEVIATION * DEVIATION
        self.offsets.is_stuck(reading, self.turned, DEVIATION * DEVIATION)
        offset = innovation + wrap(self.disturbed.mean - innovation)
        self.disturbed.mean = copysign(max(abs(offset), LEAST_OFFSET * sqrt(variance)), offset)
        self.offsets.weigh(innovation, variance)
        self.excluded = self.is_faulty()
        return not self.excluded

    def compare_turns(self, span: float) -> None:
        reported, reference = cython.declare(cython.double[3]), cython.declare(cython.double[3])
        reported[0] = reported[1] = reference[0] = reference[1] = 0.0
        reported[2], reference[2] = (self.turn + self.surplus) / span, self.turn / span
        self.turns.compare(reported, reference, reference, span, DEVIATION / span, False)
        self.since, self.turn, self.surplus = self.motion.time, 0.0, 0.0

    def doubt(self) -> float:
        """The variance of a yaw that has yet to show which way it turns. A small turn would bend the gyro's bias."""
        return min(self.turns.chance / FROM_THE_START, 1.0) * (2.0 * self.turned) ** 2

    def is_broken(self) -> bool:
        return self.offsets.stuck or self.turns.fault != SOUND

    def is_faulty(self) -> bool:
        return self.is_broken() or self.offsets.healthy < 0.5

    def is_lasting(self) -> bool:
        """Whether an offset has outlasted a disturbance, as it does when the IMU has restarted."""
        return self.excluded and not self.is_broken() and self.disturbed.age > DWELL

    def findings(self) -> list[Diagnostic]:
        if not self.excluded:
            return []
        turning = "reversed" if self.turns.fault == REVERSED else "degrees"
        case = "stuck" if self.offsets.stuck else turning if self.is_broken() else "disturbed"
        name, topic = self.settings.name, self.settings.topic
        return [diagnose(f"compass_disagrees.{case}", name, topic=topic, offset=self.innovation * 180.0 / M_PI)]

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.offsets.save_or_restore(snapshot)
        self.turns.save_or_restore(snapshot)
        self.since = snapshot.number(self.since)
        self.heard_at = snapshot.number(self.heard_at)
        self.turned = snapshot.number(self.turned)
        self.turn = snapshot.number(self.turn)
        self.surplus = snapshot.number(self.surplus)
        self.innovation = snapshot.number(self.innovation)
        self.excluded = snapshot.flag(self.excluded)
