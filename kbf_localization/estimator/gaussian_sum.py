"""Finds the heading of a base that has only an IMU and ranges, and whether the landmarks' z axis points down.

Both show only in how the IMU's accelerations fit the path, and a linear filter that starts far off settles on whatever
half fits. So once the base is shaken, copies of the engine try each answer, and the ranges choose.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kbf_localization.core.angles import UNKNOWN_ANGLE, wrapped
from kbf_localization.core.arrays import Array
from kbf_localization.estimator.estimator import Engine
from kbf_localization.records.estimate import Estimate
from kbf_localization.sensors.landmarks.sensor import Ranging

HEADINGS = 4
LONGEST = 90.0  # s
ALIKE, UNSETTLED = 0.15, 0.5**2  # rad, rad²
# In log-likelihood. The model is not exact, so a lead counts for far less than it would in theory.
TEMPER, CHALLENGE, UPSIDE_DOWN, HOPELESS = 15.0, 10.0, 110.0, 130.0
USUAL_BLOCKED = 0.07  # share of the ranges; with more, luck in telling which are blocked gives larger leads


class Entrant(NamedTuple):
    """It started from the heading `seed`, or from where it was if that is None, and had the evidence `before`."""

    engine: Engine
    seed: float | None
    handicap: float
    before: float

    def score(self) -> float:
        return self.engine.evidence - self.before

    def merit(self) -> float:
        shares = [sensor.blocking.share for sensor in self.engine.sensors if isinstance(sensor, Ranging)]
        return self.score() - self.handicap * max(1.0, max(shares) / USUAL_BLOCKED)

    def yaw(self) -> float:
        return self.engine.motion.guess()[0][2]

    def repeats(self, other: "Entrant") -> bool:
        return self.handicap == other.handicap and abs(math.remainder(self.yaw() - other.yaw(), math.tau)) < ALIKE


class Contest(NamedTuple):
    """The first entrant is the one that is shown. `shift` leads from it to the entrants' mean position, and `spread`
    has the variances of their positions and headings. It is never changed, only replaced, so a rewind brings it back.

    It is over when no rival is left, and then `undecided` if time ran out with both z axes still in the running.
    """

    entrants: tuple[Entrant, ...]
    began_at: float
    shift: Array = np.zeros(3)
    spread: Array = np.zeros(6)
    undecided: bool = False

    @classmethod
    def begin(cls, shown: Engine, new_engine: Callable[[], Engine], doubts_z_axis: bool, now: float) -> "Contest":
        entrants = [Entrant(shown, None, 0.0, shown.evidence)]
        for turned_over in range(1 + doubts_z_axis):
            for k in range(HEADINGS if shown.motion.lacks_heading() else turned_over):
                engine, seed = new_engine(), entrants[0].yaw() + math.tau * k / HEADINGS
                engine.copy(shown)
                if turned_over:
                    engine.motion.turn_over()
                engine.face(seed)
                entrants.append(Entrant(engine, seed, UPSIDE_DOWN * turned_over, engine.evidence))
        return cls(tuple(entrants), now)

    def weighed(self, now: float) -> "Contest":
        """Choose the leader, and drop the rivals that have fallen behind or come round to a better one's heading."""
        leader, *rivals = self.entrants
        best = max(rivals, key=Entrant.merit)
        if best.merit() > leader.merit() + CHALLENGE:
            best.engine.motion.carry_on(leader.engine.motion)
            leader, rivals = best, [leader if each is best else each for each in rivals]
        kept = [leader]
        for entrant in sorted(rivals, key=Entrant.merit, reverse=True):
            others = kept[leader.seed is None :]  # one with no seed has not really found its heading
            if entrant.score() > leader.merit() - HOPELESS and not any(map(entrant.repeats, others)):
                kept.append(entrant)
        shift, spread = consensus(kept)
        if now <= self.began_at + LONGEST:
            return Contest(tuple(kept), self.began_at, shift, spread)
        if spread[5] > UNSETTLED:
            leader.engine.face(leader.yaw(), UNKNOWN_ANGLE)
        return Contest((leader,), self.began_at, undecided=len({each.handicap for each in kept}) > 1)

    def blend(self, estimate: Estimate) -> None:
        estimate.pose = [*np.add(estimate.pose[:3], self.shift), *estimate.pose[3:]]
        estimate.covariance = np.add(estimate.covariance, np.diag(self.spread).ravel()).tolist()


def consensus(entrants: list[Entrant]) -> tuple[Array, Array]:
    """A position is the same whichever way z points, so it can be had from an entrant that may not lead yet."""
    scores = np.array([each.score() for each in entrants])
    weights = np.exp((scores - scores.max()) / TEMPER)
    weights /= weights.sum()
    offsets = np.array([each.engine.state.x[:3] for each in entrants]) - entrants[0].engine.state.x[:3]
    shift, turns = weights @ offsets, wrapped(np.array([each.yaw() for each in entrants]) - entrants[0].yaw())
    return shift, np.array([*weights @ (offsets - shift) ** 2, 0.0, 0.0, weights @ turns**2])
