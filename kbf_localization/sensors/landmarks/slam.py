"""A range sensor that also puts landmarks on the map."""

import cmath

import cython
from cython.cimports.libc.math import INFINITY, isfinite, isnan

from kbf_localization.core.axes import PLANAR_AXES
from kbf_localization.core.model import Rows
from kbf_localization.core.snapshot import Tape
from kbf_localization.global_localization.observation_window import UNIDENTIFIED, Clue
from kbf_localization.global_localization.relocalizer import Finder
from kbf_localization.models.measurement.range_bearing import Sighting
from kbf_localization.process.base import Motion
from kbf_localization.records.diagnostics import WARNING, Finding
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.landmarks.active_states import Slot
from kbf_localization.sensors.landmarks.error_states import Measure
from kbf_localization.sensors.landmarks.sensor import UNRECOGNISED, Ranging
from kbf_localization.settings.schema import SensorSettings
from kbf_localization.slam.candidates import Waiting
from kbf_localization.slam.initialization import Place, pointed_at, ranged
from kbf_localization.slam.map import MOST_MAPPED, Atlas, Pivot
from kbf_localization.slam.stationarity import MOVED, OPEN, STILL, Miss, Trial, leeway

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.arrays import doubles
    from kbf_localization.core.model import FIXED
    from kbf_localization.global_localization.relocalizer import DOUBTING, FOUND
    from kbf_localization.models.measurement.range_bearing import COMMON_BIAS, LANDMARK, OWN_BIAS, SCALE
    from kbf_localization.process.base import AXES, YAW_AXIS
    from kbf_localization.sensors.landmarks.sensor import LONGEST_RANGE, MISFIT, YOUTH

UNPLACED = "landmark not placed yet"
MAP_FULL = "map is full"
RESTLESS = "landmark does not stand still"
YOUNG_SIGHTINGS = 1000  # a slow sensor may need far more travel than YOUTH to convict a mirror image
MOST_WITHDRAWALS = 2  # of a landmark that is seen with a bearing, and so was not merely misplaced


