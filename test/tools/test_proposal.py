"""A file that `kbf check --write` proposes is right, or asks for what it lacks at the place where that goes."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from test_check import TIMES, WHEELS, bag, check, params, wheels
from wire import IMU, ODOMETRY, RANGE, TF, Wire, header, link, odometry, xyz

from kbf_localization.io.bag_writer import write_recording
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.runtime.find_sensors import discover
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.replay import replay
from kbf_localization.simulation import SCENARIOS, simulate
from kbf_localization.tools.check import propose as proposal

FLIGHT = replace(SCENARIOS["flight"], duration=40.0, imu_rate=50.0, truth_rate=5.0)
HALL = replace(SCENARIOS["hall"], duration=30.0, imu_rate=20.0, odometry_rate=20.0, truth_rate=5.0)
ASKED = re.compile(r"# Fill in:.*\n(?: +#.*\n)*? +(# )?mount: .*")
POINT = "geometry_msgs/msg/PointStamped"


def propose(folder, path, *more):
    check(path, *more, "--write", folder / "new.yaml")
    return folder / "new.yaml"


def estimates(file, path):
    settings, rows = load_settings(file), []
    pipeline = Pipeline(replace(settings, rate=5), load_landmarks(settings.landmarks))
    return rows, replay(pipeline, path, write=rows.append)


def fill_in(file, *mounts):
    """As a user does, in the order of the file."""
    given = iter(mounts)
    text, count = ASKED.subn(lambda _: f"mount: {list(next(given))}", file.read_text())
    assert count == len(mounts)
    file.write_text(text)


@pytest.mark.parametrize(
    ("scenario", "motion", "bound"),
    [
        (FLIGHT, "spatial", 0.3),
        (replace(FLIGHT, tumbling=0.0), "spatial", 0.3),
        (replace(FLIGHT, imu_rate=0.0, range_mount=(0.0,) * 6), "spatial", 0.5),
        (replace(HALL, range_mount=(0.6, 0.3, 1.2, 0.0, 0.0, 0.0)), "planar", 0.2),
        (replace(HALL, odometry_rate=0.0, imu_rate=0.0, range_mount=(0.0,) * 6), "planar", 0.4),
        (replace(HALL, odometry_rate=0.0, blocked=0.3, duration=60.0), "planar", 1.0),
    ],
    ids=["drone", "level drone", "flying tag", "off-centre tag", "tag on the ground", "blocked paths"],
)
def test_with_its_mounts_filled_in_the_file_follows_the_robot(tmp_path, scenario, motion, bound):
    recording = simulate(scenario, 0)
    write_recording(recording, tmp_path)
    file = propose(tmp_path, tmp_path / "bag", "--landmarks", tmp_path / "landmarks.csv")
    assert load_settings(file).motion == motion and f"\n    motion: {motion}\n" in file.read_text()
    fill_in(file, *[scenario.imu_mount] * bool(scenario.imu_rate), scenario.range_mount)
    rows = np.array([[row.stamp, *row.pose[:3]] for row in estimates(file, tmp_path / "bag")[0][-50:]])
    truth = np.transpose([np.interp(rows[:, 0], recording.truth[:, 0], each) for each in recording.truth.T[1:4]])
    assert np.sqrt(np.mean(np.sum((rows[:, 1:] - truth) ** 2, axis=1))) < bound


def test_a_drone_with_no_landmarks_yet_is_not_left_to_its_imu(tmp_path):
    write_recording(simulate(replace(FLIGHT, duration=10.0), 0), tmp_path)
    settings = load_settings(propose(tmp_path, tmp_path / "bag"))
    assert (settings.motion, settings.landmarks) == ("spatial", str(tmp_path / "landmarks.csv"))


def test_odometry_that_climbs_is_followed_up(tmp_path):
    twist = {"twist": {"twist": {"linear": xyz(0.5, 0, 0.4)}}}
    path = bag(tmp_path, *[("/odom", ODOMETRY, at, odometry(at) | twist) for at in TIMES])
    assert estimates(propose(tmp_path, path), path)[0][-1].pose[:3] == pytest.approx([5, 0, 4], abs=0.2)


def test_a_parked_robot_is_asked_whether_it_flies(tmp_path):
    file = propose(tmp_path, bag(tmp_path, *[("/odom", ODOMETRY, at, odometry(at)) for at in TIMES]))
    assert re.search(r"# Fill in:.*spatial.*\n    motion: planar", file.read_text())


@pytest.mark.parametrize(("frame", "asked"), [("", True), ("bot::imu", True), ("imu", False), ("base_link", False)])
def test_only_a_mount_that_the_bag_lacks_is_asked_for(tmp_path, frame, asked):
    imu = [("/imu", IMU, at, {"header": header(at, frame), "linear_acceleration": xyz(0, 0, 9.8)}) for at in TIMES]
    static = ("/tf_static", TF, 100, {"transforms": [link("base_link", "imu", (0.1, 0, 0))]})
    file = propose(tmp_path, bag(tmp_path, static, *wheels(), *imu))
    assert [each.mount for each in load_settings(file).sensors] == [None, None]
    fill_in(file, *[(0.2, 0, 0, 0, 0, 0)] * asked)
    assert [each.mount for each in load_settings(file).sensors] == [(0.2, 0, 0, 0, 0, 0) if asked else None, None]


@pytest.mark.parametrize(("odom", "base"), [("odom", "base_footprint"), ("r1/odom", "r1/base_link")])
def test_the_robots_own_frames_are_taken(tmp_path, odom, base):
    rows = [("/odom", ODOMETRY, at, odometry(at, 0.5, base) | {"header": header(at, odom)}) for at in TIMES]
    file = propose(tmp_path, bag(tmp_path, *rows))
    assert (load_settings(file).odom_frame, load_settings(file).base_frame) == (odom, base)
    assert "Fill in" not in file.read_text()


@pytest.mark.parametrize("with_ranges", [False, True])
def test_a_datum_is_offered_and_is_asked_for_where_the_map_has_its_own_origin(tmp_path, with_ranges):
    (tmp_path / "map.csv").write_text("id,x,y\nA,3,0\nB,0,3\nC,-3,0\n")
    fix = {"latitude": 48.5, "longitude": 9.25, "altitude": 300.0}
    rows = [("/fix", "sensor_msgs/msg/NavSatFix", at, fix | {"header": header(at, "base_link")}) for at in TIMES]
    rows += [
        ("/r", RANGE, at, {"header": header(at, name), "range": 3.0}) for at in TIMES for name in "ABC" * with_ranges
    ]
    file = propose(tmp_path, bag(tmp_path, *rows), "--landmarks", tmp_path / "map.csv")
    assert load_settings(file).datum is None and ("Fill in: the latitude" in file.read_text()) == with_ranges
    file.write_text(file.read_text().replace("# datum:", "datum:"))
    assert load_settings(file).datum == (48.5, 9.25, 300, 0)


def tag_rows(kind, topic="/uwb/position", unit=1.0):
    """The wheels' drive, which in the map starts at (3, 2) and heads 1 rad from x."""
    for at in TIMES:
        point = xyz(*np.array([3 + (at - 100) / 2 * math.cos(1), 2 + (at - 100) / 2 * math.sin(1), 0]) / unit)
        pose, stamped = {"position": point, "orientation": xyz(0, 0, 0, 1)}, {"header": header(at, "map")}
        forms = {"PointStamped": stamped | {"point": point}, "Vector3Stamped": stamped | {"vector": point}}
        forms |= {"PoseStamped": stamped | {"pose": pose}, "PoseWithCovariance": {"pose": pose}, "Pose": pose}
        yield topic, f"geometry_msgs/msg/{kind}", at, forms.get(kind, point)


