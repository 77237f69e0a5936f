"""Fuses ranges to landmarks, with or without bearings, and notices when they contradict the pose."""

import cython
from cython.cimports.libc.math import INFINITY, isfinite, isnan, sqrt

from kbf_localization.filters.tape import Tape
from kbf_localization.fusion.diagnostics import WARNING, Finding
from kbf_localization.fusion.estimate import Estimate
from kbf_localization.fusion.finding.finder import Finder
from kbf_localization.fusion.motion import Motion
from kbf_localization.fusion.sensors.sensor import IMPOSSIBLE, NOT_FINITE, OUTLIER
from kbf_localization.fusion.sensors.sighter import Sighter
from kbf_localization.fusion.sensors.slip import SlipWatch
from kbf_localization.fusion.sensors.slots import Slot
from kbf_localization.models.landmarks import Landmarks
from kbf_localization.models.measurement import Measurement
from kbf_localization.models.settings import SensorSettings
from kbf_localization.models.sighting import Sighting

if not cython.compiled:
    from kbf_localization.filters.angles import wrap
    from kbf_localization.filters.model import FIXED
    from kbf_localization.fusion.finding.finder import DOUBTING, FOUND, SEARCHING
    from kbf_localization.fusion.motion import AXES
    from kbf_localization.models.sighting import JITTER, LAG

UNLISTED = "unlisted landmark"
UNRECOGNISED = "matches no one landmark"
BLOCKED = "blocked path"

LONGEST_RANGE = 1e4  # m
LONGEST_SLIP = 1.0  # m; more may be something worse
MISFIT = 3.5**2  # squared standard deviations
LEAST_MISFIT = 0.1  # m; a smaller error is not worth a search
# How much of each learned error is taken to have a twin that no residual shows. Set for honest ellipses on real logs.
UNSEEN_DRIFT, UNSEEN_BEARING_DRIFT, UNSEEN_LAG = 0.05, 0.4, 0.15


class Ranging(Sighter):
    """`strangers` is the recent share of sightings with no id that matched no landmark."""

    def __init__(
        self, settings: SensorSettings, motion: Motion, landmarks: Landmarks, finder: Finder, timed: bool
    ) -> None:
        super().__init__(settings, motion, landmarks, timed)
        self.finder = finder
        self.watches_slip = timed
        self.slip_watch = SlipWatch()
        self.misfit = False
        self.typical_square = self.strangers = 0.0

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

    def bend(self, model: Sighting) -> float:
        """The relative variance that a straight line misses when the base could be anywhere across a wide angle."""
        spread = self.state.variance(model.index[0]) + self.state.variance(model.index[1])
        return 2.0 * (spread / (spread + model.distance**2)) ** 2

    def fuse_range(self, slot: Slot) -> str | None:
        model = self.ranges.model
        self.aim(model, slot.landmark)
        variance = self.kalman.expect(model)
        square = model.value[0] ** 2
        noise = self.ranges.white.level + self.proportional.level * square
        variance += noise + self.bend(model) * square
        residual = self.range - model.value[0]
        self.typical_square += (square - self.typical_square) * 0.01
        self.misfit = residual * residual > MISFIT * variance + LEAST_MISFIT**2
        slot.too_short = residual < 0.0
        self.motion.follower.observe(model, self.range, noise, slot.blocked)
        slot.blocked = self.blocking.update(slot.blocked, residual, variance)
        if slot.blocked > 0.5:
            self.residuals.add(residual * residual / variance, variance, False)
            return BLOCKED
        discounted = self.discount(residual, variance)
        if discounted == 0.0 or (self.misfit and self.finder.phase == DOUBTING):  # the search must see the pose unbent
            return OUTLIER
        self.learner.attribute(self.ranges.white, 1.0)
        self.learner.attribute(self.proportional, square)
        self.kalman.update(residual, discounted / (1.0 - slot.blocked), True)
        if self.watches_slip and self.finder.phase == FOUND:
            self.watch_for_slip(residual, variance)
        return None

    def fuse_bearing(self, slot: Slot) -> str | None:
        model = self.bearings.model
        self.aim(model, slot.landmark)
        variance = self.kalman.expect(model) + self.bearings.white.level + self.bend(model)
        residual = wrap(self.bearing - model.value[0])
        if residual * residual > MISFIT * variance + (LEAST_MISFIT / self.range) ** 2:
            self.misfit = slot.too_short = True
        self.motion.follower.observe(model, self.bearing, self.bearings.white.level, 0.0)
        variance = self.discount(residual, variance)
        if variance == 0.0:
            return OUTLIER
        self.learner.attribute(self.bearings.white, 1.0)
        self.kalman.update(residual, variance, True)
        return None

    def watch_for_slip(self, residual: float, variance: float) -> None:
        """Slip leaves the position open along the way that the wheels say the base is going."""
        model = self.ranges.model
        speed = sqrt(model.rates[0] ** 2 + model.rates[1] ** 2)
        if speed < 0.02:
            return
        east, north = model.rates[0] / speed, model.rates[1] / speed
        per_metre = model.jacobian[0] * east + model.jacobian[1] * north
        slip = self.slip_watch.slip(residual, variance, per_metre, self.motion.time)
        if abs(slip) > LONGEST_SLIP:
            self.finder.doubt()
        state, x, y = self.state, model.index[0], model.index[1]
        state.widen(x, (slip * east) ** 2)
        state.widen(y, (slip * north) ** 2)
        state.covariance[x * state.size + y] += slip * slip * east * north
        state.covariance[y * state.size + x] += slip * slip * east * north

    def displaced(self) -> None:
        self.slots.acquit()
        self.strangers = 0.0

    def add_unseen(self, estimate: Estimate) -> None:
        """Errors that move all landmarks alike leave no residual. They are taken to be in step with those that do."""
        factor = max(1.0, self.misfit_factor - 0.1) ** 2  # tails that are heavier than the model's
        for i in range(AXES * AXES):
            estimate.covariance[i] *= factor
        variance = 0.0
        if self.learn:
            variance = UNSEEN_DRIFT * self.ranges.drift.level
        if self.learn and self.has_bearings:  # one landmark can fix the pose, with none to check it against
            relative = UNSEEN_BEARING_DRIFT * self.bearings.drift.level + self.proportional.level
            variance += relative * self.typical_square
        if not self.has_bearings and self.heading_is_vague():
            variance += 0.5 * (self.offset[0] ** 2 + self.offset[1] ** 2)
        estimate.covariance[0] += variance
        estimate.covariance[AXES + 1] += variance
        lag = self.ranges.model.index[LAG]
        if lag != FIXED:  # two clocks disagree, and either could be the wrong one
            rates = cython.address(self.ranges.model.rates[0])
            for i in range(AXES):
                for j in range(AXES):
                    estimate.covariance[AXES * i + j] += UNSEEN_LAG * self.state.mean[lag] ** 2 * rates[i] * rates[j]

    def findings(self) -> list[Finding]:
        if self.motion.time - self.slip_watch.slipped_at > 3.0:
            return []
        message = "The ranges show that the wheels have slipped. The position follows the ranges until they grip."
        return [Finding(WARNING, self.settings.name, "wheel_slip", message)]

    def remember(self, tape: Tape) -> None:
        Sighter.remember(self, tape)
        self.slip_watch.remember(tape)
        self.strangers = tape.number(self.strangers)
        self.typical_square = tape.number(self.typical_square)
