"""The heading of a base with only an IMU and ranges, and landmarks whose z axis points down."""

from dataclasses import replace

import numpy as np
import pytest
from drives import assert_sound, every_kalman_filter, run
from scipy.spatial.transform import Rotation
from test_spatial import flight
from test_tuning import tuned

from benchmarks.flights import measure, pose_errors
from benchmarks.spatial import smoothed
from kbf_localization.errors import InputError
from kbf_localization.io.files.robot_files import write_robot_files
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.simulation import Scenario, simulate
from kbf_localization.simulation.recording import wrapped


def untold(filter="ekf", seed=0, **changes):
    return flight(filter, seed, initial_pose=False, covariances=False, **changes)


def upside_down(recording):
    """The same flight, in a map that is turned half way about its x axis."""
    truth = recording.truth * [1, 1, -1, -1, 1, -1, -1]
    truth[:, 4] = wrapped(truth[:, 4] + np.pi)
    landmarks = Landmarks(recording.landmarks.ids, recording.landmarks.positions * [1, -1, -1])
    return replace(recording, landmarks=landmarks, truth=truth)


def is_named(result):
    findings = result.localizer.diagnostics(result.recording.measurements[-1].received).findings
    return "landmarks_upside_down" in [each.code for each in findings]


@every_kalman_filter
@pytest.mark.parametrize("seed", range(3))
def test_it_is_found_out_and_named_and_the_pose_is_right_in_that_map(filter, seed):
    result = run(upside_down(untold(filter, seed)))
    assert_sound(result.estimates)
    *_, metres, degrees = measure(result.recording, result.estimates, settling=30.0)
    assert metres < 0.2
    assert degrees < 5.0
    assert is_named(result)


def test_odom_keeps_its_z_up_and_never_jumps():
    result = run(upside_down(untold(tumbling=0.0)), rate=20.0)
    assert result.localizer.z_axis == "down"
    local = np.array([each.local_pose for each in result.estimates])
    turns = Rotation.from_quat(local[:, 3:])
    assert turns.apply([0, 0, 1])[:, 2].min() > 0.95
    assert abs(wrapped(np.diff(turns.as_euler("xyz")[:, 2]))).max() < 0.02  # roll and pitch may be corrected
    assert np.linalg.norm(np.diff(local[:, :3], axis=0), axis=1).max() < 0.3
    sinking = np.diff([each.pose[2] for each in result.estimates[-400::20]])
    assert np.corrcoef(sinking, np.diff(local[-400::20, 2]))[0, 1] < -0.8


def test_smoothing_and_tuning_take_it_over():
    recording = upside_down(untold())
    *_, metres, degrees = measure(recording, smoothed(recording, 5.0))
    assert metres < 0.1
    assert degrees < 3.0
    assert tuned(recording).settings.z_axis == "down"


def test_when_it_is_given_it_holds_from_the_start_and_is_no_finding():
    result = run(upside_down(untold(duration=5.0)).with_settings(z_axis="down"))
    assert Rotation.from_quat(result.estimates[0].pose[3:]).apply([0, 0, 1])[2] < -0.95
    assert not is_named(result)


@pytest.mark.parametrize("seed", range(4))
def test_an_upright_map_is_never_turned_over(seed):
    result = run(untold(seed=seed, tumbling=0.0, blocked=0.2, speed=1.0))
    assert Rotation.from_quat([each.pose[3:] for each in result.estimates]).apply([0, 0, 1])[:, 2].min() > 0.9


def test_a_gentle_flight_finds_its_heading_and_says_how_well():
    flights = [untold(seed=seed, tumbling=0.0, speed=1.0) for seed in range(16, 24)]
    degrees = [measure(each, run(each).estimates, settling=20.0)[4] for each in flights]
    assert max(degrees) < 15.0
    for each in flights:
        early = run(replace(each, measurements=each.measurements[:1500])).estimates
        errors = pose_errors(each, early)[:, 5]
        assert np.mean(errors**2 / [estimate.covariance[35] for estimate in early]) < 4.0


def test_it_is_refused_beside_wheels(tmp_path):
    write_robot_files(simulate(Scenario(duration=1.0)).with_settings(motion="spatial", z_axis="down"), tmp_path)
    with pytest.raises(InputError, match="Negate the landmarks' y and z"):
        load_settings(tmp_path / "params.yaml")


@pytest.mark.parametrize("seed", range(3))
def test_vibration_is_not_taken_for_a_manoeuvre_that_shows_the_heading(seed):
    recording = untold(seed=seed, tumbling=0.0, speed=0.1, imu_rate=20.0, acceleration_noise=0.5, range_noise=0.04)
    estimates = run(recording).estimates[:-2]
    errors = pose_errors(recording, estimates)[:, 5]
    assert np.mean(errors**2 / [each.covariance[35] for each in estimates]) < 4.0
    assert estimates[-1].status == "tracking"
