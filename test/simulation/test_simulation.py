from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kbf_localization.records.measurement import ANGULAR, BEARING, LINEAR, ORIENTATION, POSITION, RANGE
from kbf_localization.simulation import SCENARIOS, Scenario, simulate
from kbf_localization.simulation.simulator import START

WHEELS, IMU, UWB = range(3)
NOISELESS = Scenario(duration=60.0, truth_rate=100.0, **{name: 0.0 for name in vars(Scenario()) if "noise" in name})
TILTED = (0.4, -0.3, 0.5, 2.5, 0.4, 1.0)


def stream(recording, sensor):
    own = [measurement for measurement in recording.measurements if measurement.sensor == sensor]
    return np.array([each.stamp for each in own]), np.array([each.values for each in own]), own


def placed(recording, stamps, mount):
    """The true position and rotation of a mounted sensor."""
    t, x, y, _, _, _, yaw = recording.truth.T
    x, y, yaw = (np.interp(stamps, t, column) for column in (x, y, np.unwrap(yaw)))
    base = Rotation.from_rotvec(np.outer(yaw, [0, 0, 1]))
    return np.column_stack([x, y, 0 * x]) + base.apply(mount[:3]), base * Rotation.from_euler("xyz", mount[3:])


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_seed_fixes_the_run(name):
    scenario = replace(SCENARIOS[name], duration=10.0)
    first, again, other = (
        repr([(each.received, each.values) for each in simulate(scenario, seed).measurements]) for seed in (1, 1, 2)
    )
    assert first == again != other


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from(["differential", "ackermann", "holonomic"]), st.floats(6, 60))
def test_the_tour_is_smooth_and_stays_in_the_hall(seed, drive, width):
    scenario = Scenario(duration=600.0, drive=drive, hall=(width, 14.0), imu_rate=0, odometry_rate=0, range_rate=1)
    t, x, y, _, _, _, yaw = simulate(scenario, seed).truth.T
    assert 0 < x.min() < x.max() < width
    assert 0 < y.min() < y.max() < 14
    velocity = np.diff(x + 1j * y) / np.diff(t)
    assert abs(velocity).max() <= scenario.speed
    assert abs(np.diff(velocity) * 50).max() < 2.0
    assert (abs(velocity) == 0).any()
    sideways = abs((velocity * np.exp(-1j * yaw[1:])).imag).max()
    assert (sideways > 0.1) == (drive == "holonomic")


@pytest.mark.parametrize("drive", ["differential", "holonomic"])
def test_odometry_adds_up_to_the_truth_once_calibrated(drive):
    recording = simulate(replace(NOISELESS, drive=drive), 3)
    errors = recording.calibration
    stamps, values, _ = stream(recording, WHEELS)
    steps = np.diff(stamps, prepend=START)
    turns = values[:, ANGULAR + 2] * steps
    moves = (values[:, LINEAR] + 1j * values[:, LINEAR + 1]) * steps

    def path(moves, turns):
        return np.cumsum(moves * np.exp(1j * (np.cumsum(turns) - turns / 2)))

    assert abs(path(moves, turns) - values[:, POSITION] - 1j * values[:, POSITION + 1]).max() < 1e-3
    _, x, y, _, _, _, yaw = recording.truth[0]
    moves *= np.exp(1j * (yaw + errors["travel_angle"])) / errors["speed_scale"]
    true, _ = placed(recording, stamps, (0,) * 6)
    assert abs(x + 1j * y + path(moves, turns / errors["yaw_rate_scale"]) - true @ [1, 1j, 0]).max() < 2e-3


def test_a_tilted_imu_reads_the_derivatives_of_its_true_pose():
    recording = simulate(replace(NOISELESS, imu_mount=TILTED, jitter=0.0), 4)
    stamps, values, _ = stream(recording, IMU)
    positions, rotations = placed(recording, stamps, TILTED)
    assert (rotations.inv() * Rotation.from_quat(values[:, ORIENTATION:])).magnitude().max() < 1e-6
    force = np.diff(positions, 2, axis=0) / 0.01**2 + [0, 0, 9.80665]
    assert abs(rotations.apply(values[:, LINEAR:ANGULAR])[1:-1] - force).max() < 0.01
    rates = (rotations[2:] * rotations[:-2].inv()).as_rotvec() / 0.02 + [0, 0, recording.calibration["gyro_bias"]]
    assert abs(rotations.apply(values[:, ANGULAR:POSITION])[1:-1] - rates).max() < 1e-6


