"""Fuses ranges to landmarks, with or without bearings, and notices when they contradict the pose."""

import cython
from cython.cimports.libc.math import INFINITY, exp, isfinite, isnan, log, log1p, sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.base import IMPOSSIBLE, NOT_FINITE, OUTLIER, WRONG_UNITS, Sensor
from kbf_localization.sensors.landmarks.active_states import Slot
from kbf_localization.sensors.landmarks.base import RangeBearingSensor, one_tag
from kbf_localization.sensors.landmarks.fault_diagnosis import LandmarkFaultDiagnosis
from kbf_localization.sensors.landmarks.range_units import UnitCheck
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED
    from kbf_localization.global_localization.search_state import FOUND, SEARCHING, VERIFYING
    from kbf_localization.models.measurement.range_bearing import COMMON_BIAS, JITTER, SCALE
    from kbf_localization.records.measurement import RANGE
    from kbf_localization.sensors.base import stated

UNLISTED = "unlisted landmark"
UNRECOGNISED = "matches no one landmark"
BLOCKED = "blocked path"
NO_READING = "no reading"
FROZEN = "frozen"
DISTRUSTED = "landmark disagrees with the others"

LONGEST_RANGE = 1e4  # m
RANDOM_RANGE = 50.0  # m over which a range that is not foreseen at all is spread
LONGEST_SLIP = 1.0  # m; more may be something worse
YOUTH = 50.0  # m of travel within which a faulty landmark has probably been so from the start
MISFIT = 3.5**2  # squared standard deviations
KIDNAPPED, MANOEUVRE = -8.0, -3.0  # log odds that the base was carried off, or has swerved, before the ranges say so
SUDDEN = 2.0  # exposure within which faults that begin together may be one manoeuvre
SWERVE_TIME, LONGEST_SWERVE = 0.5, 1.0  # s and m in which a manoeuvre builds up
BIAS_DWELLS = 2.5  # of a blocked path, that a long offset must outlast on the move to be a bias
LARGEST_BIAS, NOTABLE_BIAS = 2.0, 0.2  # m: more is a wrong place, and less is the usual antenna delay
FIRST_STEPS = 30  # from which the noise is first guessed
STEP_VARIANCE = 0.56  # the squared geometric mean of the steps between readings of unit variance
STEP_MARGIN = 1.1  # the standard deviation of a step's logarithm, by which the guess is kept on the low side
RESOLUTION = 0.05  # m within which a coarse sensor may give one range again and again


