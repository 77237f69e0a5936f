"""The Localizer's smoother, and `kbf replay --smooth`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from drives import Run, assert_sound, drive, every_filter, needs_logs

from benchmarks import baselines
from benchmarks.accuracy import read_estimates, score
from benchmarks.finding import start, ticks
from benchmarks.logs import LOGS
from kbf_localization.cli import main
from kbf_localization.estimator.smoothing.backward_pass import Smoother
from kbf_localization.io.bag_writer import BAG, PARAMETERS, write_recording
from kbf_localization.simulation.simulator import START


def live_and_smoothed(recording, rate=5.0):
    localizer, live = start(recording), []
    smoother = Smoother(localizer)
    for _, estimate in ticks(recording, localizer, rate):
        smoother.tick()
        live.append(estimate)
    return [Run(recording, localizer, list(filter(None, each))) for each in (live, smoother.estimates())]


@every_filter
def test_the_opening_stretch_is_smoothed_with_no_start_pose(filter):
    live, smoothed = live_and_smoothed(drive(filter, initial_pose=False))
    assert_sound(smoothed.estimates)
    assert smoothed.stamps[0] < min(live.stamps[0], START + 0.5)
    assert np.abs(smoothed.errors).max() < 0.2
    assert smoothed.rmse() < 0.8 * live.rmse()


def test_the_smoothed_covariance_matches_the_error():
    nees = [live_and_smoothed(drive("ekf", seed, initial_pose=False), 2.0)[1].nees() for seed in range(12)]
    assert 0.7 < np.mean(nees) < 1.3


@pytest.mark.parametrize("seed", range(4))
def test_both_sides_of_a_kidnap_are_right(seed):
    _, smoothed = live_and_smoothed(drive("ekf", seed, duration=40.0, carried_at=20.0, blocked=0.1))
    clear = np.abs(smoothed.stamps - START - 20.0) > 0.3
    assert np.hypot(*smoothed.errors[clear, :2].T).max() < 0.3


def test_with_no_map_the_rows_are_the_filters_own_pose():
    recording = drive("ekf", range_rate=0.0)
    live, smoothed = live_and_smoothed(recording)
    assert_sound(smoothed.estimates)
    assert np.abs(smoothed.poses[-1, :2] - smoothed.local_poses[-1, :2]).max() > 1e-3
    assert smoothed.rmse() < 1.1 * live.rmse()


def test_each_lap_of_a_looped_bag_is_smoothed_on_its_own():
    recording = drive("ekf", duration=15.0)
    localizer = start(recording)
    smoother = Smoother(localizer)
    for _ in range(2):
        for _ in ticks(recording, localizer, 5.0):
            smoother.tick()
    both = Run(recording, localizer, list(filter(None, smoother.estimates())))
    assert len(both.estimates) > 140
    assert np.percentile(np.hypot(*both.errors[:, :2].T), 95) < 0.2


def test_the_command_writes_and_scores_smoothed_rows(tmp_path):
    recording = drive("ekf", duration=20.0, initial_pose=False)
    write_recording(recording, tmp_path)
    rmse = []
    for options in (["--no-report"], ["--smooth"]):
        arguments = ["replay", tmp_path / BAG, "--params", tmp_path / PARAMETERS, "--out", tmp_path / "out", *options]
        assert CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
        summary = json.loads((tmp_path / "out/summary.json").read_text())
        rmse.append(summary["truth"]["rmse"])
    rows = read_estimates(tmp_path / "out/estimate.csv")
    assert summary["smoothed"] and summary["rows"] == len(rows)
    assert rmse[1] == pytest.approx(score(rows, recording.truth, 0.0).rmse, rel=0.05)
    assert rmse[1] < rmse[0]


@needs_logs
@pytest.mark.parametrize(("name", "limit"), [("plaza1", 0.23), ("labyrinth", 0.064)])
def test_public_logs(name, limit):
    log = LOGS[name]().with_settings(initial_pose=None)
    _, smoothed = live_and_smoothed(log)
    spread = smoothed.covariances[:, [0, 0, 1], [0, 1, 1]]
    rmse, coverage = score(np.column_stack([smoothed.stamps, smoothed.poses[:, :2], spread]), log.truth)
    assert rmse <= limit
    assert 0.85 <= coverage <= 0.995


def test_the_baselines_follow_a_well_calibrated_drive():
    errors = dict.fromkeys(("speed_scale", "yaw_rate_scale", "travel_angle", "range_scale", "range_bias"), 0.0)
    recording = drive("ekf", duration=20.0, imu_rate=0.0, anchor_heights=None, range_mount=(0.0,) * 6, **errors)
    for method, limit in ((baselines.ekf, 0.15), (baselines.trilateration, 0.3), (baselines.dead_reckoning, 0.6)):
        assert score(method(recording), recording.truth, 1.0).rmse < limit
