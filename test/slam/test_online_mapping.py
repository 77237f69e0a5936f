"""`map_landmarks`: the filter places landmarks as it goes."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from drives import assert_sound, drive, edited, every_kalman_filter, needs_logs, run, with_sensor
from test_measurement_buffer import arriving, ending

from benchmarks.finding import COVERED
from benchmarks.logs import mrclam6, plaza1, woods
from benchmarks.mapping import HALLS, MIRRORED, RACKS, compare, measure, points, rms, stretch, unmapped, with_robots
from kbf_localization.cli import main
from kbf_localization.errors import InputError
from kbf_localization.io.bag_writer import write_recording
from kbf_localization.io.files.landmarks import dump_landmarks, load_landmarks
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import ANGULAR, RANGE
from kbf_localization.simulation import simulate
from kbf_localization.simulation.simulator import START
from kbf_localization.slam.map import MOST_MAPPED

LEVEL = {"anchor_heights": None}
SIGHTINGS = {"ranges": {}, "bearings": {"bearings": True}, "no ids": {"bearings": True, "ids": False}}


def from_true_start(recording):
    return unmapped(recording).with_settings(initial_pose=tuple(recording.truth[0, [1, 2, 6]]))


def codes(result):
    return {each.code for each in result.localizer.diagnostics(result.stamps[-1]).findings}


@every_kalman_filter
@pytest.mark.parametrize("sightings", SIGHTINGS)
def test_each_landmark_is_placed_once(filter, sightings):
    recording = drive(filter, **LEVEL, **SIGHTINGS[sightings])
    result = run(from_true_start(recording).with_settings(initial_pose_stddev=(0.1, 0.1, 0.03)))
    mapped = points(result.localizer.map_estimate().landmarks.positions)
    assert len(mapped) == len(recording.landmarks)
    assert np.abs(mapped[:, None] - points(recording.landmarks.positions)).min(axis=0).max() < 1.2
    assert result.nees() < 3.0
    assert not codes(result)
    assert_sound(result.estimates)


@pytest.mark.parametrize("hall", ["level", "heights-given"])
@pytest.mark.parametrize("seed", [0, 21, 56])  # the last two have long bursts just as an anchor is placed
def test_blocked_ranges_mirror_no_anchor(hall, seed):
    scenario, heights = HALLS[hall]
    result = measure(simulate(scenario, seed), heights)
    assert result.missing <= ("unplaced_landmark" in result.codes)
    assert result.errors.max() < MIRRORED
    assert np.median(result.squares) < COVERED


@pytest.mark.parametrize(("seed", "changes"), [(0, {}), (2, {"rack_excess": 0.15}), (3, {"rack_loss": 0.5})])
def test_racks_do_not_bend_the_map(seed, changes):
    result = measure(simulate(replace(RACKS, **changes), seed), heights=True)
    assert result.missing == 0 and rms(result.errors) < 0.4 and result.squares.max() < COVERED


@every_kalman_filter
def test_sightings_of_an_unknown_map_do_not_show_the_start_heading(filter):
    result = run(from_true_start(drive(filter, seed=10, bearings=True, **LEVEL)))
    assert result.estimates[-1].covariance[-1] >= result.recording.settings.initial_pose_stddev[-1] ** 2
    assert result.nees() < 3.0


def test_the_doubts_allow_for_unknown_heights():
    squares = np.concatenate([measure(simulate(HALLS["heights-unknown"][0], seed)).squares for seed in range(12)])
    assert np.mean(squares < COVERED) > 0.97


@every_kalman_filter
@pytest.mark.parametrize("seed", range(3))
def test_sighted_robots_are_left_off_the_map(filter, seed):
    result = measure(with_robots(simulate(HALLS["robots-sighted"][0], seed)).with_settings(filter=filter))
    assert (result.missing, result.others) == (0, 0) and "restless_landmark" in result.codes
    assert result.squares.mean() < 0.5 * COVERED and rms(result.errors) < 0.4


@pytest.mark.parametrize("seed", [12, 13])  # a fixed place fits a stretch of the slowest robot's ranges
def test_ranged_robots_do_not_bend_the_map(seed):
    result = measure(with_robots(simulate(HALLS["robots"][0], seed)))
    assert result.others == 0 and rms(result.errors) < 0.4


def test_a_sensor_that_learns_nothing_still_maps():
    recording = drive("ekf", bearings=True, **LEVEL)
    result = measure(with_robots(with_sensor(recording, "uwb", learn=False), (0.8,)))
    assert (result.missing, result.others) == (0, 0) and rms(result.errors) < 0.5


def test_a_straight_line_places_nothing_and_says_so():
    result = run(unmapped(drive("ekf", duration=15.0, circling=1e-6, **LEVEL)))
    assert not len(result.localizer.map_estimate().landmarks)
    assert "unplaced_landmark" in codes(result)
    assert result.poses[0] == pytest.approx([0, 0, 0], abs=0.3)
    assert result.sensor("wheels").calibration["speed_scale"].value == 1.0


@every_kalman_filter
def test_known_rough_and_unknown_landmarks_mix(filter):
    recording = drive(filter, initial_pose=False, **LEVEL)
    true = recording.landmarks
    positions = true.positions[:5].copy()
    positions[3:, 0] += 0.7
    listed = Landmarks(true.ids[:5], positions, stddevs=np.array([0, 0, 0, 1.0, 1.0]))
    result = run(replace(recording, landmarks=listed).with_settings(map_landmarks=True))
    mapped = result.localizer.map_estimate().landmarks
    assert mapped.ids == true.ids
    assert np.array_equal(mapped.positions[:3, :2], true.positions[:3, :2])
    assert list(mapped.stddevs > 0) == [False] * 3 + [True] * 3
    assert np.abs(points(mapped.positions) - points(true.positions)).max() < 0.35


@pytest.mark.parametrize("sightings", SIGHTINGS)
def test_late_data_gives_the_result_in_order(sightings):
    recording = unmapped(drive("ekf", duration=35.0, blocked=0.1, **LEVEL, **SIGHTINGS[sightings]))
    count = len(recording.measurements)
    prompt, late = (
        run(arriving(recording, each)) for each in (np.zeros(count), np.random.default_rng(0).uniform(0, 0.4, count))
    )
    assert ending(late) == ending(prompt)
    assert len(late.localizer.map_estimate().landmarks)
    assert dump_landmarks(late.localizer.map_estimate().landmarks) == dump_landmarks(
        prompt.localizer.map_estimate().landmarks
    )


@pytest.mark.parametrize("sightings", ["ranges", "bearings"])
def test_a_carried_robot_is_found_on_its_own_map(sightings):
    recording = drive("ekf", duration=100.0, carried_at=80.0, **LEVEL, **SIGHTINGS[sightings])
    result = run(from_true_start(recording))
    assert "lost" in {each.status for each in result.estimates}
    assert len(result.localizer.map_estimate().landmarks) == len(recording.landmarks)
    assert result.rmse(after=90.0) < 1.0


def test_a_mapped_landmark_that_goes_wrong_is_named():
    recording = drive("ekf", duration=200.0, **LEVEL)
    name = recording.landmarks.ids[0]

    def shorten(measurement):
        if measurement.landmark == name and measurement.stamp > START + 180.0:
            measurement.put(RANGE, [0.6 * measurement.values[RANGE]])

    result = run(unmapped(edited(recording, "uwb", shorten)))
    findings = result.localizer.diagnostics(result.stamps[-1]).findings
    assert any(name in each.message and each.code != "unplaced_landmark" for each in findings)
    assert rms(compare(result.localizer.map_estimate(), recording)[0]) < 0.5


def test_the_limit_is_kept_and_reported():
    result = run(unmapped(drive("ekf", duration=7.0, anchors=MOST_MAPPED + 5, bearings=True, **LEVEL)))
    assert len(result.localizer.map_estimate().landmarks) == MOST_MAPPED
    assert "map_full" in codes(result)


@pytest.mark.parametrize("options", [(), ("--smooth", "--no-report")])
def test_replay_writes_the_map(tmp_path, options):
    recording = drive("ekf", duration=30.0, **LEVEL)
    write_recording(unmapped(recording), tmp_path)
    arguments = ["replay", tmp_path / "bag", "--params", tmp_path / "params.yaml", "--out", tmp_path / "out", *options]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    mapped = load_landmarks(tmp_path / "out/landmarks.csv")
    assert set(mapped.ids) == set(recording.landmarks.ids)
    assert mapped.stddevs.all()
    with pytest.raises(InputError, match="particle filter cannot map"):
        load_settings(tmp_path / "params.yaml", overrides={"filter": "particle"})


@needs_logs
def test_plaza1():
    result = measure(plaza1())
    assert result.missing == 0
    assert result.last_tenth <= 0.33


@needs_logs
def test_a_beacon_that_drift_has_mirrored_is_placed_again():
    recording = stretch(plaza1(), 0.6, 0.95)
    for each in recording.measurements:
        if not each.landmark and each.values[0] > 0.02:
            each.put(ANGULAR + 2, [each.values[ANGULAR + 2] - 0.012])
    result = measure(recording)
    assert result.missing == 0 and result.errors.max() < MIRRORED


@needs_logs
def test_other_robots_do_not_bend_the_map_of_mrclam():
    log = mrclam6(1)  # a long blind stretch leaves any one run to chance
    results = [measure(stretch(log, 0.004 * k, 1.0)) for k in range(5)]
    assert np.median([rms(each.errors) for each in results]) < 0.2


@needs_logs
def test_wheels_that_creep_at_rest_do_not_scale_the_map_of_woods():
    assert rms(measure(stretch(woods(), 0.0, 0.3)).errors) < 0.04