def assert_at_the_end(file, path):
    last = estimates(file, path)[0][-1]
    assert [*last.pose[:2], last.angles[2]] == pytest.approx([3 + 4.9 * math.cos(1), 2 + 4.9 * math.sin(1), 1], abs=0.1)


@pytest.mark.parametrize("motion", ["planar", "spatial"])
@pytest.mark.parametrize("kind", ["PointStamped", "Vector3Stamped", "Point", "Point32", "Vector3"])
def test_a_point_is_a_pose_with_no_heading(tmp_path, kind, motion):
    file = params(tmp_path, WHEELS + ", tag: {kind: pose, topic: uwb/position}", f"motion: {motion}")
    assert_at_the_end(file, bag(tmp_path, *wheels(), *tag_rows(kind)))


@pytest.mark.parametrize(
    ("kind", "topic", "unit"),
    [
        ("PointStamped", "/tag", 1),
        ("PointStamped", "/pozyx/position", 0.001),
        ("Point", "/uwb", 0.01),
        ("PoseStamped", "/dwm1001/tag", 1),
        ("Pose", "/uwb/pose", 1),
        ("PoseWithCovariance", "/uwb/pose", 1),
    ],
)
def test_a_tag_is_found_and_a_goal_is_not(tmp_path, kind, topic, unit):
    others = [(name, POINT, at, {}) for name in ("/clicked_point", "/uwb/anchor0", "/ball") for at in TIMES]
    path = bag(tmp_path, *wheels(), *tag_rows(kind, topic, unit), *others)
    file = propose(tmp_path, path)
    assert {each.topic for each in load_settings(file).sensors} == {"/odom", topic}
    assert "# /ball: not used" in file.read_text()
    assert_at_the_end(file, path)


