"""What to believe when a sensor of x, y and yaw disagrees with the odometry.

An exact repeat while the base moves is a stuck sensor, and a ramp is wheel slip. A step has two stories, which foresee
the same readings: the sensor is offset, or the pose was wrong. The filter takes the first, with the offset as a state,
and asks the bank of hypotheses for the second. A step back, another sensor or the offset's dwell time decides.
"""

from collections.abc import Hashable
from functools import partial
from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, hypot, log, log1p, sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.process.alternative import Alternative
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.absolute.base import AbsolutePoseSensor
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED
    from kbf_localization.core.robust import student_density
    from kbf_localization.models.measurement.pose import FAST_DRIFT, STEP
    from kbf_localization.process.base import FIX_LIFE, FORCE_AXIS, YAW_AXIS
    from kbf_localization.sensors.absolute.base import ANY_ANGLE, ANYWHERE, JUMP_ODDS

FROZEN = "frozen"
PLANAR_AXES = (5, 0, 1)  # yaw, x, y: the heading goes first, since it swings the sensor's arm
LEAST_STEP = 3.0**2  # times the variance that the sensor claims; a smaller step is its ordinary error
SETTLED = 10  # readings that must fit after a step for it to be one, and not noise
FASTEST_SLIP = 5.0  # m/s; a step that would need more is not the start of a ramp
REPORTED_FOR = 5.0  # s after a fault has ended
CERTAIN = 7.0  # log odds, a thousand to one, at which the other story is not kept