def test_ranges_and_bearings_follow_mount_delay_and_calibration():
    recording = simulate(replace(NOISELESS, range_mount=TILTED, bearings=True, range_delay=0.2), 5)
    errors, landmarks = recording.calibration, recording.landmarks
    stamps, values, own = stream(recording, UWB)
    positions, rotations = placed(recording, stamps - recording.settings.sensors[UWB].delay, TILTED)
    lines = rotations.inv().apply(landmarks.positions[[landmarks.ids.index(m.landmark) for m in own]] - positions)
    biases = np.array([errors["range_bias"] + errors[f"anchor_bias.{m.landmark}"] for m in own])
    assert values[:, RANGE] == pytest.approx(errors["range_scale"] * np.linalg.norm(lines, axis=1) + biases, abs=1e-4)
    assert abs(np.angle(np.exp(1j * values[:, BEARING]) / (lines @ [1, 1j, 0]))).max() < 1e-3


def test_messages_state_their_true_noise_or_none():
    scenario = Scenario(quiet_at_rest=False)
    noisy, clean = simulate(scenario), simulate(replace(NOISELESS, duration=scenario.duration))
    for sensor, entry in (WHEELS, LINEAR), (WHEELS, ANGULAR + 2), (IMU, LINEAR), (IMU, ANGULAR + 2), (UWB, RANGE):
        _, values, own = stream(noisy, sensor)
        assert np.var((values - stream(clean, sensor)[1])[:, entry]) == pytest.approx(own[0].variances[entry], rel=0.1)
    untold = simulate(Scenario(duration=1.0, covariances=False, initial_pose=False, ids=False))
    assert np.nanmax([each.variances for each in untold.measurements]) == 0
    assert untold.settings.initial_pose is None
    assert {each.landmark for each in untold.measurements} == {None}


def test_blocked_ranges_read_long_in_bursts():
    scenario = Scenario(duration=600.0, imu_rate=1.0, odometry_rate=1.0)
    clear, blocked = (stream(simulate(replace(scenario, blocked=share)), UWB)[1][:, RANGE] for share in (0.0, 0.3))
    excess = blocked - clear
    assert np.mean(excess > 0) == pytest.approx(0.3, abs=0.04)
    assert 0.3 <= excess[excess > 0].min() < excess.max() <= 3.0
    one_anchor = excess[::6]
    assert np.mean(abs(np.diff(one_anchor))[one_anchor[1:] > 0] > 1e-9) == pytest.approx(0.1, abs=0.01)  # 1 in 3 s


def test_dropouts_loss_and_latency():
    recording = simulate(SCENARIOS["dropouts"])
    stamps, _, own = stream(recording, IMU)
    assert np.diff(stamps).max() == pytest.approx(15.0, abs=0.1)
    assert len(own) == pytest.approx(105 * 100 * 0.95, rel=0.01)
    assert (np.diff(stamps) > 0).all()
    assert (np.diff([each.received for each in recording.measurements]) >= 0).all()
    assert (np.diff([each.stamp for each in recording.measurements]) < 0).any()


def test_being_carried_moves_the_truth_and_not_the_wheels():
    recording = simulate(SCENARIOS["carried"])
    steps = np.linalg.norm(np.diff(recording.truth[:, 1:3], axis=0), axis=1)
    assert recording.truth[1:][steps > 0.1, 0] - START == pytest.approx([60.0], abs=0.03)
    assert steps.max() > 4
    assert abs(stream(recording, WHEELS)[1][:, LINEAR]).max() < 1.5


def test_a_parked_robot_stays_put():
    recording = simulate(Scenario(speed=0.0, duration=20.0, anchors=((0, 0), (5, 0, 2))))
    assert not np.ptp(recording.truth[:, 1:], axis=0).any()
    assert not stream(recording, WHEELS)[1][:, :POSITION].any()
    assert np.isfinite(stream(recording, UWB)[1][:, RANGE]).all()
