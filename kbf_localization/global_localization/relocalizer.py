"""Decides when to search for the pose, and when to hand it back to the filter."""

import cmath
from math import inf

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.global_localization.observation_window import (
    FEWEST,
    LOOK_BACK,
    ODOMETRY_ERROR,
    PARKED_TRAVEL,
    RECENT,
    UNKNOWN_SPEED,
    Observation,
    WindowLikelihood,
)
from kbf_localization.global_localization.search import PARTICLES, PARTICLES_WITHOUT_IDS, SearchResult, search
from kbf_localization.global_localization.search_state import FOUND, POSITION_ONLY, SEARCHING, VERIFYING, SearchState
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.estimate import Estimate
from kbf_localization.settings.schema import Settings

INTERVAL, LONGEST_INTERVAL = 0.25, 1.0  # s between rounds: soon at first, and then sparing the processor
SLOWING = 0.05  # s that the interval grows in each second of searching
RESPITE = 3.0  # s before a round that is unlikely to bring news: after a false alarm, parked, or long undecided
LONGEST_WINDOW = 600  # observations, which bounds the memory


class Relocalizer(SearchState):
    def __init__(self, motion: ProcessModel, settings: Settings, landmarks: Landmarks) -> None:
        self.motion = motion
        self.landmarks = landmarks
        self.seed = settings.seed
        self.count = settings.particles and min(max(settings.particles, PARTICLES // 2), PARTICLES_WITHOUT_IDS)
        self.stddevs = None if settings.map_landmarks else landmarks.stddevs
        self.odometry = any("vx" in sensor.axes for sensor in settings.sensors)
        self.needs_heading = self.odometry or any(sensor.has_bearings for sensor in settings.sensors)
        self.needs_heading |= settings.aligns_in_motion and not settings.sees_landmarks
        self.compass = any(sensor.reads_heading for sensor in settings.sensors)
        self.calm_until = -inf
        self.ever_found = not settings.tied_to_map
        self.enter(SEARCHING if settings.tied_to_map else FOUND)

    def note(self, observation: Observation) -> None:
        if not len(self.landmarks):  # a map that is yet to be made has nothing to search by
            return
        window = self.window
        if len(window) >= LONGEST_WINDOW:  # thin out the older ones
            window = (
                tuple(c for c in window[:-RECENT:2] if observation.distance - c.distance < LOOK_BACK) + window[-RECENT:]
            )
        self.window = (*window, observation)
        self.fresh = True
        if self.began_at == inf:
            self.began_at = self.searched_at = observation.time

    def follow(self) -> bool:
        """Take the next step after a measurement. True if `found` is now to be handed to the filter."""
        if not self.fresh:
            return False
        self.fresh = False
        latest, earlier = self.window[-1], self.found
        moved = earlier is None or not self.odometry or latest.distance - earlier.at.distance > PARKED_TRAVEL
        if self.phase == POSITION_ONLY:
            if not moved:
                return False
            self.phase, self.began_at = SEARCHING, latest.time
        waited, age = latest.time - self.searched_at, latest.time - self.began_at
        pressing = moved and (self.agreeing or not self.odometry)
        interval = min(INTERVAL + SLOWING * age, LONGEST_INTERVAL if pressing else RESPITE)
        if waited < interval or (len(self.window) < FEWEST and age < LONGEST_INTERVAL):
            return False
        self.rounds += 1
        self.searched_at = latest.time
        found = self.found = self.search(earlier)
        if self.phase == VERIFYING and not found.refutes_guess:
            self.enter(FOUND)
            self.calm_until = latest.time + RESPITE
            self.ever_found = True
            return False
        self.phase = SEARCHING
        self.doubts += 2 * len(found.misfits) > found.landmarks_seen  # the map itself may be wrong
        self.agreeing = self.agreeing + 1 if found.position_known else 0
        if self.agreeing < 2 or (self.odometry and found.straddles):
            return False
        return found.heading_known or not self.needs_heading or not moved or not self.odometry

    def search(self, earlier: SearchResult | None) -> SearchResult:
        stddevs = np.zeros(len(self.landmarks)) if self.stddevs is None else self.stddevs
        noise, favourite = (earlier.noise, earlier.pose[:2]) if earlier else (0.0, None)
        observations = WindowLikelihood(self.window, self.landmarks.positions, stddevs, self.odometry, noise)
        rng = np.random.default_rng([self.seed, self.rounds])
        return search(observations, self.motion.guess(), favourite, self.count, rng)

    def lacks_heading(self) -> bool:
        """Whether the search has yet to find a heading, for a base that can have one."""
        return self.needs_heading and not (self.found is not None and self.found.heading_known)

    def hand_over(self, found: SearchResult) -> None:
        if found.heading_known or not self.odometry:
            self.enter(FOUND)
        else:
            self.phase = POSITION_ONLY
        self.ever_found = True

    def read(self, found: SearchResult, estimate: Estimate) -> None:
        """Replace the filter's pose with the search's, moved on by the odometry since."""
        at, spread = found.at, found.spread + found.covariance
        travel, turn = self.moved_since(at)
        place = complex(found.pose[0], found.pose[1]) + found.facing * travel
        doubt = abs(travel) ** 2 * (min(spread[2, 2], 1.0) + ODOMETRY_ERROR**2)
        spread[[0, 1], [0, 1]] += doubt if self.odometry else (UNKNOWN_SPEED * (estimate.stamp - at.time)) ** 2
        self.motion.show(estimate, np.array([place.real, place.imag, found.pose[2] + turn]), spread)

    def findings(self) -> list[Diagnostic]:
        found = self.found
        if self.phase == SEARCHING and self.ever_found and self.agreeing < 2:
            return [diagnose("lost", "filter")]
        if found is None or self.phase == VERIFYING:
            return []
        if not found.position_known:
            return [diagnose("ambiguous_position", "filter", count=found.landmarks_seen)]
        if self.odometry and not found.heading_known:
            return [diagnose("unknown_heading.landmarks", "filter")]
        return []

    def particles(self) -> Array | None:
        if self.found is None:
            return None
        travel, turn = self.moved_since(self.found.at)
        x, y, yaw = self.found.particles.T
        places = x + 1j * y + travel * np.exp(1j * yaw)
        return np.column_stack([places.real, places.imag, yaw + turn])

    def moved_since(self, observation: Observation) -> tuple[complex, float]:
        """The travel, in the base frame as it was then, and the turn."""
        x, y, yaw = self.motion.local_pose()
        return complex(x - observation.x, y - observation.y) * cmath.exp(
            -1j * observation.yaw
        ) * self.odometry, yaw - observation.yaw
