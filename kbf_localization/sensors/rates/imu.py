"""An IMU. It drives a spatial base; a planar one takes its yaw rate, and acceleration and heading if asked."""

from collections.abc import Hashable

import cython
from cython.cimports.libc.math import atan2, isfinite, sqrt

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.model import SparseJacobian
from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.maps.geodetic import Earth
from kbf_localization.models.measurement.acceleration import Acceleration
from kbf_localization.models.measurement.offset import OffsetModel
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.base import NOT_FINITE, OUTLIER, WRONG_UNITS
from kbf_localization.sensors.rates.attitude import Attitude
from kbf_localization.sensors.rates.base import HELD_OUT, NOT_MEASURED, RateSensor
from kbf_localization.sensors.rates.compass_check import CompassCheck
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED
    from kbf_localization.core.so3 import cross, from_quaternion, rotate
    from kbf_localization.models.measurement.acceleration import (
        CROSS_SPEED,
        EARLIER_SPEED,
        EARLIER_TURN_RATE,
        OFFSET,
        SPEED,
        TURN_RATE,
    )
    from kbf_localization.models.measurement.pose import HEADING_OFFSET
    from kbf_localization.process.base import FORCE_AXIS, YAW_AXIS
    from kbf_localization.records.measurement import ANGULAR, LINEAR, ORIENTATION
    from kbf_localization.sensors.base import UNMEASURED, stated
    from kbf_localization.sensors.rates.base import NOT_PROVIDED

STRONGEST_FORCE = 200.0  # m/s²
USUAL_FORCE_VARIANCE = 0.09  # (m/s²)²
LAST_RESORT = 1 << 30  # the rank with which an accelerometer leads a speed
HEADING_ERROR_TIME = 1.0  # s; an IMU's own filter smooths its heading, so readings closer than this share their error