class OffsetSensor(AbsolutePoseSensor):
    """x, y and yaw stand or fall together. While they have `stepped`, the three states from `first` are their offsets.

    `fitted` counts the readings since the last step, at `stepped_at`. `jump_odds` are the log odds that the pose is at
    fault, which it is until readings have settled on it. `overstay` is the offsets' time so far, in dwells.
    """

    stepped: bool
    following: bool
    fitted: int
    overstay: float
    held_at: list[float]

    def __init__(self, settings: SensorSettings, motion: ProcessModel, dwell: float, odometry: bool) -> None:
        super().__init__(settings, motion, dwell)
        self.odometry, self.first, self.jump_odds = odometry, FIXED, INFINITY
        self.fault, self.stepped_at, self.reported_until = "", -INFINITY, -INFINITY

    def aim(self, axis: int) -> None:
        AbsolutePoseSensor.aim(self, axis)
        offset = (self.stepped and axis == YAW_AXIS) or ((self.stepped or self.lever_arm_ignored) and axis < 2)
        self.model.index[STEP] = self.first + min(axis, 2) if offset and self.first != FIXED else FIXED
        self.model.argument[STEP] = 0.0

    def claimed(self, axis: int) -> float:
        return max(self.unit[axis], self.white_variance(axis))

    def is_stale(self) -> bool:
        """Whether the reading is the last one again, though the odometry has moved by more than its noise."""
        faults, reading = self.faults[0], self.reading[0] + self.reading[1] + self.model.base_R_map[1]
        if not (self.odometry and self.heard[0]):
            return False
        x, y, yaw = self.motion.local_pose()
        if reading != faults.held:
            self.held_at[0], self.held_at[1], self.held_at[2] = x, y, yaw
        turned = wrap(yaw - self.held_at[2]) ** 2 / self.claimed(YAW_AXIS) if self.heard[YAW_AXIS] else 0.0
        moved = ((x - self.held_at[0]) ** 2 + (y - self.held_at[1]) ** 2) / self.claimed(0) + turned
        stuck = faults.is_stuck(reading, sqrt(moved), 1.0)
        if stuck:
            self.report("frozen_pose", REPORTED_FOR)
        return stuck or moved * self.claimed(0) > self.white_variance(0)

    def judge(self, measurement: Measurement, interval: float) -> bool:
        """Settle what the reading is of, the pose alone or the pose with an offset. False if it is an outlier."""
        now = self.motion.time
        if self.following:
            self.jump()
            return True
        confirmed = self.motion.fixed_at > max(self.fused_at[0], now - FIX_LIFE)  # by another sensor
        if confirmed:
            self.jump_odds = JUMP_ODDS
        if self.stepped:
            self.review_offset(0.0 if confirmed else min(interval / self.dwell, 1.0))
        fits, step = True, False
        for axis in PLANAR_AXES:
            if self.heard[axis]:
                fitted = self.fits(axis)
                if self.odometry and axis < 2 and not self.lever_arm_ignored:
                    self.motion.slip.watch(self.innovation, self.variance, self.model.jacobian, self.model.rates)
                stepped = self.weigh(axis, interval) and self.is_foreseen(axis)
                if stepped or (not fitted and self.fused_at[0] == -INFINITY):
                    step |= not self.absorbs(axis)
                elif fits and not fitted:
                    fits = False
                    self.refuse()
        if step:
            self.step(confirmed)
        elif fits:
            self.fitted += 1
            if self.stepped and (self.fitted == 1 or not confirmed):
                label = f"{self.settings.name} at {self.stepped_at}"
                self.motion.alternatives.append(Alternative(label, self.jump_odds, partial(follow, measurement)))
            if self.fitted >= SETTLED and self.stepped:
                self.report("pose_jumped.held", REPORTED_FOR)
            elif self.fitted >= SETTLED:
                self.jump_odds = JUMP_ODDS
        return fits or step

    def is_foreseen(self, axis: int) -> bool:
        """Whether some sensor measures the motion along an axis. If not, a step may as well be a manoeuvre."""
        motion = self.motion
        return motion.time < max(motion.led_until[axis], motion.led_until[FORCE_AXIS if axis < 2 else axis])

    def review_offset(self, dwells: float) -> None:
        """It has ended if the reading fits better without it. One that slip has overtaken was the start of a ramp."""
        self.overstay += dwells
        self.jump_odds += dwells
        size = hypot(self.state.mean[self.first], self.state.mean[self.first + 1])
        if self.motion.slip.began_at >= self.stepped_at and self.fitted < SETTLED and self.could_be_slip(size):
            self.end_offset(size * size)
            return
        with_offset, self.stepped = self.density(), False
        without, self.stepped = self.density(), True
        if without > with_offset:
            self.end_offset(0.5 * (self.offset[0] ** 2 + self.offset[1] ** 2) * self.lever_arm_ignored)

    def could_be_slip(self, size: float) -> bool:
        return self.odometry and size < FASTEST_SLIP * (self.motion.time - self.fused_at[0]) < INFINITY

    def density(self) -> float:
        """Of the reading, or 0 if it is beyond the gate."""
        product = 1.0
        for axis in PLANAR_AXES:
            if self.heard[axis]:
                product *= self.fits(axis) * student_density(self.innovation, self.variance)
        return product

    def absorbs(self, axis: int) -> bool:
        """Slip that is under way takes up a step. One within the sensor's own claim goes to its drift or the pose."""
        square, drift = self.innovation**2, self.model.index[FAST_DRIFT]
        ramp = axis < 2 and not (self.stepped or self.lever_arm_ignored) and self.could_be_slip(sqrt(square))
        if not (ramp and self.motion.slip.alarm(sqrt(square))):
            if square > LEAST_STEP * self.claimed(axis):
                return False
            taker = self.motion.pose_index[axis] if drift == FIXED else drift
            self.state.add_variance(taker, square / self.model.gain**2)
        self.faults[axis].clear()
        return True

    def step(self, confirmed: bool) -> None:
        now = self.motion.time
        if self.learn and self.fitted < SETTLED and self.jump_odds > 0.0 and self.fused_at[0] > -INFINITY:
            for noise in (self.position_noise, self.angle_noise):  # steps that keep coming are noise
                noise.start_at(LEAST_STEP * noise.level)
        if not (self.stepped or confirmed):  # dead reckoning is the likelier to be wrong, the longer and vaguer it is
            vague = self.state.variance(0) / self.claimed(0)
            self.jump_odds += log1p((now - self.fused_at[0]) / self.dwell) + log(max(vague, 1.0))
        self.fitted, self.stepped_at = 0, now
        if self.jump_odds > CERTAIN:
            self.jump()
        else:
            self.start_offset(True, ANYWHERE)

    def jump(self) -> None:
        """Open the pose to the reading, which is fused next."""
        raise NotImplementedError

    def start_offset(self, stepped: bool, variance: float) -> None:
        if self.first == FIXED and variance:
            self.first = self.state.size
            self.state.resize(self.first + 3)
        for k in range(3 * (self.first != FIXED)):
            self.state.reset(self.first + k, 0.0, variance if k < 2 else ANY_ANGLE * stepped)
        self.stepped = stepped
        if stepped and self.heard[YAW_AXIS]:
            self.fits(YAW_AXIS)
            self.state.mean[self.first + 2] = self.innovation
        for axis in PLANAR_AXES:
            self.faults[axis].clear()

    def end_offset(self, doubt: float) -> None:
        """`doubt` is the variance that this leaves in x and y. An arm that points any way remains as an offset."""
        self.start_offset(False, 0.5 * (self.offset[0] ** 2 + self.offset[1] ** 2) * self.lever_arm_ignored)
        for axis in range(2):
            self.state.add_variance(self.motion.pose_index[axis], doubt)

    def follow(self, measurement: Measurement) -> None:
        """Take the last reading again, as the truth."""
        self.following, self.innovations.counting, evidence = True, False, self.evidence
        self.fuse(measurement)
        self.motion.follower.settle()
        self.following, self.evidence = False, evidence
        self.report("pose_jumped.followed", REPORTED_FOR + CERTAIN * self.dwell)  # while the other story is alive

    def report(self, fault: str, seconds: float) -> None:
        self.fault, self.reported_until = fault, self.motion.time + seconds

    def log_prior(self) -> float:
        return -self.overstay

    def story(self) -> Hashable:
        return self.stepped

    def findings(self) -> list[Diagnostic]:
        name, topic = self.settings.name, self.settings.topic
        return [diagnose(self.fault, name, topic=topic)] if self.motion.time < self.reported_until else []

    def save_or_restore(self, snapshot: Snapshot) -> None:
        AbsolutePoseSensor.save_or_restore(self, snapshot)
        snapshot.numbers(self.held_at, 3)
        self.first = snapshot.count(self.first)
        self.stepped = snapshot.flag(self.stepped)
        self.fitted = snapshot.count(self.fitted)
        self.jump_odds = snapshot.number(self.jump_odds)
        self.overstay = snapshot.number(self.overstay)
        self.stepped_at = snapshot.number(self.stepped_at)
        self.fault = snapshot.constant(self.fault)
        self.reported_until = snapshot.number(self.reported_until)


def follow(measurement: Measurement, estimator: Any) -> None:
    estimator.sensors[measurement.sensor].follow(measurement)
