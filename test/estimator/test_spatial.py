"""`motion: spatial`, for both Kalman filters."""

from dataclasses import replace

import numpy as np
import pytest
from drives import KALMAN_FILTERS, assert_sound, drive, every_kalman_filter, needs_logs, run

from benchmarks.finding import start
from benchmarks.flights import measure
from benchmarks.spatial import RULES, load, online, others, rmse, score, smoothed
from benchmarks.spatial_logs import LOGS
from kbf_localization.simulation import simulate
from kbf_localization.simulation.scenarios import SCENARIOS


def flight(filter, seed=0, **changes):
    return simulate(replace(SCENARIOS["flight"], **changes), seed).with_settings(filter=filter)


@every_kalman_filter
def test_nees_is_near_one_through_full_rolls_and_the_vertical(filter):
    flights = [flight(filter, seed) for seed in range(12)]
    nees, _, _, metres, degrees = np.mean([measure(each, online(each, 2.0)) for each in flights], axis=0)
    assert 0.6 <= nees <= 1.4  # twelve flights scatter more than the benchmark's fifty
    assert metres < 0.15
    assert degrees < 1.5


@every_kalman_filter
@pytest.mark.parametrize("seed", range(3))
def test_position_and_heading_are_found_with_no_start_pose(filter, seed):
    recording = flight(filter, seed, initial_pose=False, covariances=False)
    estimates = online(recording, 5.0)
    assert_sound(estimates)
    *_, metres, degrees = measure(recording, estimates, settling=30.0)
    assert metres < 0.2
    assert degrees < 5.0


@every_kalman_filter
def test_with_no_imu_the_velocity_is_taken_as_constant(filter):
    recording = flight(filter, imu_rate=0.0, initial_pose=False)
    assert measure(recording, online(recording, 5.0))[3] < 0.5


@pytest.mark.parametrize("side, ceiling, rate", [(6.0, 2.5, 40.0), (8.0, 3.0, 20.0), (12.0, 2.5, 100.0)])
def test_the_ukf_does_as_well_as_the_ekf_among_anchors_that_are_level_with_the_tag(side, ceiling, rate):
    anchors = ((0.0, 0.0, 1.5), (side, 0.0, 1.55), (side, side, 1.45), (0.0, side, 1.5))
    room = {"hall": (side, side), "ceiling": ceiling, "anchors": anchors, "range_rate": rate, "range_noise": 0.05}
    flights = [
        flight(each, imu_rate=0.0, initial_pose=False, tumbling=0.0, speed=0.4, **room) for each in KALMAN_FILTERS
    ]
    extended, unscented = (run(each).rmse() for each in flights)
    assert unscented < min(1.25 * extended, 0.3)


@every_kalman_filter
def test_a_wheeled_base_is_tracked_and_found_again_in_three_dimensions(filter):
    recording = drive(filter, initial_pose=False, carried_at=25.0).with_settings(motion="spatial")
    result = run(recording)
    assert result.rmse(after=35.0) < 0.2
    assert result.yaw_rmse(after=40.0) < 0.1
    steps = np.diff([each.local_pose[:3] for each in result.estimates], axis=0)
    assert np.linalg.norm(steps, axis=1).max() < 0.5


def test_a_wheeled_base_starts_on_the_floor():
    recordings = [drive("ekf", seed, initial_pose=False).with_settings(motion="spatial") for seed in range(4)]
    assert max(measure(each, online(each, 5.0))[3] for each in recordings) < 0.2


def test_smoothing_a_flight_lowers_its_error():
    recording = flight("ekf", initial_pose=False)
    assert measure(recording, smoothed(recording, 5.0))[3] < 0.8 * measure(recording, online(recording, 5.0))[3]


def test_late_messages_give_the_same_flight():
    recording = flight("ekf", duration=8.0)
    in_order = replace(recording, measurements=sorted(recording.measurements, key=lambda each: each.stamp))
    poses = []
    for each in (recording, in_order):
        localizer = start(each)
        for measurement in each.measurements:
            localizer.add(measurement)
            localizer.estimate(measurement.received)
        poses.append(localizer.estimate(recording.measurements[-1].received + 0.1).pose)
    assert poses[0] == poses[1]


@needs_logs
@pytest.mark.parametrize("name", LOGS)
def test_real_logs_beat_the_other_methods(name):
    recording = load(name)
    best_other = min(rmse(recording, rows, RULES[name][0]) for rows in others(name).values())
    assert score(name, online(recording, 20.0)) < best_other


@needs_logs
def test_a_handheld_rig_among_anchors_whose_z_points_down():
    assert score("isas", online(load("isas"), 20.0)) <= 0.18
    assert score("isas", smoothed(load("isas"), 20.0)) <= 0.12
