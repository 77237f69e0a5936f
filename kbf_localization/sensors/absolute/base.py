"""A sensor that reads some axes of the pose in the map frame."""

import cython
from cython.cimports.libc.math import INFINITY, isfinite, log, sqrt

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.models.measurement.pose import PoseModel
from kbf_localization.process.base import ProcessModel
from kbf_localization.registry import POSE_AXES
from kbf_localization.sensors.base import Sensor
from kbf_localization.sensors.faults import FaultMode, FaultModel
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED
    from kbf_localization.core.so3 import compose, from_quaternion, to_angles, transpose
    from kbf_localization.models.measurement.pose import TURN
    from kbf_localization.process.base import AXES, YAW_AXIS
    from kbf_localization.sensors.base import UNMEASURED, stated

SHARP = 25.0  # times the noise; particles that are spread wider than this would all miss a reading
ANYWHERE, ANY_ANGLE = 1e4, 0.25  # m² and rad² of an axis that is left to a reading; more would bend a spatial base
OFFSET_ONSET = 1e-3  # a second: how often a reading steps away
OFFSET_SPREAD = (5.0, 0.5)  # m and rad by which it does so
JUMP_ODDS = log(0.1)  # that a step is the pose's fault, and not the sensor's
BRIEF_DWELL = 1.0  # s for which a wrong match in a map, or a jolt of an IMU, lasts