class Mapper(Ranging):
    """`novel` says that the last sighting with no id was far from every landmark."""

    def __init__(
        self, settings: SensorSettings, motion: Motion, atlas: Atlas, finder: Finder, timed: bool, others: list[Ranging]
    ) -> None:
        super().__init__(settings, motion, atlas, finder, timed, others)
        self.atlas = atlas
        self.positions = doubles(atlas.rows)
        self.extent = INFINITY
        self.waiting = Waiting()
        self.novel = False
        self.tie = Rows(2, 12)

    def sight(self, measurement: Measurement) -> str | None:
        name = measurement.landmark
        if name is not None and name not in self.atlas.ledger.numbers:
            reason = self.meet(name, measurement)
            if reason is not None:
                return reason
        self.numbers = self.atlas.ledger.numbers
        number = self.numbers[name]
        trial = self.atlas.trial(number)
        if trial is not None and not self.examine(number, trial, measurement):
            return UNPLACED
        self.refresh(number)
        self.novel = False
        reason = Ranging.sight(self, measurement)
        if reason == UNRECOGNISED and self.novel and isfinite(self.bearing) and self.may_place():
            clue = self.clue(UNIDENTIFIED)
            self.waiting, confirmed = self.waiting.with_stranger(clue)
            if confirmed and not self.atlas.full:
                self.strangers = 0.0
                self.place(self.atlas.fresh_id(), pointed_at(clue, clue.height), False)
        return reason

    def may_place(self) -> bool:
        return self.finder.phase == FOUND or (self.finder.phase == DOUBTING and not self.finder.trail)

    def meet(self, name: str, measurement: Measurement) -> str | None:
        """Try to place a landmark that is not on the map. Returns the reason if it still is not."""
        entry, height = self.atlas.entry(name), self.atlas.heights.get(name, cmath.nan)
        if entry is None and self.atlas.full:
            return MAP_FULL
        withdrawals = 0 if entry is None else entry.withdrawals
        if self.has_bearings and withdrawals >= MOST_WITHDRAWALS:
            return RESTLESS
        self.read(measurement, isnan(height))
        if not 0.0 < self.range < LONGEST_RANGE or not self.may_place():
            return UNPLACED
        self.motion.advance(measurement.stamp)
        clue, by_ranges = self.clue(UNIDENTIFIED), not isfinite(self.bearing)
        place: Place | None
        if by_ranges:
            self.waiting = self.waiting.with_range(name, clue)
            trail = self.waiting.trails[name]
            place = ranged(trail, height) if trail[len(trail) - 1] is clue and self.finder.odometry else None
        else:
            place = pointed_at(clue, height)
        if place is None:
            return UNPLACED
        self.waiting = self.waiting.without(name)
        self.heed(place.noise, {})
        number = self.place(name, place, by_ranges)
        if not by_ranges and self.finder.odometry:  # without odometry there is nothing to try it against
            self.atlas.set_trial(number, Trial(clue.time, clue.distance, withdrawals))
        return None

    def examine(self, landmark: int, trial: Trial, measurement: Measurement) -> bool:
        """Go on with a landmark's trial. Returns whether the sighting may be fused.

        Meanwhile its biases are left loose, so it steadies the base from one moment to the next, but closes no loop.
        """
        height = self.positions[3 * landmark + 2]
        self.read(measurement, isnan(height))
        if not (0.0 < self.range < LONGEST_RANGE and isfinite(self.bearing)):
            return False
        self.motion.advance(measurement.stamp)
        now, distance, verdict = self.motion.time, self.motion.distance, OPEN
        if self.may_place():
            along, across = self.miss(self.ranges, landmark), self.miss(self.bearings, landmark)
            verdict = trial.verdict(now, distance, along, across)
        slot = self.slots.find(landmark)
        variance = leeway(now - (trial.time if slot is None else slot.seen_at))
        self.visit(landmark)
        self.loosen(self.ranges, variance, verdict != OPEN)
        self.loosen(self.bearings, variance / self.range**2, verdict != OPEN)
        if verdict == STILL:
            self.atlas.set_trial(landmark, None)
        elif verdict != OPEN:
            self.place(self.atlas.ids[landmark], pointed_at(self.clue(UNIDENTIFIED), height), False)
            self.atlas.set_trial(landmark, Trial(now, distance, trial.moves + (verdict == MOVED)))
        return self.learn or verdict == STILL

    def miss(self, measure: Measure, landmark: int) -> Miss:
        model = measure.model
        measure.deselect()
        self.aim(model, landmark)
        variance = self.kalman.expect(model) + measure.white.level + measure.drift.level
        if model.angular:
            return Miss(wrap(self.bearing - model.value[0]) * self.range, variance * self.range**2)
        return Miss(self.range - model.value[0], variance + self.proportional.level * self.range**2)

    def loosen(self, measure: Measure, variance: float, afresh: bool) -> None:
        """Widen the bias of the landmark last visited, or start it `afresh`."""
        bias = measure.model.index[OWN_BIAS]
        if bias != FIXED and afresh:
            self.state.reset(bias, 0.0, measure.bias_variance)
        elif bias != FIXED:
            self.state.widen(bias, variance)

    def place(self, name: str, place: Place, by_ranges: bool) -> int:
        """Add a landmark whose error is that of the pose and the calibration, and some of its own. Gives its number."""
        if not by_ranges and self.atlas.origin is not None and not self.atlas.ledger.entries:
            self.begin_map()
        number = self.atlas.enter(name, self.motion.time, self.motion.distance, by_ranges, place.tilt)
        first, state, index = self.atlas.ledger.entries[number].first, self.state, self.ranges.model.index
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
            slot.conduct.clear()
            slot.blocked = 0.0
        return number

    def begin_map(self) -> None:
        """Take out of the filter what sightings of an unknown map cannot show, and it would learn from nothing."""
        self.terms.hold("range_scale")
        if not len(self.atlas):
            yaw = self.motion.pose_index[YAW_AXIS]
            self.atlas.pivot = Pivot(self.motion.guess()[0][:2], self.state.variance(yaw))
            self.state.reset(yaw, self.state.mean[yaw], 1e-8)

    def refresh(self, landmark: int) -> None:
        """Bring a landmark's position up to date. One that is roughly known gets its states when first needed."""
        atlas = self.atlas
        if landmark < 0:
            return
        if landmark not in atlas.ledger.entries and atlas.doubts[landmark] > 0.0 and not atlas.full:
            first = self.state.size
            atlas.enter(atlas.ids[landmark], self.motion.time, self.motion.distance, not self.has_bearings)
            for axis in range(2):
                self.state.reset(first + axis, atlas.starts[landmark, axis], atlas.doubts[landmark] ** 2)
        entry = atlas.ledger.entries.get(landmark)
        for axis in range(2):
            known = atlas.starts[landmark, axis] if entry is None else self.state.mean[entry.first + axis]
            self.positions[3 * landmark + axis] = known

    def aim(self, model: Sighting, landmark: int) -> None:
        self.refresh(landmark)
        Ranging.aim(self, model, landmark)
        entry = self.atlas.ledger.entries.get(landmark)
        for axis in range(2):
            model.index[LANDMARK + axis] = FIXED if entry is None else entry.first + axis

    def spread(self, model: Sighting) -> float:
        if model.index[LANDMARK] == FIXED:
            return Ranging.spread(self, model)
        state, total = self.state, 0.0
        for axis in range(2):
            base, landmark = model.index[axis], model.index[LANDMARK + axis]
            total += state.variance(base) + state.variance(landmark)
            total -= 2.0 * state.covariance[base * state.size + landmark]
        return max(total, 0.0)

    def clue(self, landmark: int) -> Clue:
        clue = Ranging.clue(self, landmark)
        return clue if landmark < 0 else clue._replace(shared=clue.shared + self.atlas.variance(landmark))

    def wonder(self, square: float) -> None:
        """Strangers are to be expected, unless there are suddenly several and nothing else."""
        self.novel = square > 3.0 * MISFIT
        self.strangers += ((square > MISFIT) - self.strangers) * 0.1
        if self.strangers > 0.85 and len(self.atlas) >= 3:
            self.finder.doubt()

    def judge(self, slot: Slot) -> None:
        """A landmark was placed wrongly if it goes on misfitting while it settles, or is convicted soon after."""
        conduct, now, distance = slot.conduct, self.motion.time, self.motion.distance
        if self.atlas.trial(slot.landmark) is not None:
            return
        if self.atlas.settling(slot.landmark, now, distance):
            conduct.judge(self.misfit, False, now)
            wrong = conduct.misfits >= 5 and (conduct.too_short or conduct.lasting(now))
        else:
            Ranging.judge(self, slot)
            earlier = now - YOUNG_SIGHTINGS * self.period
            wrong = conduct.convicted and self.atlas.settling(slot.landmark, earlier, distance - YOUTH)
        if wrong:
            self.atlas.withdraw(slot.landmark)
            conduct.acquit()

    def displaced(self) -> None:
        Ranging.displaced(self)
        self.waiting = Waiting()

    def forget(self) -> None:
        """The calibration stays, since the map was made with it."""

    def add_unseen(self, estimate: Estimate) -> None:
        Ranging.add_unseen(self, estimate)
        if self.atlas.origin is not None and self.slots is self.slots.jury[0]:
            unseen = self.atlas.unseen(self.state.x[:2])
            for i, row in enumerate(PLANAR_AXES):
                for j, column in enumerate(PLANAR_AXES):
                    estimate.covariance[AXES * row + column] += unseen[i, j]

    def findings(self) -> list[Finding]:
        findings, name, ledger = Ranging.findings(self), self.settings.name, self.atlas.ledger
        if self.waiting.trails:
            cure = "Drive a few metres, and through a turn" if self.finder.odometry else "Add odometry or bearings"
            message = f"The ranges to {some(list(self.waiting.trails))} fit more than one place so far. {cure}."
            findings.append(Finding(WARNING, name, "unplaced_landmark", message))
        entries = ledger.entries.items()
        restless = [ledger.ids[k] for k, entry in entries if entry.suspect or entry.withdrawals >= MOST_WITHDRAWALS]
        if restless and self.has_bearings:
            message = f"{some(restless)} did not stay in one place, and are left off the map. Fix what is a landmark."
            findings.append(Finding(WARNING, name, "restless_landmark", message))
        if self.atlas.full and self.slots is self.slots.jury[0]:
            message = f"The limit of {MOST_MAPPED} mapped landmarks is reached, so no more are added. Use `kbf survey`."
            findings.append(Finding(WARNING, name, "map_full", message))
        return findings

    def remember(self, tape: Tape) -> None:
        Ranging.remember(self, tape)
        self.atlas.ledger = tape.constant(self.atlas.ledger)
        self.atlas.pivot = tape.constant(self.atlas.pivot)
        self.waiting = tape.constant(self.waiting)


def some(names: list[str]) -> str:
    return ", ".join([name[:40] for name in sorted(names)[:8]]) + (" and more" if len(names) > 8 else "")
