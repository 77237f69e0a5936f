"""The map while it is being made: the listed landmarks, and those whose x and y are states.

This is EKF-SLAM (Thrun, Burgard and Fox, Probabilistic Robotics, chapter 10): the state grows by x and y for each
landmark.
"""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.axes import PLANAR_AXES
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.global_localization.observation_window import UNIDENTIFIED
from kbf_localization.maps.landmarks import VAGUEST_LISTED, Landmarks
from kbf_localization.records.estimate import Estimate
from kbf_localization.slam.stationarity import StationarityTest

MOST_MAPPED = 100  # the filter's cost grows with the square of it
SETTLING = 20.0  # s for which a new landmark may yet prove misplaced, and m more if it was placed by ranges alone
SCALE_STDDEV = 0.02  # the usual error of the sensor that gives a map its size; its errors turn the map as much


class MapEstimate(NamedTuple):
    """The landmarks as they now stand, and a 2 × 2 covariance of x and y for each."""

    landmarks: Landmarks
    covariances: Array

    @classmethod
    def of(cls, landmarks: Landmarks) -> "MapEstimate":
        return cls(landmarks, landmarks.stddevs[:, None, None] ** 2 * np.eye(2))


class Pivot(NamedTuple):
    """Where the base stood when the map was begun, and the variance of its heading, which all the map shares."""

    point: Array
    variance: float


class MappedLandmark(NamedTuple):
    """A landmark whose x is state `first`. It is settling until both the time and the distance are reached.

    `tilt` is an error that its unknown height may cause, and that no state shows.
    """

    first: int
    settled_at: float
    settled_from: float
    tilt: float = 0.0
    withdrawals: int = 0
    test: StationarityTest | None = None

    @property
    def suspect(self) -> bool:
        """Whether it has moved, and not been seen to stand still since."""
        return self.test is not None and self.test.moves > 0


class LandmarkIndex(NamedTuple):
    """Never changed, only replaced, so that a rewind can bring it back. `numbers` lacks the withdrawn."""

    ids: tuple[str, ...]
    numbers: dict[str | None, int]
    entries: Mapping[int, MappedLandmark]


