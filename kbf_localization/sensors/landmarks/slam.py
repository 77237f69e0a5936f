"""A range sensor that also puts landmarks on the map."""

import cmath

import cython
from cython.cimports.libc.math import INFINITY, isfinite, isnan

from kbf_localization.core.arrays import Array
from kbf_localization.core.model import SparseJacobian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.global_localization.observation_window import UNIDENTIFIED, Observation
from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.models.measurement.range_bearing import RangeBearingModel
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.landmarks.active_states import Slot
from kbf_localization.sensors.landmarks.error_states import LandmarkErrorStates
from kbf_localization.sensors.landmarks.sensor import UNRECOGNISED, LandmarkSensor
from kbf_localization.settings.schema import SensorSettings
from kbf_localization.slam.candidates import Candidates
from kbf_localization.slam.initialization import Place, pointed_at, ranged
from kbf_localization.slam.map import MOST_MAPPED, Pivot, SlamMap
from kbf_localization.slam.stationarity import MOVED, OPEN, STILL, Innovation, StationarityTest, leeway

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.arrays import doubles
    from kbf_localization.core.model import FIXED
    from kbf_localization.global_localization.search_state import FOUND, VERIFYING
    from kbf_localization.models.measurement.range_bearing import COMMON_BIAS, LANDMARK, OWN_BIAS, SCALE
    from kbf_localization.process.base import YAW_AXIS
    from kbf_localization.sensors.landmarks.sensor import LONGEST_RANGE, MISFIT, YOUTH

UNPLACED = "landmark not placed yet"
MAP_FULL = "map is full"
RESTLESS = "landmark does not stand still"
SHORT_DWELLS, LONG_DWELLS = 0.5, 3.0  # of a blocked path, for which a young landmark may read short, or long
YOUNG_SIGHTINGS = 1000  # a slow sensor may need far more travel than YOUTH to convict a mirror image
MOST_WITHDRAWALS = 2  # of a landmark that is seen with a bearing, and so was not merely misplaced