@pytest.mark.parametrize(
    ("topic", "kind"), [("/fix", "sensor_msgs/msg/NavSatFix"), ("/uwb/a", POINT), ("/ranges", RANGE)]
)
def test_a_tag_is_left_out_beside_what_it_would_repeat_or_contradict(tmp_path, topic, kind):
    (tmp_path / "map.csv").write_text("id,x,y\nA,3,0\nB,0,3\nC,-3,0\n")
    with Bag(bag(tmp_path, *tag_rows("PointStamped"), (topic, kind, 100, {}))) as source:
        for settings in (
            discover(source, {"landmarks": tmp_path / "map.csv"} if kind == RANGE else {})[0],
            proposal.propose(source, tmp_path / "map.csv", load_landmarks(tmp_path / "map.csv")).settings,
        ):
            assert [each.topic for each in settings.sensors] == [topic]


@pytest.mark.parametrize(
    ("name", "length", "value"),
    [
        ("anchorId", "range", 3.0),
        ("AnchorID", "Distance", 3.0),
        ("anchorAddr", "distanceMm", 3000.0),
        ("idAnchor", "rawRange", 3.0),
        ("ANCHOR_ID", "RangeCM", 300.0),
    ],
)
@pytest.mark.parametrize("encoding", ["little", "ros1"])
def test_fields_are_known_in_any_case_style(tmp_path, encoding, name, length, value):
    wire = Wire(encoding, {"uwb/msg/Ranging": f"uint16 tagId\nuint16 {name}\nfloat32 {length}"})
    rows = [("/uwb", "uwb/msg/Ranging", at, {name: each, length: value}) for at in TIMES[:60] for each in (1, 2, 3)]
    (tmp_path / "map.csv").write_text("id,x,y\n1,4,1\n2,1,4\n3,-2,1\n")
    path = wire.write_bag(tmp_path / ("a.bag" if wire.ros1 else "bag"), rows)
    file = propose(tmp_path, path, "--landmarks", tmp_path / "map.csv")
    assert estimates(file, path)[0][-1].pose[:2] == pytest.approx([1, 1], abs=0.05)


@pytest.mark.parametrize("keys", [None, "id: last_reading.anchor_id, range: last_reading.range"])
def test_an_id_beside_a_nested_range_is_found_and_keys_need_not_match_its_case_style(tmp_path, keys):
    wire = Wire(types={"uwb/msg/One": "uint16 anchorId\nfloat32 Range", "uwb/msg/Outer": "uwb/One lastReading"})
    readings = [{"lastReading": {"anchorId": each, "Range": 3.0}} for each in (1, 2, 3)]
    path = wire.write_bag(tmp_path / "bag", [("/uwb", "uwb/msg/Outer", at, each) for at in TIMES for each in readings])
    (tmp_path / "map.csv").write_text("id,x,y\n1,4,1\n2,1,4\n3,-2,1\n")
    given = ["--params", params(tmp_path, f"uwb: {{kind: range, topic: uwb, {keys}}}")] if keys else []
    file = propose(tmp_path, path, "--landmarks", tmp_path / "map.csv", *given)
    assert estimates(file, path)[0][-1].pose[:2] == pytest.approx([1, 1], abs=0.05)


@pytest.mark.parametrize(
    ("sensor", "more", "key", "left"),
    [
        ("topic: odom", "base_frame: $(arg ns)base", "base_frame", "$(arg ns)"),
        ("topic: /$(var robot)/odom", "", "sensors.wheels.topic", "$(var robot)"),
        ("topic: odom, frame: '${prefix}base'", "", "sensors.wheels.frame", "${prefix}"),
        ("topic: <robot_namespace>/odom", "", "sensors.wheels.topic", "<robot_namespace>"),
        ("topic: odom", "landmarks: $(find-pkg-share bot)/map.csv", "landmarks", "$(find-pkg-share bot)"),
        ("topic: odom", "save_pose: $(env HOME)/pose.yaml", "save_pose", "$(env HOME)"),
        ("topic: odom", "initial_pose: [$(var x), 0, 0]", "initial_pose", "$(var x)"),
    ],
)
def test_a_launch_substitution_is_named(tmp_path, sensor, more, key, left):
    output = check("--params", params(tmp_path, f"wheels: {{kind: odometry, {sensor}}}", more), status=1)
    assert f"{key}: {left!r} is a launch substitution" in output and "Write its value" in output