class SlamMap(Landmarks):
    """Landmarks whose positions follow the state. `rows` has room for all that there can be.

    Where no known length gives the map its size, one sensor's scale is believed, and `origin` is where the base
    started. The filter then works in that sensor's unit, so the unit's error is independent of all its states.
    """

    def __init__(self, listed: Landmarks, state: Gaussian) -> None:
        self.listed, self.state = listed, state
        usable = listed.stddevs <= VAGUEST_LISTED
        ids = tuple(name for name, used in zip(listed.ids, usable, strict=True) if used)
        self.heights = dict(zip(listed.ids, listed.positions[:, 2].tolist(), strict=True))
        self.starts, self.start_stddevs = listed.positions[usable], listed.stddevs[usable]
        self.rows = np.vstack([self.starts, np.full((MOST_MAPPED, 3), np.nan)])
        self.index = LandmarkIndex(ids, {None: UNIDENTIFIED} | {name: number for number, name in enumerate(ids)}, {})
        self.origin: Array | None = None
        self.pivot = Pivot(np.zeros(2), 0.0)

    @property
    def ids(self) -> tuple[str, ...]:
        return self.index.ids

    @property
    def positions(self) -> Array:
        self.rows[: len(self.starts)] = self.starts
        for number, entry in self.index.entries.items():
            self.rows[number, :2] = self.state.x[entry.first : entry.first + 2]
        return self.rows[: len(self)]

    @property
    def full(self) -> bool:
        return len(self.index.entries) >= MOST_MAPPED

    def near(self, x: float, y: float, radius: float) -> Sequence[int]:
        near = np.flatnonzero(np.hypot(*(self.positions[:, :2] - (x, y)).T) <= radius).tolist()
        return [number for number in near if self.ids[number] in self.index.numbers]

    def entry(self, name: str) -> MappedLandmark | None:
        return next((entry for number, entry in self.index.entries.items() if self.ids[number] == name), None)

    def fresh_id(self) -> str:
        return next(name for k in count(1) if (name := f"L{k}") not in self.heights and name not in self.ids)

    def enter(self, name: str, now: float, distance: float, by_ranges: bool, tilt: float = 0.0) -> int:
        """Give a landmark its states, or those that it had before, and return its number."""
        ids, numbers, entries = self.index
        ids = ids if name in ids else (*ids, name)
        number, height = ids.index(name), self.heights.get(name, np.nan)
        entry = MappedLandmark(self.state.size, now + SETTLING, distance + SETTLING * by_ranges, tilt)
        if number in entries:
            entry = entry._replace(first=entries[number].first, withdrawals=entries[number].withdrawals)
        else:
            self.state.resize(entry.first + 2)
        self.rows[number, 2] = height
        self.index = LandmarkIndex(ids, numbers | {name: number}, {**entries, number: entry})
        return number

    def set_test(self, number: int, test: StationarityTest | None) -> None:
        entries = self.index.entries
        self.index = self.index._replace(entries={**entries, number: entries[number]._replace(test=test)})

    def test(self, number: int) -> StationarityTest | None:
        entry = self.index.entries.get(number)
        return None if entry is None else entry.test

    def withdraw(self, number: int) -> None:
        """Take a landmark off the map, to be placed afresh."""
        ids, numbers, entries = self.index
        entry = entries[number]._replace(withdrawals=entries[number].withdrawals + 1)
        numbers = {name: each for name, each in numbers.items() if each != number}
        self.index = LandmarkIndex(ids, numbers, {**entries, number: entry})

    def settling(self, number: int, now: float, distance: float) -> bool:
        entry = self.index.entries.get(number)
        if entry is None:
            return False
        return now < entry.settled_at or distance < entry.settled_from or self.ids[number] not in self.index.numbers

    def variance(self, number: int) -> float:
        """The mean of those of x and y."""
        if entry := self.index.entries.get(number):
            return 0.5 * self.state.P.diagonal()[entry.first : entry.first + 2].sum()
        return self.start_stddevs[number] ** 2

    def frame_covariance(self, point: Array) -> Array:
        """What the errors of the filter's unit and of its frame's heading add to x, y and yaw at a point."""
        lever = np.zeros(2) if self.origin is None else SCALE_STDDEV * (point - self.origin)
        x, y = point - self.pivot.point
        swing = np.array([-y, x, 1.0])
        return self.pivot.variance * np.outer(swing, swing) + np.diag([1.0, 1.0, 0.0]) * (lever @ lever)

    def to_map_frame(self, estimate: Estimate) -> None:
        covariance = np.reshape(estimate.covariance, (6, 6))
        covariance[np.ix_(PLANAR_AXES, PLANAR_AXES)] += self.frame_covariance(self.state.x[:2])
        estimate.covariance = covariance.ravel().tolist()

    def map_estimate(self) -> MapEstimate:
        """Every row of the file, refined where it has been, and then the landmarks that were added."""
        listed, positions = self.listed, self.positions
        rows = dict(
            zip(listed.ids, zip(listed.positions, MapEstimate.of(listed).covariances, strict=True), strict=True)
        )
        for number, entry in self.index.entries.items():
            if self.ids[number] in self.index.numbers and not entry.suspect:
                own = slice(entry.first, entry.first + 2)
                covariance = self.state.P[own, own] + self.frame_covariance(positions[number, :2])[:2, :2]
                rows[self.ids[number]] = positions[number], covariance + entry.tilt**2 * np.eye(2)
        places = np.reshape([place for place, _ in rows.values()], (-1, 3))
        covariances = np.reshape([covariance for _, covariance in rows.values()], (-1, 2, 2))
        stddevs = np.sqrt(np.linalg.eigvalsh(covariances)[:, 1])
        return MapEstimate(Landmarks(tuple(rows), places, listed.datum, stddevs), covariances)