class LandmarkSensor(RangeBearingSensor):
    """`unmatched` is the recent share of sightings with no id that matched no landmark.

    Of twins, only the first `reports`.
    """

    def __init__(
        self,
        settings: SensorSettings,
        motion: ProcessModel,
        landmarks: Landmarks,
        relocalizer: Relocalizer,
        timed: bool,
        others: list["LandmarkSensor"],
    ) -> None:
        twin = next((other for other in others if one_tag(settings, other.settings)), None)
        super().__init__(settings, motion, landmarks, timed, relocalizer.odometry, twin)
        if others:
            self.slots.peers = others[0].slots.peers
            self.slots.peers.append(self.slots)
        self.relocalizer = relocalizer
        self.watches_slip = self.relocalizer.odometry
        self.reports = twin is None
        self.units: UnitCheck = UnitCheck() if twin is None else twin.units
        self.diagnosis = LandmarkFaultDiagnosis(settings.name, landmarks)
        self.unmatched = self.log_steps = 0.0
        self.steps = 0

    def fuse(self, measurement: Measurement) -> str | None:
        interval = self.hear(measurement.stamp)
        jitter = self.ranges.model.index[JITTER]
        if interval > 0.0 and jitter != FIXED:  # the sightings of one scan share the error of its stamp
            self.state.reset(jitter, 0.0, 0.0)
            self.noise_estimator.add_process_noise(jitter, self.timing, 1.0)
        if interval == INFINITY or not self.learn:
            self.take_stated_noise(measurement)
            self.steps += FIRST_STEPS * bool(self.settings.stddev or stated(measurement.variances[RANGE])) * self.learn
        return self.sight(measurement)

    def sight(self, measurement: Measurement) -> str | None:
        number = self.numbers.get(measurement.landmark)
        if number is None:
            self.diagnosis.note_unlisted(measurement.landmark or "")
            return UNLISTED
        landmark = number
        self.read(measurement, isnan(self.positions[3 * max(landmark, 0) + 2]))
        if self.range == 0.0:
            return NO_READING
        if not isfinite(self.range):
            return NOT_FINITE
        if self.range > 0.0 and landmark >= 0:
            if self.units.wrong(landmark, cython.address(self.positions[3 * landmark]), self.range, measurement.stamp):
                return WRONG_UNITS
        if not 0.0 < self.range < LONGEST_RANGE:
            return IMPOSSIBLE
        self.motion.advance(measurement.stamp)
        if self.relocalizer.phase != FOUND:
            if landmark >= 0 and not self.motion.spatial:
                self.diagnosis.note_height(self.positions[3 * landmark + 2] - self.offset[2], self.range)
            self.relocalizer.note(self.observation(landmark))
            if self.relocalizer.phase == SEARCHING:
                return None
        if landmark < 0:
            landmark = self.associate()
            if landmark < 0:
                return UNRECOGNISED
        slot = self.visit(landmark)
        reason = self.fuse_range(slot)
        if reason is None and isfinite(self.bearing):
            reason = self.fuse_bearing(slot)
        if reason is None:
            self.motion.fixed_at = measurement.stamp
        self.judge(slot)
        return reason

    def judge(self, slot: Slot) -> None:
        """Decide whether a misfit is the fault of this landmark or of the pose."""
        health, now = slot.health, self.motion.time
        bias = self.state.mean[slot.first] if self.learn else 0.0
        if self.innovations.counting and (health.healthy < 0.5 or abs(bias) > NOTABLE_BIAS):
            model = self.ranges.model
            sensor = [model.argument[k] + model.arm[k] for k in range(3)]
            corrected = (self.range - model.argument[COMMON_BIAS]) / model.argument[SCALE]
            self.diagnosis.note(slot.landmark, (now, *sensor, corrected))
        if health.faulty_for == 0.0 or health.stuck:
            return
        lately = now - min(max(1.5, 12.0 * self.period), 10.0)
        share = self.nlos.share + 0.01
        if self.slots.odds_against_pose(lately, share, INFINITY) + KIDNAPPED > 0.0:
            self.relocalizer.doubt()
        elif self.learn:
            self.revise_bias(slot, bias, lately)
        if not self.odometry and self.slots.odds_against_pose(lately, share, SUDDEN) + MANOEUVRE > 0.0:
            self.allow_manoeuvre(min(abs(health.offset()), LONGEST_SWERVE))

    def allow_manoeuvre(self, size: float) -> None:
        """Where nothing measures the speed, ranges that stop fitting together show a sharp turn or stop."""
        for axis in range(2 + self.motion.spatial):
            self.state.add_variance(self.motion.pose_index[axis], size * size)
            self.state.add_variance(self.motion.velocity_index[axis], (size / SWERVE_TIME) ** 2)
        for slot in self.slots.seen_since(-INFINITY):
            if slot.health.faulty_for < SUDDEN:
                slot.health.clear()

    def revise_bias(self, slot: Slot, bias: float, lately: float) -> None:
        """Take an offset that outlasts any blocked path for the landmark's bias, or drop a bias that has gone."""
        health, offset = slot.health, slot.health.steady_offset
        cleared = bias > NOTABLE_BIAS and abs(offset + bias) < 0.5 * bias
        lasting = health.outlasts_nlos(health.steady_for, BIAS_DWELLS if offset > 0.0 else 1.0)
        if (cleared or lasting) and abs(offset) < LARGEST_BIAS and self.slots.healthy_beside(slot, lately) > 1.5:
            variance = self.ranges.bias_variance
            self.state.reset(slot.first, 0.0 if cleared else bias + offset, variance + (not cleared) * offset * offset)
            health.clear()

    def associate(self) -> int:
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
        self.count_unmatched(least)
        return best if least < 2.0 * MISFIT and runner_up > least + 4.0 else -1

    def count_unmatched(self, square: float) -> None:
        """Note the squared, normalised residual of the best match for a sighting with no id."""
        self.unmatched += ((square > MISFIT) - self.unmatched) * 0.1
        if self.unmatched > 0.4:
            self.relocalizer.doubt()

    def fuse_range(self, slot: Slot) -> str | None:
        model, health = self.ranges.model, slot.health
        self.aim(model, slot.landmark)
        variance = self.kalman.predict_measurement(model)
        square = model.value[0] ** 2
        noise = self.ranges.white.level + self.proportional.level * square
        variance += noise + self.bend(model) * square
        if health.is_stuck(self.range, model.value[0], variance + RESOLUTION**2):
            return FROZEN
        innovation, p_nlos = self.range - model.value[0], health.nlos.chance
        self.evidence += log1p(health.weigh_range(innovation, variance, noise) * RANDOM_RANGE)
        if self.steps < FIRST_STEPS and self.learn:
            self.guess_noise(slot, innovation)
        self.nlos.learn(health.nlos, health.recovered, health.exposure, innovation)
        if health.moved.chance > 0.5:
            return DISTRUSTED if health.faulty_for else OUTLIER
        if health.healthy < 0.5:
            self.innovations.add(innovation * innovation / variance, variance, False)
            return BLOCKED
        self.motion.follower.observe(model, self.range, noise + health.hidden_variance(), p_nlos)
        robust_variance = self.huber_variance(innovation, variance)
        # The search must see the pose unbent.
        if robust_variance == 0.0 or (self.relocalizer.phase == VERIFYING and innovation**2 > MISFIT * variance):
            return OUTLIER
        self.noise_estimator.attribute(self.ranges.white, 1.0)
        self.noise_estimator.attribute(self.proportional, square)
        self.consider_unobservable()
        cautious_variance = robust_variance / health.healthy + health.hidden_variance()
        self.kalman.update(innovation, cautious_variance, robust_variance / cautious_variance)
        if self.watches_slip and self.relocalizer.phase == FOUND:
            if self.motion.slip.watch(innovation, variance, model.jacobian, model.rates):
                self.relocalizer.doubt()
        return None

    def guess_noise(self, slot: Slot, innovation: float) -> None:
        """A noise level that starts far too low would have most ranges taken for faults, and so never be learned. The
        steps between one path's innovations show it whatever their offset, by a geometric mean that ignores outliers.
        """
        step, slot.innovation = abs(innovation - slot.innovation), innovation
        if step > 0.0:
            self.steps, self.log_steps = self.steps + 1, self.log_steps + log(step)
            variance = exp(2.0 * (self.log_steps - STEP_MARGIN * sqrt(self.steps)) / self.steps) / STEP_VARIANCE
            self.ranges.white.level = max(self.ranges.white.level, variance)

    def fuse_bearing(self, slot: Slot) -> str | None:
        model = self.bearings.model
        self.aim(model, slot.landmark)
        variance = self.kalman.predict_measurement(model) + self.bearings.white.level + self.bend(model)
        innovation = wrap(self.bearing - model.value[0])
        slot.health.weigh_bearing(innovation, variance)
        self.motion.follower.observe(model, self.bearing, self.bearings.white.level, 0.0)
        variance = self.huber_variance(innovation, variance)
        if variance == 0.0:
            return OUTLIER
        self.noise_estimator.attribute(self.bearings.white, 1.0)
        self.kalman.update(innovation, variance, True)
        return None

    def displaced(self) -> None:
        self.slots.reset()
        self.unmatched = 0.0

    def inherit(self, other: Sensor) -> None:
        RangeBearingSensor.inherit(self, other)
        self.diagnosis = cython.cast(LandmarkSensor, other).diagnosis

    def findings(self) -> list[Diagnostic]:
        now = self.motion.time
        findings = list(self.diagnosis.findings(self.slots, now, self.motion.distance))
        if self.reports:
            findings += self.units.findings(self.settings)
            findings += RangeBearingSensor.findings(self)
            findings += self.diagnosis.silence(self.slots, self.heard_at) if not self.has_bearings else ()
        return findings

    def save_or_restore(self, snapshot: Snapshot) -> None:
        RangeBearingSensor.save_or_restore(self, snapshot)
        self.units.save_or_restore(snapshot)
        self.steps, self.log_steps = snapshot.count(self.steps), snapshot.number(self.log_steps)
        self.unmatched = snapshot.number(self.unmatched)
