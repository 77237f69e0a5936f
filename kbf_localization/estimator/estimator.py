"""The filter with its sensors. It takes measurements in time order, and can be saved and restored whole."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY

from kbf_localization.core.angles import UNKNOWN_ANGLE
from kbf_localization.core.arrays import Array
from kbf_localization.core.axes import PLANAR_BLOCK
from kbf_localization.core.ekf import Extended
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.noise_estimation import Learner
from kbf_localization.core.snapshot import Tape
from kbf_localization.core.step_log import Journal
from kbf_localization.core.ukf import Unscented
from kbf_localization.estimator.mcl import Particles
from kbf_localization.global_localization.relocalizer import Finder
from kbf_localization.global_localization.search import KNOWN_HEADING
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.base import Motion
from kbf_localization.process.ins import Spatial
from kbf_localization.process.planar import Planar
from kbf_localization.records.estimate import DEAD_RECKONING, INITIALIZING, LOST, TRACKING, Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.building import build_sensors, ranks
from kbf_localization.settings.schema import Settings
from kbf_localization.slam.map import Atlas

if not cython.compiled:
    from kbf_localization.core.arrays import doubles
    from kbf_localization.global_localization.relocalizer import DOUBTING, FOUND, SEARCHING
    from kbf_localization.process.base import FIX_LIFE, YAW_AXIS

SHORTEST_LESSON, LONGEST_LESSON = 2.0, 10.0  # s between steps of noise learning, at first and later
LESSON_FIXES = 30  # readings of the pose that a lesson waits for
HANDOVER_MARGIN = 2.0  # the search does not know how its error is tied to the calibration's
ON_THE_FLOOR = 0.2**2  # m² about z = 0, where wheels start unless the ranges refute it
GUESSED_HEADING = 0.45**2  # rad²
VAGUEST_HEADING = 1.0  # rad²; a heading that is given with more doubt than this says nothing
VAGUEST_START = 10.0**2  # m²; a search does better than a guess that is vaguer than this
PROOF = 100  # readings of the pose that must have been fused for the calibration to outlast being lost
LESSON_TRAVEL = 0.2  # m; sensors are quieter at rest, and the filter must be ready when the base sets off
NOWHERE = np.diag([1e4, 1e4, UNKNOWN_ANGLE])  # the covariance shown while a search has no result
LONGEST_JOURNAL = 1 << 20  # numbers, at which a lesson is taken whether due or not


class Engine:
    """Noise levels are learned in lessons, a few seconds apart. The last was at the time `lesson_at` and the distance
    `lesson_from`, and `fixes` counts the readings of the pose since then.
    """

    fixes: int
    lesson_from: float
    proven_fixes: int
    awaits_heading: bool

    def __init__(self, settings: Settings, landmarks: Landmarks) -> None:
        settings = settings.with_axes()
        self.state = Gaussian()
        self.journal = self.state.journal = Journal()
        self.learner = Learner(self.state, self.journal)
        kalman = Unscented(self.state) if settings.filter == "ukf" else Extended(self.state)
        self.motion: Motion = (Spatial if settings.motion == "spatial" else Planar)(kalman, self.learner, settings)
        if settings.filter == "particle" and settings.tied_to_map and isinstance(self.motion, Planar):
            self.motion.follower = Particles(self.motion, settings)
        self.earth = Earth(landmarks.datum or settings.datum)
        self.atlas = Atlas(landmarks, self.state) if settings.map_landmarks else None
        landmarks = landmarks if self.atlas is None else self.atlas
        self.finder = Finder(self.motion, settings, landmarks)
        self.only_landmarks = not any(each.ties_to_map and each.kind != "range" for each in settings.sensors)
        self.ranks = ranks(settings)
        self.sensors = build_sensors(settings, self.motion, landmarks, self.finder, self.earth, self.move_to)
        self.present = Tape()
        self.lesson_at = self.started_at = INFINITY
        if settings.initial_pose is not None:
            variances = np.square(settings.initial_pose_stddev)
            variances = variances if len(variances) == 6 else variances[[0, 1, 1, 2, 2, 2]]
            self.start_at(np.array(settings.initial_pose), np.diag(variances))
        elif self.has_no_map():
            self.start_at(np.zeros(3), 1e-8 * np.eye(3))
        if self.atlas is not None and len(self.atlas) < 2 and self.only_landmarks:
            self.hold_one_scale()
            self.atlas.origin = self.state.x[:2].copy()

    def hold_one_scale(self) -> None:
        """With no known length on the map, nothing tells the wheels' scale from the ranges'. One must be believed."""
        for sensor in self.sensors:
            for name in ("speed_scale", "speed_bias") if self.finder.odometry else ("range_scale",):
                sensor.terms.hold(name)

    def has_no_map(self) -> bool:
        """Whether mapping has yet to give anything to find the pose by."""
        return self.atlas is not None and not len(self.atlas) and self.only_landmarks

    def start_at(self, pose: Array, covariance: Array) -> None:
        """From x y yaw, or x y z roll pitch yaw."""
        self.place(pose[[0, 1, len(pose) - 1]], covariance[PLANAR_BLOCK] if len(covariance) == 6 else covariance)
        if len(pose) == 6:
            self.motion.lift(pose[2], covariance[2, 2])
            self.motion.tilt(pose[3], pose[4], max(covariance[3, 3], covariance[4, 4]))

    def fuse(self, measurement: Measurement) -> str | None:
        """Returns the reason if the measurement was not fused."""
        sensor = self.sensors[measurement.sensor]
        sensor.residuals.counting = not measurement.judged
        reason = sensor.fuse(measurement)
        self.motion.follower.settle()
        if self.finder.phase != FOUND:
            self.follow_search()
        if self.awaits_heading:
            self.awaits_heading = self.state.variance(self.motion.pose_index[YAW_AXIS]) > KNOWN_HEADING
        self.learn_if_due(measurement.stamp)
        return reason

    def learn_if_due(self, now: float) -> None:
        if self.started_at == INFINITY:
            self.started_at = self.lesson_at = now
        self.fixes += self.motion.fixed_at == now
        self.proven_fixes += self.motion.fixed_at == now and self.finder.phase == FOUND
        due = now - self.lesson_at >= min(SHORTEST_LESSON + 0.1 * (now - self.started_at), LONGEST_LESSON)
        informed = self.fixes >= LESSON_FIXES or not self.motion.tied_to_map
        if (due and informed) or self.journal.end() - self.learner.block_start > LONGEST_JOURNAL:
            self.learner.learn(self.motion.distance - self.lesson_from > LESSON_TRAVEL)
            for sensor in self.sensors:
                sensor.terms.wander(now - self.lesson_at)
            self.lesson_at, self.lesson_from, self.fixes = now, self.motion.distance, 0

    def follow_search(self) -> None:
        doubting = self.finder.phase == DOUBTING
        if self.finder.follow():
            self.take_found()
        elif doubting and self.finder.phase == SEARCHING:
            for sensor in self.sensors:
                sensor.refuted()
                if self.proven_fixes < PROOF:  # the pose was never right, so what was learned from it is wrong
                    sensor.forget()

    def take_found(self) -> None:
        found = self.finder.found
        assert found is not None
        covariance = found.covariance * HANDOVER_MARGIN
        if not found.heading_known:
            covariance[2], covariance[:, 2], covariance[2, 2] = 0.0, 0.0, UNKNOWN_ANGLE
        self.move_to(found.pose, covariance, found.particles)
        height, variance = found.height[0], found.height[1] * HANDOVER_MARGIN
        if self.finder.odometry and not self.finder.ever_found and height * height < 9.0 * variance:
            share = ON_THE_FLOOR / (ON_THE_FLOOR + variance)  # high landmarks barely show the height
            height, variance = share * height, share * variance
        self.motion.lift(height, variance)
        for sensor in self.sensors:
            sensor.heed(found.noise, found.misfits)
        self.finder.hand_over(found)

    def place(self, pose: Array, covariance: Array, trusted: bool = True) -> None:
        """Start from x, y, yaw. The first sightings check it, and until then only a `trusted` pose is `tracking`."""
        self.move_to(pose, covariance, None)
        self.awaits_heading &= covariance[2][2] > VAGUEST_HEADING
        if self.has_no_map():
            self.finder.ever_found = True
            self.finder.enter(FOUND)
            return
        if self.motion.tied_to_map and covariance[0][0] + covariance[1][1] > VAGUEST_START:
            self.finder.enter(SEARCHING)
            return
        self.finder.ever_found = trusted or not self.motion.tied_to_map
        self.finder.enter(DOUBTING if self.motion.tied_to_map else FOUND)

    def face(self, yaw: float, variance: float = GUESSED_HEADING) -> None:
        """Go on from another heading: by default, one of a few evenly spaced guesses."""
        (pose, covariance), height = self.motion.guess(), self.motion.height()
        covariance[2], covariance[:, 2], covariance[2, 2] = 0.0, 0.0, variance
        self.move_to(np.array([pose[0], pose[1], yaw]), covariance, None)
        self.motion.lift(*height)

    def is_shaken(self) -> bool:
        return self.finder.phase == FOUND and self.motion.is_shaken()

    @property
    def evidence(self) -> float:
        """How well the ranges so far were foreseen, as a log-likelihood."""
        return sum([sensor.evidence for sensor in self.sensors])

    def copy(self, other: "Engine") -> None:
        """Take the whole state of an engine with the same sensors."""
        tape = Tape()
        other.remember(tape)
        tape.play()
        self.remember(tape)
        self.clear_journal()

    def clear_journal(self) -> None:
        self.journal.length = self.journal.discarded = self.learner.block_start = 0

    def search(self) -> None:
        if self.motion.tied_to_map and not self.has_no_map():
            self.finder.enter(SEARCHING)

    def particles(self) -> Array | None:
        """Rows of x, y, yaw: the search's while there is one, else the particle filter's."""
        return self.finder.particles() if self.finder.phase == SEARCHING else self.motion.follower.particles()

    def move_to(self, pose: Array, covariance: Array, particles: Array | None) -> None:
        pose, covariance = np.array(pose, np.float64), np.array(covariance, np.float64, order="C")
        self.motion.place(doubles(pose), doubles(covariance))
        self.motion.follower.start(particles)
        self.awaits_heading = self.finder.needs_heading and self.motion.tied_to_map
        self.learner.block_start = self.journal.end()  # residuals against a wrong pose say nothing of the noise
        for sensor in self.sensors:
            sensor.displaced()

    def status(self, time: float) -> str:
        finder = self.finder
        if self.motion.time == -INFINITY or (finder.phase == DOUBTING and not finder.ever_found):
            return INITIALIZING
        if finder.phase == SEARCHING and finder.agreeing < 2:
            return LOST if finder.ever_found else INITIALIZING
        if finder.phase == SEARCHING:
            return INITIALIZING if finder.lacks_heading() else TRACKING
        if self.awaits_heading:
            return INITIALIZING
        return TRACKING if time - self.motion.fixed_at <= FIX_LIFE else DEAD_RECKONING

    def estimate(self, time: float) -> Estimate | None:
        """None until there is a pose in the map."""
        unplaced = self.finder.phase == SEARCHING and self.finder.found is None and not self.finder.ever_found
        return None if unplaced else self.predict(time)

    def predict(self, time: float) -> Estimate | None:
        """The estimate at a time after the last measurement. The filter itself stays where it was."""
        finder = self.finder
        searching = finder.phase == SEARCHING
        if self.motion.time == -INFINITY:
            return None
        estimate = Estimate(time, self.status(time))
        self.present.record()
        self.motion.remember(self.present)
        lead = 0.0
        for sensor in self.sensors:
            lead = max(lead, sensor.lead())
        self.motion.advance(time + lead)
        self.motion.read(estimate)
        if not searching:
            self.motion.follower.read(estimate)
            for sensor in self.sensors:
                sensor.add_unseen(estimate)
        elif finder.found is not None:
            finder.read(finder.found, estimate)
        else:
            self.motion.show(estimate, self.motion.guess()[0], NOWHERE)
        self.present.play()
        self.motion.remember(self.present)
        return estimate

    def remember(self, tape: Tape) -> None:
        self.motion.remember(tape)
        self.learner.remember(tape)
        for sensor in self.sensors:
            sensor.remember(tape)
        self.started_at = tape.number(self.started_at)
        self.lesson_at = tape.number(self.lesson_at)
        self.proven_fixes = tape.count(self.proven_fixes)
        self.lesson_from = tape.number(self.lesson_from)
        self.fixes = tape.count(self.fixes)
        self.awaits_heading = tape.flag(self.awaits_heading)
        self.finder.remember(tape)
        self.motion.follower.remember(tape)