class Imu(RateSensor):
    """A compass's yaw, plus its `yaw_offset`, is the heading from east. Any other yaw has an offset that is learned."""

    aligned: bool
    mean_force: list[float]
    swing: list[float]
    forces: int

    def __init__(
        self, settings: SensorSettings, motion: ProcessModel, rank: int, defined: set[str], earth: Earth
    ) -> None:
        super().__init__(settings, motion, rank, defined)
        self.earth, self.yaw_offset = earth, settings.yaw_offset or 0.0
        velocity = cython.address(self.motion.velocity_index[0])
        self.accelerations: list[Acceleration] = []
        self.earlier = SparseJacobian(3, 3)
        self.rank = rank
        self.drives = velocity[FORCE_AXIS] != FIXED and "az" in settings.axes
        axes = [axis for axis, name in enumerate(("ax", "ay")) if name in settings.axes and not self.motion.spatial]
        earlier_turn_rate = self.keep_earlier(velocity[YAW_AXIS]) if axes else FIXED
        for axis in axes:
            model = Acceleration(2.0 * axis - 1.0)
            model.index[SPEED], model.index[EARLIER_SPEED] = velocity[axis], self.keep_earlier(velocity[axis])
            model.index[TURN_RATE], model.index[EARLIER_TURN_RATE] = velocity[YAW_AXIS], earlier_turn_rate
            model.index[CROSS_SPEED] = velocity[1 - axis]
            model.index[OFFSET] = self.terms.add(f"a{'xy'[axis]}_bias", 0.0, 0.3, 0.01)  # slopes go in here too
            self.accelerations.append(model)
        self.acceleration_noise = self.noise_estimator.noise(USUAL_FORCE_VARIANCE, 1e-4, 25.0, self.learn)
        self.heading = OffsetModel(True)
        self.uses_heading = "yaw" in settings.axes
        self.heading_noise = self.noise_estimator.noise(0.02**2, 0.0, 1.0, False)
        if self.uses_heading:
            self.heading.index[0] = self.motion.pose_index[YAW_AXIS]
        if self.uses_heading and not settings.reads_heading:
            self.heading.index[1] = self.terms.add("heading_offset", 0.0, 1.8, 1e-4)
        oriented = self.motion.spatial and {"roll", "pitch", "yaw"} & set(settings.axes)
        self.compass = CompassCheck(settings, motion)
        self.attitude = Attitude(self, self.heading.index[1], self.compass) if oriented else None

    def keep_earlier(self, velocity: int) -> int:
        """A state that holds a velocity as it was at the last reading."""
        self.earlier.begin(self.state.add(0.0, 0.0), 0.0)
        self.earlier.put(velocity, 1.0)
        return self.earlier.target[self.earlier.count - 1]

    def fuse(self, measurement: Measurement) -> str | None:
        interval = measurement.stamp - self.heard_at if measurement.stamp <= self.overdue_at() else 0.0
        for model in self.accelerations:
            axis = 1 if model.side > 0.0 else 0
            if self.motion.claim(axis, LAST_RESORT, measurement.stamp, self.overdue_at()):
                self.motion.process_noise_density[axis] = 1.0
        self.to_base(cython.address(measurement.values[ANGULAR]), cython.address(measurement.variances[ANGULAR]), 3)
        self.weigh_gravity(measurement.values)
        if self.drives:
            self.take_force(measurement, interval)
        reason = self.fuse_twist(measurement.stamp, False)
        if self.accelerations and measurement.variances[LINEAR] != NOT_PROVIDED:
            reason = self.fuse_acceleration(measurement, interval) or reason
        if measurement.variances[ORIENTATION] == NOT_PROVIDED:
            return reason if self.rate_axes or self.accelerations else NOT_MEASURED
        if self.heading.index[1] != FIXED and self.compass.is_lasting():
            self.aligned = False
        if self.attitude is not None:
            reason = self.fuse_attitude(measurement) or reason
        elif self.uses_heading:
            reason = self.fuse_heading(measurement) or reason
        return reason

    def take_force(self, measurement: Measurement, interval: float) -> None:
        """Move the specific force to the base's origin. While there is one, the velocity follows from it alone."""
        force, spin = cython.address(self.twist[FORCE_AXIS]), cython.address(self.twist[ANGULAR])
        self.to_base(measurement.values, measurement.variances, FORCE_AXIS)
        if self.reads_in_g() or not isfinite(force[0] + force[1] + force[2] + spin[0] + spin[1] + spin[2]):
            self.twist_variance[FORCE_AXIS] = self.twist_variance[FORCE_AXIS + 1] = UNMEASURED
            self.twist_variance[FORCE_AXIS + 2] = UNMEASURED
            return
        if interval == 0.0:  # the gap is crossed without it
            self.motion.advance(measurement.stamp)
        swing = cython.declare(cython.double[3])
        inward = cython.declare(cython.double[3])
        cross(spin, self.offset, swing)
        cross(spin, swing, inward)
        for i in range(3):
            force[i] -= inward[i] + ((swing[i] - self.swing[i]) / interval if interval > 1e-4 else 0.0)
            self.swing[i] = swing[i]
            if self.motion.claim(i, self.rank, measurement.stamp, max(self.overdue_at(), measurement.stamp + 0.25)):
                self.motion.process_noise_density[i] = 0.0
        self.motion.level(force)

    def weigh_gravity(self, force: Doubles) -> None:
        """Follow the mean force, which is gravity unless the driver has taken that out."""
        if force[0] ** 2 + force[1] ** 2 + force[2] ** 2 < STRONGEST_FORCE**2:
            self.forces += 1
            for i in range(3):
                self.mean_force[i] += (force[i] - self.mean_force[i]) / min(self.forces, 200)

    def reads_in_g(self) -> bool:
        up = cython.declare(cython.double[3])
        rotate(self.base_R_sensor, self.mean_force, up)
        return 0.8 < abs(up[2]) < 1.2 and up[0] ** 2 + up[1] ** 2 < 0.25

    def fuse_acceleration(self, measurement: Measurement, interval: float) -> str | None:
        force, reason = cython.address(self.twist[LINEAR]), None
        rotate(self.base_R_sensor, measurement.values, force)
        if not isfinite(force[0] + force[1]):
            reason = NOT_FINITE
        elif self.reads_in_g():
            reason = WRONG_UNITS
        elif interval > 1e-4:
            for model in self.accelerations:
                axis = 1 if model.side > 0.0 else 0
                model.interval, model.along, model.across = interval, self.offset[axis], self.offset[1 - axis]
                variance = stated(measurement.variances[axis]) or USUAL_FORCE_VARIANCE
                amount = 1.0 if self.learn else variance / USUAL_FORCE_VARIANCE
                if not self.fuse_scalar(model, force[axis], self.acceleration_noise, amount):
                    reason = OUTLIER
        for row in range(self.earlier.count):
            self.earlier.value[row] = self.state.mean[self.earlier.column[row]]
        self.state.propagate(self.earlier)
        return reason

    def sharing(self) -> float:
        """How many readings share one error of the heading."""
        return max(1.0, HEADING_ERROR_TIME / self.period) if self.period else 1.0

    def compass_offset(self) -> float:
        """What a compass reads along the map's x. The datum may come late, from a saved pose."""
        datum = self.earth.datum if self.uses_heading else None
        return (0.0 if datum is None else datum.yaw) - self.yaw_offset

    def fuse_attitude(self, measurement: Measurement) -> str | None:
        assert self.attitude is not None
        self.attitude.base_R_sensor, self.attitude.gate = self.base_R_sensor, self.gate
        self.attitude.model.argument[HEADING_OFFSET] = self.compass_offset()
        reason = self.attitude.fuse_orientation(measurement, self.sharing(), self.aligned)
        self.aligned = self.aligned or reason is None
        return reason

    def fuse_heading(self, measurement: Measurement) -> str | None:
        q = cython.address(measurement.values[ORIENTATION])
        world_R_sensor = cython.declare(cython.double[9])
        forward = cython.declare(cython.double[3])
        from_quaternion(q[0], q[1], q[2], q[3], world_R_sensor)
        rotate(world_R_sensor, self.base_R_sensor, forward)  # the first row is the base's x axis, seen from the sensor
        heading = atan2(forward[1], forward[0])
        if not isfinite(heading):
            return NOT_FINITE
        model, mean = self.heading, self.state.mean
        yaw, offset = model.index[0], model.index[1]
        if offset == FIXED:
            heading = wrap(heading - self.compass_offset())
        if not self.aligned and not self.compass.is_broken():
            self.aligned = True
            self.compass.restart()
            self.heading_noise.level = stated(measurement.variances[ORIENTATION + 2]) or self.heading_noise.level
            if offset != FIXED:
                self.state.reset(offset, wrap(heading - mean[yaw]), 3.0)
            else:
                self.motion.correct_increment(YAW_AXIS, wrap(heading - mean[yaw]), 0.0)
                self.state.reset(yaw, heading, 3.0)
        variance, before = self.kalman.predict_measurement(model) + self.heading_noise.level, mean[yaw]
        if not self.compass.admits(heading, wrap(heading - model.value[0]), variance):
            return HELD_OUT
        amount = self.sharing() * (1.0 + self.compass.doubt() / self.heading_noise.level)
        if not self.fuse_scalar(model, heading, self.heading_noise, amount):
            return OUTLIER
        self.motion.correct_increment(YAW_AXIS, mean[yaw] - before, 0.0)
        return None

    def story(self) -> Hashable:
        return RateSensor.story(self), self.compass.excluded

    def displaced(self) -> None:
        self.aligned = False

    def noise(self) -> dict[str, float]:
        levels = RateSensor.noise(self)
        if self.accelerations:
            levels["acceleration"] = sqrt(self.acceleration_noise.level)
        if self.uses_heading:
            levels["yaw"] = sqrt(self.heading_noise.level)
        return levels

    def learned_noises(self) -> dict[str, tuple[Noise, float]]:
        return RateSensor.learned_noises(self) | {"acceleration": (self.acceleration_noise, 1.0)}

    def findings(self) -> list[Diagnostic]:
        findings = RateSensor.findings(self) + self.compass.findings()
        if self.forces > 20 and self.reads_in_g():
            used = self.accelerations or self.drives
            name = "wrong_units.acceleration" if used else "wrong_units.unused_acceleration"
            findings.append(diagnose(name, self.settings.name, topic=self.settings.topic))
        return findings

    def save_or_restore(self, snapshot: Snapshot) -> None:
        RateSensor.save_or_restore(self, snapshot)
        snapshot.numbers(self.mean_force, 3)
        snapshot.numbers(self.swing, 3)
        self.forces = snapshot.count(self.forces)
        self.aligned = snapshot.flag(self.aligned)
        if self.uses_heading:
            self.compass.save_or_restore(snapshot)
        if self.attitude is not None:
            self.attitude.save_or_restore(snapshot)
