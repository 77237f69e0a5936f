"""A Gaussian-sum filter: p(x) = Σ wᵢ N(x; xᵢ, Pᵢ), with a whole estimator for each hypothesis.

Each weight is its prior times the likelihood of the readings since it began. Alspach and Sorenson, Nonlinear Bayesian
Estimation Using Gaussian Sum Approximations (1972).
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array
from kbf_localization.core.axes import PLANAR_BLOCK
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.process.alternative import LIVE, Alternative, Choice, covering_share
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.estimate import Estimate

CHALLENGE = math.log(2.0)  # log odds by which a rival must lead to be shown, so that the pose does not flicker
HOPELESS = math.log(1e6)  # log odds against it at which it is dropped
ALIKE = 0.1  # Bhattacharyya distance within which two hypotheses with one story are merged


class Hypothesis(NamedTuple):
    """`choices` are the alternatives that it has assumed. Its log weight is its estimator's
    evidence plus `offset`. It `answers` the labels that some leaders have asked for.
    """

    estimator: Estimator
    choices: tuple[Choice, ...] = ()
    offset: float = 0.0
    ends_at: float = math.inf
    discounted_to: float = 0.0  # the evidence, when it was last discounted
    answers: frozenset[tuple[Estimator, str]] = frozenset()

    @property
    def label(self) -> str:
        return self.choices[-1].alternative.label if self.choices else ""

    def assuming(self, alternative: Alternative, now: float) -> "Hypothesis":
        alternative.assume(self.estimator)
        choices = (*self.choices, Choice(now, alternative))
        return self._replace(choices=choices, offset=self.offset + alternative.log_odds)

    def covering(self, rivals: Sequence["Hypothesis"], now: float) -> "Hypothesis":
        """Take the place of rivals that nothing has ruled out, with a covariance that covers them."""
        if not rivals:
            return self
        widen = partial(Estimator.widen, spread=spread([self, *rivals]))
        return self.assuming(Alternative(self.label, 0.0, widen), now).joined_by(rivals)

    def joined_by(self, others: Sequence["Hypothesis"]) -> "Hypothesis":
        total = np.logaddexp.reduce([each.log_weight() for each in (self, *others)])
        return self._replace(offset=total - self.estimator.evidence)

    def log_weight(self) -> float:
        return self.offset + self.estimator.evidence

    def repeats(self, other: "Hypothesis") -> bool:
        if self.estimator.story() != other.estimator.story():
            return False
        (first, first_covariance), (second, second_covariance) = (
            each.estimator.motion.guess() for each in (self, other)
        )
        gap, covariances = difference(first, second), np.array([first_covariance, second_covariance]) + 1e-9 * np.eye(3)
        both = covariances.mean(axis=0)
        sizes = np.linalg.slogdet([both, *covariances])[1]
        return bool(gap @ np.linalg.solve(both, gap) / 8.0 + sizes @ [0.5, -0.25, -0.25] < ALIKE)


class GaussianSum(NamedTuple):
    """The first hypothesis is the leader, which is shown. `spread` is what the others add to its covariance.

    It is never changed, only replaced, so that a rewind can bring it back.
    """

    hypotheses: tuple[Hypothesis, ...]
    spread: Array | None = None

    def with_rival(self, estimator: Estimator, alternative: Alternative, now: float) -> "GaussianSum":
        leader = self.hypotheses[0]
        estimator.copy(leader.estimator)
        answers = frozenset({(leader.estimator, alternative.label)})
        rival = leader._replace(estimator=estimator, ends_at=now + alternative.lifetime, answers=answers)
        return self._replace(hypotheses=(*self.hypotheses, rival.assuming(alternative, now)))

    def with_leader(self, alternative: Alternative, now: float) -> "GaussianSum":
        return self._replace(hypotheses=(self.hypotheses[0].assuming(alternative, now), *self.hypotheses[1:]))

    def collapsed(self, now: float) -> "GaussianSum":
        return GaussianSum((self.hypotheses[0].covering(self.hypotheses[1:], now),))

    def discounted(self, label: str, share: float) -> "GaussianSum":
        """Count only a share of the new evidence between the leader and the rivals whose labels start with `label`."""
        leader, hypotheses = self.hypotheses[0], []
        for each in self.hypotheses:
            evidence = each.estimator.evidence
            gain = evidence - each.discounted_to - (leader.estimator.evidence - leader.discounted_to)
            concerned = each.label.startswith(label) and leader.label.startswith(label)
            hypotheses.append(
                each._replace(offset=each.offset - concerned * (1.0 - share) * gain, discounted_to=evidence)
            )
        return self._replace(hypotheses=tuple(hypotheses))

    def weighed(self, now: float) -> "GaussianSum":
        """Choose the leader, drop the rivals that are hopeless, and merge those that are alike or out of time."""
        leader, *rivals = self.hypotheses
        best = max(self.hypotheses, key=Hypothesis.log_weight)
        if best.log_weight() > leader.log_weight() + CHALLENGE:
            best.estimator.take_over(leader.estimator)
            rivals = [leader._replace(ends_at=best.ends_at) if each is best else each for each in rivals]
            leader = best._replace(ends_at=math.inf, answers=frozenset())
        kept = [leader]
        for rival in sorted(rivals, key=Hypothesis.log_weight, reverse=True):
            if rival.log_weight() < leader.log_weight() - HOPELESS:
                break
            twin = next((k for k, each in enumerate(kept) if rival.repeats(each)), None)
            if twin is None:
                kept.append(rival)
            else:
                kept[twin] = kept[twin].joined_by([rival])._replace(answers=kept[twin].answers | rival.answers)
        leader = kept[0].covering([each for each in kept if each.ends_at <= now], now)
        kept = [leader, *(each for each in kept[1:] if each.ends_at > now)]
        total = spread(kept) if len(kept) > 1 else None
        for each in kept:
            each.estimator.heading_spread = 0.0 if total is None else total[5, 5]
        return GaussianSum(tuple(kept), total)

    def cover(self, estimate: Estimate) -> None:
        if self.spread is not None:
            estimate.covariance = (estimate.covariance + self.spread.ravel()).tolist()

    def doubts(self) -> list[Diagnostic]:
        """Of the alternatives that some likely hypotheses have assumed, and others have not."""
        weighted = zip(self.hypotheses, weights(self.hypotheses), strict=True)
        likely = [each.choices for each, weight in weighted if weight > LIVE]
        disputed = [choice for choices in likely for choice in choices if not all(choice in each for each in likely)]
        return list(dict.fromkeys(alternative.doubt for _, alternative in disputed if alternative.doubt))


def difference(pose: Array, other: Array) -> Array:
    gap = pose - other
    gap[2] = wrapped(gap[2])
    return gap


def weights(hypotheses: Sequence[Hypothesis]) -> Array:
    logs = np.array([each.log_weight() for each in hypotheses])
    return np.exp(logs - np.logaddexp.reduce(logs))


def spread(hypotheses: Sequence[Hypothesis]) -> Array:
    """The rivals' second moment about the leader. Like the solution separation of RAIM, it covers each live one."""
    leader, total = hypotheses[0].estimator.motion, np.zeros((6, 6))
    pose, covariance = leader.guess()
    for rival, weight in zip(hypotheses[1:], weights(hypotheses)[1:], strict=True):
        motion, share = rival.estimator.motion, covering_share(weight)
        other, other_covariance = motion.guess()
        gap, (sizes, axes) = difference(other, pose), np.linalg.eigh(other_covariance - covariance)
        total[PLANAR_BLOCK] += share * np.outer(gap, gap) + weight * (axes * sizes.clip(min=0.0)) @ axes.T
        total[2, 2] += share * (motion.height()[0] - leader.height()[0]) ** 2
    return total
