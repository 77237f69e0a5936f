"""`kbf check` on made-up faults and on the public bags."""

import math
import os
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from drives import needs_logs
from hypothesis import given, settings
from hypothesis import strategies as st
from wire import IMU, ODOMETRY, RANGE, TF, Wire, header, link, odometry, xyz

from kbf_localization.cli import main
from kbf_localization.core.se3 import from_mount
from kbf_localization.diagnostics.map_checks import geometry_findings
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.sensors.message_checks import level_mount
from kbf_localization.settings.schema import SensorSettings, Settings

WIRE = Wire()
TIMES = [100 + step / 20 for step in range(200)]
WHEELS = "wheels: {kind: odometry, topic: odom}"
DATA = Path(os.environ.get("KBF_DATA", "data"))


def check(*arguments, status=0):
    result = CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def faults(output):
    return set(re.findall(r"^(?:warning|error): .*? \[(\w+)", output, re.MULTILINE))


def bag(folder, *rows):
    return WIRE.write_bag(folder / "bag", sorted(rows, key=lambda row: row[2]))


def params(folder, sensors=WHEELS, more=""):
    (folder / "params.yaml").write_text(f"/**: {{ros__parameters: {{sensors: {{{sensors}}}, {more}}}}}")
    return folder / "params.yaml"


def wheels(times=TIMES, variances=(0,) * 6):
    twist = {"twist": {"linear": xyz(0.5, 0, 0)}, "covariance": np.diag(variances).ravel()}
    return [("/odom", ODOMETRY, at, odometry(at) | {"twist": twist}) for at in times]


def test_a_simulated_drive_has_its_outage_named_and_all_its_sensors_are_written(tmp_path):
    CliRunner().invoke(main, ["simulate", "hall", "--out", str(tmp_path)])
    output = check(tmp_path / "bag", "--landmarks", tmp_path / "landmarks.csv", "--write", tmp_path / "new.yaml")
    assert re.search(r"ranges \[silent, 10\d-11[01] s\]", output), output
    written, own = (load_settings(tmp_path / name) for name in ("new.yaml", "params.yaml"))
    assert sorted(each.kind for each in written.sensors) == sorted(each.kind for each in own.sensors)
    assert written.landmarks == own.landmarks


def test_a_gap_that_has_ended_is_named(tmp_path):
    output = check(bag(tmp_path, *wheels([at for at in TIMES if not 104 < at < 106])))
    assert "1 gap(s), the longest 2.0 s" in output


def test_odometry_with_only_a_pose_may_start_anywhere(tmp_path):
    poses = [{"pose": {"pose": {"position": xyz(at / 10, 6, 0), "orientation": xyz(0, 0, 0, 1)}}} for at in TIMES]
    rows = [("/odom", ODOMETRY, at, odometry(at) | pose) for at, pose in zip(TIMES, poses, strict=True)]
    assert not faults(check(bag(tmp_path, *rows)))


@pytest.mark.parametrize(
    ("variances", "keys", "expected"),
    [
        ((0, 0, 0, 0, 0, 0), "", set()),
        ((1e-3, 1e308, 1e308, -1, math.nan, 1e-3), "", set()),
        ((1e-3, 0, 0, 0, 0, 1e6), "", {"unmeasured_axis"}),
        ((-2, 0, 0, 0, 0, 0), "", {"bad_covariance"}),
        ((0, 0, 0, 0, 0, 0), ", learn: false", {"no_covariance"}),
    ],
)
def test_covariances(tmp_path, variances, keys, expected):
    file = params(tmp_path, WHEELS.replace("}", keys + "}"))
    assert faults(check(bag(tmp_path, *wheels(variances=variances)), "--params", file)) == expected


