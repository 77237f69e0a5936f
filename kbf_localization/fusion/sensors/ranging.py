"""Ranges to landmarks, with or without bearings."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, NAN, atan2, cos, erfc, exp, isfinite, isnan, sin, sqrt

from kbf_localization.filters.tape import Tape
from kbf_localization.fusion.diagnostics import Term
from kbf_localization.fusion.estimate import Estimate
from kbf_localization.fusion.finding.clues import DETOUR as MEAN_DETOUR
from kbf_localization.fusion.finding.clues import UNIDENTIFIED, Clue
from kbf_localization.fusion.finding.finder import Finder
from kbf_localization.fusion.motion import Motion
from kbf_localization.fusion.sensors.measure import Measure
from kbf_localization.fusion.sensors.sensor import IMPOSSIBLE, NOT_FINITE, OUTLIER, Sensor
from kbf_localization.fusion.sensors.slots import Slot, Slots
from kbf_localization.fusion.terms import term
from kbf_localization.models.landmarks import Landmarks
from kbf_localization.models.measurement import Measurement
from kbf_localization.models.settings import SensorSettings
from kbf_localization.models.sighting import Sighting

if not cython.compiled:
    from kbf_localization.filters.angles import wrap
    from kbf_localization.filters.arrays import doubles
    from kbf_localization.filters.model import FIXED
    from kbf_localization.fusion.finding.finder import FOUND, SEARCHING
    from kbf_localization.fusion.motion import AXES, YAW_AXIS
    from kbf_localization.fusion.sensors.sensor import stated
    from kbf_localization.models.measurement import BEARING, POSITION, RANGE
    from kbf_localization.models.rotations import rotate
    from kbf_localization.models.sighting import COMMON_BIAS, DEPTH, JITTER, LAG, LANDMARK, SCALE

UNLISTED = "unlisted landmark"
UNRECOGNISED = "matches no one landmark"
BLOCKED = "blocked path"

LONGEST_RANGE = 1e4  # m
BLOCKED_TIME = 5.0  # s that a path tends to stay blocked, or clear
DETOUR = MEAN_DETOUR
LEAST_TRUST = 0.5
NU = 30.0
MISFIT = 3.5**2
ONSET = 1.5
MFP, ONM = 1.5, 0.05
VAGUE_HEADING = 0.3  # rad²
BEND = 2.0
HID, HIDB, HIDL = 0.1, 0.5, 0.25


class Ranging(Sensor):
    """A range has a scale, a bias common to all landmarks, the errors of a `Measure`, and at times a blocked path.

    Where the sensor is `timed` against odometry, its stamps may also lag and jitter.
    """

    range: float
    bearing: float
    typical_square: float
    misfit: bool
    strangers: float

    def __init__(
        self, settings: SensorSettings, motion: Motion, landmarks: Landmarks, finder: Finder, timed: bool
    ) -> None:
        super().__init__(settings, motion)
        self.landmarks = landmarks
        self.finder = finder
        self.numbers: dict[str | None, int] = {name: number for number, name in enumerate(landmarks.ids)}
        self.numbers[None] = UNIDENTIFIED
        self.map = np.ascontiguousarray(landmarks.positions, np.float64)
        self.positions = doubles(self.map)
        self.has_bearings = settings.has_bearings
        learner, learn, terms = self.learner, self.learn, self.terms
        self.ranges, self.bearings = Measure(learner, False, learn), Measure(learner, True, learn and self.has_bearings)
        self.slots = Slots(self.state, 2 * (1 + self.has_bearings) * learn, self.ranges.bias_variance)
        self.proportional = learner.noise(0.001**2 * learn, 1e-4**2, 0.2**2, learn)
        self.timing = learner.noise(0.005**2, 0.001**2, 0.2**2, learn)
        self.blocked_share = 0.05
        ranges, bearings = self.ranges.model.index, self.bearings.model.index
        ranges[SCALE] = terms.add("range_scale", 1.0, 0.04, 0.0)
        ranges[COMMON_BIAS] = terms.add("range_bias", 0.0, 0.15, 1e-4)
        if self.has_bearings:
            bearings[COMMON_BIAS] = terms.add("bearing_bias", 0.0, 0.007, 0.0)
        if settings.bearing:
            ranges[DEPTH] = terms.add("depth", 0.0, 0.5, 0.0)
        if timed and learn:
            ranges[LAG] = bearings[LAG] = terms.add("lag", 0.0, 0.05, 3e-4)
            ranges[JITTER] = bearings[JITTER] = self.state.add(0.0, 0.0)
        self.configure(settings)

    def configure(self, settings: SensorSettings) -> None:
        if settings.stddev is not None:
            self.ranges.white.level = settings.stddev**2
        if settings.bearing_stddev is not None:
            self.bearings.white.level = settings.bearing_stddev**2

    def fuse(self, measurement: Measurement) -> str | None:
        interval = self.hear(measurement.stamp)
        jitter = self.ranges.model.index[JITTER]
        if interval > 0.0 and jitter != FIXED:  # the sightings of one scan share the error of its stamp
            self.state.reset(jitter, 0.0, 0.0)
            self.learner.disturb(jitter, self.timing, 1.0)
        if interval == INFINITY or not self.learn:
            self.take_stated_noise(measurement)
        number = self.numbers.get(measurement.landmark)
        if number is None:
            return UNLISTED
        landmark = number
        self.read(measurement, isnan(self.positions[3 * max(landmark, 0) + 2]))
        if not isfinite(self.range):
            return NOT_FINITE
        if not 0.0 < self.range < LONGEST_RANGE:
            return IMPOSSIBLE
        self.motion.advance(measurement.stamp)
        if self.finder.phase != FOUND:
            self.finder.note(self.clue(landmark))
            if self.finder.phase == SEARCHING:
                return None
        if landmark < 0:
            landmark = self.identify()
            if landmark < 0:
                return UNRECOGNISED
        slot = self.visit(landmark)
        reason = self.fuse_range(slot)
        if reason is None and isfinite(self.bearing):
            reason = self.fuse_bearing(slot)
        if reason is None:
            self.motion.fixed_at = measurement.stamp
        slot.misfits = slot.misfits + 1 if self.misfit else 0
        if slot.misfits <= 1:
            slot.fitted_at = measurement.stamp
        elif self.slots.at_odds(measurement.stamp - min(max(1.5, 12.0 * self.period), 10.0), measurement.stamp):
            self.finder.doubt()
        return reason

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
        slot.blocked += (self.blocked_share - slot.blocked) * max(1.0 - exp(-elapsed / BLOCKED_TIME), 0.02)
        self.ranges.select(slot.first)
        self.bearings.select(slot.first)
        self.ranges.age(elapsed, travelled)
        self.bearings.age(elapsed, travelled)
        return slot

    def aim(self, model: Sighting, landmark: int) -> None:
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

    def heading_is_vague(self) -> bool:
        return self.state.variance(self.motion.pose_index[YAW_AXIS]) > VAGUE_HEADING

    def bend(self, model: Sighting) -> float:
        """The relative variance that a straight line misses when the base could be anywhere across a wide angle."""
        spread = self.state.variance(model.index[0]) + self.state.variance(model.index[1])
        return BEND * (spread / (spread + model.distance**2)) ** 2

    def fuse_range(self, slot: Slot) -> str | None:
        model = self.ranges.model
        self.aim(model, slot.landmark)
        variance = self.kalman.expect(model)
        square = model.value[0] ** 2
        noise = self.ranges.white.level + self.proportional.level * square
        variance += noise + self.bend(model) * square
        residual = self.range - model.value[0]
        self.typical_square += (square - self.typical_square) * 0.01
        self.misfit, slot.too_short = residual * residual > MISFIT * variance, residual < 0.0
        self.motion.follower.observe(model, self.range, noise, slot.blocked)
        slot.blocked = chance_blocked(slot.blocked, residual, variance)
        self.blocked_share = min(max(self.blocked_share + (slot.blocked - self.blocked_share) * 0.002, 0.002), 0.4)
        if 1.0 - slot.blocked < LEAST_TRUST:
            self.residuals.add(residual * residual / variance, variance, False)
            return BLOCKED
        variance = self.discount(residual, variance)
        if variance == 0.0:
            return OUTLIER
        self.learner.attribute(self.ranges.white, 1.0)
        self.learner.attribute(self.proportional, square)
        self.kalman.update(residual, variance / (1.0 - slot.blocked), True)
        return None

    def fuse_bearing(self, slot: Slot) -> str | None:
        model = self.bearings.model
        self.aim(model, slot.landmark)
        variance = self.kalman.expect(model) + self.bearings.white.level + self.bend(model)
        residual = wrap(self.bearing - model.value[0])
        if residual * residual > MISFIT * variance:
            self.misfit = slot.too_short = True
        self.motion.follower.observe(model, self.bearing, self.bearings.white.level, 0.0)
        variance = self.discount(residual, variance)
        if variance == 0.0:
            return OUTLIER
        self.learner.attribute(self.bearings.white, 1.0)
        self.kalman.update(residual, variance, True)
        return None

    def identify(self) -> int:
        """The one landmark that a sighting with no id could be of, or UNIDENTIFIED."""
        ranges, bearings = self.ranges.model, self.bearings.model
        self.ranges.deselect()
        self.bearings.deselect()
        x, y = self.state.mean[0], self.state.mean[1]
        reach = 1.2 * self.range + 3.0 + 5.0 * sqrt(self.state.variance(0) + self.state.variance(1))
        best, least, runner_up = -1, INFINITY, INFINITY
        for landmark in self.landmarks.near(x, y, reach):
            self.aim(ranges, landmark)
            square = self.ranges.square(self.kalman, self.range)
            if square < 2.0 * MISFIT and isfinite(self.bearing):
                self.aim(bearings, landmark)
                square += self.bearings.square(self.kalman, self.bearing)
            if square < least:
                best, least, runner_up = landmark, square, least
            else:
                runner_up = min(runner_up, square)
        self.strangers += ((least > MISFIT) - self.strangers) * 0.1
        if self.strangers > 0.4:
            self.finder.doubt()
        return best if least < 2.0 * MISFIT and runner_up > least + 4.0 else -1

    def clue(self, landmark: int) -> Clue:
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
        return Clue(
            self.motion.time,
            self.motion.distance,
            *self.motion.local_pose(),
            *self.offset,
            landmark,
            (self.range - model.argument[COMMON_BIAS] - bias) / scale,
            atan2(toward[1], toward[0]),
            self.ranges.white.level + self.proportional.level * self.range**2 + self.ranges.drift.level + 1e-4,
            shared + self.ranges.drift.level,
            common,
            self.bearings.white.level + self.bearings.drift.level + 4e-4,
        )

    def displaced(self) -> None:
        self.slots.acquit()
        self.strangers = 0.0

    def forget(self) -> None:
        Sensor.forget(self)
        self.slots.forget()

    def heed(self, noise: float, blocked: tuple[int, ...]) -> None:
        if self.learn and self.ranges.white.weight == 0.0:
            self.ranges.white.level = max(self.ranges.white.level, noise)
        for landmark in blocked:
            self.visit(landmark).blocked = 1.0

    def add_unseen(self, estimate: Estimate) -> None:
        """Errors that move all landmarks alike leave no residual. They are taken to be in step with those that do."""
        factor = max(1.0, self.misfit_factor - 0.1) ** MFP
        for i in range(AXES * AXES):
            estimate.covariance[i] *= factor
        variance = 0.0
        if self.learn:
            variance = (
                HID * self.ranges.drift.level
                + HIDB * self.has_bearings * self.bearings.drift.level * self.typical_square
            )
        if not self.has_bearings and self.heading_is_vague():
            variance += 0.5 * (self.offset[0] ** 2 + self.offset[1] ** 2)
        estimate.covariance[0] += variance
        estimate.covariance[AXES + 1] += variance
        lag = self.ranges.model.index[LAG]
        if lag != FIXED:  # two clocks disagree, and either could be the wrong one
            rates = cython.address(self.ranges.model.rates[0])
            for i in range(AXES):
                for j in range(AXES):
                    estimate.covariance[AXES * i + j] += HIDL * self.state.mean[lag] ** 2 * rates[i] * rates[j]

    def noise(self) -> dict[str, float]:
        levels = self.ranges.levels("range") | (self.bearings.levels("bearing") if self.has_bearings else {})
        if self.learn:
            levels |= {"range_per_metre": sqrt(self.proportional.level), "stamp": sqrt(self.timing.level)}
        return levels | {"blocked_share": self.blocked_share}

    def calibration(self) -> dict[str, Term]:
        return self.terms.report() | {
            f"bias/{self.landmarks.ids[landmark]}": term(mean, variance, sqrt(self.ranges.bias_variance))
            for landmark, (mean, variance) in sorted(self.slots.biases().items())
        }

    def remember(self, tape: Tape) -> None:
        Sensor.remember(self, tape)
        self.slots.remember(tape)
        self.blocked_share = tape.number(self.blocked_share)
        self.strangers = tape.number(self.strangers)
        self.typical_square = tape.number(self.typical_square)
        tape.numbers(self.ranges.model.rates, AXES)


def chance_blocked(prior: float, residual: float, variance: float) -> float:
    """A clear path's residual is Gaussian. A blocked one is long, by an exponential detour."""
    stddev, detour = sqrt(variance), sqrt(DETOUR * DETOUR + variance)
    clear = (1.0 + residual * residual / (variance * NU)) ** (-0.5 * (NU + 1.0)) / (
        sqrt(2.0 * M_PI) * stddev
    ) + 1e-4 / detour
    blocked = (
        0.5
        * erfc((ONSET * stddev + ONM - residual) / (stddev * sqrt(2.0)))
        * exp(-max(residual, 0.0) / detour)
        / detour
    )
    return prior * blocked / (prior * blocked + (1.0 - prior) * clear)
