"""The filter with its sensors. It takes measurements in time order, and can be saved and restored whole."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY

from kbf_localization.core.angles import UNKNOWN_ANGLE
from kbf_localization.core.arrays import Array
from kbf_localization.core.axes import PLANAR_BLOCK
from kbf_localization.core.ekf import Ekf
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.noise_estimation import NoiseEstimator
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.core.step_log import StepLog
from kbf_localization.core.ukf import Ukf
from kbf_localization.estimator.mcl import Mcl
from kbf_localization.estimator.time_sync.delay_watch import DelayWatches
from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.global_localization.search import KNOWN_HEADING
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.base import ProcessModel
from kbf_localization.process.ins import ErrorStateIns
from kbf_localization.process.planar import PlanarProcess
from kbf_localization.records.estimate import DEAD_RECKONING, INITIALIZING, LOST, TRACKING, Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.building import Site, build_sensors, ranks
from kbf_localization.settings.schema import Settings
from kbf_localization.slam.map import SlamMap

if not cython.compiled:
    from kbf_localization.core.arrays import doubles
    from kbf_localization.global_localization.search_state import FOUND, SEARCHING, VERIFYING
    from kbf_localization.process.base import FIX_LIFE, YAW_AXIS

SHORTEST_WINDOW, LONGEST_WINDOW = 2.0, 10.0  # s between steps of noise learning, at first and later
WINDOW_FIXES = 30  # readings of the pose that a step of noise estimation waits for
HANDOVER_MARGIN = 2.0  # the search does not know how its error is tied to the calibration's
ON_THE_FLOOR = 0.2**2  # m² about z = 0, where wheels start unless the ranges refute it
VAGUEST_HEADING = 1.0  # rad²; a heading that is given with more doubt than this says nothing
VAGUEST_START = 10.0**2  # m²; a search does better than a guess that is vaguer than this
PROOF = 100  # readings of the pose that must have been fused for the calibration to outlast being lost
WINDOW_TRAVEL = 0.2  # m; sensors are quieter at rest, and the filter must be ready when the base sets off
TEMPER = 2.0  # readings that count as one between hypotheses, since no model is exact
NOWHERE = np.diag([1e4, 1e4, UNKNOWN_ANGLE])  # the covariance shown while a search has no result
LONGEST_LOG = 1 << 20  # numbers, at which a step of noise estimation is taken whether due or not


class Estimator:
    """Noise levels are learned in windows, a few seconds apart. The last was at the time `learned_at` and the distance
    `learned_from`, and `fixes` counts the readings of the pose since then. `heading_spread` is the variance that other
    hypotheses add to the heading.
    """

    fixes: int
    learned_from: float
    proven_fixes: int
    awaits_heading: bool
    heading_spread: float

    def __init__(self, settings: Settings, landmarks: Landmarks) -> None:
        settings = settings.with_axes()
        self.state = Gaussian()
        self.step_log = self.state.step_log = StepLog()
        self.noise_estimator = NoiseEstimator(self.state, self.step_log)
        kalman = Ukf(self.state) if settings.filter == "ukf" else Ekf(self.state)
        self.motion: ProcessModel = (ErrorStateIns if settings.motion == "spatial" else PlanarProcess)(
            kalman, self.noise_estimator, settings
        )
        if settings.filter == "particle" and settings.tied_to_map and isinstance(self.motion, PlanarProcess):
            self.motion.follower = Mcl(self.motion, settings)
        self.earth = Earth(landmarks.datum or settings.datum)
        self.slam_map = SlamMap(landmarks, self.state) if settings.map_landmarks else None
        landmarks = landmarks if self.slam_map is None else self.slam_map
        self.relocalizer = Relocalizer(self.motion, settings, landmarks)
        self.only_landmarks = not any(each.ties_to_map and not each.traits.sees_landmarks for each in settings.sensors)
        self.ranks = ranks(settings)
        self.sensors = build_sensors(Site(settings, self.motion, landmarks, self.relocalizer, self.earth, self.move_to))
        known = Landmarks() if settings.map_landmarks else landmarks
        self.delays = DelayWatches(self.sensors, known, self.earth, self.relocalizer.odometry)
        self.present = Snapshot()
        self.doubts_z_axis = settings.doubts_z_axis
        self.learned_at = self.started_at = INFINITY
        if settings.initial_pose is not None:
            self.start_at(np.array(settings.initial_pose), np.diag(settings.initial_pose_variances))
        elif self.has_no_map():
            self.start_at(np.zeros(3), 1e-8 * np.eye(3))
        if self.slam_map is not None and len(self.slam_map) < 2 and self.only_landmarks:
            self.hold_one_scale()
            self.slam_map.origin = self.state.x[:2].copy()

    def hold_one_scale(self) -> None:
        """With no known length on the map, nothing tells the wheels' scale from the ranges'. One must be believed."""
        by_wheels = self.relocalizer.odometry and not any(sensor.settings.has_bearings for sensor in self.sensors)
        for sensor in self.sensors:
            for name in ("speed_scale", "speed_bias") if by_wheels else ("range_scale", "speed_bias"):
                sensor.terms.hold(name)

    def has_no_map(self) -> bool:
        """Whether mapping has yet to give anything to find the pose by."""
        return self.slam_map is not None and not len(self.slam_map) and self.only_landmarks

    def start_at(self, pose: Array, covariance: Array) -> None:
        """From x y yaw, or x y z roll pitch yaw."""
        self.place(pose[[0, 1, len(pose) - 1]], covariance[PLANAR_BLOCK] if len(covariance) == 6 else covariance)
        if len(pose) == 6:
            self.motion.lift(pose[2], covariance[2, 2])
            self.motion.tilt(pose[3], pose[4], max(covariance[3, 3], covariance[4, 4]))

    def fuse(self, measurement: Measurement) -> str | None:
        """Returns the reason if the measurement was not fused."""
        if self.motion.alternatives:
            self.motion.alternatives.clear()
        sensor = self.sensors[measurement.sensor]
        sensor.innovations.counting = not measurement.judged
        reason = self.delays.fuse(sensor, measurement)
        if self.delays.changed:  # all that was learned from the wrong times is wrong
            for sensor in self.sensors:
                sensor.forget()
            self.search()
        self.motion.follower.settle()
        if self.relocalizer.phase != FOUND:
            self.follow_search()
        if self.awaits_heading:
            variance = self.state.variance(self.motion.pose_index[YAW_AXIS])
            self.awaits_heading = variance + self.heading_spread > KNOWN_HEADING
        self.learn_if_due(measurement.stamp)
        return reason

    def learn_if_due(self, now: float) -> None:
        if self.started_at == INFINITY:
            self.started_at = self.learned_at = now
        self.fixes += self.motion.fixed_at == now
        self.proven_fixes += self.motion.fixed_at == now and self.relocalizer.phase == FOUND
        due = now - self.learned_at >= min(SHORTEST_WINDOW + 0.1 * (now - self.started_at), LONGEST_WINDOW)
        informed = self.fixes >= WINDOW_FIXES or not self.motion.tied_to_map
        if (due and informed) or self.step_log.end() - self.noise_estimator.block_start > LONGEST_LOG:
            self.noise_estimator.learn(self.motion.distance - self.learned_from > WINDOW_TRAVEL)
            for sensor in self.sensors:
                sensor.terms.wander(now - self.learned_at)
            self.learned_at, self.learned_from, self.fixes = now, self.motion.distance, 0

    def follow_search(self) -> None:
        doubting = self.relocalizer.phase == VERIFYING
        if self.relocalizer.follow():
            self.take_found()
        elif doubting and self.relocalizer.phase == SEARCHING:
            for sensor in self.sensors:
                if self.proven_fixes < PROOF:  # the pose was never right, so what was learned from it is wrong
                    sensor.forget()

    def take_found(self) -> None:
        found = self.relocalizer.found
        assert found is not None
        covariance = found.covariance * HANDOVER_MARGIN
        if not found.heading_known:
            covariance[2], covariance[:, 2], covariance[2, 2] = 0.0, 0.0, UNKNOWN_ANGLE
        self.move_to(found.pose, covariance, found.particles)
        height, variance = found.height[0], found.height[1] * HANDOVER_MARGIN
        if self.relocalizer.odometry and not self.relocalizer.ever_found and height * height < 9.0 * variance:
            share = ON_THE_FLOOR / (ON_THE_FLOOR + variance)  # high landmarks barely show the height
            height, variance = share * height, share * variance
        self.motion.lift(height, variance)
        for sensor in self.sensors:
            sensor.heed(found.noise, found.misfits)
        self.relocalizer.hand_over(found)

    def place(self, pose: Array, covariance: Array, trusted: bool = True) -> None:
        """Start from x, y, yaw. The first sightings check it, and until then only a `trusted` pose is `tracking`."""
        self.move_to(pose, covariance, None)
        self.awaits_heading &= covariance[2][2] > VAGUEST_HEADING
        if self.has_no_map():
            self.relocalizer.ever_found = True
            self.relocalizer.enter(FOUND)
            return
        if self.motion.tied_to_map and covariance[0][0] + covariance[1][1] > VAGUEST_START:
            self.relocalizer.enter(SEARCHING)
            return
        self.relocalizer.ever_found = trusted or not self.motion.tied_to_map
        self.relocalizer.enter(VERIFYING if self.motion.tied_to_map else FOUND)

    def widen(self, spread: Array) -> None:
        """Add a 6 × 6 covariance to that of the pose."""
        index = np.array([self.motion.pose_index[axis] for axis in range(len(spread))])
        self.state.P[np.ix_(index[index >= 0], index[index >= 0])] += spread[np.ix_(index >= 0, index >= 0)]

    def is_shaken(self) -> bool:
        return self.relocalizer.phase == FOUND and self.motion.is_shaken()

    @property
    def evidence(self) -> float:
        """How well the readings of the pose so far were foreseen, as a tempered log-likelihood."""
        return sum([sensor.evidence / TEMPER + sensor.log_prior() for sensor in self.sensors])

    def story(self) -> tuple:
        """Two hypotheses with the same story differ only in their state."""
        return self.motion.story(), *[sensor.story() for sensor in self.sensors]

    def take_over(self, shown: "Estimator") -> None:
        """Be shown in place of another hypothesis, with no jump in the odom frame."""
        if self.motion.tied_to_map:
            self.motion.carry_on(shown.motion)
            self.delays.trail = shown.delays.trail  # it is in that frame

    def copy(self, other: "Estimator") -> None:
        """Take the whole state of an estimator with the same sensors."""
        snapshot = Snapshot()
        other.save_or_restore(snapshot)
        snapshot.play()
        self.save_or_restore(snapshot)
        self.clear_log()  # with the same window to learn from, their noise levels differ only as their stories do
        start = other.noise_estimator.block_start - other.step_log.discarded
        self.step_log.reserve(other.step_log.length - start)
        for k in range(start, other.step_log.length):
            self.step_log.data[k - start] = other.step_log.data[k]
        self.step_log.length = other.step_log.length - start
        for sensor, theirs in zip(self.sensors, other.sensors):  # noqa: B905
            sensor.inherit(theirs)

    def clear_log(self) -> None:
        self.step_log.length = self.step_log.discarded = self.noise_estimator.block_start = 0

    def search(self) -> None:
        if self.motion.tied_to_map and not self.has_no_map():
            self.relocalizer.enter(SEARCHING)

    def particles(self) -> Array | None:
        """Rows of x, y, yaw: the search's while there is one, else the particle filter's."""
        return self.relocalizer.particles() if self.relocalizer.phase == SEARCHING else self.motion.follower.particles()

    def move_to(self, pose: Array, covariance: Array, particles: Array | None) -> None:
        pose, covariance = np.array(pose, np.float64), np.array(covariance, np.float64, order="C")
        self.motion.place(doubles(pose), doubles(covariance))
        self.motion.follower.start(particles)
        self.awaits_heading = self.relocalizer.needs_heading and self.motion.tied_to_map
        self.noise_estimator.block_start = (
            self.step_log.end()
        )  # residuals against a wrong pose say nothing of the noise
        for sensor in self.sensors:
            sensor.displaced()

    def status(self, time: float) -> str:
        relocalizer = self.relocalizer
        if self.motion.time == -INFINITY or (relocalizer.phase == VERIFYING and not relocalizer.ever_found):
            return INITIALIZING
        if relocalizer.phase == SEARCHING and relocalizer.agreeing < 2:
            return LOST if relocalizer.ever_found else INITIALIZING
        if relocalizer.phase == SEARCHING:
            return INITIALIZING if relocalizer.lacks_heading() else TRACKING
        if self.awaits_heading:
            return INITIALIZING
        return TRACKING if time - self.motion.fixed_at <= FIX_LIFE else DEAD_RECKONING

    def estimate(self, time: float) -> Estimate | None:
        """None until there is a pose in the map."""
        unplaced = (
            self.relocalizer.phase == SEARCHING and self.relocalizer.found is None and not self.relocalizer.ever_found
        )
        return None if unplaced else self.predict(time)

    def predict(self, time: float) -> Estimate | None:
        """The estimate at a time after the last measurement. The filter itself stays where it was."""
        relocalizer = self.relocalizer
        searching = relocalizer.phase == SEARCHING
        if self.motion.time == -INFINITY:
            return None
        estimate = Estimate(time, self.status(time))
        self.present.record()
        self.motion.save_or_restore(self.present)
        lead = 0.0
        for sensor in self.sensors:
            lead = max(lead, sensor.lead())
        self.motion.advance(time + lead)
        self.motion.read(estimate)
        if not searching:
            self.motion.follower.read(estimate)
            if self.slam_map is not None:
                self.slam_map.to_map_frame(estimate)
            for sensor in self.sensors:
                sensor.add_consider_covariance(estimate)
        elif relocalizer.found is not None:
            relocalizer.read(relocalizer.found, estimate)
        else:
            self.motion.show(estimate, self.motion.guess()[0], NOWHERE)
        self.present.play()
        self.motion.save_or_restore(self.present)
        return estimate

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.motion.save_or_restore(snapshot)
        self.noise_estimator.save_or_restore(snapshot)
        self.delays.save_or_restore(snapshot)
        for sensor in self.sensors:
            sensor.save_or_restore(snapshot)
        self.started_at = snapshot.number(self.started_at)
        self.learned_at = snapshot.number(self.learned_at)
        self.proven_fixes = snapshot.count(self.proven_fixes)
        self.learned_from = snapshot.number(self.learned_from)
        self.fixes = snapshot.count(self.fixes)
        self.awaits_heading = snapshot.flag(self.awaits_heading)
        self.heading_spread = snapshot.number(self.heading_spread)
        self.relocalizer.save_or_restore(snapshot)
        self.motion.follower.save_or_restore(snapshot)