def test_an_imu_on_its_side_gets_a_mount_that_cures_it(tmp_path):
    imu = [("/imu", IMU, at, {"header": header(at, "imu"), "linear_acceleration": xyz(9.8, 0, 0.3)}) for at in TIMES]
    path = bag(tmp_path, *wheels(), *imu)
    assert faults(check(path, "--write", tmp_path / "new.yaml")) == {"imu_tilted", "unknown_frame"}
    assert not faults(check(path, "--params", tmp_path / "new.yaml"))


@settings(derandomize=True, max_examples=50)
@given(st.floats(-math.pi, math.pi), st.floats(-1, 1))
def test_a_level_mount_turns_gravity_up(around, z):
    up = np.array([math.sqrt(1 - z * z) * math.cos(around), math.sqrt(1 - z * z) * math.sin(around), z])
    assert from_mount(level_mount(up))[2, :3] @ up > math.cos(0.3)


@pytest.mark.parametrize(
    ("mode", "parents", "expected"),
    [
        ("auto", ["odom"], set()),
        ("odom_to_base", ["odom"], {"conflict"}),
        ("auto", ["world"], {"other_parent"}),
        ("auto", ["odom", "map"], {"two_parents"}),
    ],
)
def test_tf_conflicts_are_errors(tmp_path, mode, parents, expected):
    links = [("/tf", TF, 101, {"transforms": [link(parent, "base_link")]}) for parent in parents]
    file = params(tmp_path, more=f"publish_tf: {mode}")
    assert faults(check(bag(tmp_path, *wheels(), *links), "--params", file, status=bool(expected))) == expected


@pytest.mark.parametrize(
    ("places", "keys", "motion", "expected"),
    [
        ([(0, 0, 2), (9, 0, 2), (0, 9, 2)], {}, "planar", []),
        ([(0, 0, 2), (9, 0, 2), (0, 9, 2), (9, 9, 2)], {}, "spatial", ["landmarks_in_plane"]),
        ([(0, 0, 2), (9, 0, 0), (0, 9, 0), (9, 9, 2)], {}, "spatial", []),
        ([(5e6, 0, 2), (5e6 + 4, 4.05, 0), (5e6 + 9, 9, 2)], {}, "planar", ["landmarks_in_line"]),
        ([(0, 0, 2), (4, 4, 0), (9, 9, 2)], {"bearing": "yaw"}, "planar", []),
        ([(0, 0, math.nan)], {"bearing": "yaw"}, "planar", ["too_few_landmarks"]),
        ([(0, 0, 2), (9, 0, 2), (9, 0, 2)], {}, "planar", ["landmarks_coincide", "too_few_landmarks"]),
    ],
)
def test_geometry(places, keys, motion, expected):
    robot = Settings(sensors=(SensorSettings(name="uwb", kind="range", topic="ranges", **keys),), motion=motion)
    landmarks = Landmarks(tuple(map(str, range(len(places)))), np.array(places, dtype=float))
    assert [finding.code for finding in geometry_findings(robot, landmarks)] == expected


def test_parameters_alone(tmp_path):
    (tmp_path / "line.csv").write_text("id,x,y\na,0,0\nb,5,0\nc,9,0\n")
    file = params(tmp_path, "uwb: {kind: range, topic: ranges}", "landmarks: line.csv")
    output = check("--params", file, "--write", tmp_path / "new.yaml")
    assert "uwb: range on ranges" in output and faults(output) == {"landmarks_in_line"}
    assert load_settings(tmp_path / "new.yaml") == load_settings(file)
    assert "not written over" in check("--params", file, "--write", file, status=1)
    assert "Give a bag" in check(status=2)


def test_a_missing_topic_is_an_error_told_once(tmp_path):
    file = params(tmp_path, WHEELS + ", imu: {kind: imu, topic: imu}")
    assert faults(check(bag(tmp_path, *wheels()), "--params", file, status=1)) == {"missing_topic"}


