"""Whether something that was placed at first sight stands still. Until that is shown, it may be another robot."""

import math
from typing import NamedTuple

SPEED = 0.1  # m/s; what moves is taken to go about this fast,
PACE = 0.5  # and this share of the base's own speed more,
ROOM = 3.0  # m; but to stay about this near
WALK = 0.02  # m²/s of leeway between sightings
PROOF = 3.0  # log odds that settle it; it takes more to clear what has moved before
SWERVE = 0.1  # chance that the base's heading is far worse than its filter believes
STILL, MOVED, STALE, OPEN = range(4)


class Miss(NamedTuple):
    """How far a landmark is seen from its place, in metres, and the variance of that if it stands still."""

    size: float
    variance: float

    def odds(self, stray: float) -> float:
        """Log odds that it stands still, rather than has moved by about `stray`."""
        wider = self.variance + stray**2
        return 0.5 * (math.log(wider / self.variance) - self.size**2 * (1.0 / self.variance - 1.0 / wider))


class Trial(NamedTuple):
    """Runs from the sighting that placed the landmark. `moves` counts the trials that it has failed."""

    time: float
    distance: float
    moves: int

    def verdict(self, time: float, distance: float, along: Miss, across: Miss) -> int:
        """STALE says that waiting will not settle it."""
        stray = min(SPEED * (time - self.time) + PACE * (distance - self.distance), ROOM)
        odds = along.odds(stray) + max(across.odds(stray), math.log(SWERVE))
        if odds > PROOF + self.moves:
            return STILL
        if odds < -PROOF:
            return MOVED
        return STALE if stray == ROOM else OPEN


def leeway(elapsed: float) -> float:
    """The variance of how far something on trial may have gone since its last sighting."""
    return min(WALK * elapsed + (SPEED * elapsed) ** 2, ROOM**2)
