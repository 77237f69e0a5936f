"""The pipeline and `kbf replay`, from bytes to result files."""

import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from wire import ENCODINGS, ODOMETRY, RANGE, TF, Wire, header, link, odometry, xyz

from kbf_localization.cli import main
from kbf_localization.io.parameters.load import parse_settings
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.runtime.pipeline import Pipeline

WIRE = Wire()
START = 1_700_000_000
ANCHORS = {"A": (-2, -3), "B": (9, -3), "C": (4, 6)}
RESULTS = ("estimate.csv", "trajectory.tum", "summary.json", "params.yaml")
POSE_STAMPED = "geometry_msgs/msg/PoseStamped"


def drive(seconds=6.0, frame="base_link"):
    """Along x at 1 m/s."""
    for step in range(round(seconds * 20)):
        x, anchor = step / 20, "ABC"[step % 3]
        t = START + x
        yield "/odom", ODOMETRY, t, odometry(t, 1.0, frame)
        yield "/uwb", RANGE, t, {"header": header(t, anchor), "range": math.dist((x, 0), ANCHORS[anchor])}
        yield "/truth", POSE_STAMPED, t, {"header": header(t, "map"), "pose": {"position": xyz(x, 0, 0)}}


def parameters(folder, wheels="topic: odom", uwb="topic: uwb", more="initial_pose: [0, 0, 0], ground_truth: truth"):
    (folder / "map.csv").write_text("id,x,y\n" + "".join(f"{name},{x},{y}\n" for name, (x, y) in ANCHORS.items()))
    sensors = f"wheels: {{kind: odometry, {wheels}}}, uwb: {{kind: range, {uwb}}}"
    path = folder / "params.yaml"
    path.write_text(f"/**:\n  ros__parameters: {{landmarks: map.csv, sensors: {{{sensors}}}, {more}}}\n")
    return path


def kbf_replay(bag, out, *options, status=0):
    arguments = ["replay", bag, "--out", out, "--no-report", *options]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def rows(out):
    return np.genfromtxt(out / "estimate.csv", delimiter=",", names=True)


def summary(out):
    return json.loads((out / "summary.json").read_text())


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return WIRE.write_bag(tmp_path_factory.mktemp("drive") / "bag", drive())


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_row_a_tick_follows_the_truth(tmp_path, encoding):
    bag = Wire(encoding).write_bag(tmp_path / "run.bag", drive())
    kbf_replay(bag, tmp_path / "out", "--params", parameters(tmp_path))
    table, scores = rows(tmp_path / "out"), summary(tmp_path / "out")
    assert np.diff(table["t"]) == pytest.approx(0.02, abs=2e-6)
    assert table["x"] == pytest.approx(table["t"] - START, abs=0.05)
    assert len(table) == scores["rows"] == len(np.loadtxt(tmp_path / "out/trajectory.tum")) > 290
    assert (scores["status"], scores["messages"]) == ("tracking", 360)
    assert scores["truth"]["rmse"] < 0.05


