"""What the sensors read of the relocalizer at each measurement, and what a rewind restores."""

import cython
from cython.cimports.libc.math import INFINITY

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.global_localization.observation_window import Observation
from kbf_localization.global_localization.search import SearchResult
from kbf_localization.process.base import ProcessModel

if not cython.compiled:
    FOUND, VERIFYING, POSITION_ONLY, SEARCHING = range(4)


class SearchState:
    """The phases:

    FOUND          the filter tracks.
    VERIFYING      it tracks, but many residuals are off, so a search checks on it.
    SEARCHING      it has no pose, or a refuted one. Sightings go only to the search, which gives the estimate.
    POSITION_ONLY  it tracks the position. The heading is unknown, and the search resumes when the base moves.
    """

    motion: ProcessModel
    phase: int
    rounds: int
    doubts: int
    agreeing: int
    fresh: bool
    ever_found: bool
    calm_until: float
    began_at: float
    searched_at: float

    def enter(self, phase: int) -> None:
        """Start a phase with no observations."""
        self.phase = phase
        self.window: tuple[Observation, ...] = ()
        self.found: SearchResult | None = None
        self.began_at = self.searched_at = INFINITY
        self.agreeing = 0
        self.fresh = False

    def doubt(self) -> None:
        if self.phase == FOUND and self.motion.time >= self.calm_until:
            self.doubts += 1
            self.enter(VERIFYING)
        elif self.phase == POSITION_ONLY and self.motion.time >= self.calm_until:
            self.enter(SEARCHING)

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.phase = snapshot.count(self.phase)
        self.window = snapshot.constant(self.window)
        self.found = snapshot.constant(self.found)
        self.began_at = snapshot.number(self.began_at)
        self.searched_at = snapshot.number(self.searched_at)
        self.calm_until = snapshot.number(self.calm_until)
        self.rounds = snapshot.count(self.rounds)
        self.doubts = snapshot.count(self.doubts)
        self.agreeing = snapshot.count(self.agreeing)
        self.ever_found = snapshot.flag(self.ever_found)
