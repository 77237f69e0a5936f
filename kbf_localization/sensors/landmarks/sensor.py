"""Fuses ranges to landmarks, with or without bearings, and notices when they contradict the pose."""

import cython
from cython.cimports.libc.math import INFINITY, isfinite, isnan, log1p, sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.base import FROZEN, IMPOSSIBLE, NOT_FINITE, OUTLIER, WRONG_UNITS
from kbf_localization.sensors.landmarks.active_states import Slot
from kbf_localization.sensors.landmarks.base import RangeBearingSensor, one_tag
from kbf_localization.sensors.landmarks.fault_diagnosis import LandmarkFaultDiagnosis
from kbf_localization.sensors.landmarks.range_units import UnitCheck
from kbf_localization.sensors.landmarks.slip import SlipWatch
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED
    from kbf_localization.global_localization.search_state import FOUND, SEARCHING, VERIFYING
    from kbf_localization.models.measurement.range_bearing import COMMON_BIAS, JITTER, SCALE
    from kbf_localization.sensors.landmarks.slip import widen_along
    from kbf_localization.sensors.landmarks.unseen_errors import add_unseen_errors

UNLISTED = "unlisted landmark"
UNRECOGNISED = "matches no one landmark"
BLOCKED = "blocked path"
NO_READING = "no reading"
DISTRUSTED = "landmark disagrees with the others"

LONGEST_RANGE = 1e4  # m
RANDOM_RANGE = 50.0  # m over which a range that is not foreseen at all is spread
LONGEST_SLIP = 1.0  # m; more may be something worse
YOUTH = 50.0  # m of travel within which a faulty landmark has probably been so from the start
MISFIT = 3.5**2  # squared standard deviations
LEAST_MISFIT = 0.1  # m; a smaller error is not worth a search


