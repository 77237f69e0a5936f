"""Landmarks that have been sighted, but are not on the map yet.

One with no id is associated with the nearest tentative landmark within a gate, and is confirmed by a count of
sightings.
"""

import cmath
from collections.abc import Mapping
from typing import NamedTuple

from kbf_localization.global_localization.observation_window import Observation
from kbf_localization.slam.initialization import GATE, Trail, pointed_at

MOST_WAITING = 32  # of each kind; the one longest unseen gives way
CONFIRMATIONS = 8  # sightings in one place, which clutter seldom gives
PATIENCE = 2.0  # s for which a tentative landmark may go unseen


class TentativeLandmark(NamedTuple):
    """Something with no id, first seen at `point` in the odom frame."""

    point: complex
    seen_at: float
    sightings: int


class Candidates(NamedTuple):
    """Never changed, only replaced, so that a rewind can bring it back.

    A landmark's trail stays once it is placed, as a sample of how a clear path loses packets.
    """

    trails: Mapping[str, Trail] = {}
    unmatched: tuple[TentativeLandmark, ...] = ()

    def without(self, name: str) -> "Candidates":
        return self._replace(trails={other: trail for other, trail in self.trails.items() if other != name})

    def with_range(self, name: str, observation: Observation) -> "Candidates":
        others = list(self.without(name).trails.items())[1 - MOST_WAITING :]
        return self._replace(trails=dict(others) | {name: self.trails.get(name, Trail()).extended(observation)})

    def with_unmatched(self, observation: Observation) -> tuple["Candidates", bool]:
        """Also whether it has now been seen in one place often enough to be a landmark."""
        in_base = pointed_at(observation, observation.height).point
        point = complex(observation.x, observation.y) + in_base * cmath.exp(1j * observation.yaw)
        gate = GATE * (observation.white + observation.bearing_variance * observation.range**2) ** 0.5
        unmatched = [each for each in self.unmatched[1 - MOST_WAITING :] if observation.time - each.seen_at < PATIENCE]
        same = min(unmatched, key=lambda each: abs(each.point - point), default=None)
        if same is None or abs(same.point - point) > gate:
            same = TentativeLandmark(point, observation.time, 0)
        else:
            unmatched.remove(same)
        confirmed = same.sightings + 1 >= CONFIRMATIONS
        if not confirmed:
            unmatched.append(TentativeLandmark(same.point, observation.time, same.sightings + 1))
        return self._replace(unmatched=tuple(unmatched)), confirmed
