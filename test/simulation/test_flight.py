from dataclasses import asdict, replace

import numpy as np
import pytest
from drives import needs_logs
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

from benchmarks import flights, spatial
from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.errors import InputError
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import Diagnostics
from kbf_localization.records.estimate import TRACKING, Estimate
from kbf_localization.records.measurement import POSITION, Measurement
from kbf_localization.report.history import History
from kbf_localization.report.page import render
from kbf_localization.simulation import SCENARIOS, simulate
from kbf_localization.simulation.messages import true_poses
from kbf_localization.simulation.recording import rotations, truth_at

FLIGHT = replace(SCENARIOS["flight"], duration=30.0)
NOISELESS = replace(FLIGHT, gyro_noise=0.0, acceleration_noise=0.0, range_noise=0.0, jitter=0.0, truth_rate=200.0)


def readings(recording, sensor):
    own = [each for each in recording.measurements if each.sensor == sensor]
    return np.array([each.stamp for each in own]), np.array([each.values for each in own]), own


def mounted(recording, stamps, mount):
    positions, orientations = truth_at(recording.truth, stamps)
    return positions + orientations.apply(mount[:3]), orientations * Rotation.from_euler("xyz", mount[3:])


def estimates_of(stamps, positions, orientations, covariance):
    estimates = [Estimate(stamp, TRACKING) for stamp in stamps]
    for each, pose in zip(estimates, np.hstack([positions, orientations.as_quat()]), strict=True):
        each.pose, each.covariance = pose.tolist(), covariance.ravel().tolist()
    return estimates


def test_the_imu_less_its_biases_integrates_to_the_truth():
    recording = simulate(replace(NOISELESS, duration=20.0, imu_rate=200.0))
    stamps, values, _ = readings(recording, 0)
    biases = [recording.calibration[f"{part}_bias.{axis}"] for part in ("acceleration", "gyro") for axis in "xyz"]
    force, rates = np.hsplit(values[:, :6] - biases, 2)
    positions, orientations = mounted(recording, stamps, FLIGHT.imu_mount)
    matrices = [orientations[0].as_matrix()]
    for step in Rotation.from_rotvec((rates[1:] + rates[:-1]) / 2 * np.diff(stamps)[:, None]).as_matrix():
        matrices.append(matrices[-1] @ step)
    turned = Rotation.from_matrix(matrices)
    velocity = cumulative_trapezoid(turned.apply(force) - [0, 0, 9.80665], stamps, axis=0, initial=0)
    path = positions[0] + cumulative_trapezoid(velocity, stamps, axis=0, initial=0)
    assert (turned * orientations.inv()).magnitude().max() < 2e-5
    assert abs(path - positions).max() < 0.01


def test_ranges_are_from_the_tag():
    recording = simulate(replace(NOISELESS, imu_rate=0.0, range_scale=0.0, range_bias=0.0, anchor_bias=0.0))
    stamps, values, own = readings(recording, 0)
    anchors = recording.landmarks.positions[[recording.landmarks.ids.index(each.landmark) for each in own]]
    tag, _ = mounted(recording, stamps, FLIGHT.range_mount)
    assert values[:, 0] == pytest.approx(np.linalg.norm(anchors - tag, axis=1), abs=1e-6)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(0, 10**6))
def test_every_flight_rolls_over_and_points_up_and_down_with_no_jump(seed):
    recording = simulate(replace(FLIGHT, imu_rate=0.0, range_rate=1.0), seed)
    truth = recording.truth
    assert (truth[:, 1:4] > 0).all() and (truth[:, 1:4] < [*FLIGHT.hall, FLIGHT.ceiling]).all()
    assert np.degrees([truth[:, 5].min(), truth[:, 5].max()]) == pytest.approx([-90, 90], abs=0.5)
    _, between = truth_at(truth, np.arange(truth[0, 0], truth[-1, 0], 0.007))
    assert (between[:-1].inv() * between[1:]).magnitude().max() < 0.007 * 2.0
    assert between.apply([0, 0, 1])[:, 2].min() < -0.99