def test_text_from_a_bag_stays_text(tmp_path):
    names = ["\x1b[2J[red]A", "B\nrate: 1"]
    ranges = [("/r", RANGE, at, {"header": header(at, name), "range": 3.0}) for at in TIMES for name in names]
    output = check(bag(tmp_path, *wheels(), *ranges), "--write", tmp_path / "new.yaml")
    assert "ids seen: B?rate: 1, ?[2J[red]A" in output and "\x1b" not in output
    assert faults(output) == {"no_landmarks"}
    assert [sensor.kind for sensor in load_settings(tmp_path / "new.yaml").sensors] == ["odometry"]


@needs_logs
def test_husky(tmp_path):
    output = check(DATA / "husky/test1.bag", "--write", tmp_path / "new.yaml", status=1)
    assert "odom, 3952 readings, 10.0 a second" in output and "data, 11865 readings, 30.0 a second" in output
    assert faults(output) == {"imu_tilted", "unknown_frame", "gyro_disagrees", "dropping", "unknown_heading"}
    assert "imu_data [" not in check(DATA / "husky/test1.bag", "--params", tmp_path / "new.yaml")
    # Its gyro's y axis follows the wheels' yaw rate, with a factor of +1.00.
    imu = next(each for each in load_settings(tmp_path / "new.yaml").sensors if each.kind == "imu")
    assert from_mount(imu.mount)[2, 1] == pytest.approx(1)


@needs_logs
def test_tiers(tmp_path):
    output = check(DATA / "tiers")
    assert output.count(": range on /uwb/tof/") == 28 and "and 25 more [unknown_frame]: Its frame is empty" in output
    assert "(48.2 days) behind" in output and "does not define depthai_ros_msgs" in output
    sensors = "one: {kind: odometry, topic: cali/turtle01/odom}, five: {kind: odometry, topic: cali/turtle05/odom}"
    output = check(DATA / "tiers", "--params", params(tmp_path, sensors), status=1)  # two robots disagree
    assert "turtle05/odom: every stamp is 0" in output and "not a number" not in output


@needs_logs
def test_isas():
    output = check(DATA / "isas/ISAS-Walk1.bag")
    assert "items: ranges, id: id, range: range" in output and "7475, 9524, 10548, 15155, 20276" in output
    assert "`ra` is 0 or 1" in output and "/anchor_list" not in output
    assert faults(output) == {"unknown_frame", "no_landmarks"}


@needs_logs
def test_iasl():
    output = check(DATA / "iasl/0612_hw1.bag")
    assert "items: dis_arr, id: index, range: ." in output and "ids seen: 0, 1, 2, 3, 4, 5, 6, 7" in output
    assert "mount: [0.0, 0.0, 0.0, 3.1416, 0.0, 0.0]" in output and "temperature" not in output
    assert faults(output) == {"imu_tilted", "unknown_frame", "no_landmarks"}


def test_ranges_that_are_being_mapped_are_judged_and_written(tmp_path):
    ranges = [("/r", RANGE, at, {"header": header(at, "A"), "range": 30.0 - 0.5 * (at - 100)}) for at in TIMES]
    file = params(tmp_path, WHEELS + ", uwb: {kind: range, topic: r, mount: [0, 0, 0, 0, 0, 0]}", "map_landmarks: true")
    output = check(bag(tmp_path, *wheels(), *ranges), "--params", file, "--write", tmp_path / "new.yaml")
    assert "200 (landmark not placed yet)" in output and faults(output) == {"unplaced_landmark"}
    assert load_settings(tmp_path / "new.yaml").sensors == load_settings(file).sensors


def test_a_written_file_moves_with_the_landmarks_beside_it(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "é.csv").write_text("id,x,y\na,0,0\nb,5,0\nc,9,9\n")
    file = params(tmp_path, "uwb: {kind: range, topic: ranges}")
    check("--params", file, "--landmarks", home / "é.csv", "--write", home / "new.yaml")
    assert "landmarks: é.csv\n" in (home / "new.yaml").read_text(encoding="utf-8")
    assert load_settings(home.rename(tmp_path / "robot") / "new.yaml").landmarks == str(tmp_path / "robot/é.csv")
