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
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.records.estimate import Estimate
from kbf_localization.sensors.landmarks.sensor import LandmarkSensor

HEADINGS = 4
LONGEST = 90.0  # s
ALIKE, UNSETTLED = 0.15, 0.5**2  # rad, rad²
# In log-likelihood. The model is not exact, so a lead counts for far less than it would in theory.
TEMPER, CHALLENGE, UPSIDE_DOWN, HOPELESS = 15.0, 10.0, 110.0, 130.0
USUAL_BLOCKED = 0.07  # share of the ranges; with more, luck in telling which are blocked gives larger leads


class Hypothesis(NamedTuple):
    """It started from the heading `seed`, or from where it was if that is None, and had the evidence `before`."""

    estimator: Estimator
    seed: float | None
    penalty: float
    before: float

    def score(self) -> float:
        return self.estimator.evidence - self.before

    def log_weight(self) -> float:
        shares = [sensor.nlos.share for sensor in self.estimator.sensors if isinstance(sensor, LandmarkSensor)]
        return self.score() - self.penalty * max(1.0, max(shares) / USUAL_BLOCKED)

    def yaw(self) -> float:
        return self.estimator.motion.guess()[0][2]

    def repeats(self, other: "Hypothesis") -> bool:
        return self.penalty == other.penalty and abs(math.remainder(self.yaw() - other.yaw(), math.tau)) < ALIKE


class GaussianSum(NamedTuple):
    """The first entrant is the one that is shown. `shift` leads from it to the entrants' mean position, and `spread`
    has the variances of their positions and headings. It is never changed, only replaced, so a rewind brings it back.

    It is over when no rival is left, and then `undecided` if time ran out with both z axes still in the running.
    """

    hypotheses: tuple[Hypothesis, ...]
    began_at: float
    shift: Array = np.zeros(3)
    spread: Array = np.zeros(6)
    undecided: bool = False

    @classmethod
    def begin(
        cls, shown: Estimator, new_estimator: Callable[[], Estimator], doubts_z_axis: bool, now: float
    ) -> "GaussianSum":
        hypotheses = [Hypothesis(shown, None, 0.0, shown.evidence)]
        for turned_over in range(1 + doubts_z_axis):
            for k in range(HEADINGS if shown.motion.lacks_heading() else turned_over):
                estimator, seed = new_estimator(), hypotheses[0].yaw() + math.tau * k / HEADINGS
                estimator.copy(shown)
                if turned_over:
                    estimator.motion.turn_over()
                estimator.face(seed)
                hypotheses.append(Hypothesis(estimator, seed, UPSIDE_DOWN * turned_over, estimator.evidence))
        return cls(tuple(hypotheses), now)

    def weighed(self, now: float) -> "GaussianSum":
        """Choose the leader, and drop the rivals that have fallen behind or come round to a better one's heading."""
        leader, *rivals = self.hypotheses
        best = max(rivals, key=Hypothesis.log_weight)
        if best.log_weight() > leader.log_weight() + CHALLENGE:
            best.estimator.motion.carry_on(leader.estimator.motion)
            leader, rivals = best, [leader if each is best else each for each in rivals]
        kept = [leader]
        for hypothesis in sorted(rivals, key=Hypothesis.log_weight, reverse=True):
            others = kept[leader.seed is None :]  # one with no seed has not really found its heading
            if hypothesis.score() > leader.log_weight() - HOPELESS and not any(map(hypothesis.repeats, others)):
                kept.append(hypothesis)
        shift, spread = consensus(kept)
        if now <= self.began_at + LONGEST:
            return GaussianSum(tuple(kept), self.began_at, shift, spread)
        if spread[5] > UNSETTLED:
            leader.estimator.face(leader.yaw(), UNKNOWN_ANGLE)
        return GaussianSum((leader,), self.began_at, undecided=len({each.penalty for each in kept}) > 1)

    def blend(self, estimate: Estimate) -> None:
        estimate.pose = [*np.add(estimate.pose[:3], self.shift), *estimate.pose[3:]]
        estimate.covariance = np.add(estimate.covariance, np.diag(self.spread).ravel()).tolist()


def consensus(hypotheses: list[Hypothesis]) -> tuple[Array, Array]:
    """A position is the same whichever way z points, so it can be had from an entrant that may not lead yet."""
    scores = np.array([each.score() for each in hypotheses])
    weights = np.exp((scores - scores.max()) / TEMPER)
    weights /= weights.sum()
    offsets = np.array([each.estimator.state.x[:3] for each in hypotheses]) - hypotheses[0].estimator.state.x[:3]
    shift, turns = weights @ offsets, wrapped(np.array([each.yaw() for each in hypotheses]) - hypotheses[0].yaw())
    return shift, np.array([*weights @ (offsets - shift) ** 2, 0.0, 0.0, weights @ turns**2])
