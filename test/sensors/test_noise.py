"""Noise is learned, correlated errors do not shrink the covariance, and wheel slip is noticed."""

import numpy as np
import pytest
from drives import drive, edited, every_filter, every_kalman_filter, run

from benchmarks.honesty import NOISE_FACTORS, rmse_and_nees, untold
from kbf_localization.records.measurement import ANGULAR, LINEAR, RANGE
from kbf_localization.simulation import simulate


@every_kalman_filter
@pytest.mark.parametrize("stddev", [0.03, 0.1, 0.5])
@pytest.mark.parametrize("blocked", [0.0, 0.3])
def test_range_noise_is_learned(filter, stddev, blocked):
    result = run(drive(filter, duration=120.0, covariances=False, range_noise=stddev, blocked=blocked))
    assert result.sensor("uwb").noise["range"] == pytest.approx(stddev, rel=0.2)


@every_filter
def test_untold_noise_gives_an_honest_covariance_clear_or_blocked(filter):
    def scores(blocked):
        scenarios = [untold(factor, blocked, imu_rate=40.0, odometry_rate=20.0) for factor in NOISE_FACTORS]
        drives = [simulate(scenario, seed).with_settings(filter=filter) for scenario in scenarios for seed in range(10)]
        return np.mean([rmse_and_nees(each) for each in drives], axis=0)

    clear, blocked = scores(0.0), scores(0.3)
    assert 0.7 <= clear[1] <= 1.3
    assert 0.7 <= blocked[1] <= 1.3
    assert blocked[0] <= 1.5 * clear[0]


def test_an_error_that_drifts_with_place_widens_the_covariance():
    def drifting(seed):
        recording = drive("ekf", seed, duration=200.0, range_noise=0.03)
        t, x, y = recording.truth[:, :3].T
        waves = dict(zip(recording.landmarks.ids, np.random.default_rng(seed).normal(size=(6, 3)), strict=True))

        def add_drift(measurement):
            place = [np.interp(measurement.stamp, t, x), np.interp(measurement.stamp, t, y), 3.0]
            measurement.put(RANGE, [measurement.values[RANGE] + 0.12 * np.sin(waves[measurement.landmark] @ place)])

        return run(edited(recording, "uwb", add_drift))

    results = [drifting(seed) for seed in range(4)]
    assert all(result.sensor("uwb").noise["range_drift"] > 0.03 for result in results)
    assert np.mean([result.nees(after=60.0) for result in results]) < 2.0


def slipping(filter, entry, excess):
    """The wheels read too much from 40 s to 43 s, and the drive ends a second later."""
    recording = drive(filter, duration=44.0, stop_share=0.0)
    begins = recording.truth[0, 0] + 40.0

    def slip(measurement):
        if begins < measurement.stamp < begins + 3.0:
            measurement.put(entry, [measurement.values[entry] + excess])

    result = run(edited(recording, "wheels", slip), rate=10.0)
    codes = {each.code for each in result.localizer.diagnostics(recording.measurements[-1].received).findings}
    return result, codes


@every_filter
def test_slip_in_a_turn_is_seen_against_the_gyro(filter):
    result, codes = slipping(filter, ANGULAR + 2, 0.4)
    assert "wheel_slip" in codes
    assert result.yaw_rmse(after=39.0) < 0.05


@every_filter
def test_slip_along_the_way_is_seen_against_the_ranges(filter):
    result, codes = slipping(filter, LINEAR, 0.3)
    assert "wheel_slip" in codes
    assert np.hypot(*result.errors[result.since(39.0), :2].T).max() < 0.45  # the wheels alone end 0.9 m out
