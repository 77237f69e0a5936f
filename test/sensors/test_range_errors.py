"""What a range's errors, and a landmark's, add to the covariance."""

from dataclasses import replace

import numpy as np
import pytest
from drives import drive, every_kalman_filter, run

from kbf_localization.simulation import SCENARIOS, simulate


def position_stddev(result):
    return np.sqrt(np.mean(result.covariances[-50:, [0, 1], [0, 1]]))


def position_nees(result):
    late = result.stamps > result.stamps[0] + 20.0
    errors = (result.poses - result.true_poses)[late, :2, None]
    return np.mean(errors.transpose(0, 2, 1) @ np.linalg.solve(result.covariances[late, :2, :2], errors)) / 2


@every_kalman_filter
@pytest.mark.parametrize("stddev", [0.15, 0.4])
def test_a_landmarks_stddev_counts_in_the_covariance(filter, stddev):
    scores = []
    for seed in range(6):
        recording = drive(filter, seed)
        exact = recording.landmarks
        errors = np.random.default_rng(seed).normal(0.0, stddev, exact.positions.shape) * [1, 1, 0]
        taped = replace(exact, positions=exact.positions + errors, stddevs=np.full(len(exact), stddev))
        result = run(replace(recording, landmarks=taped), rate=2.0)
        scores.append(position_nees(result))
        assert position_stddev(result) > stddev / len(exact)
    assert np.mean(scores) < 2.0


@every_kalman_filter
def test_standing_still_does_not_average_away_the_errors_of_a_place(filter):
    slow, fast = (run(drive(filter, speed=0.0, range_rate=rate), rate=2.0) for rate in (20.0, 200.0))
    assert position_stddev(fast) > 0.7 * position_stddev(slow)


@every_kalman_filter
@pytest.mark.parametrize("seed", range(3))
def test_a_tag_alone_leaves_the_range_scale_and_counts_its_doubt(filter, seed):
    result = run(drive(filter, seed, odometry_rate=0.0, imu_rate=0.0, initial_pose=False), rate=2.0)
    scale = result.sensor("uwb").calibration["range_scale"]
    assert scale.value == pytest.approx(1.0) and not scale.learned
    assert position_nees(result) < 2.0


@every_kalman_filter
@pytest.mark.parametrize("seed", range(3))
def test_among_racks_the_error_is_small_and_honest(filter, seed):
    recording = simulate(replace(SCENARIOS["racks"], duration=120.0), seed).with_settings(filter=filter)
    result = run(recording, rate=2.0)
    assert result.rmse(20.0) < 0.15 and position_nees(result) < 3.0
