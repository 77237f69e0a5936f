"""How the bank copies, merges and ends hypotheses."""

import math

import numpy as np
import pytest
from drives import drive

from benchmarks.finding import start
from kbf_localization.estimator.gaussian_sum import weights
from kbf_localization.process.alternative import Alternative


def moved(metres, log_odds=0.0, lifetime=math.inf):
    def assume(estimator):
        estimator.state.x[0] += metres

    return Alternative(f"moved {metres} {log_odds}", log_odds, assume, lifetime)


def with_rivals(*alternatives):
    """The bank's hypotheses, 5 s into a drive, and the measurements that are to come."""
    recording = drive("ekf", duration=12.0)
    localizer, measurements = start(recording), sorted(recording.measurements, key=lambda each: each.stamp)
    now = measurements[0].stamp + 5.0
    for each in measurements:
        if each.stamp < now:
            localizer.add(each)
    localizer.estimate(now)
    for alternative in alternatives:
        localizer.bank.start(alternative, 0.0)
    return localizer.bank.gaussian_sum, [each for each in measurements if each.stamp >= now]


def test_a_rival_that_assumes_nothing_learns_the_same_noise_and_earns_the_same_evidence():
    gaussian_sum, rest = with_rivals(moved(0.0))
    leader, rival = (each.estimator for each in gaussian_sum.hypotheses)
    for each in rest:
        leader.fuse(each)
        rival.fuse(each)
    assert rival.evidence == pytest.approx(leader.evidence, abs=1e-9)


def test_hypotheses_that_are_alike_add_their_weights():
    gaussian_sum, _ = with_rivals(moved(0.0), moved(3.0), moved(3.0, math.log(0.5)))
    assert weights(gaussian_sum.weighed(0.1).hypotheses) == pytest.approx([2.0 / 3.5, 1.5 / 3.5])


@pytest.mark.parametrize("log_odds", [0.0, -2.0, -4.0])
def test_a_rival_that_runs_out_of_time_is_still_covered(log_odds):
    gaussian_sum, _ = with_rivals(moved(3.0, log_odds, lifetime=1.0))
    (leader,) = gaussian_sum.weighed(2.0).hypotheses
    assert 1.0 <= np.sqrt(leader.estimator.state.P[0, 0]) < 3.0