def test_truth_messages_carry_the_whole_orientation():
    recording = simulate(replace(FLIGHT, imu_rate=0.0))
    sent = Rotation.from_quat([each.values[POSITION + 3 :] for each in true_poses(recording)])
    assert (sent.inv() * rotations(recording.truth[:, 4:])).magnitude().max() < 1e-9


def test_a_flight_refuses_wheels():
    with pytest.raises(InputError, match="no wheels"):
        simulate(replace(FLIGHT, odometry_rate=10.0))


def test_errors_drawn_from_the_covariance_in_the_map_frame_have_a_nees_of_one():
    recording, stddev = simulate(replace(FLIGHT, imu_rate=0.0)), np.array([0.1, 0.2, 0.3, 0.001, 0.01, 0.1])
    stamps = recording.truth[:-1, 0] + 0.01
    errors = np.random.default_rng(0).normal(0.0, stddev, (len(stamps), 6))
    positions, orientations = truth_at(recording.truth, stamps)
    turned = Rotation.from_rotvec(errors[:, 3:]) * orientations
    estimates = estimates_of(stamps, positions + errors[:, :3], turned, np.diag(stddev**2))
    assert flights.measure(recording, estimates)[:3] == pytest.approx(1.0, abs=0.08)


@pytest.mark.parametrize("oriented", [True, False])
def test_the_monitor_and_the_report_score_all_axes_through_the_vertical(oriented):
    rng = np.random.default_rng(0)
    root, error = rng.normal(0.0, 0.1, (6, 6)), rng.normal(0.0, 0.1, 6)
    covariance = root @ root.T

    def pose(stamps):
        orientations = Rotation.from_rotvec(np.outer(stamps, [0, 2, 0])) * Rotation.from_rotvec([0.3, 0, 0])
        return np.outer(stamps, [1, 2, 3]), orientations

    stamps = np.arange(20) / 2
    (positions, orientations), (true_positions, true_orientations) = pose(stamps), pose(stamps + 0.1)
    turned = Rotation.from_quat((Rotation.from_rotvec(error[3:]) * orientations).as_quat(canonical=True))
    estimates = estimates_of(stamps, positions + error[:3], turned, covariance)
    truths = np.hstack([true_positions, true_orientations.as_quat() * oriented])
    monitor, history = GroundTruthEvaluator(spatial=True), History(Landmarks(), spatial=True)
    for estimate, truth in zip(estimates, truths, strict=True):
        monitor.add_truth(Measurement(0, estimate.stamp + 0.1, 0.0).put(POSITION, truth))
        monitor.add_estimate(estimate)
        history.add(estimate, monitor)

    summary, axes = monitor.summary(), 6 if oriented else 3
    assert summary["rmse"] == pytest.approx(np.linalg.norm(error[:3]))
    assert summary["tilt_rmse"] == (pytest.approx(np.hypot(*error[3:5])) if oriented else None)
    assert summary["nees"] == pytest.approx(
        error[:axes] @ np.linalg.solve(covariance[:axes, :axes], error[:axes]) / axes
    )
    page = render(history, {**asdict(Diagnostics(TRACKING, [], [])), "duration": 10.0, "truth": summary}, "flight")
    assert 'id="height"' in page and f"{abs(error[2]):.3f} m" in page


def test_rigid_alignment_forgives_a_frame_but_not_a_scale():
    recording, rule = simulate(replace(FLIGHT, imu_rate=0.0)), spatial.RULES["isas"][0]
    stamps, true = recording.truth[:, 0], recording.truth[:, 1:4]
    moved = Rotation.from_rotvec([1.0, -2.0, 0.5]).apply(true) + 7.0
    assert spatial.rmse(recording, np.column_stack([stamps, moved]), rule) < 1e-6
    assert spatial.rmse(recording, np.column_stack([stamps, 1.1 * moved]), rule) > 0.1


@needs_logs
@pytest.mark.parametrize("name", ["hanyang-A1-planar", "hanyang-B3-planar"])
def test_the_authors_estimates_lie_in_the_truths_frame_and_cover_its_window(name):
    recording = spatial.load(name)
    for rows in spatial.others(name).values():
        assert rows[-1, 0] >= recording.truth[-1, 0]
        assert spatial.rmse(recording, rows, spatial.PLANAR) < 1.0