class AbsolutePoseSensor(Sensor):
    """Subclasses `take` a reading's axes, and then fuse those that were `heard`.

    An axis's variance is a learned multiple of its `unit`: the variance that the parameters give, else the
    message's, else the `usual` one. Pairs such as `given` and `usual` are for positions and for angles.

    Each axis has `faults` that notice a step. A sensor's offset ends after about `dwell` seconds and a wrong pose does
    not, so the log odds that the pose is the one at fault grow from JUMP_ODDS by 1 in each `dwell`.
    """

    used: list[bool]
    heard: list[bool]
    reading: list[float]
    unit: list[float]
    fused_at: list[float]
    given: list[float]
    usual: list[float]
    lever_arm_ignored: bool
    innovation: float
    variance: float

    def __init__(self, settings: SensorSettings, motion: ProcessModel, dwell: float = BRIEF_DWELL) -> None:
        super().__init__(settings, motion)
        self.dwell, self.faults = dwell, []
        self.model = PoseModel()
        self.usual[0], self.usual[1] = 0.1**2, 0.05**2
        for axis in range(AXES):
            self.used[axis] = POSE_AXES[axis] in settings.axes and self.motion.pose_index[axis] != FIXED
            self.fused_at[axis] = -INFINITY  # so the first reading is believed
            self.faults.append(
                FaultModel([FaultMode(OFFSET_ONSET, 1.0 / dwell, 0.0, OFFSET_SPREAD[axis // TURN], 0.0)])
            )
        self.position_noise = self.noise_estimator.noise(1.0, 1e-4, 1e6, self.learn)
        self.angle_noise = self.noise_estimator.noise(1.0, 1e-4, 1e6, self.learn)
        self.configure(settings)

    def configure(self, settings: SensorSettings) -> None:
        self.given[0], self.given[1] = (settings.stddev or 0.0) ** 2, (settings.angle_stddev or 0.0) ** 2
        for axis in range(AXES):
            self.unit[axis] = self.given[axis // TURN] or self.usual[axis // TURN]

    def take(self, axis: int, reading: float, variance: float) -> None:
        self.heard[axis] = self.used[axis] and abs(reading) < 1e8 and not variance >= UNMEASURED
        if self.heard[axis]:
            self.reading[axis] = reading
            self.unit[axis] = self.given[axis // TURN] or stated(variance) or self.usual[axis // TURN]

    def take_orientation(self, quaternion: Doubles, variances: Doubles) -> None:
        map_R_sensor, sensor_R_map = cython.declare(cython.double[9]), cython.declare(cython.double[9])
        from_quaternion(quaternion[0], quaternion[1], quaternion[2], quaternion[3], map_R_sensor)
        transpose(map_R_sensor, sensor_R_map)
        if isfinite(map_R_sensor[0]):
            compose(self.base_R_sensor, sensor_R_map, self.model.base_R_map)
        for k in range(3):
            self.take(TURN + k, 0.0 if isfinite(map_R_sensor[0]) else INFINITY, variances[k])

    def aim(self, axis: int) -> None:
        model = self.model
        model.select(axis)
        for k in range(AXES):
            model.index[k] = self.motion.pose_index[k]
        model.offset = self.offset
        model.reference = self.motion.reference
        if self.lever_arm_ignored:
            model.offset[0] = model.offset[1] = 0.0

    def white(self, axis: int) -> Noise:
        return self.position_noise if axis < TURN else self.angle_noise

    def white_variance(self, axis: int) -> float:
        return self.white(axis).level * self.unit[axis]

    def attribute(self, axis: int) -> None:
        self.noise_estimator.attribute(self.white(axis), self.unit[axis])

    def fits(self, axis: int) -> bool:
        """Leaves the axis's `innovation` and its `variance`, for `update` or `refuse`."""
        self.aim(axis)
        self.variance = self.kalman.predict_measurement(self.model) + self.white_variance(axis)
        self.innovation = self.reading[axis] - self.model.value[0]
        if axis >= TURN:
            self.innovation = wrap(self.innovation)
        return self.innovation**2 <= self.gate**2 * self.variance

    def weigh(self, axis: int, interval: float) -> bool:
        """Add the innovation that `fits` has left to the evidence. True if the axis has probably stepped."""
        faults = self.faults[axis]
        faults.predict(interval)
        self.evidence += log(faults.weigh(self.innovation, self.variance))
        return faults.healthy < 0.5

    def refuse(self) -> None:
        """Where nothing measures the speed, the misfit may as well be a manoeuvre."""
        self.innovations.add(self.innovation**2 / self.variance, self.variance, False)
        axis = self.model.axis
        velocity = self.motion.velocity_index[axis]
        if velocity != FIXED and self.period and self.motion.time > self.motion.led_until[axis]:
            self.state.add_variance(velocity, (0.5 * self.innovation / self.period) ** 2)

    def update(self, axis: int) -> None:
        noise = self.white_variance(axis)
        sharp = self.variance > SHARP * noise
        if not sharp:
            self.motion.follower.observe(self.model, self.reading[axis], noise, 0.0)
        variance = self.huber_variance(self.innovation, self.variance)
        if variance > 0.0:
            self.attribute(axis)
            self.kalman.update(self.innovation, variance, True)
        if sharp:
            self.motion.follower.start(None)

    def open_to(self, axis: int) -> None:
        """Forget an axis that has just failed to fit, and start it again from the reading."""
        index = self.motion.pose_index[axis]
        if axis < TURN or axis == YAW_AXIS:
            self.state.reset(index, self.state.mean[index] + self.innovation, ANYWHERE if axis < TURN else ANY_ANGLE)
            return
        map_R_base, angles = cython.declare(cython.double[9]), cython.declare(cython.double[3])
        transpose(self.model.base_R_map, map_R_base)
        to_angles(map_R_base, angles)
        self.motion.tilt(angles[0], angles[1], ANY_ANGLE)

    def fuse_alone(self, axis: int) -> bool:
        """Fuse an axis that can jump with no harm to the others. False if it is an outlier."""
        if not self.heard[axis]:
            return True
        fitted, unfused = self.fits(axis), self.motion.time - self.fused_at[axis]
        if self.weigh(axis, self.period or self.dwell) or not fitted:
            if JUMP_ODDS + (unfused - self.period) / self.dwell < 0.0:
                self.refuse()
                return False
            self.open_to(axis)
            self.fits(axis)
            self.faults[axis].clear()
        self.update(axis)
        self.fused_at[axis] = self.motion.time
        return True

    def noise(self) -> dict[str, float]:
        axes = [axis for axis in range(AXES) if self.used[axis]]
        return {POSE_AXES[axis]: sqrt(self.white_variance(axis)) for axis in axes}

    def save_or_restore(self, snapshot: Snapshot) -> None:
        Sensor.save_or_restore(self, snapshot)
        snapshot.numbers(self.unit, AXES)
        snapshot.numbers(self.fused_at, AXES)
        for axis in range(AXES):
            if self.used[axis]:
                cython.cast(FaultModel, self.faults[axis]).save_or_restore(snapshot)
        self.lever_arm_ignored = snapshot.flag(self.lever_arm_ignored)