def test_the_saved_parameters_repeat_the_replay_bit_for_bit(bag, tmp_path):
    kbf_replay(bag, tmp_path / "a", "--params", parameters(tmp_path), "--filter", "ukf")
    kbf_replay(bag, tmp_path / "b", "--params", tmp_path / "a/params.yaml")
    assert all((tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes() for name in RESULTS)
    assert summary(tmp_path / "b")["filter"] == "ukf"


def test_cutting_a_bag_changes_no_earlier_row(bag, tmp_path):
    data = next(bag.glob("*.mcap")).read_bytes()
    (tmp_path / "cut.mcap").write_bytes(data[: len(data) // 2])
    kbf_replay(bag, tmp_path / "whole", "--params", parameters(tmp_path))
    assert "cut off" in kbf_replay(tmp_path / "cut.mcap", tmp_path / "cut", "--params", parameters(tmp_path))
    assert len(rows(tmp_path / "cut")) > 100
    assert (tmp_path / "whole/estimate.csv").read_text().startswith((tmp_path / "cut/estimate.csv").read_text())


def test_without_params_the_sensors_are_found_by_type_and_the_report_is_written(bag, tmp_path):
    parameters(bag.parent)
    result = CliRunner().invoke(main, ["replay", str(bag), "--out", str(tmp_path)], catch_exceptions=False)
    assert "/odom: odometry" in result.output
    assert [sensor["name"] for sensor in summary(tmp_path)["sensors"]] == ["odom"]
    assert "<html" in (tmp_path / "report.html").read_text()


def test_a_static_transform_long_before_the_first_message_mounts_the_sensor(tmp_path):
    turned = {"transforms": [link("base_link", "wheels", rotation=(0, 0, math.sqrt(0.5), math.sqrt(0.5)))]}
    bag = WIRE.write_bag(tmp_path / "bag", [("/tf_static", TF, 0, turned), *drive(2, "wheels")])
    kbf_replay(bag, tmp_path / "out")
    last = rows(tmp_path / "out")[-1]
    assert (last["x"], last["y"]) == pytest.approx((0, 1.94), abs=0.1)


def test_a_missing_topic_is_named_with_similar_ones(bag, tmp_path):
    kbf_replay(bag, tmp_path / "out", "--params", parameters(tmp_path, wheels="topic: odmo"))
    (finding,) = [each for each in summary(tmp_path / "out")["findings"] if each["code"] == "missing_topic"]
    assert "/odmo. Similar topics: /odom" in finding["message"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"wheels": "topic: a", "uwb": "topic: b"}, "none of the sensors' topics"),
        ({"uwb": "topic: uwb, range: dis"}, "has no field `dis`"),
        ({"wheels": "topic: uwb"}, "is read from nav_msgs/msg/Odometry"),
        ({"wheels": "topic: a", "uwb": "topic: uwb, where: {radiation_type: 9}", "more": ""}, "uwb: 0 received"),
    ],
)
def test_a_failure_says_why_and_leaves_nothing(bag, tmp_path, keys, cause):
    assert cause in kbf_replay(bag, tmp_path / "out", "--params", parameters(tmp_path, **keys), status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["map.csv", "params.yaml"]


def test_the_users_parameter_file_is_never_written_over(bag, tmp_path):
    path = parameters(tmp_path)
    text = path.read_text()
    kbf_replay(bag, tmp_path, "--params", path)
    assert "another --out" in kbf_replay(bag, tmp_path, "--params", path, "--filter", "ukf", status=1)
    assert path.read_text() == text


def test_sensors_share_a_topic_and_bad_bytes_are_counted():
    sensors = {name: {"kind": "odometry", "topic": "odom", "where": {"child_frame_id": name}} for name in ("a", "b")}
    pipeline = Pipeline(parse_settings({"sensors": sensors, "ground_truth": "odom"}), Landmarks())
    assert (pipeline.topics, pipeline.odometry_pose) == ({"odom": ODOMETRY}, None)
    feed = pipeline.connect("odom", ODOMETRY, WIRE.definitions(ODOMETRY))
    feed(WIRE.serialize(ODOMETRY, odometry(1.0, frame="b")), 1.0)
    feed(b"\0\1\0\0garbage", 1.1)
    pipeline.connect("/tf_static", TF, WIRE.definitions(TF))(b"garbage", 1.2)
    diagnostics = pipeline.diagnostics(1.2)
    assert [(sensor.received, sensor.dropped["malformed"]) for sensor in diagnostics.sensors] == [(1, 1), (2, 1)]
    assert [finding.code for finding in diagnostics.findings].count("unreadable") == 2
    assert pipeline.odometry_pose == (1.0, "odom", "b", [0, 0, 0, 0, 0, 0, 1])


def test_landmarks_that_no_sensor_ranges_to_are_refused(tmp_path):
    parameters(tmp_path)
    bag = WIRE.write_bag(tmp_path / "bag", [row for row in drive() if row[0] != "/uwb"])
    output = kbf_replay(bag, tmp_path / "out", "--landmarks", tmp_path / "map.csv", status=1)
    assert "no range sensor" in output and "--write" in output and not (tmp_path / "out").exists()


def test_a_where_that_matches_nothing_is_blamed(bag, tmp_path):
    file = parameters(tmp_path, uwb="topic: uwb, where: {radiation_type: 7}")
    output = kbf_replay(bag, tmp_path / "out", "--params", file)
    assert "none has `radiation_type: 7`; the last had '0'" in output and "driver" not in output


@pytest.mark.parametrize(("sent", "listed"), [("/", ""), ("/", "/"), ("", "/")])
def test_a_frame_names_its_landmark_with_or_without_a_slash(tmp_path, sent, listed):
    messages = list(drive())
    for message in (row[3] for row in messages if row[0] == "/uwb"):
        message["header"]["frame_id"] = sent + message["header"]["frame_id"]
    file = parameters(tmp_path)
    (tmp_path / "map.csv").write_text("id,x,y\n" + "".join(f"{listed}{k},{x},{y}\n" for k, (x, y) in ANCHORS.items()))
    kbf_replay(WIRE.write_bag(tmp_path / "bag", messages), tmp_path / "out", "--params", file)
    assert summary(tmp_path / "out")["sensors"][1]["fused"] > 110


def test_a_spatial_replay_has_the_other_variances(bag, tmp_path):
    kbf_replay(bag, tmp_path / "out", "--params", parameters(tmp_path, more="initial_pose: [0, 0, 0], motion: spatial"))
    assert rows(tmp_path / "out").dtype.names[-3:] == ("var_z", "var_roll", "var_pitch")
