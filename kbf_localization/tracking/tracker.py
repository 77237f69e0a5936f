"""The tracker: predict, assign, correct, and start and end tracks.

Association is by global nearest neighbour: one assignment a frame, in which a pair within the gate costs
yᵀS⁻¹y + ln |S| (Blackman and Popoli, "Design and Analysis of Modern Tracking Systems", chapter 6), and more for a weak
score or another class. The loop is that of Bewley et al., "Simple Online and Realtime Tracking", 2016.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs, isfinite, sqrt
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.tracking.assignment import Assignment
from kbf_localization.tracking.detections import Detections
from kbf_localization.tracking.settings import TrackerSettings
from kbf_localization.tracking.track import Dynamics, Track

if not cython.compiled:
    from kbf_localization.core.arrays import doubles
    from kbf_localization.tracking.assignment import NOBODY
    from kbf_localization.tracking.detections import CAPACITY

SUREST = 0.99  # no single detection is believed further
OTHER_CLASS = 12.0  # costs, as -2 log likelihood: of a detection whose class is not the track's,
WEAK = 15.0  # of one that falls short of the track's usual score by all of it,
UNPROVEN = 14.0  # and of a track that may be no object at all
FADING = 0.9  # of its usual score: a track last seen below this was leaving the view, and is not reported coasting
RECENT = 0.2  # the newest score's share of the usual one
READY = 32  # tracks made beforehand, so that the first frames are as quick as the rest
TOLERANCE = 1e-6  # s, so that rounding does not decide a time limit


class Tracker:
    """Follows boxes, given as `corners` or as `centres` and sizes, or `points`. `confirmed` counts the ids given."""

    def __init__(self, layout: str = "corners", settings: TrackerSettings | None = None) -> None:
        settings = settings or TrackerSettings()
        self.detections = Detections(layout, settings)
        self.dynamics = Dynamics(self.detections.boxes, settings)
        self.doubt, self.gate = settings.doubt, settings.gate
        self.coast, self.timeout = settings.coast + TOLERANCE, settings.timeout + TOLERANCE
        self.tracks: list[Track] = []
        self.spare = [Track(self.dynamics) for _ in range(READY)]
        self.confirmed = 0
        self.stamp = -INFINITY
        self.width = 2 * self.detections.axes + 4
        self.make_room(2 * CAPACITY)

    def update(self, stamp: float, rows: ArrayLike) -> Array:
        """Take one frame, at `stamp` seconds, whose rows are coordinates and optionally a score and a class number.

        Returns a row for each confirmed track: coordinates, score, class, id, the row of its detection (-1 while it
        coasts), and each coordinate's rate. A clock that jumps back by over `timeout` ends all tracks.
        """
        if not isfinite(stamp) or 0.0 < self.stamp - stamp <= self.timeout:
            raise InputError(f"the stamp {stamp:.3f} does not follow {self.stamp:.3f}. Give frames in time order.")
        self.detections.load(rows)
        self.end_tracks(stamp)
        if len(self.tracks) + CAPACITY > self.assignment.capacity:
            self.make_room(2 * self.assignment.capacity)
        self.assignment.clear(self.detections.count)
        for track in self.tracks:
            track.predict(stamp - self.stamp)
            self.offer(track)
        self.stamp = stamp
        for row in range(len(self.tracks)):
            track, index = self.tracks[row], self.assignment.partner(row)
            if index == NOBODY:
                track.source = NOBODY
            else:
                track.correct(self.detections.at(index))
                self.credit(track, index)
        for index in range(self.detections.count):
            if self.assignment.row_of[index] == NOBODY:
                self.start_track(index)
        return self.report()

    def make_room(self, capacity: int) -> None:
        self.assignment = Assignment(capacity)
        self.table = np.zeros((capacity, self.width))
        self.cells = doubles(self.table)
        self.tops = [self.table[:count] for count in range(capacity + 1)]  # slicing takes as long as tracking a box

    def end_tracks(self, stamp: float) -> None:
        """A tentative track ends at its first miss. Ended ones are kept for reuse, as they are slow to make."""
        kept = 0
        for track in self.tracks:
            if stamp < self.stamp or stamp - track.seen > self.timeout or (not track.id and track.source == NOBODY):
                self.spare.append(track)
            else:
                self.tracks[kept] = track
                kept += 1
        if kept < len(self.tracks):
            del self.tracks[kept:]

    def offer(self, track: Track) -> None:
        """Offer a track the detections in its gate, each at how much less likely it is than a new object."""
        found, limit = self.detections, self.gate**2
        x, reach = track.expected[0], self.gate * sqrt(track.spread[0])
        base = track.vagueness() - limit - (UNPROVEN if track.id else 0.0)
        for index in range(found.count):
            if fabs(found.x[index] - x) < reach:
                distance = track.distance(found.at(index)) + WEAK * self.shortfall(track, index)
                if distance < limit:
                    mismatch = 0.0 if found.label[index] == track.label else OTHER_CLASS
                    self.assignment.offer(index, min(base + distance + mismatch, -1.0 / (1.0 + distance + mismatch)))
        self.assignment.end_row()

    def shortfall(self, track: Track, index: int) -> float:
        """The share by which a detection scores less than the track's usually do, as when it is partly hidden."""
        score = self.detections.score[index]
        return 1.0 - score / track.usual if score < track.usual else 0.0

    def start_track(self, index: int) -> None:
        track = self.spare.pop() if self.spare else Track(self.dynamics)
        track.start(self.detections.at(index))
        track.usual = self.detections.score[index]
        self.credit(track, index)
        self.tracks.append(track)

    def credit(self, track: Track, index: int) -> None:
        found = self.detections
        track.usual += RECENT * (found.score[index] - track.usual)
        track.seen, track.source = self.stamp, found.source[index]
        track.score, track.label = found.score[index], found.label[index]
        if not track.id:
            track.doubt *= 1.0 - min(track.score, SUREST)
            if track.doubt < self.doubt:
                self.confirmed += 1
                track.id = self.confirmed

    def report(self) -> Array:
        count, axes = 0, self.detections.axes
        for track in self.tracks:
            coasts = self.stamp - track.seen <= self.coast and track.score >= FADING * track.usual
            if track.id and (track.source != NOBODY or coasts):
                row = cython.address(self.cells[count * self.width])
                velocity = cython.address(row[axes + 4])
                track.describe(row, velocity)
                self.detections.to_layout(row)
                self.detections.to_layout(velocity)
                row[axes], row[axes + 1] = track.score, track.label
                row[axes + 2], row[axes + 3] = track.id, track.source
                count += 1
        return self.tops[count].copy()
