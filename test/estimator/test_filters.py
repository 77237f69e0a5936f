"""The contract that every filter keeps, whatever its time steps, angles and inputs."""

from dataclasses import replace

import numpy as np
import pytest
from drives import (
    assert_sound,
    difference,
    drive,
    edited,
    every_filter,
    every_kalman_filter,
    planar_covariance,
    planar_pose,
    run,
    with_sensor,
)
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kbf_localization.records.measurement import ENTRIES, RANGE, Measurement

GARBAGE = [np.nan, np.inf, -np.inf, 1e308, -1e308, 1e30, 1e6, -1.0, 0.0, 5e-324]


def turned(recording, angle):
    """The same drive in a map that is turned by `angle`."""
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    truth, positions, (*place, yaw) = (
        recording.truth.copy(),
        recording.landmarks.positions.copy(),
        recording.settings.initial_pose,
    )
    truth[:, 1:3], positions[:, :2] = truth[:, 1:3] @ rotation.T, positions[:, :2] @ rotation.T
    truth[:, 6] += angle
    moved = replace(recording, truth=truth, landmarks=replace(recording.landmarks, positions=positions))
    return moved.with_settings(initial_pose=(*rotation @ place, yaw + angle))


@every_filter
def test_one_long_prediction_agrees_with_a_hundred_short_ones(filter):
    recording = drive(filter, duration=12.0, stop_share=0.0, imu_rate=0.0)
    long, short = run(recording).localizer, run(recording).localizer
    end = recording.measurements[-1].received
    before = long.estimate(end)
    for stamp in np.linspace(end, end + 1.0, 101)[1:]:  # a reading of nothing moves the filter on, and that is all
        short.add(Measurement(0, stamp, stamp))
    one, hundred = long.estimate(end + 1.0), short.estimate(end + 1.0)
    assert short.estimator.motion.time == pytest.approx(end + 1.0, abs=1e-6)
    assert np.hypot(*(planar_pose(one) - planar_pose(before))[:2]) > 0.3
    assert difference(planar_pose(one), planar_pose(hundred)) == pytest.approx(np.zeros(3), abs=0.03)
    ratios = np.linalg.eigvals(np.linalg.solve(planar_covariance(one), planar_covariance(hundred)))
    assert ratios == pytest.approx(np.ones(3), abs=0.25)


@every_filter
@pytest.mark.parametrize("seed", range(3))
def test_it_recovers_from_a_minute_of_silence(filter, seed):
    silence = tuple((name, 20.0, 80.0) for name in ("wheels", "imu", "uwb"))
    result = run(drive(filter, seed, duration=130.0, dropouts=silence))
    assert_sound(result.estimates)
    last = np.argmax(result.since(79.0))
    assert result.estimates[last].status != "tracking"
    assert (abs(result.errors[last]) < 4 * np.sqrt(np.diag(result.covariances[last]))).all()
    assert result.rmse(after=110.0) < 0.2 and result.yaw_rmse(after=110.0) < 0.1


@every_filter
@pytest.mark.parametrize("speed", [0.0, 1.2])
def test_a_heading_of_pi_is_like_any_other(filter, speed):
    recording = drive(filter, duration=30.0, speed=speed, bearings=True)
    angle = np.pi - recording.truth[0, 6]
    plain, result = run(recording), run(turned(recording, angle))
    assert result.poses[:, 2].min() < -3.0 or result.poses[:, 2].max() > 3.0
    assert abs(result.poses[:, 2]).max() <= np.pi
    assert abs(result.errors[:, 2] - plain.errors[:, 2]).max() < 0.01
    assert result.rmse() == pytest.approx(plain.rmse(), abs=0.01)


@every_filter
@pytest.mark.parametrize("bearings", [False, True])
@pytest.mark.parametrize("error", [0.5, -2.0, 3.0])
def test_a_heading_known_to_two_radians_is_found(filter, bearings, error):
    recording = drive(filter, bearings=bearings)
    x, y, yaw = recording.truth[0, [1, 2, 6]]
    result = run(recording.with_settings(initial_pose=(x, y, yaw + error), initial_pose_stddev=(0.1, 0.1, 2.0)))
    assert_sound(result.estimates)
    assert result.rmse(after=40.0) < 0.15 and result.yaw_rmse(after=40.0) < 0.05


@every_kalman_filter
@pytest.mark.parametrize("learn", [False, True])
def test_exact_ranges_on_a_vague_start_keep_the_covariance_positive(filter, learn):
    exact = dict.fromkeys(("range_noise", "range_scale", "range_bias", "anchor_bias"), 0.0)
    recording = with_sensor(drive(filter, **exact), "uwb", stddev=1e-6, learn=learn)
    result = run(recording.with_settings(initial_pose_stddev=(1e4, 1e4, 0.1)))
    assert_sound(result.estimates)
    assert result.rmse(after=40.0) < 0.1


@every_kalman_filter
@pytest.mark.parametrize("scenario", [{}, {"bearings": True}, {"blocked": 0.3}, {"range_rate": 0.0}], ids=str)
def test_the_whole_covariance_stays_symmetric_and_positive(filter, scenario):
    result = run(drive(filter, **scenario))
    assert_sound(result.estimates)
    P = result.localizer.estimator.state.P
    np.testing.assert_allclose(P, P.T, atol=1e-15)
    assert np.linalg.eigvalsh(P).min() > -1e-12  # states that have just been restarted have no variance


@every_filter
@pytest.mark.parametrize("name", ["wheels", "imu", "uwb"])
@pytest.mark.parametrize("learn", [False, True])
@settings(max_examples=8, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(seed=st.integers(0, 2**32), share=st.sampled_from([0.1, 0.01, 1.0]), whole=st.booleans())
def test_garbage_never_gives_nan(filter, name, learn, seed, share, whole):
    rng = np.random.default_rng(seed)

    def spoil(measurement):
        entries = np.array([measurement.values, measurement.variances])
        measurement.put(0, *np.where(rng.random((2, ENTRIES)) < share, rng.choice(GARBAGE, (2, ENTRIES)), entries))

    recording = with_sensor(drive(filter, duration=5.0, bearings=whole), name, learn=learn)
    if whole:
        recording = with_sensor(recording, "imu", use=("vyaw", "ax", "ay", "yaw"))
    assert_sound(run(edited(recording, name, spoil)).estimates)


@every_filter
def test_each_wild_range_is_dropped_and_counted(filter):
    recording, wild = drive(filter), []

    def spoil(measurement):
        if measurement.landmark == "A2" and measurement.stamp > recording.truth[0, 0] + 20.0:
            wild.append(measurement.put(RANGE, [measurement.values[RANGE] + 30.0]))

    result = run(edited(recording, "uwb", spoil))
    assert len(wild) <= sum(result.sensor("uwb").dropped.values()) < len(wild) + 20
    assert result.rmse() < 0.15
