"""Landmarks that have been sighted, but are not on the map yet."""

import cmath
from collections.abc import Mapping
from typing import NamedTuple

from kbf_localization.global_localization.observation_window import Clue
from kbf_localization.slam.initialization import Trail, extended, pointed_at

MOST_WAITING = 32  # of each kind; the one longest unseen gives way
CONFIRMATIONS = 8
PATIENCE = 2.0  # s for which a stranger may go unseen


class Stranger(NamedTuple):
    """Something with no id, first seen at `point` in the odom frame."""

    point: complex
    seen_at: float
    sightings: int


class Waiting(NamedTuple):
    """Never changed, only replaced, so that a rewind can bring it back."""

    trails: Mapping[str, Trail] = {}
    strangers: tuple[Stranger, ...] = ()

    def without(self, name: str) -> "Waiting":
        return self._replace(trails={other: trail for other, trail in self.trails.items() if other != name})

    def with_range(self, name: str, clue: Clue) -> "Waiting":
        others = list(self.without(name).trails.items())[1 - MOST_WAITING :]
        return self._replace(trails=dict(others) | {name: extended(self.trails.get(name, ()), clue)})

    def with_stranger(self, clue: Clue) -> tuple["Waiting", bool]:
        """Also whether it has now been seen in one place often enough to be a landmark."""
        point = complex(clue.x, clue.y) + pointed_at(clue, clue.height).point * cmath.exp(1j * clue.yaw)
        gate = 3.0 * (clue.white + clue.bearing_variance * clue.range**2) ** 0.5
        strangers = [each for each in self.strangers[1 - MOST_WAITING :] if clue.time - each.seen_at < PATIENCE]
        same = min(strangers, key=lambda each: abs(each.point - point), default=None)
        if same is None or abs(same.point - point) > gate:
            same = Stranger(point, clue.time, 0)
        else:
            strangers.remove(same)
        confirmed = same.sightings + 1 >= CONFIRMATIONS
        if not confirmed:
            strangers.append(Stranger(same.point, clue.time, same.sightings + 1))
        return self._replace(strangers=tuple(strangers)), confirmed