class SlamSensor(LandmarkSensor):
    """`novel` says that the last sighting with no id was far from every landmark."""

    def __init__(
        self,
        settings: SensorSettings,
        motion: ProcessModel,
        slam_map: SlamMap,
        relocalizer: Relocalizer,
        timed: bool,
        others: list[LandmarkSensor],
    ) -> None:
        super().__init__(settings, motion, slam_map, relocalizer, timed, others)
        self.slam_map = slam_map
        self.positions = doubles(slam_map.rows)
        self.extent = INFINITY
        self.waiting = Candidates()
        self.novel = False
        self.tie = SparseJacobian(2, 12)
        self.carry = SparseJacobian(2 * (MOST_MAPPED + 1), 4 * (MOST_MAPPED + 1))

    def sight(self, measurement: Measurement) -> str | None:
        name = measurement.landmark
        if name is not None and name not in self.slam_map.index.numbers:
            reason = self.meet(name, measurement)
            if reason is not None:
                return reason
        self.numbers = self.slam_map.index.numbers
        number = self.numbers[name]
        test = self.slam_map.test(number)
        if test is not None and not self.examine(number, test, measurement):
            return UNPLACED
        self.refresh(number)
        self.novel = False
        self.motion.advance(measurement.stamp)
        before, tracking = self.state.x.copy(), self.may_place()
        reason = LandmarkSensor.sight(self, measurement)
        if self.slam_map.origin is not None and tracking:
            self.carry_heading([0, *[entry.first for entry in self.slam_map.index.entries.values()]], before)
        if reason == UNRECOGNISED and self.novel and isfinite(self.bearing) and self.may_place():
            observation = self.observation(UNIDENTIFIED)
            self.waiting, confirmed = self.waiting.with_unmatched(observation)
            if confirmed and not self.slam_map.full:
                self.unmatched = 0.0
                self.place(self.slam_map.fresh_id(), pointed_at(observation, observation.height), False)
        return reason

    def may_place(self) -> bool:
        return self.relocalizer.phase == FOUND or (self.relocalizer.phase == VERIFYING and not self.relocalizer.window)

    def meet(self, name: str, measurement: Measurement) -> str | None:
        """Try to place a landmark that is not on the map. Returns the reason if it still is not."""
        entry, height = self.slam_map.entry(name), self.slam_map.heights.get(name, cmath.nan)
        if entry is None and self.slam_map.full:
            return MAP_FULL
        withdrawals = 0 if entry is None else entry.withdrawals
        if self.has_bearings and withdrawals >= MOST_WITHDRAWALS:
            return RESTLESS
        self.read(measurement, isnan(height))
        if not 0.0 < self.range < LONGEST_RANGE or not self.may_place():
            return UNPLACED
        self.motion.advance(measurement.stamp)
        observation, by_ranges = self.observation(UNIDENTIFIED), not isfinite(self.bearing)
        place: Place | None
        if by_ranges:
            self.waiting = self.waiting.with_range(name, observation)
            due = self.relocalizer.odometry and self.waiting.trails[name].due(observation)
            place = ranged(name, self.waiting.trails, height) if due else None
        else:
            place = pointed_at(observation, height)
        if place is None:
            return UNPLACED
        self.heed(place.noise, {})
        number = self.place(name, place, by_ranges)
        if not by_ranges and self.relocalizer.odometry:  # without odometry there is nothing to try it against
            self.slam_map.set_test(number, StationarityTest(observation.time, observation.distance, withdrawals))
        return None

    def examine(self, landmark: int, test: StationarityTest, measurement: Measurement) -> bool:
        """Go on with a landmark's test. Returns whether the sighting may be fused.

        Meanwhile its biases are left loose, so it steadies the base from one moment to the next, but closes no loop.
        """
        height = self.positions[3 * landmark + 2]
        self.read(measurement, isnan(height))
        if not (0.0 < self.range < LONGEST_RANGE and isfinite(self.bearing)):
            return False
        self.motion.advance(measurement.stamp)
        now, distance, decision = self.motion.time, self.motion.distance, OPEN
        if self.may_place():
            along, across = self.miss(self.ranges, landmark), self.miss(self.bearings, landmark)
            decision = test.decide(now, distance, along, across)
        slot = self.slots.find(landmark)
        variance = leeway(now - (test.time if slot is None else slot.seen_at))
        self.visit(landmark)
        self.loosen(self.ranges, variance, decision != OPEN)
        self.loosen(self.bearings, variance / self.range**2, decision != OPEN)
        if decision == STILL:
            self.slam_map.set_test(landmark, None)
        elif decision != OPEN:
            self.place(self.slam_map.ids[landmark], pointed_at(self.observation(UNIDENTIFIED), height), False)
            self.slam_map.set_test(landmark, StationarityTest(now, distance, test.moves + (decision == MOVED)))
        return self.learn or decision == STILL

    def miss(self, measure: LandmarkErrorStates, landmark: int) -> Innovation:
        model = measure.model
        measure.deselect()
        self.aim(model, landmark)
        variance = self.kalman.predict_measurement(model) + measure.white.level + measure.drift.level
        if model.angular:
            return Innovation(wrap(self.bearing - model.value[0]) * self.range, variance * self.range**2)
        return Innovation(self.range - model.value[0], variance + self.proportional.level * self.range**2)

    def loosen(self, measure: LandmarkErrorStates, variance: float, afresh: bool) -> None:
        """Widen the bias of the landmark last visited, or start it `afresh`."""
        bias = measure.model.index[OWN_BIAS]
        if bias != FIXED and afresh:
            self.state.reset(bias, 0.0, measure.bias_variance)
        elif bias != FIXED:
            self.state.add_variance(bias, variance)

    def place(self, name: str, place: Place, by_ranges: bool) -> int:
        """Add a landmark whose error is that of the pose and the calibration, and some of its own. Gives its number."""
        if not by_ranges and self.slam_map.origin is not None and not len(self.slam_map):
            heading = self.motion.pose_index[YAW_AXIS]  # from here on it is the map's own, which no sighting can show
            self.slam_map.pivot = Pivot(self.motion.guess()[0][:2], self.state.variance(heading))
            self.state.reset(heading, self.state.mean[heading], 1e-8)
        number = self.slam_map.enter(name, self.motion.time, self.motion.distance, by_ranges, place.tilt)
        first, state, index = self.slam_map.index.entries[number].first, self.state, self.ranges.model.index
        x, y, yaw = self.motion.guess()[0]
        cos, sin = cmath.exp(1j * yaw).real, cmath.exp(1j * yaw).imag
        for axis in range(2):
            state.reset(first + axis, 0.0, place.covariance[axis, axis])
        state.P[first, first + 1] = state.P[first + 1, first] = place.covariance[0, 1]
        self.tie.count = 0
        for axis, along in enumerate((complex(cos, sin), complex(sin, -cos))):  # v's x or y is Re(along v)
            self.tie.begin(first + axis, (x, y)[axis] + (along * place.point).real)
            self.tie.put(first, along.real)
            self.tie.put(first + 1, -along.imag)
            self.tie.put(self.motion.pose_index[axis], 1.0)
            self.tie.put(self.motion.pose_index[YAW_AXIS], -(along * place.point).imag)
            self.tie.put(index[SCALE], (along * place.per_scale).real)
            self.tie.put(index[COMMON_BIAS], (along * place.per_bias).real)
        state.propagate(self.tie)
        slot = self.slots.find(number)
        if slot is not None:
            slot.health.clear()
        return number

    def carry_heading(self, firsts: list[int], before: Array) -> None:
        """Move the doubt of the whole map's heading along with the points that an update has moved.

        Left behind, it would seem to show in later sightings. This is the invariant EKF's error (Barrau and Bonnabel,
        An EKF-SLAM Algorithm with Consistency Properties, 2015).
        """
        rows, mean = self.carry, self.state.mean
        rows.count = 0
        for first in firsts:
            for axis in range(2):
                along, across = first + axis, first + 1 - axis
                rows.begin(along, mean[along])
                rows.put(along, 1.0)
                rows.put(self.motion.pose_index[YAW_AXIS], (2 * axis - 1) * (mean[across] - before[across]))
        self.state.propagate(rows)

    def refresh(self, landmark: int) -> None:
        """Bring a landmark's position up to date. One that is roughly known gets its states when first needed."""
        slam_map = self.slam_map
        if landmark < 0:
            return
        if landmark not in slam_map.index.entries and slam_map.start_stddevs[landmark] > 0.0 and not slam_map.full:
            first = self.state.size
            slam_map.enter(slam_map.ids[landmark], self.motion.time, self.motion.distance, not self.has_bearings)
            for axis in range(2):
                self.state.reset(first + axis, slam_map.starts[landmark, axis], slam_map.start_stddevs[landmark] ** 2)
        entry = slam_map.index.entries.get(landmark)
        for axis in range(2):
            known = slam_map.starts[landmark, axis] if entry is None else self.state.mean[entry.first + axis]
            self.positions[3 * landmark + axis] = known

    def aim(self, model: RangeBearingModel, landmark: int) -> None:
        self.refresh(landmark)
        LandmarkSensor.aim(self, model, landmark)
        entry = self.slam_map.index.entries.get(landmark)
        for axis in range(2):
            model.index[LANDMARK + axis] = FIXED if entry is None else entry.first + axis

    def spread(self, model: RangeBearingModel) -> float:
        if model.index[LANDMARK] == FIXED:
            return LandmarkSensor.spread(self, model)
        state, total = self.state, 0.0
        for axis in range(2):
            base, landmark = model.index[axis], model.index[LANDMARK + axis]
            total += state.variance(base) + state.variance(landmark)
            total -= 2.0 * state.covariance[base * state.size + landmark]
        return max(total, 0.0)

    def observation(self, landmark: int) -> Observation:
        observation = LandmarkSensor.observation(self, landmark)
        return (
            observation
            if landmark < 0
            else observation._replace(shared=observation.shared + self.slam_map.variance(landmark))
        )

    def count_unmatched(self, square: float) -> None:
        """Strangers are to be expected, unless there are suddenly several and nothing else."""
        self.novel = square > 3.0 * MISFIT
        self.unmatched += ((square > MISFIT) - self.unmatched) * 0.1
        if self.unmatched > 0.85 and len(self.slam_map) >= 3:
            self.relocalizer.doubt()

    def judge(self, slot: Slot) -> None:
        """A landmark was placed wrongly if it goes on misfitting while it is young."""
        health, now, distance = slot.health, self.motion.time, self.motion.distance
        if self.slam_map.test(slot.landmark) is not None:
            return
        if not self.slam_map.settling(slot.landmark, now, distance):
            LandmarkSensor.judge(self, slot)
        young = self.slam_map.settling(slot.landmark, now - YOUNG_SIGHTINGS * self.period, distance - YOUTH)
        if young and not self.has_bearings:
            self.waiting = self.waiting.with_range(self.slam_map.ids[slot.landmark], self.observation(UNIDENTIFIED))
        if young and health.outlasts_nlos(health.faulty_for, SHORT_DWELLS if health.offset() < 0.0 else LONG_DWELLS):
            self.slam_map.withdraw(slot.landmark)
            if health.offset() < 0.0:  # no blocked path explains that, so the trail itself has misled
                self.waiting = self.waiting.without(self.slam_map.ids[slot.landmark])
            health.clear()

    def displaced(self) -> None:
        LandmarkSensor.displaced(self)
        self.waiting = Candidates()

    def forget(self) -> None:
        """The calibration stays, since the map was made with it."""

    def findings(self) -> list[Diagnostic]:
        findings, name, index = LandmarkSensor.findings(self), self.settings.name, self.slam_map.index
        if unplaced := [each for each in self.waiting.trails if each not in index.numbers]:
            case = "unplaced_landmark.drive" if self.relocalizer.odometry else "unplaced_landmark.no_odometry"
            findings.append(diagnose(case, name, ids=some(unplaced)))
        entries = index.entries.items()
        restless = [index.ids[k] for k, entry in entries if entry.suspect or entry.withdrawals >= MOST_WITHDRAWALS]
        if restless and self.has_bearings:
            findings.append(diagnose("restless_landmark", name, ids=some(restless)))
        if self.slam_map.full and self.slots is self.slots.peers[0]:
            findings.append(diagnose("map_full", name, limit=MOST_MAPPED))
        return findings

    def save_or_restore(self, snapshot: Snapshot) -> None:
        LandmarkSensor.save_or_restore(self, snapshot)
        self.slam_map.index = snapshot.constant(self.slam_map.index)
        self.slam_map.pivot = snapshot.constant(self.slam_map.pivot)
        self.waiting = snapshot.constant(self.waiting)


def some(names: list[str]) -> str:
    return ", ".join([name[:40] for name in sorted(names)[:8]]) + (" and more" if len(names) > 8 else "")
