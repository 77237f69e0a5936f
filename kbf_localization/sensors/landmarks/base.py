"""A range sensor's geometry and errors."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, atan2, cos, exp, isfinite, isnan, sin, sqrt

from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.global_localization.observation_window import UNIDENTIFIED, Observation
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.models.measurement.range_bearing import RangeBearingModel
from kbf_localization.models.priors import Prior
from kbf_localization.process.base import ProcessModel
from kbf_localization.process.calibration import term
from kbf_localization.records.diagnostics import Term
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.base import Sensor
from kbf_localization.sensors.landmarks.active_states import ActiveLandmarkStates, Slot
from kbf_localization.sensors.landmarks.error_states import LandmarkErrorStates, learned
from kbf_localization.sensors.landmarks.nlos_rates import NlosRates
from kbf_localization.settings.schema import SensorSettings
from kbf_localization.slam.map import SlamMap

if not cython.compiled:
    from kbf_localization.core.arrays import doubles
    from kbf_localization.core.model import FIXED
    from kbf_localization.core.so3 import rotate
    from kbf_localization.models.measurement.range_bearing import (
        COMMON_BIAS,
        DEPTH,
        JITTER,
        LAG,
        LANDMARK,
        OWN_BIAS,
        SCALE,
        SWAY,
    )
    from kbf_localization.process.base import AXES, FORCE_AXIS, YAW_AXIS
    from kbf_localization.records.measurement import BEARING, POSITION, RANGE
    from kbf_localization.sensors.base import stated

UNMEASURED_SCALE = Prior(1.0, 0.01)  # a radio's own clock error and power dependence, where no odometry checks it
PER_METRE = 0.001, 1e-4, 0.2  # white noise in proportion to the range: at first, at least and at most
STAMP = 0.005, 0.001, 0.2  # s of jitter in the stamps, likewise
SWAYING = 0.01, 0.008, 0.05  # of the ranges, likewise. Little of it shows in the innovations, so it stays near this
SWAY_LENGTH, SWAY_TIME = 1.5, 30.0  # m and s in which the view changes
SWAY_READINGS = 5.0  # over which the typical range is taken
VAGUE_HEADING = 0.3  # rad², beyond which the arm from the base to the sensor is left out


class RangeBearingSensor(Sensor):
    """A range has a scale, a bias common to all landmarks, the errors of a `LandmarkErrorStates`, and at times a
    blocked path.

    Where the sensor is `timed` against odometry, its stamps may also lag and jitter. A tag that has a topic for
    each landmark is several sensors, which share the calibration and noise of the first, their `twin`.
    """

    range: float
    bearing: float

    def __init__(
        self,
        settings: SensorSettings,
        motion: ProcessModel,
        landmarks: Landmarks,
        timed: bool,
        odometry: bool,
        twin: "RangeBearingSensor | None",
    ) -> None:
        super().__init__(settings, motion)
        self.landmarks = landmarks
        self.numbers: dict[str | None, int] = {name: number for number, name in enumerate(landmarks.ids)}
        self.numbers[None] = UNIDENTIFIED
        self.map = np.append(landmarks.positions, [np.nan] * 3).reshape(-1, 3)  # an empty map has a first row too
        self.positions = doubles(self.map)
        self.odometry = odometry
        self.has_bearings = settings.has_bearings
        noise_estimator, learn, terms = self.noise_estimator, self.learn, self.terms
        self.ranges = LandmarkErrorStates(noise_estimator, False, learn, odometry)
        self.bearings = LandmarkErrorStates(noise_estimator, True, learn and self.has_bearings, odometry)
        self.stddevs = np.zeros(0) if isinstance(landmarks, SlamMap) else landmarks.stddevs
        located = bool(self.stddevs.any())
        self.slots = ActiveLandmarkStates(
            self.state, 2 * (1 + self.has_bearings) * learn, located, self.ranges.bias_variance
        )
        self.proportional = learned(noise_estimator, PER_METRE, learn, learn)
        self.timing = learned(noise_estimator, STAMP, learn)
        self.nlos = NlosRates()
        if twin is not None:
            self.borrow(twin)
        ranges, bearings = self.ranges.model.index, self.bearings.model.index
        self.extent = np.ptp(self.map[:-1, :2], axis=0).max() if len(landmarks) and not odometry else INFINITY
        ranges[SCALE] = terms.add_named("range_scale", None if odometry else UNMEASURED_SCALE)
        ranges[COMMON_BIAS] = terms.add_named("range_bias")
        if self.has_bearings:
            bearings[COMMON_BIAS] = terms.add_named("bearing_bias")
        if settings.bearing:
            ranges[DEPTH] = terms.add_named("depth")
            bearings[SCALE] = terms.add_named("bearing_scale")
            bearings[DEPTH] = terms.add_named("bearing_skew")
            self.bearings.model.lens = True
        if timed and learn:
            ranges[LAG] = bearings[LAG] = terms.add_named("lag")
            ranges[JITTER] = bearings[JITTER] = (
                self.state.add(0.0, 0.0)
                if twin is None
                else cython.cast(RangeBearingSensor, twin).ranges.model.index[JITTER]
            )
        self.sway = learned(noise_estimator, SWAYING, learn and self.has_bearings)
        for axis in range(2 * (learn and self.has_bearings)):
            ranges[SWAY + axis] = bearings[SWAY + axis] = self.state.add(0.0, 0.0)
        self.swayed_at, self.swayed_from, self.typical_square = -INFINITY, 0.0, 0.0
        self.configure(settings)

    def borrow(self, twin: "RangeBearingSensor") -> None:
        self.terms.borrowed = twin.terms.priors
        self.proportional, self.timing, self.nlos = twin.proportional, twin.timing, twin.nlos
        self.ranges.white = twin.ranges.white
        self.ranges.drift = twin.ranges.drift
        self.ranges.wander = twin.ranges.wander

    def configure(self, settings: SensorSettings) -> None:
        if settings.stddev is not None:
            self.ranges.white.level = settings.stddev**2
        if settings.bearing_stddev is not None:
            self.bearings.white.level = settings.bearing_stddev**2

    def take_stated_noise(self, measurement: Measurement) -> None:
        if self.settings.stddev is None:
            self.ranges.white.level = stated(measurement.variances[RANGE]) or self.ranges.white.level
        if self.settings.bearing_stddev is None:
            self.bearings.white.level = stated(measurement.variances[BEARING]) or self.bearings.white.level

    def read(self, measurement: Measurement, level: bool) -> None:
        """Set `range` and `bearing`. A point's bearing is taken about the base's own z, whichever way its frame is."""
        self.range, self.bearing = measurement.values[RANGE], measurement.values[BEARING]
        self.ranges.model.off_axis = 1.0 - cos(self.bearing) if isfinite(self.bearing) else 0.0
        if isnan(self.range):
            point = cython.declare(cython.double[3])
            rotate(self.base_R_sensor, cython.address(measurement.values[POSITION]), point)
            self.range = sqrt(point[0] ** 2 + point[1] ** 2 + (0.0 if level else point[2] ** 2))
            self.bearing = atan2(point[1], point[0])
        else:
            self.bearings.model.facing = self.base_R_sensor
        if not self.has_bearings:
            self.bearing = NAN

    def visit(self, landmark: int) -> Slot:
        """A landmark's slot, brought up to now."""
        slot = self.slots.find(landmark)
        if slot is None:
            slot = self.slots.admit(landmark, self.motion.time)
        elapsed, travelled = self.motion.time - slot.seen_at, abs(self.motion.distance - slot.seen_from)
        slot.seen_at, slot.seen_from = self.motion.time, self.motion.distance
        if not self.has_bearings:
            self.nlos.hear(elapsed)
        slot.health.expose(elapsed, travelled, self.nlos)
        if not self.learn:
            self.ranges.model.argument[OWN_BIAS] = self.slots.archived(landmark)[0]
        if self.ranges.model.index[SWAY] != FIXED:
            self.age_sway()
        if self.slots.located:
            self.locate(slot, elapsed == INFINITY)
        self.ranges.select(slot.first)
        self.bearings.select(slot.first)
        self.ranges.age(elapsed, travelled)
        self.bearings.age(elapsed, travelled)
        return slot

    def age_sway(self) -> None:
        """A camera's or a lidar's errors are partly common to all that it sees, and then pass for a shift of its place.
        That shift is a Gauss-Markov state, in proportion to the ranges.
        """
        elapsed, travelled = self.motion.time - self.swayed_at, abs(self.motion.distance - self.swayed_from)
        self.typical_square += (self.range**2 - self.typical_square) / (SWAY_READINGS if elapsed < SWAY_TIME else 1.0)
        if elapsed > 0.0:
            self.swayed_at, self.swayed_from = self.motion.time, self.motion.distance
            kept = exp(-elapsed / SWAY_TIME - travelled / SWAY_LENGTH)
            for axis in range(2):
                state = self.ranges.model.index[SWAY + axis]
                self.state.scale(state, kept)
                self.noise_estimator.add_process_noise(state, self.sway, self.typical_square * (1.0 - kept * kept))

    def locate(self, slot: Slot, afresh: bool) -> None:
        """The landmark's x and y are states, so its `stddev` counts in the covariance however often it is seen."""
        for axis in range(2):
            state = slot.first + self.slots.width + axis
            self.ranges.model.index[LANDMARK + axis] = self.bearings.model.index[LANDMARK + axis] = state
            if afresh:
                self.state.reset(state, self.positions[3 * slot.landmark + axis], self.stddevs[slot.landmark] ** 2)

    def aim(self, model: RangeBearingModel, landmark: int) -> None:
        model.level = isnan(self.positions[3 * landmark + 2])
        for i in range(3):
            model.argument[LANDMARK + i] = 0.0 if i == 2 and model.level else self.positions[3 * landmark + i]
        for axis in range(AXES):
            model.index[axis] = self.motion.pose_index[axis]
        model.offset = self.offset
        model.reference = self.motion.reference
        self.motion.rates(model.rates)
        if not self.has_bearings and self.heading_is_vague():  # an arm that could point anywhere shows no heading
            model.index[YAW_AXIS] = FIXED
            model.offset[0] = model.offset[1] = 0.0

    def consider_unobservable(self) -> None:
        """With no odometry or accelerometer, a larger scale makes any path look smoother, so the ranges cannot show
        theirs. From far outside the map they cannot show their biases either.
        """
        index = self.ranges.model.index
        if not self.odometry and self.motion.time > self.motion.led_until[FORCE_AXIS]:
            self.state.consider(index[SCALE])
        if self.range > self.extent and self.learn:
            self.state.consider(index[COMMON_BIAS])
            for k in range(self.slots.count):
                self.state.consider(cython.cast(Slot, self.slots.slots[k]).first)

    def spread(self, model: RangeBearingModel) -> float:
        """The variance of the base's x and y, as seen from the landmark."""
        return self.state.variance(model.index[0]) + self.state.variance(model.index[1])

    def bend(self, model: RangeBearingModel) -> float:
        """The relative variance that a straight line misses when the base could be anywhere across a wide angle."""
        spread = self.spread(model)
        return 2.0 * (spread / (spread + model.distance**2)) ** 2

    def lead(self) -> float:
        lag = self.ranges.model.index[LAG]
        return 0.0 if lag == FIXED else max(-self.state.mean[lag] - sqrt(self.state.variance(lag)), 0.0)

    def heading_is_vague(self) -> bool:
        return self.state.variance(self.motion.pose_index[YAW_AXIS]) > VAGUE_HEADING

    def add_consider_covariance(self, estimate: Estimate) -> None:
        """With no heading it is the tag that is followed, and the base is somewhere on a circle about it."""
        if not self.has_bearings and self.slots is self.slots.peers[0] and self.heading_is_vague():
            for axis in range(2):
                estimate.covariance[(AXES + 1) * axis] += 0.5 * (self.offset[0] ** 2 + self.offset[1] ** 2)

    def observation(self, landmark: int) -> Observation:
        """The sighting just read, as the search wants it."""
        state, model = self.state, self.ranges.model
        bias, shared = self.slots.bias(landmark)
        self.ranges.deselect()
        self.kalman.gather(model)
        scale = model.argument[SCALE] * (1.0 - model.argument[DEPTH] * model.off_axis)
        common = 0.0
        if self.learn:
            common = state.variance(model.index[COMMON_BIAS]) + state.variance(model.index[SCALE]) * self.range**2
            if model.index[DEPTH] != FIXED:
                shared += state.variance(model.index[DEPTH]) * (self.range * model.off_axis) ** 2
        toward = cython.declare(cython.double[3])
        toward[0], toward[1], toward[2] = cos(self.bearing), sin(self.bearing), 0.0
        rotate(self.bearings.model.facing, toward, toward)
        return Observation(
            self.motion.time,
            self.motion.distance,
            *self.motion.local_pose(),
            self.motion.height()[1],
            self.offset[0],
            self.offset[1] * self.motion.up,
            self.offset[2] * self.motion.up,
            landmark,
            (self.range - model.argument[COMMON_BIAS] - bias) / scale,
            atan2(toward[1], toward[0]),
            self.ranges.white.level + self.proportional.level * self.range**2 + self.ranges.drift.level + 1e-4,
            shared + self.ranges.drift.level,
            common,
            self.bearings.white.level + self.bearings.drift.level + 4e-4,
            self.nlos.share,
        )

    def inherit(self, other: Sensor) -> None:
        Sensor.inherit(self, other)
        self.slots.archive.update(cython.cast(RangeBearingSensor, other).slots.archive)

    def forget(self) -> None:
        Sensor.forget(self)
        self.slots.forget()

    def heed(self, noise: float, misfits: dict[int, float]) -> None:
        if self.learn and self.ranges.white.weight == 0.0:
            self.ranges.white.level = max(self.ranges.white.level, noise)
        for landmark, size in misfits.items():
            slot = self.visit(landmark)
            mode = slot.health.nlos if size > 0.0 else slot.health.moved
            slot.health.clear()
            mode.chance, slot.health.healthy = 0.9, 0.1

    def noise(self) -> dict[str, float]:
        levels = self.ranges.levels("range") | (self.bearings.levels("bearing") if self.has_bearings else {})
        if self.learn:
            levels |= {"range_per_metre": sqrt(self.proportional.level), "stamp": sqrt(self.timing.level)}
        if self.sway.learn:
            levels["sway"] = sqrt(self.sway.level)
        return levels | {"blocked_share": self.nlos.share}

    def learned_noises(self) -> dict[str, tuple[Noise, float]]:
        noises = {"range_per_metre": self.proportional, "stamp": self.timing, "sway": self.sway}
        for name, measure in ("range", self.ranges), ("bearing", self.bearings):
            noises |= {f"{name}_drift": measure.drift, f"{name}_wander": measure.wander}
        return {name: (noise, 1.0) for name, noise in noises.items()}

    def calibration(self) -> dict[str, Term]:
        return self.terms.report() | {
            f"bias/{self.landmarks.ids[landmark]}": term(mean, variance, sqrt(self.ranges.bias_variance))
            for landmark, (mean, variance) in sorted(self.slots.biases().items())
        }

    def save_or_restore(self, snapshot: Snapshot) -> None:
        Sensor.save_or_restore(self, snapshot)
        self.slots.save_or_restore(snapshot)
        self.nlos.save_or_restore(snapshot)
        self.swayed_at = snapshot.number(self.swayed_at)
        self.swayed_from = snapshot.number(self.swayed_from)
        self.typical_square = snapshot.number(self.typical_square)
        snapshot.numbers(self.ranges.model.rates, AXES)


def one_tag(first: SensorSettings, second: SensorSettings) -> bool:
    """Whether two sensors are the same device's topics for two landmarks."""
    alike = all(getattr(first, key) == getattr(second, key) for key in ("type", "frame", "mount", "scale", "delay"))
    return alike and all(each.landmark and each.learn and not each.has_bearings for each in (first, second))