class LandmarkSensor(RangeBearingSensor):
    """`misfit` says that the last sighting was far off. `unmatched` is the recent share of sightings with no id that
    matched no landmark, and `typical_square` the recent mean square of a range. Of twins, only the first `reports`.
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
        super().__init__(settings, motion, landmarks, timed, twin)
        if others:
            self.slots.peers = others[0].slots.peers
            self.slots.peers.append(self.slots)
        self.relocalizer = relocalizer
        self.watches_slip = self.relocalizer.odometry
        self.reports = twin is None
        self.slip_watch: SlipWatch = SlipWatch() if twin is None else twin.slip_watch
        self.units: UnitCheck = UnitCheck() if twin is None else twin.units
        self.diagnosis = LandmarkFaultDiagnosis(settings.name, landmarks)
        self.misfit = False
        self.typical_square = self.unmatched = 0.0

    def fuse(self, measurement: Measurement) -> str | None:
        interval = self.hear(measurement.stamp)
        jitter = self.ranges.model.index[JITTER]
        if interval > 0.0 and jitter != FIXED:  # the sightings of one scan share the error of its stamp
            self.state.reset(jitter, 0.0, 0.0)
            self.noise_estimator.add_process_noise(jitter, self.timing, 1.0)
        if interval == INFINITY or not self.learn:
            self.take_stated_noise(measurement)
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
            slot = self.slots.find(landmark)
            if slot is not None and slot.health.frozen(self.range, self.motion.distance):
                slot.seen_at, slot.health.misfits = measurement.stamp, 0
                return FROZEN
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
        lately = now - min(max(1.5, 12.0 * self.period), 10.0)
        bias, was_excluded = self.state.mean[slot.first] if self.learn else 0.0, health.excluded
        health.judge(self.misfit, self.misfit and self.slots.consensus(slot, lately, 0.5), now)
        if health.excluded and not was_excluded and health.too_short:  # it has been bending all that was learned
            if self.motion.distance < YOUTH:
                self.forget()
            else:
                self.terms.reopen()
            for axis in range(2):
                self.state.add_variance(self.motion.pose_index[axis], 4.0 * LEAST_MISFIT**2)
        if health.misfits >= 2 and (self.slots.at_odds(lately, now) or self.breaks_a_tie(slot, lately)):
            self.relocalizer.doubt()
        if self.innovations.counting and (health.distrust > 0.2 or abs(bias) > 0.2):
            model = self.ranges.model
            sensor = [model.argument[k] + model.arm[k] for k in range(3)]
            corrected = (self.range - model.argument[COMMON_BIAS]) / model.argument[SCALE]
            self.diagnosis.note(slot.landmark, (now, *sensor, corrected))
        if self.learn:
            self.revise_bias(slot, bias, lately)

    def breaks_a_tie(self, slot: Slot, lately: float) -> bool:
        """In space three ranges fit two places, so a fourth that stays off may be the one that is right."""
        free = self.motion.spatial and not self.relocalizer.needs_heading
        return free and slot.health.lasting(self.motion.time) and len(self.slots.seen_since(lately)) <= 4

    def revise_bias(self, slot: Slot, bias: float, lately: float) -> None:
        """Take a lasting offset for the landmark's bias, or drop a bias so taken once the offset has gone."""
        health, now = slot.health, self.motion.time
        cleared = health.bias_resets > 0 and self.misfit and abs(health.offset + bias) < 0.4 * abs(bias)
        if (cleared or health.biased(now, self.motion.distance)) and self.slots.consensus(slot, lately, 0.65):
            self.state.reset(slot.first, 0.0 if cleared else bias + health.offset, 4.0 * self.ranges.bias_variance)
            health.bias_resets += -1 if cleared else 1
            health.reset()
            slot.p_nlos = 0.0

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
        model = self.ranges.model
        self.aim(model, slot.landmark)
        variance = self.expect_range()
        square = model.value[0] ** 2
        noise = self.ranges.white.level + self.proportional.level * square
        variance += noise + self.bend(model) * square
        innovation = self.range - model.value[0]
        self.typical_square += (square - self.typical_square) * 0.01
        self.misfit = innovation * innovation > MISFIT * variance + LEAST_MISFIT**2
        slot.health.too_short = innovation < 0.0
        slot.health.follow_offset(innovation, variance, self.motion.time, self.motion.distance)
        p_nlos = self.nlos.weigh(slot.p_nlos, innovation, variance)
        self.evidence += log1p(self.nlos.density * RANDOM_RANGE)
        if slot.health.distrusted():
            return DISTRUSTED
        self.motion.follower.observe(model, self.range, noise, slot.p_nlos)
        slot.p_nlos = p_nlos
        self.nlos.count(p_nlos)
        if slot.p_nlos > 0.5:
            self.innovations.add(innovation * innovation / variance, variance, False)
            return BLOCKED
        robust_variance = self.huber_variance(innovation, variance)
        if robust_variance == 0.0 or (
            self.misfit and self.relocalizer.phase == VERIFYING
        ):  # the search must see the pose unbent
            return OUTLIER
        self.noise_estimator.attribute(self.ranges.white, 1.0)
        self.noise_estimator.attribute(self.proportional, square)
        self.kalman.update(innovation, robust_variance / (1.0 - slot.p_nlos), True)
        if self.watches_slip and self.relocalizer.phase == FOUND:
            self.watch_for_slip(innovation, variance)
        return None

    def fuse_bearing(self, slot: Slot) -> str | None:
        model = self.bearings.model
        self.aim(model, slot.landmark)
        variance = self.kalman.predict_measurement(model) + self.bearings.white.level + self.bend(model)
        innovation = wrap(self.bearing - model.value[0])
        if innovation * innovation > MISFIT * variance + (LEAST_MISFIT / self.range) ** 2:
            self.misfit = slot.health.too_short = True
        self.motion.follower.observe(model, self.bearing, self.bearings.white.level, 0.0)
        variance = self.huber_variance(innovation, variance)
        if variance == 0.0:
            return OUTLIER
        self.noise_estimator.attribute(self.bearings.white, 1.0)
        self.kalman.update(innovation, variance, True)
        return None

    def watch_for_slip(self, innovation: float, variance: float) -> None:
        """Slip leaves the position open along the way that the wheels say the base is going."""
        model = self.ranges.model
        speed = sqrt(model.rates[0] ** 2 + model.rates[1] ** 2)
        if speed < 0.02:
            return
        east, north = model.rates[0] / speed, model.rates[1] / speed
        per_metre = model.jacobian[0] * east + model.jacobian[1] * north
        slip = self.slip_watch.slip(innovation, variance, per_metre, self.motion.time)
        if abs(slip) > LONGEST_SLIP:
            self.relocalizer.doubt()
        widen_along(self.state, model.index[0], model.index[1], slip, east, north)

    def displaced(self) -> None:
        self.slots.reset()
        self.unmatched = 0.0

    def add_consider_covariance(self, estimate: Estimate) -> None:
        add_unseen_errors(self, self.typical_square, estimate)

    def findings(self) -> list[Diagnostic]:
        now = self.motion.time
        findings = list(self.diagnosis.findings(self.slots, now, self.motion.distance))
        if self.reports:
            findings += self.units.findings(self.settings) + self.slip_watch.findings(self.settings, now)
            findings += RangeBearingSensor.findings(self)
            findings += self.diagnosis.silence(self.slots, self.heard_at) if not self.has_bearings else ()
        return findings

    def save_or_restore(self, snapshot: Snapshot) -> None:
        RangeBearingSensor.save_or_restore(self, snapshot)
        self.slip_watch.save_or_restore(snapshot)
        self.units.save_or_restore(snapshot)
        self.unmatched = snapshot.number(self.unmatched)
        self.typical_square = snapshot.number(self.typical_square)
