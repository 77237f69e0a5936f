"""What the Python API accepts and refuses, and the examples on its page."""

import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

import kbf_localization as kbf
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.registry import KINDS

PAGE = (Path(__file__).parents[2] / "docs/python.md").read_text()
THEORY = (Path(__file__).parents[2] / "docs/theory.md").read_text()
ANCHORS = {1: (0.0, 0.0, 2.0), 2: (10.0, 0.0, 2.0), 3: (0.0, 8.0, 2.0), 4: (10.0, 8.0, 2.0)}
ARM = 0.4
SENSORS = {"wheels": {"kind": "odometry"}, "uwb": {"kind": "range", "mount": [ARM, 0, 0.5, 0, 0, 0]}}
ROBOT = {"sensors": SENSORS, "landmarks": ANCHORS}
EVERY_KIND = ROBOT | {"sensors": SENSORS | {kind: {"kind": kind} for kind in ("imu", "pose", "gnss")}}


def circle(robot, start=0.0, end=15.0, as_id=int, as_number=float):
    """Drives round (5, 4) from `start` to `end`, and gives the last estimate's distance from the truth."""
    for step in range(round(start * 20), round(end * 20) + 1):
        t, anchor = step / 20, step % 4 + 1
        heading = np.exp(0.25j * t)
        base = 5 + 4j - 2j * heading
        tag = base + ARM * heading
        distance = math.dist((tag.real, tag.imag, 0.5), ANCHORS[anchor])
        robot.add("wheels", np.float64(t), vx=as_number(0.5), vy=0, vyaw=as_number(0.25))
        robot.add("uwb", t, landmark=as_id(anchor), range=as_number(distance))
    estimate = robot.estimate(t)
    return abs(complex(estimate.x, estimate.y) - base)


def write_robot(folder):
    (folder / "anchors.csv").write_text(
        "id,x,y,z\n" + "".join(f"{k},{x},{y},{z}\n" for k, (x, y, z) in ANCHORS.items())
    )
    document = {"/**": {"ros__parameters": ROBOT | {"landmarks": "anchors.csv"}}}
    (folder / "robot.yaml").write_text(yaml.safe_dump(document))
    return folder / "robot.yaml"


@pytest.mark.parametrize("page", [PAGE, THEORY], ids=["python", "theory"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(write_robot(tmp_path).parent)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})


def test_the_page_has_every_name_and_kind():
    methods = [name for name in vars(kbf.Localizer) if not name.startswith("_")]
    assert [name for name in (*kbf.__all__, *methods, *KINDS) if name not in PAGE] == []


