"""Whether something that was placed at first sight stands still. Until that is shown, it may be another robot.

A likelihood-ratio test of the innovation y, log N(y; 0, S) - log N(y; 0, S + stray²), with a threshold on either side.
"""

import math
from typing import NamedTuple

SPEED = 0.1  # m/s; what moves is taken to go about this fast,
PACE = 0.5  # and this share of the base's own speed more,
ROOM = 3.0  # m; but to stay about this near
WALK = 0.01  # m²/s of leeway between sightings
DECISIVE = 3.0  # log odds that settle it; it takes more to clear what has moved before
LEAST_ODDS = math.log(0.1)  # a long range may be NLOS, and a wide bearing may be the fault of the base's heading
STILL, MOVED, STALE, OPEN = range(4)


class Innovation(NamedTuple):
    """How far a landmark is seen from its place, in metres, and the variance of that if it stands still."""

    size: float
    variance: float

    def odds(self, stray: float) -> float:
        """Log odds that it stands still, rather than has moved by about `stray`."""
        wider = self.variance + stray**2
        return 0.5 * (math.log(wider / self.variance) - self.size**2 * (1.0 / self.variance - 1.0 / wider))


class StationarityTest(NamedTuple):
    """Runs from the sighting that placed the landmark. `moves` counts the tests that it has failed."""

    time: float
    distance: float
    moves: int

    def decide(self, time: float, distance: float, along: Innovation, across: Innovation) -> int:
        """STALE says that waiting will not settle it, and that by now an innovation may be the base's own drift."""
        stray = min(SPEED * (time - self.time) + PACE * (distance - self.distance), ROOM)
        odds = max(along.odds(stray), LEAST_ODDS if along.size > 0.0 else -math.inf) + max(
            across.odds(stray), LEAST_ODDS
        )
        if odds > DECISIVE + self.moves:
            return STILL
        if stray == ROOM:
            return STALE
        return MOVED if odds < -DECISIVE else OPEN


def leeway(elapsed: float) -> float:
    """The variance of how far something under test may have gone since its last sighting."""
    return min(WALK * elapsed + (SPEED * elapsed) ** 2, ROOM**2)
