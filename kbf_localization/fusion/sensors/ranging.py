"""Ranges to landmarks, with or without bearings."""

import cython
import numpy as np
from cython.cimports.libc.math import M_PI, NAN, atan2, cos, erfc, exp, isfinite, isnan, sqrt

from kbf_localization.filters.tape import Tape
from kbf_localization.fusion.diagnostics import Term
from kbf_localization.fusion.motion import Motion
from kbf_localization.fusion.sensors.sensor import IMPOSSIBLE, NOT_FINITE, OUTLIER, Sensor
from kbf_localization.fusion.sensors.slots import BIAS_STDDEV, Slot, Slots
from kbf_localization.fusion.terms import term
from kbf_localization.models.landmarks import Landmarks
from kbf_localization.models.measurement import Measurement
from kbf_localization.models.settings import SensorSettings
from kbf_localization.models.sighting import Sighting

if not cython.compiled:
    from kbf_localization.filters.arrays import doubles
    from kbf_localization.fusion.motion import AXES
    from kbf_localization.models.measurement import BEARING, POSITION, RANGE
    from kbf_localization.models.rotations import rotate
    from kbf_localization.models.sighting import COMMON_BIAS, DEPTH, DRIFT, LAG, LANDMARK, OWN_BIAS, SCALE

UNLISTED = "unlisted landmark"
BLOCKED = "blocked path"

LONGEST_RANGE = 1e4  # m
DRIFT_LENGTH = 1.0  # m
DRIFT_TIME = 20.0  # s
BLOCKED_TIME = 3.0
DETOUR = 1.2  # m
LEAST_TRUST = 0.2
TRUST_POWER = 1.0


