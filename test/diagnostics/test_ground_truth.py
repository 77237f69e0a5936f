import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import chi2

from kbf_localization.core.consistency import NeesSeries, chi_square_band, effective_samples
from kbf_localization.core.thinning import Thinned
from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.records.estimate import TRACKING, Estimate
from kbf_localization.records.measurement import POSITION, Measurement

COVARIANCE = np.array([[0.04, 0.03, 0.004], [0.03, 0.09, -0.002], [0.004, -0.002, 0.01]])


def estimate_at(stamp, pose, covariance=COVARIANCE):
    estimate = Estimate(stamp, TRACKING)
    full = np.zeros((6, 6))
    full[np.ix_([0, 1, 5], [0, 1, 5])] = covariance
    estimate.pose = [pose[0], pose[1], 0, 0, 0, np.sin(pose[2] / 2), np.cos(pose[2] / 2)]
    estimate.angles, estimate.covariance = [0, 0, pose[2]], full.ravel().tolist()
    return estimate


def truth_at(stamp, pose):
    values = [pose[0], pose[1], 0, 0, 0, np.sin(pose[2] / 2), np.cos(pose[2] / 2)]
    return Measurement(0, stamp, stamp).put(POSITION, values)


def monitor_of(errors):
    monitor = GroundTruthEvaluator()
    for step, error in enumerate(errors):
        monitor.add_estimate(estimate_at(step / 50, error))
        monitor.add_truth(truth_at(step / 50, (0, 0, 0)))
    return monitor


def correlated(rng, count, rho):
    """Three unit Gaussian series whose neighbours correlate by rho."""
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=(count + 500, 3)), axis=0)[500:]


@pytest.mark.parametrize("degrees", [3, 10, 300, 1e5])
def test_band_agrees_with_scipy(degrees):
    assert chi_square_band(degrees) == pytest.approx(chi2.ppf([0.025, 0.975], degrees) / degrees, abs=0.015)


@pytest.mark.parametrize("rho", [0.0, 0.8, 0.97])
def test_effective_samples_follow_the_correlation(rho):
    series = correlated(np.random.default_rng(0), 20000, rho)
    assert effective_samples(series) == pytest.approx(20000 * (1 - rho**2) / (1 + rho**2), rel=0.2)


def test_a_constant_error_is_one_sample():
    assert effective_samples(np.ones((400, 2))) == pytest.approx(1.0)


def test_band_holds_a_correlated_run_as_often_as_it_says():
    rng, inside = np.random.default_rng(1), []
    for _ in range(150):
        series = NeesSeries(3)
        for row in correlated(rng, 1500, 0.97).tolist():
            series.add(row)
        low, high = series.band()
        inside.append(low < series.mean < high)
    assert 0.9 < np.mean(inside) < 0.995


@settings(derandomize=True)
@given(st.integers(1, 3000))
def test_thinning_stays_even_and_bounded(count):
    thinned = Thinned(16)
    for item in range(count):
        if thinned.due():
            thinned.keep(item)
    assert thinned.items == list(range(0, count, thinned.stride))
    assert min(count, 8) <= len(thinned.items) < 16


def test_nees_and_rmse_match_their_definitions():
    error = np.array([0.1, -0.3, 0.05])
    monitor = monitor_of([error] * 5)
    assert monitor.nees == pytest.approx(error @ np.linalg.solve(COVARIANCE, error) / 3)
    assert monitor.summary()["rmse"] == pytest.approx(np.hypot(0.1, 0.3))
    assert monitor.summary()["yaw_rmse"] == pytest.approx(0.05)


@settings(derandomize=True, max_examples=25)
@given(st.floats(-3, 3))
def test_either_stream_may_lead_and_yaw_wraps(lag):
    def pose(stamp):
        return stamp, -2 * stamp, np.angle(np.exp(3j * stamp))

    monitor = GroundTruthEvaluator()
    events = [(stamp, monitor.add_estimate, estimate_at(stamp, pose(stamp))) for stamp in np.arange(101) / 10]
    events += [(stamp + lag, monitor.add_truth, truth_at(stamp, pose(stamp))) for stamp in 0.01 + np.arange(70) / 7]
    for _, add, message in sorted(events, key=lambda event: event[0]):
        add(message)
    summary = monitor.summary()
    assert summary["samples"] == 70
    assert summary["rmse"] < 1e-9
    assert summary["yaw_rmse"] < 1e-9


@pytest.mark.parametrize("quaternion", [[np.nan] * 4, [0.0] * 4])
def test_truth_without_heading_is_scored_on_position(quaternion):
    monitor = GroundTruthEvaluator()
    monitor.add_truth(Measurement(0, 0.5, 0.5).put(POSITION, [0, 0, 0, *quaternion]))
    for stamp in 0, 1:
        monitor.add_estimate(estimate_at(stamp, (0.2, 0, 3), np.eye(3) * 0.01))
    assert monitor.nees == pytest.approx(2.0)
    assert monitor.summary()["yaw_rmse"] is None


@pytest.mark.parametrize(("inflation", "codes"), [(1.0, []), (2.0, ["overconfident"])])
def test_overconfidence_is_named(inflation, codes):
    monitor = monitor_of(inflation * correlated(np.random.default_rng(2), 3000, 0.9) @ np.linalg.cholesky(COVARIANCE).T)
    assert [finding.code for finding in monitor.findings()] == codes
    assert (monitor.summary()["coverage"] > 0.92) == (not codes)


def test_garbage_and_stray_stamps_do_not_stop_the_scoring():
    monitor = GroundTruthEvaluator()
    monitor.add_truth(truth_at(1e5, (0, 0, 0)))
    for stamp, x in enumerate([0.0, np.nan, 1e256, np.inf, 0.0, 0.0]):
        monitor.add_truth(truth_at(stamp, (x, 0, 0)))
        monitor.add_estimate(estimate_at(stamp, (0.1, 0, 0), COVARIANCE * (stamp > 0)))
    assert monitor.samples == 3
    json.dumps(monitor.summary(), allow_nan=False)


def test_truth_on_another_clock_is_named():
    monitor = GroundTruthEvaluator()
    for step in range(300):
        monitor.add_estimate(estimate_at(step / 50, (0, 0, 0)))
        monitor.add_truth(truth_at(86400 + step / 50, (0, 0, 0)))
    assert [finding.code for finding in monitor.findings()] == ["truth_unmatched"]
    monitor.reset()
    assert monitor.findings() == []
    assert monitor.summary()["rmse"] is None