def test_importing_is_free_and_a_run_loads_neither_ros_nor_a_bag_library(tmp_path):
    script = f"""
import sys, kbf_localization as kbf
print([name for name in sys.modules if name.startswith(("kbf_localization.", "numpy"))])
robot = kbf.Localizer.from_file({str(write_robot(tmp_path))!r}, smooth=True)
robot.add("wheels", 0.0, vx=0.5), robot.estimate(0.1), robot.smooth(), robot.diagnostics()
print([name for name in sys.modules if name.startswith(("rcl", "rosbag", "rosidl", "mcap")) or "_msgs" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n[]\n"


@pytest.mark.parametrize(
    "source",
    [
        ROBOT,
        {"/**": {"ros__parameters": ROBOT}},
        {"r1": {"ekf_node": {"ros__parameters": ROBOT}}},
        {"ros__parameters": ROBOT},
        ROBOT | {"landmarks": {str(k): np.array(place) for k, place in ANCHORS.items()}},
        ROBOT | {"landmarks": [{"id": k, "x": x, "y": y, "z": z} for k, (x, y, z) in ANCHORS.items()]},
        {"sensors.wheels.kind": "odometry", "sensors.uwb": SENSORS["uwb"], "landmarks": ANCHORS},
        write_robot,
        lambda folder: str(write_robot(folder)),
        lambda folder: ROBOT | {"landmarks": write_robot(folder).with_name("anchors.csv")},
    ],
)
def test_every_source_gives_the_robot_with_its_mount(tmp_path, source):
    assert circle(kbf.Localizer.from_file(source(tmp_path) if callable(source) else source)) < 0.05


def test_the_estimator_itself_takes_the_mounts():
    robot = kbf.Localizer(ROBOT)
    online = OnlineLocalizer(robot.settings, robot.landmarks)
    online.reset()
    assert online.mounts[1][:3, 3].tolist() == [ARM, 0.0, 0.5]


@pytest.mark.parametrize("as_id", [str, np.str_, np.int64, np.float64])
def test_ids_and_numbers_may_be_numpy_s(as_id):
    assert circle(kbf.Localizer.from_dict(ROBOT), as_id=as_id, as_number=np.float32) < 0.05


def test_there_is_no_estimate_before_a_pose():
    robot = kbf.Localizer(ROBOT)
    assert robot.estimate(0) is None
    assert (robot.diagnostics().status, len(robot.trajectory())) == ("initializing", 0)
    circle(robot)
    estimate = robot.estimate(15.5)
    assert (estimate.t, estimate.status, estimate.covariance.shape) == (15.5, "tracking", (6, 6))
    assert (estimate.yaw, estimate.vx) == pytest.approx((0.25 * 15.5 - 2 * math.pi, 0.5), abs=0.03)
    assert robot.chart().landmarks.ids == ("1", "2", "3", "4")


def test_an_axis_that_is_left_out_is_not_taken_as_zero():
    robot = kbf.Localizer(
        {"sensors": {"flow": {"kind": "twist"}, "imu": {"kind": "imu", "use": ["vyaw", "yaw", "ax"]}}}
    )
    for t in np.arange(0.0, 2.0, 0.02):
        robot.add("flow", t, vx=1.0, vy=0.0, vyaw=None)
        robot.add("imu", t, vyaw=0.5)
    estimate = robot.estimate(2.0)
    assert (estimate.x, estimate.y, estimate.yaw) == pytest.approx((2 * math.sin(1), 2 - 2 * math.cos(1), 1), abs=0.03)
    assert [each.dropped for each in robot.diagnostics().sensors] == [{}, {}]


@pytest.mark.parametrize("turn", [{"yaw": 1.0}, {"qx": 0, "qy": 0, "qz": math.sin(0.5), "qw": math.cos(0.5)}])
def test_an_orientation_is_angles_or_a_quaternion(turn):
    robot = kbf.Localizer({"sensors": {"mocap": {"kind": "pose"}}})
    robot.add("mocap", 0, x=1, y=2, **turn)
    estimate = robot.estimate(0)
    assert (estimate.x, estimate.y, estimate.yaw) == pytest.approx((1.0, 2.0, 1.0), abs=1e-3)


@pytest.mark.parametrize(
    ("sensor", "t", "values", "message"),
    [
        ("weels", 0, {"vx": 1}, "unknown sensor 'weels'. Did you mean wheels?"),
        (0, 0, {"vx": 1}, "The sensors are wheels, uwb"),
        ("wheels", 0, {"vyau": 1}, "wheels: unknown value 'vyau'. Did you mean vyaw?"),
        ("gnss", 0, {"x": 1, "y": 2}, "The values are status, latitude, longitude"),
        ("wheels", 0, {}, "has no values"),
        ("wheels", 0, {"vx": None, "vx_variance": 1}, "has no values"),
        ("wheels", 0, {"vx": "1"}, "vx: '1' is not a finite number"),
        ("wheels", 0, {"vx": math.nan}, "vx: nan is not"),
        ("wheels", 0, {"vx": np.ones(3)}, "add_many"),
        ("wheels", 0, {"vx": 1, "vx_variance": -1}, "below zero"),
        ("wheels", None, {"vx": 1}, "t: None is not"),
        ("wheels", 0, {"vx": 1, "received": math.inf}, "received: inf is not"),
        ("wheels", 0, {"vx": 1, "landmark": "A1"}, "sees none"),
        ("uwb", 0, {"range": 1, "landmark": 1.5}, "1.5 is not an id"),
        ("uwb", 0, {"bearing": 1, "landmark": 1}, "lacks range"),
        ("gnss", 0, {"latitude": 48}, "lacks longitude"),
        ("pose", 0, {"x": 1}, "lacks y"),
        ("wheels", 0, {"x": 1, "y": 0}, "lacks yaw"),
        ("imu", 0, {"qw": 1}, "lacks qx, qy, qz"),
        ("imu", 0, {"qw": 1, "yaw": 0}, "both angles and a quaternion"),
    ],
)
def test_a_wrong_reading_is_named_and_leaves_no_trace(sensor, t, values, message):
    robot = kbf.Localizer(EVERY_KIND)
    for _ in range(2):
        with pytest.raises(kbf.InputError, match=re.escape(message)):
            robot.add(sensor, t, **values)
    assert not any(each.received for each in robot.diagnostics().sensors)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda robot: robot.add_many("wheels", [0, 1, 2], vx=[1, 1, math.nan]), "row 2: wheels: vx: nan"),
        (lambda robot: robot.add_many("wheels", [0, 1, 2], vx=[1, 1]), "lengths"),
        (lambda robot: robot.estimate(math.nan), "t: nan"),
        (lambda robot: robot.trajectory([1, 0]), "Sort them"),
        (lambda robot: robot.smooth(), "smooth=True"),
        (lambda robot: robot.set_pose(0, math.inf, 0), "y: inf"),
        (lambda robot: robot.set_pose(0, 0, 0, stddev=(1, 1)), "3 values"),
        (lambda robot: robot.set_pose(0, 0, 0, roll=0.1), "with z"),
        (lambda _: kbf.Localizer(ROBOT, smooth=True).smooth(), "no estimates"),
        (lambda _: kbf.Localizer("nowhere.yaml"), "nowhere.yaml: cannot be read"),
        (lambda _: kbf.Localizer([ROBOT]), "is not parameters"),
        (lambda _: kbf.Localizer(ROBOT, filtre="ukf"), "Did you mean filter?"),
        (lambda _: kbf.Localizer({"sensors": SENSORS}), "needs landmarks"),
        (lambda _: kbf.Localizer(ROBOT, landmarks={"A1": [1.0]}), "landmarks: entry 1"),
    ],
)
def test_other_mistakes_are_named(call, message):
    robot = kbf.Localizer(ROBOT)
    with pytest.raises(kbf.InputError, match=re.escape(message)):
        call(robot)
    robot.estimate(10.0)
    assert not any(each.received for each in robot.diagnostics().sensors)


def test_a_stale_reading_is_dropped_and_resets_nothing():
    robot = kbf.Localizer(ROBOT)
    circle(robot)
    with pytest.warns(UserWarning, match="rewind_window"):
        robot.add("wheels", 1.0, vx=5.0)
    assert robot.diagnostics().sensors[0].dropped == {"older than the rewind window": 1}
    assert circle(robot, 15.05, 15.1) < 0.05


def test_bearings_that_would_be_ignored_are_pointed_out():
    with pytest.warns(UserWarning, match="sensors.uwb.bearing"):
        kbf.Localizer(ROBOT).add("uwb", 0.0, landmark=1, range=2.0, bearing=0.1)


def test_a_long_silence_gets_no_rows():
    robot = kbf.Localizer({"sensors": {"wheels": {"kind": "odometry"}}, "rate": 2})
    robot.add_many("wheels", [1e9 + 1, 1, 2, 1e9], vx=0.0)
    assert robot.trajectory().t.tolist() == [1, 1.5, 2, 1e9, 1e9 + 0.5, 1e9 + 1]


@pytest.mark.parametrize("motion", ["planar", "spatial"])
def test_a_pose_that_is_set_holds_live_and_smoothed(motion):
    robot = kbf.Localizer({"sensors": {"wheels": {"kind": "odometry"}}}, motion=motion, smooth=True)
    robot.add_many("wheels", np.arange(0.0, 4.01, 0.05), vx=1.0, vyaw=0.0)
    robot.set_pose(10.0, 20.0, 0.0)
    first = robot.trajectory([1.0, 2.0])
    robot.set_pose(-5.0, 0.0, math.pi / 2, z=0.0, stddev=(0.5, 0.5, 0.01))
    second = robot.trajectory([3.0, 4.0])
    expected = [(11.0, 20.0), (12.0, 20.0), (-5.0, 1.0), (-5.0, 2.0)]
    for estimates in [*first, *second], robot.smooth():
        np.testing.assert_allclose([(each.x, each.y) for each in estimates], expected, atol=0.1)
        assert estimates[2].covariance[0, 0] == pytest.approx(0.25, rel=0.2)
