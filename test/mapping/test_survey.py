"""`kbf survey` and the batch optimisation behind it."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from test_absolute import DATUM, with_fixes, with_poses

from benchmarks import logs
from benchmarks.mapping import RACKS, with_robots
from benchmarks.survey import aligned_rms, flat, from_true_start, halves, paired, path_rms, shape_rms, survey
from kbf_localization.cli import main
from kbf_localization.errors import InputError
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.io.bag_writer import BAG, LANDMARKS, PARAMETERS, write_recording
from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.parameters.load import dump_settings
from kbf_localization.mapping.survey.keyframes import reckon
from kbf_localization.mapping.survey.schur import SchurSolver
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import ANGULAR, LINEAR, POSITION, Measurement
from kbf_localization.simulation import Scenario, simulate

HALL = Scenario(duration=90.0, blocked=0.1, imu_rate=25.0, odometry_rate=25.0, truth_rate=5.0)
SIGHTED = replace(HALL, bearings=True, blocked=0.0, imu_rate=0.0)


@pytest.fixture(scope="module")
def hall():
    return from_true_start(simulate(HALL, 2))


def messages(result, code):
    return [finding.message for finding in result.findings if finding.code == code]


def errors(result, recording):
    ours, true, stddevs = paired(result.landmarks, recording.landmarks)
    return np.abs(ours - true), stddevs


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.integers(2, 8), st.integers(1, 5), st.integers(0, 99))
def test_the_banded_solver_agrees_with_a_dense_one(poses, shared, seed):
    rng, chain = np.random.default_rng(seed), 3 * poses
    rows = rng.normal(size=(5 * (poses - 1), chain + shared))
    for number, row in enumerate(rows):
        row[: number // 5 * 3] = row[number // 5 * 3 + 6 : chain] = 0.0
    normal = SchurSolver(sparse.csr_matrix(rows), np.ones(chain + shared), chain)
    inverse = np.linalg.inv(rows.T @ rows + np.eye(chain + shared))
    assert np.allclose(normal.solve(np.eye(chain + shared)), inverse)
    assert np.allclose(normal.shared_covariance(), inverse[chain:, chain:])
    assert np.allclose(normal.pose_covariances(), [inverse[k : k + 3, k : k + 3] for k in range(0, chain, 3)])


def test_anchors_and_heights_are_found_within_their_doubts(hall):
    result = survey(hall)
    misses, stddevs = errors(result, hall)
    assert result.landmarks.ids == hall.landmarks.ids
    assert (misses < 3 * stddevs).all() and stddevs.max() < 0.6
    assert np.nanmedian(np.abs(result.landmarks.positions[:, 2] - hall.landmarks.positions[:, 2])) < 0.3
    assert path_rms(result, hall.truth) < 0.1


def test_level_anchors_get_no_height():
    result = survey(simulate(replace(HALL, anchor_heights=None), 2))
    assert np.isnan(result.landmarks.positions[:, 2]).all() and messages(result, "height_unknown")


@pytest.mark.parametrize("start", [None, (50.0, -20.0, 2.0), "true"])
def test_two_known_anchors_fix_the_frame(hall, start):
    recording = hall if start == "true" else hall.with_settings(initial_pose=start)
    result = survey(recording, Landmarks(("A1", "A4"), hall.landmarks.positions[[0, 3]]))
    misses, stddevs = errors(result, hall)
    assert len(misses) == 6 and misses.max() < 0.3 and not misses[:2].any() and not stddevs[:2].any()


def test_rough_anchors_are_refined(hall):
    rough = hall.landmarks.positions + np.random.default_rng(0).normal(0, [0.7, 0.7, 0.0], (6, 3))
    result = survey(hall, Landmarks(hall.landmarks.ids, rough, stddevs=np.full(6, 1.0)))
    assert aligned_rms(flat(result.landmarks.positions), flat(hall.landmarks.positions)) < 0.25
    assert not messages(result, "moved_landmark")


def test_a_true_file_passes_unchanged(hall):
    result = survey(hall, hall.landmarks)
    assert np.array_equal(result.landmarks.positions, hall.landmarks.positions)
    assert [finding.code for finding in result.findings] == ["landmarks_agree"]


def test_moved_and_swapped_anchors_are_named_and_corrected(hall):
    wrong = hall.landmarks.positions[[0, 4, 2, 3, 1, 5]]
    wrong[2, 0] += 1.0
    result = survey(hall, Landmarks(hall.landmarks.ids, wrong))
    assert [text[:2] for text in messages(result, "moved_landmark")] == ["A3"]
    assert [text[:2] for text in messages(result, "swapped_landmarks")] == ["A2", "A5"]
    assert errors(result, hall)[0].max() < 0.3


def test_a_file_in_the_wrong_unit_is_not_built_on(hall):
    result = survey(hall, Landmarks(hall.landmarks.ids, 100 * hall.landmarks.positions))
    assert len(messages(result, "moved_landmark")) == 6 and errors(result, hall)[0].max() < 0.5


@pytest.mark.parametrize(
    "changes", [{}, {"rack_excess": 0.15}, {"rack_excess": 1.5, "rack_loss": 0.6}, {"rack_loss": 0.0}, {"loss": 0.3}]
)
def test_racks_do_not_bend_the_map(changes):
    recording = from_true_start(simulate(replace(RACKS, **changes), 3))
    result = survey(recording)
    misses, stddevs = errors(result, recording)
    assert len(misses) == 8 and (misses < 3 * stddevs).all() and stddevs.max() < 0.7
    assert shape_rms(*paired(result.landmarks, recording.landmarks)[:2]) < 0.15


@pytest.mark.parametrize(("shift", "named"), [(0.0, []), (0.6, ["A3"])])
def test_among_racks_only_an_anchor_that_has_moved_is_named(shift, named):
    recording = simulate(RACKS, 2)
    listed = recording.landmarks.positions.copy()
    listed[2, 0] += shift
    result = survey(recording, Landmarks(recording.landmarks.ids, listed))
    assert [text[:2] for text in messages(result, "moved_landmark")] == named
    assert errors(result, recording)[0].max() < 0.15


def test_a_robot_that_is_carried_is_reported():
    assert messages(survey(simulate(replace(SIGHTED, carried_at=45.0), 2)), "path_jumps")


@pytest.mark.parametrize("seed", range(3))
def test_a_straight_drive_gives_no_map(seed):
    with pytest.raises(InputError, match="mirror image"):
        survey(simulate(replace(HALL, circling=1e-6, duration=15.0, speed=0.6), seed))


def test_a_landmark_that_moves_is_named_and_left_out():
    recording = from_true_start(simulate(SIGHTED, 3))
    for each in recording.measurements:  # one id passes from anchor to anchor
        if each.landmark == f"A{int(each.stamp / 10) % 6 + 1}":
            each.landmark = "robot"
    result = survey(recording)
    assert "robot" in messages(result, "moving_landmark")[0]
    assert result.landmarks.ids == recording.landmarks.ids
    assert aligned_rms(*paired(result.landmarks, recording.landmarks)[:2]) < 0.3


def test_other_robots_are_left_out_and_a_glimpse_is_named():
    recording = with_robots(simulate(replace(SIGHTED, anchor_heights=None), 3))
    sightings = [each for each in recording.measurements if each.landmark == "R0"]
    for each in sightings[50:58]:
        each.landmark = "passing"
    result = survey(recording)
    assert result.landmarks.ids == (*recording.landmarks.ids, "passing")
    (message,) = messages(result, "moving_landmark")
    assert "R0, R1, R2." in message and message.endswith("too briefly to tell: passing.")


def test_travel_lost_in_turns_does_not_stretch_the_map():
    exact = replace(SIGHTED, anchor_heights=None, drive="ackermann", speed=0.5, speed_scale=0.0, range_scale=0.0)
    recording = simulate(replace(exact, hall=(8.0, 6.0), duration=150.0), 0)
    for each in recording.measurements:
        if not each.landmark:
            each.put(LINEAR, [each.values[LINEAR] + 0.1 * abs(each.values[ANGULAR + 2])])
    result = survey(recording)
    assert result.diagnostics().sensors[0].calibration["turn_loss"].value == pytest.approx(0.1, abs=0.02)
    assert aligned_rms(*paired(result.landmarks, recording.landmarks)[:2]) < 0.04


def test_dead_reckoning_keeps_no_long_journal():
    recording = simulate(replace(HALL, range_rate=0.0, duration=300.0), 0)
    estimator = OnlineLocalizer(recording.settings, Landmarks()).estimator
    reckon(estimator, sorted(recording.measurements, key=lambda each: each.stamp))
    assert estimator.step_log.length < 500_000


def test_points_give_their_heights():
    recording = from_true_start(simulate(replace(SIGHTED, anchor_heights=None), 4))
    wheels, camera = recording.settings.sensors
    for number, each in enumerate(recording.measurements):
        if each.landmark:
            point = each.values[0] * np.exp(1j * each.values[1])
            seen = Measurement(each.sensor, each.stamp, each.received, each.landmark)
            recording.measurements[number] = seen.put(POSITION, [point.real, point.imag, -0.4])
    result = survey(recording.with_settings(sensors=(wheels, replace(camera, range=None, bearing=None, position="p"))))
    misses, stddevs = errors(result, recording)
    assert np.allclose(result.landmarks.positions[:, 2], 0.1) and (misses < 3 * stddevs).all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ids": False}, "have no ids"),
        ({"odometry_rate": 0.0}, "needs odometry"),
        ({"dropouts": (("wheels", 0.0, 99.0),)}, "has no odometry"),
        ({"range_rate": 0.0}, "needs sightings"),
        ({"speed": 0.0}, "does not move"),
        ({"drive": "flying", "odometry_rate": 0.0, "initial_pose_stddev": (0.1,) * 6}, "level ground"),
    ],
)
def test_a_drive_that_cannot_be_surveyed_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        survey(simulate(replace(HALL, duration=10.0, **changes)))


def test_the_command_writes_a_map_that_localizes(hall, tmp_path):
    def kbf(command, parameters, out, *options):
        arguments = [command, tmp_path / BAG, "--params", tmp_path / parameters, "--out", tmp_path / out, *options]
        return CliRunner().invoke(main, list(map(str, arguments)))

    write_recording(hall, tmp_path)
    (tmp_path / "bare.yaml").write_text(dump_settings(replace(hall.settings, rate=10.0)))
    result = kbf("survey", "bare.yaml", "site")
    assert result.exit_code == 0, result.output
    assert "warning" not in result.output
    assert load_landmarks(tmp_path / "site/landmarks.csv").stddevs.all()
    assert 'id="landmarks"' in (tmp_path / "site/report.html").read_text()
    assert kbf("replay", "site/params.yaml", "again", "--no-report").exit_code == 0
    for folder in "site", "again":
        assert json.loads((tmp_path / folder / "summary.json").read_text())["truth"]["rmse"] < 0.4

    measured = (tmp_path / LANDMARKS).read_bytes()
    for parameters, out in (PARAMETERS, "."), ("site/params.yaml", "site"):
        assert "is not written over" in kbf("survey", parameters, out).output
    assert (tmp_path / LANDMARKS).read_bytes() == measured


@pytest.mark.parametrize("start", [None, (5000.0, -2000.0, 2.0)])
def test_with_no_datum_the_survey_finds_the_one_of_its_map(hall, start):
    wild = with_fixes(hall, drift=0.0, shift=lambda t: 500.0 * (20.0 < t < 26.0))
    result = survey(wild.with_settings(datum=None, initial_pose=start))
    assert result.problem.poses[0] == pytest.approx(start or (0, 0, 0), abs=1e-3)
    ours, true = Earth(result.localizing().datum), Earth(DATUM)
    places = np.array([true.to_map(*ours.from_map(x, y, 0.0)) for x, y, _ in result.landmarks.positions])
    assert np.abs(flat(places) - flat(hall.landmarks.positions)).max() < 0.5


@pytest.mark.parametrize("with_sensor", [with_fixes, with_poses])
def test_the_map_is_in_the_frame_of_a_datum_or_a_pose_sensor(hall, with_sensor):
    recording = with_sensor(hall).with_settings(initial_pose=None)
    result = survey(recording)
    assert errors(result, hall)[0].max() < 0.8
    assert result.localizing() == recording.settings


@pytest.mark.parametrize(
    "start, datum, kept", [(None, DATUM, False), ((1, 2, 3), None, False), ((1, 2, 3), DATUM, True)]
)
def test_a_receiver_with_no_fixes_stays_only_if_its_frame_is_given(hall, start, datum, kept):
    result = survey(with_fixes(hall, shift=lambda _: np.nan).with_settings(initial_pose=start, datum=datum))
    assert ("gnss" in [each.name for each in result.localizing().sensors]) == kept
    assert ("frame_unknown" in [each.code for each in result.diagnostics().findings]) != kept


def public(name):
    try:
        return logs.LOGS[name]()
    except InputError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    ("name", "landmarks", "path"),
    [
        ("plaza1", 0.25, 0.27),
        ("labyrinth", 0.17, 0.06),
        ("mrclam6-1", 0.10, 0.10),
        ("mrclam6-2", 0.10, 0.10),
        ("woods", 0.03, 0.05),
    ],
)
def test_public_logs(name, landmarks, path):
    recording = public(name)
    result = survey(recording)
    assert set(result.landmarks.ids) == set(recording.landmarks.ids)
    assert aligned_rms(*paired(result.landmarks, recording.landmarks)[:2]) < landmarks
    assert path_rms(result, recording.truth) < path


def test_half_of_labyrinth_maps_it_for_the_other_half():
    surveyed, true = halves(public("labyrinth"))
    assert surveyed < 1.5 * true
