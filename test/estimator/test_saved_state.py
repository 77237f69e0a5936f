"""`save_pose`: the file, and what is resumed from it."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from drives import drive, every_filter, planar_pose, run, start, with_sensor

from benchmarks.finding import ticks, true_pose
from kbf_localization.cli import main
from kbf_localization.errors import InputError
from kbf_localization.estimator.saved_state import Calibration
from kbf_localization.io.bag_writer import write_recording
from kbf_localization.io.files import saved_pose
from kbf_localization.io.parameters.load import load_settings

# Files like this one are on robots. It must load in every release, so never edit it.
VERSION_1 = """\
format: kbf_localization saved pose
version: 1
frame: map
pose: [4.0, 5.0, -1.5]
covariance:
- [0.01, 0.0, 0.0]
- [0.0, 0.01, 0.0]
- [0.0, 0.0, 1.0e-04]
sensors:
  wheels:
    kind: odometry
    terms:
      speed_scale: [1.04, 0.001]
  uwb:
    kind: range
    terms:
      range_bias: [0.2, 0.01]
      bias/A2: [-0.08, 0.01]
      bias/gone: [0.1, 0.01]
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "pose.yaml").write_text(VERSION_1)
    return tmp_path / "pose.yaml"


def resumed(recording, kept):
    localizer = start(recording)
    localizer.resume(kept)
    return localizer


def terms(localizer):
    return {sensor.name: sensor.calibration for sensor in localizer.diagnostics(0.0).sensors}


def test_version_1_resumes_with_wider_variances(file):
    found = terms(resumed(drive("ekf", duration=1.0), saved_pose.load(file)))
    assert (found["wheels"]["speed_scale"].value, found["uwb"]["bias/A2"].value) == (1.04, -0.08)
    assert 0.001 < found["wheels"]["speed_scale"].stddev < 0.02


def test_calibration_needs_the_same_name_and_kind_and_a_sensor_that_learns(file):
    recording, kept = drive("ekf", duration=1.0), saved_pose.load(file)
    other_kind = replace(kept, sensors={"wheels": Calibration("imu", kept.sensors["wheels"].terms)})
    other_name = replace(kept, sensors={"tracks": kept.sensors["wheels"]})
    frozen = with_sensor(recording, "wheels", learn=False)
    for localizer in resumed(recording, other_kind), resumed(recording, other_name), resumed(frozen, kept):
        assert terms(localizer)["wheels"]["speed_scale"].value == 1.0


def test_what_is_saved_loads_back_equal(file):
    result = run(drive("ekf", duration=10.0))
    kept = result.localizer.keep(result.estimates[-1])
    saved_pose.save(file, kept)
    loaded = saved_pose.load(file)
    assert (loaded.frame, loaded.sensors) == ("map", kept.sensors)
    np.testing.assert_array_equal(loaded.pose, result.poses[-1])
    np.testing.assert_array_equal(loaded.covariance, result.covariances[-1])


@every_filter
@pytest.mark.parametrize("moved", [0.0, 4.0])
def test_the_pose_is_checked_against_the_first_ranges(filter, file, moved):
    recording = drive(filter, duration=5.0, speed=0.0, initial_pose=False)
    true = true_pose(recording, 0.0)
    localizer = resumed(recording, replace(saved_pose.load(file), pose=np.add(true, [moved, 0, 0]), sensors={}))
    estimates = [each for _, each in ticks(recording, localizer, 10.0) if each]
    assert (estimates[0].status, estimates[-1].status) == ("initializing", "initializing" if moved else "tracking")
    placed = [each for each in estimates if each.status == "tracking"] + estimates[-1:]
    assert all(np.hypot(*(each.pose[:2] - true[:2])) < 0.5 for each in placed)
    assert (estimates[-1].covariance[35] < 0.1) == (not moved)  # parked, so only the file can give the heading


def test_initial_pose_wins(file):
    recording = drive("ekf", duration=1.0)
    first = next(each for _, each in ticks(recording, resumed(recording, saved_pose.load(file)), 50.0) if each)
    assert planar_pose(first) == pytest.approx(recording.settings.initial_pose, abs=0.2)


def test_a_missing_or_empty_file_is_normal(tmp_path):
    (tmp_path / "empty").touch()
    assert saved_pose.load(tmp_path / "empty") is saved_pose.load(tmp_path / "none/pose.yaml") is None


@pytest.mark.parametrize(
    "text",
    [
        "id,x,y\nA,1,2\n",
        "\0" * 20,
        VERSION_1[:110],
        VERSION_1.replace("version: 1", "version: 2"),
        VERSION_1.replace("4.0,", ".nan,"),
        VERSION_1.replace("[0.01, 0.0, 0.0]", "[-0.01, 0.0, 0.0]"),
        VERSION_1.replace("[0.01, 0.0, 0.0]", "[0.01]"),
        VERSION_1.replace("[1.04, 0.001]", "[]"),
        VERSION_1.replace("1.04", "0"),
    ],
    ids=range(9),
)
def test_a_damaged_or_foreign_file_is_named(file, text):
    file.write_text(text)
    with pytest.raises(InputError, match=r"pose\.yaml: "):
        saved_pose.load(file)


def test_a_replay_leaves_the_file_alone_and_shows_the_cloud(file):
    folder = file.parent / "drive"
    write_recording(drive("ekf", duration=3.0, initial_pose=False).with_settings(save_pose="../pose.yaml"), folder)
    assert file.samefile(load_settings(folder / "params.yaml").save_pose)
    words = ["replay", folder / "bag", "--params", folder / "params.yaml", "--out", file.parent / "out"]
    assert CliRunner().invoke(main, list(map(str, words))).exit_code == 0
    assert file.read_text() == VERSION_1
    assert "as the cloud converges" in (file.parent / "out/report.html").read_text()