class Ranging(Sensor):
    """A range's error is a scale, a common bias, the landmark's own bias, a drift, white noise and blocked paths."""

    def __init__(self, settings: SensorSettings, motion: Motion, landmarks: Landmarks, timed: bool) -> None:
        super().__init__(settings, motion)
        self.landmarks = landmarks
        self.numbers = {name: number for number, name in enumerate(landmarks.ids)}
        self.map = np.ascontiguousarray(landmarks.positions, np.float64)
        self.positions = doubles(self.map)
        self.has_bearings = bool(settings.bearing or settings.position)
        self.slots = Slots(self.state, (2 + self.has_bearings) * self.learn)
        self.range_model, self.bearing_model = Sighting(False), Sighting(True)
        ranges, bearings, terms = self.range_model.index, self.bearing_model.index, self.terms
        for axis in range(AXES):
            ranges[axis] = bearings[axis] = self.motion.pose_index[axis]
        ranges[SCALE] = terms.add("range_scale", 1.0, 0.05, 0.0)
        ranges[COMMON_BIAS] = terms.add("range_bias", 0.0, 0.2, 1e-4)
        if self.has_bearings:
            bearings[COMMON_BIAS] = terms.add("bearing_bias", 0.0, 0.02, 0.0)
        if settings.bearing:
            ranges[DEPTH] = terms.add("depth", 0.0, 0.5, 0.0)
        if timed and 0.05:
            ranges[LAG] = bearings[LAG] = terms.add("lag", 0.0, 0.05, 0.0)
        learner, learn = self.learner, self.learn
        self.white = learner.noise(0.2**2, 0.003**2, 10.0**2, learn)
        self.proportional = learner.noise(0.005**2 * learn, 1e-4**2, 0.2**2, learn)
        self.drift = learner.noise(0.05**2, 0.002**2, 2.0**2, learn)
        self.bearing_white = learner.noise(0.05**2, 0.001**2, 0.5**2, learn)
        self.bearing_drift = learner.noise(0.01**2, 0.0005**2, 0.2**2, learn)
        self.blocked_share = 0.05
        self.configure(settings)

    def configure(self, settings: SensorSettings) -> None:
        if settings.stddev is not None:
            self.white.level = settings.stddev**2
        if settings.bearing_stddev is not None:
            self.bearing_white.level = settings.bearing_stddev**2

    def fuse(self, measurement: Measurement) -> str | None:
        self.hear(measurement.stamp)
        number = self.numbers.get(measurement.landmark)
        if number is None:
            return UNLISTED
        landmark = number
        self.read(measurement, isnan(self.positions[3 * landmark + 2]))
        if not isfinite(self.range):
            return NOT_FINITE
        if not 0.0 < self.range < LONGEST_RANGE:
            return IMPOSSIBLE
        self.motion.advance(measurement.stamp)
        slot = self.slots.find(landmark)
        if slot is None:
            slot = self.slots.admit(landmark, measurement.stamp)
        self.age(slot)
        reason = self.fuse_range(slot)
        if reason is None and isfinite(self.bearing):
            reason = self.fuse_bearing(slot)
        if reason is None:
            self.motion.fixed_at = measurement.stamp
        return reason

    def read(self, measurement: Measurement, level: bool) -> None:
        """Set `range` and `bearing`. A point's bearing is taken about the base's own z, whichever way its frame is."""
        self.range, self.bearing = measurement.values[RANGE], measurement.values[BEARING]
        self.range_model.off_axis = 1.0 - cos(self.bearing) if isfinite(self.bearing) else 0.0
        if isnan(self.range):
            point = cython.declare(cython.double[3])
            rotate(self.base_R_sensor, cython.address(measurement.values[POSITION]), point)
            self.range = sqrt(point[0] ** 2 + point[1] ** 2 + (0.0 if level else point[2] ** 2))
            self.bearing = atan2(point[1], point[0])
        else:
            self.bearing_model.facing = self.base_R_sensor
        if not self.has_bearings:
            self.bearing = NAN

    def age(self, slot: Slot) -> None:
        """Let a landmark's drift and its being blocked fade with the time and distance since it was last seen."""
        elapsed, travelled = self.motion.time - slot.seen_at, self.motion.distance - slot.seen_from
        slot.seen_at, slot.seen_from = self.motion.time, self.motion.distance
        slot.blocked += (self.blocked_share - slot.blocked) * max(1.0 - exp(-elapsed / BLOCKED_TIME), 0.02)
        kept = exp(-elapsed / DRIFT_TIME - abs(travelled) / DRIFT_LENGTH)
        for k in range(1, self.slots.width):
            self.state.scale(slot.first + k, kept)
            self.learner.disturb(slot.first + k, self.drift if k == 1 else self.bearing_drift, 1.0 - kept * kept)

    def aim(self, model: Sighting, landmark: int) -> None:
        model.level = isnan(self.positions[3 * landmark + 2])
        for i in range(3):
            model.argument[LANDMARK + i] = 0.0 if i == 2 and model.level else self.positions[3 * landmark + i]
        model.offset = self.offset
        model.reference = self.motion.reference
        self.motion.rates(model.rates)

    def fuse_range(self, slot: Slot) -> str | None:
        model = self.range_model
        self.aim(model, slot.landmark)
        if self.learn:
            model.index[OWN_BIAS], model.index[DRIFT] = slot.first, slot.first + 1
        variance = self.kalman.expect(model)
        square = model.value[0] ** 2
        variance += self.white.level + self.proportional.level * square
        residual = self.range - model.value[0]
        slot.blocked = chance_blocked(slot.blocked, residual, variance)
        self.blocked_share = min(max(self.blocked_share + (slot.blocked - self.blocked_share) * 0.002, 0.002), 0.4)
        if 1.0 - slot.blocked < LEAST_TRUST:
            self.residuals.add(residual * residual / variance, variance, False)
            return BLOCKED
        variance = self.discount(residual, variance)
        if variance == 0.0:
            return OUTLIER
        self.learner.attribute(self.white, 1.0)
        self.learner.attribute(self.proportional, square)
        self.kalman.update(residual, variance / (1.0 - slot.blocked) ** TRUST_POWER, True)
        return None

    def fuse_bearing(self, slot: Slot) -> str | None:
        model = self.bearing_model
        self.aim(model, slot.landmark)
        if self.learn:
            model.index[DRIFT] = slot.first + 2
        return None if self.fuse_scalar(model, self.bearing, self.bearing_white, 1.0) else OUTLIER

    def noise(self) -> dict[str, float]:
        levels = {"range": self.white.level}
        if self.learn:
            levels |= {"range_per_metre": self.proportional.level, "range_drift": self.drift.level}
        if self.has_bearings:
            levels["bearing"] = self.bearing_white.level
        if self.has_bearings and self.learn:
            levels["bearing_drift"] = self.bearing_drift.level
        return {name: sqrt(level) for name, level in levels.items()} | {"blocked_share": self.blocked_share}

    def calibration(self) -> dict[str, Term]:
        return self.terms.report() | {
            f"bias/{self.landmarks.ids[landmark]}": term(mean, variance, BIAS_STDDEV)
            for landmark, (mean, variance) in sorted(self.slots.biases().items())
        }

    def remember(self, tape: Tape) -> None:
        Sensor.remember(self, tape)
        self.slots.remember(tape)
        self.blocked_share = tape.number(self.blocked_share)


def chance_blocked(prior: float, residual: float, variance: float) -> float:
    """A clear path's residual is Gaussian. A blocked one is long, by an exponential detour."""
    stddev = sqrt(variance)
    clear = exp(-0.5 * residual * residual / variance) / (sqrt(2.0 * M_PI) * stddev) + 1e-4
    blocked = 0.5 * erfc((2.0 * stddev - residual) / (stddev * sqrt(2.0))) * exp(-max(residual, 0.0) / DETOUR) / DETOUR
    return prior * blocked / (prior * blocked + (1.0 - prior) * clear)
