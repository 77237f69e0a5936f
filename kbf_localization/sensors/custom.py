"""A sensor of a kind that another package has added, with a model in plain Python."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, isfinite, sqrt

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.errors import InputError
from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.models.measurement.custom import CustomModel
from kbf_localization.process.base import ProcessModel
from kbf_localization.process.planar import PlanarProcess
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.base import NO_POSE, NOT_FINITE, OUTLIER, Sensor
from kbf_localization.settings.plug_ins import raised
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.so3 import compose, cross, exponential, rotate, rotate_back, to_angles
    from kbf_localization.global_localization.search_state import FOUND, SEARCHING
    from kbf_localization.models.measurement.custom import MOTION
    from kbf_localization.process.base import AXES, YAW_AXIS

UNDEFINED = "its model gave no number"


class MountedModel(CustomModel):
    """The MOTION arguments are those of a planar base's arc, or a spatial one's pose and velocities."""

    sensor: "CustomSensor"

    def mount(self, sensor: "CustomSensor") -> None:
        self.sensor, motion = sensor, sensor.motion
        self.heading = motion.pose_index[YAW_AXIS]
        for k in range(MOTION):
            if motion.spatial:
                self.index[k] = motion.pose_index[k] if k < AXES else motion.velocity_index[k - AXES]
            else:
                arc = cython.cast(PlanarProcess, motion).arc
                self.index[k], self.argument[k] = arc.index[k], arc.argument[k]

    def locate(self, s: Doubles) -> None:
        sensor, a, twist = self.sensor, self.argument, cython.address(s[AXES])
        map_R_base, matrix = cython.declare(cython.double[9]), cython.declare(cython.double[9])
        if sensor.motion.spatial:
            exponential(a[3], a[4], a[5], matrix)
            compose(matrix, sensor.motion.reference, map_R_base)
            rotate_back(map_R_base, cython.address(a[AXES]), twist)
            twist[3], twist[4], twist[5] = a[9], a[10], a[11]
        else:
            exponential(0.0, 0.0, a[2], map_R_base)
            planar = cython.cast(PlanarProcess, sensor.motion)
            kept, planar.arc.argument = planar.arc.argument, a  # it knows how the wheels' calibration acts
            planar.calibrated(0.0, twist)
            planar.arc.argument = kept
            twist[2] = twist[3] = twist[4] = 0.0
        rotate(map_R_base, sensor.offset, s)
        compose(map_R_base, sensor.base_R_sensor, matrix)
        to_angles(matrix, cython.address(s[3]))
        swing = cython.declare(cython.double[3])
        cross(cython.address(twist[3]), sensor.offset, swing)
        for i in range(3):
            s[i] += a[i] if i < 2 or sensor.motion.spatial else 0.0
            twist[i] += swing[i]
        rotate_back(sensor.base_R_sensor, twist, twist)
        rotate_back(sensor.base_R_sensor, cython.address(twist[3]), cython.address(twist[3]))


class CustomSensor(Sensor):
    """Values are fused one by one. The variance of each is a learned multiple of its `unit`: the variance that the
    parameters give, else the message's, else the kind's.
    """

    unit: list[float]

    def __init__(self, settings: SensorSettings, motion: ProcessModel, relocalizer: Relocalizer) -> None:
        super().__init__(settings, motion)
        self.kind, self.relocalizer = settings.traits, relocalizer
        self.noises = [self.noise_estimator.noise(1.0, 1e-4, 1e6, self.learn) for _ in self.kind.values]
        self.model = MountedModel(self.kind, None)
        self.model.mount(self)
        for k, (name, (mean, stddev, walk)) in enumerate(self.kind.calibration.items(), MOTION):
            self.model.index[k], self.model.argument[k] = self.terms.add(name, mean, stddev, walk), mean
        self.configure(settings)

    def configure(self, settings: SensorSettings) -> None:
        """The model is tried at once, so that a mistake in it does not wait for the first reading."""
        values, given = self.kind.values, dict(settings.noise)
        self.given = [given.get(name, settings.stddev if name == values[0] else None) for name in values]
        for k, name in enumerate(values):
            self.unit[k] = (self.given[k] or self.kind.noise[name]) ** 2
        own = None
        try:
            own = self.model.own = self.kind.model(**dict(settings.options))  # type: ignore[misc]
            self.kalman.gather(self.model)
            self.model.evaluate()
            self.model.differentiate()
        except Exception as error:
            if own is None or not isinstance(error, (ArithmeticError, ValueError)):  # it may be undefined just here
                fault = f"the model of {settings.kind} raised {raised(error)}: {error}"
                raise InputError(f"sensors.{settings.name}: {fault}. Correct the model, or its keys.") from None

    def fuse(self, measurement: Measurement) -> str | None:
        relocalizer = self.relocalizer
        self.motion.advance(measurement.stamp)
        self.hear(measurement.stamp)
        if relocalizer.phase == SEARCHING:
            return NO_POSE
        yaw = self.motion.pose_index[YAW_AXIS]
        before = self.state.mean[yaw]
        try:
            reason = self.fuse_values(measurement)
        except Exception as error:  # a fault in one sensor must not stop the others
            reason = f"its model raised {raised(error)}"
        if not self.motion.tied_to_map:  # the smooth pose is then the only one
            self.motion.correct_increment(YAW_AXIS, self.state.mean[yaw] - before, 0.0)
        if reason is None and self.kind.ties_to_map:
            self.motion.fixed_at = self.motion.time
            if relocalizer.phase != FOUND and not relocalizer.window:
                relocalizer.enter(FOUND)
                relocalizer.ever_found = True
        return reason

    def fuse_values(self, measurement: Measurement) -> str | None:
        """A value that is NaN is one that the message lacks. A kind with an array takes its values from that."""
        own, count = self.model.own, len(self.noises)
        readings = [measurement.values[k] for k in range(count)]
        if measurement.packed is not None and self.kind.array:
            readings = np.reshape(own.measure(measurement.array), count).tolist()
        heard = [k for k in range(count) if isfinite(readings[k])]
        reasons = [self.fuse_value(k, readings[k], measurement.variances[k]) for k in heard]
        return max(reasons, key=bool, default=NOT_FINITE)

    def fuse_value(self, k: int, reading: float, stated: float) -> str | None:
        model, noise = self.model, self.noises[k]
        if self.given[k] is None and 0.0 < stated < INFINITY:
            self.unit[k] = stated
        model.select(k)
        variance = self.kalman.predict_measurement(model) + noise.level * self.unit[k]
        innovation = wrap(reading - model.value[0]) if model.angular else reading - model.value[0]
        if not isfinite(variance + model.value[0]):
            return UNDEFINED
        variance = self.huber_variance(innovation, variance)
        if not variance > 0.0:
            return OUTLIER
        self.noise_estimator.attribute(noise, self.unit[k])
        self.kalman.update(innovation, variance, True)
        return None

    def noise(self) -> dict[str, float]:
        return {name: sqrt(noise.level * unit) for name, (noise, unit) in self.learned_noises().items()}

    def learned_noises(self) -> dict[str, tuple[Noise, float]]:
        return {name: (self.noises[k], self.unit[k]) for k, name in enumerate(self.kind.values)}

    def save_or_restore(self, snapshot: Snapshot) -> None:
        Sensor.save_or_restore(self, snapshot)
        snapshot.numbers(self.unit, len(self.noises))
