"""`kbf convert`: files in robot_localization's style convert, load and run."""

import math

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from wire import IMU, ODOMETRY, Wire, header, xyz

from kbf_localization.cli import main
from kbf_localization.errors import InputError
from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.tools.convert.converter import convert_file
from kbf_localization.tools.convert.inputs import STATE

START, SECONDS, SPEED, TURN_RATE = 1_700_000_000, 20, 1.0, 0.1
ORIGIN = [48.0, 11.0]
METRES_A_DEGREE = (111_190.3, 74_625.4)  # north and east, at ORIGIN
ELSEWHERE = (30.0, -20.0)  # where the drive starts in the map


def source(name, topic, axes, **keys):
    config = [axis in axes.split() for axis in STATE]
    return {name: topic, f"{name}_config": config} | {f"{name}_{key}": value for key, value in keys.items()}


WHEELS = source("odom0", "wheels", "vx vy vyaw")
FLAT, IN_MAP = {"two_d_mode": True}, {"world_frame": "map"}
GPS = source("odom1", "odometry/gps", "x y z")
GYRO = source("imu0", "imu", "vyaw")


def write(folder, **nodes):
    path = folder / "theirs.yaml"
    path.write_text(yaml.safe_dump({name: {"ros__parameters": keys} for name, keys in nodes.items()}))
    return path


def kbf(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.output.replace("# ", "").split())


def converted(folder, **nodes):
    said = kbf("convert", write(folder, **nodes), "--out", folder / "ours.yaml")
    return load_settings(folder / "ours.yaml"), said


def last_row(bag, folder):
    kbf("replay", bag, "--params", folder / "ours.yaml", "--out", folder / "out", "--no-report")
    return np.genfromtxt(folder / "out/estimate.csv", delimiter=",", names=True)[-1]


def on_circle(t, start=(0.0, 0.0)):
    yaw, radius = TURN_RATE * t, SPEED / TURN_RATE
    return start[0] + radius * math.sin(yaw), start[1] + radius * (1 - math.cos(yaw)), yaw


def drive():
    noise = np.random.default_rng(0).normal
    covariance = np.diag([1e-4] * 6).ravel().tolist()
    for step in range(SECONDS * 20 + 1):
        t = START + step / 20
        x, y, yaw = on_circle(step / 20, ELSEWHERE)
        turn = xyz(0, 0, math.sin(yaw / 2), math.cos(yaw / 2))
        pose = {"pose": {"position": xyz(*noise((x, y, 0), 0.001)), "orientation": turn}, "covariance": covariance}
        motion = {"linear": xyz(noise(SPEED, 0.01), 0, 0), "angular": xyz(0, 0, noise(TURN_RATE, 0.002))}
        twist, on_base = {"twist": motion, "covariance": covariance}, {"header": header(t, "base_link")}
        in_odom = {"header": header(t, "odom"), "child_frame_id": "base_link", "pose": pose}
        force = xyz(*noise((0, SPEED * TURN_RATE, 9.81), 0.01))
        inertial = {"orientation": turn, "angular_velocity": motion["angular"], "linear_acceleration": force}
        yield "/wheels", ODOMETRY, t, in_odom | {"twist": twist}
        yield "/visual", ODOMETRY, t, in_odom
        yield "/imu", IMU, t, on_base | inertial
        yield "/twist", "geometry_msgs/msg/TwistWithCovarianceStamped", t, on_base | {"twist": twist}
        yield "/slam", "geometry_msgs/msg/PoseWithCovarianceStamped", t, {"header": header(t, "map"), "pose": pose}
        yield "/cmd_vel", "geometry_msgs/msg/Twist", t, motion
        if step % 4 == 0:
            latitude, longitude = ORIGIN + noise((y, x), 0.05) / METRES_A_DEGREE
            fix = {"latitude": latitude, "longitude": longitude, "position_covariance": [0.01, 0, 0, 0] * 2 + [0.01]}
            yield "/gps/fix", "sensor_msgs/msg/NavSatFix", t, on_base | fix


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return Wire().write_bag(tmp_path_factory.mktemp("drive") / "bag", drive())


NAVSAT = {"wait_for_datum": True, "datum": [*ORIGIN, 0.0]}
CONTROL = {"use_control": True, "control_config": [True, False, False, False, False, True]}
INERTIAL = source("imu0", "imu", "roll pitch vroll vpitch vyaw ax ay az", remove_gravitational_acceleration=True)
SPATIAL = source("odom0", "wheels", "vx vy vz vyaw") | INERTIAL
RUNS = {
    "odometry": {"ekf": FLAT | source("odom0", "wheels", "x y yaw vx vy vyaw")},
    "odometry's pose": {"ekf": FLAT | source("odom0", "wheels", "x y yaw")},
    "map from odometry's pose": {"ekf": FLAT | source("odom0", "visual", "x y yaw")},
    "pose and twist of one odometry": {"ekf": FLAT | source("odom0", "wheels", "x y vyaw")},
    "twist": {"ekf": FLAT | source("twist0", "twist", "vx vy vyaw")},
    "compass": {"ekf": FLAT | source("odom0", "wheels", "vx vy") | source("imu0", "imu", "yaw vyaw ax")},
    "control": {"ekf": FLAT | GYRO | CONTROL},
    "relative pose": {"ekf": FLAT | source("pose0", "slam", "x y yaw", relative=True)},
    "3D": {"ekf": SPATIAL},
    "map pose": {"ekf": FLAT | IN_MAP | WHEELS | source("pose0", "slam", "x y yaw")},
    "map GPS": {"local": FLAT | WHEELS | GYRO, "world": FLAT | IN_MAP | WHEELS | GYRO | GPS, "navsat": NAVSAT},
    "map GPS in 3D": {"local": SPATIAL, "world": SPATIAL | IN_MAP | GPS, "navsat": NAVSAT},
}


@pytest.mark.parametrize("name", RUNS)
def test_each_kind_converts_and_follows_the_drive(name, bag, tmp_path):
    ours, _ = converted(tmp_path, **RUNS[name])
    assert ours.tied_to_map == name.startswith("map")
    last = last_row(bag, tmp_path)
    x, y, yaw = on_circle(SECONDS, ELSEWHERE if ours.tied_to_map else (0, 0))
    assert math.dist((last["x"], last["y"]), (x, y)) < 0.3
    assert last["yaw"] == pytest.approx(yaw, abs=0.05)


@pytest.mark.parametrize("flat", [True, False])
@pytest.mark.parametrize(("relative", "yaw"), [(False, 0.0), (True, 1.0)])
def test_a_compass_sets_the_heading_in_odom_unless_it_is_relative(flat, relative, yaw, bag, tmp_path):
    compass = source("imu0", "imu", "roll pitch yaw vroll vpitch vyaw", relative=relative)
    converted(tmp_path, ekf=WHEELS | compass | {"two_d_mode": flat, "initial_state": [0] * 5 + [1.0] + [0] * 9})
    assert last_row(bag, tmp_path)["yaw"] == pytest.approx(yaw + TURN_RATE * SECONDS, abs=0.05)


def test_general_keys_carry_over_and_the_rest_is_named(tmp_path):
    keys = {"frequency": 15, "map_frame": "site", "world_frame": "site", "base_link_frame": "body"}
    keys |= {"transform_time_offset": 0.3, "publish_acceleration": True, "initial_state": [1, 2, 0, 0, 0, 3] + [0] * 9}
    keys |= {"process_noise_covariance": [0.1] * 15, "frequncy": 9, "pose0_queue_size": 5}
    ours, said = converted(tmp_path, ekf=keys | FLAT | source("pose0", "slam", "x y z vx"), planner={"speed": 1})
    assert (ours.rate, ours.map_frame, ours.base_frame, ours.publish_tf) == (15, "site", "body", "map_to_odom")
    assert (ours.transform_tolerance, ours.publish_acceleration, ours.initial_pose) == (0.3, True, (1, 2, 3))
    assert ours.sensors[0].use == ("x", "y")
    for words in ("process_noise_covariance", "pose0_queue_size", "frequency meant", "planner", "out z", "out vx"):
        assert words in said and words in " ".join((tmp_path / "ours.yaml").read_text().replace("# ", "").split())


def test_two_filters_and_navsat_become_one_node(tmp_path):
    navsat = NAVSAT | {"yaw_offset": 1.5, "magnetic_declination_radians": 0.25, "zero_altitude": True}
    world = IN_MAP | source("odom0", "odometry/local", "vx") | GPS | INERTIAL
    ours, said = converted(tmp_path, local=WHEELS | GYRO, world=world, navsat_transform=navsat)
    kinds = {sensor.topic: sensor.kind for sensor in ours.sensors}
    assert kinds == {"wheels": "odometry", "imu": "imu", "gps/fix": "gnss"}
    assert (ours.datum, ours.publish_tf, ours.motion) == ((*ORIGIN, 0, 1.75), "both", "spatial")
    assert next(sensor.use for sensor in ours.sensors if sensor.kind == "gnss") == ("x", "y")
    assert "the other filter's output" in said


def test_an_accelerometer_without_gravity_is_left_out_in_3d(tmp_path):
    ours, said = converted(tmp_path, ekf=source("imu0", "imu", "vroll vyaw ax ay az"))
    assert ours.sensors[0].use == ("vroll", "vyaw") and "no gravity" in said


def test_a_ros_1_file_and_a_chosen_node(tmp_path):
    (tmp_path / "flat.yaml").write_text(yaml.safe_dump(WHEELS))
    assert "topic: wheels" in kbf("convert", tmp_path / "flat.yaml")
    robots = write(tmp_path, one=WHEELS, two=GYRO)
    assert "--node" in kbf("convert", robots, status=1)
    assert "topic: imu" in kbf("convert", robots, "--node", "/two")
    assert "not written over" in kbf("convert", robots, "--out", robots, status=1)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"odom0": "wheels", "odom0_config": [True] * 14},
            "odom0_config: takes 15 values, not 14: one each for x y z roll",
        ),
        ({"odom0": "wheels"}, "no input has an axis"),
        ({"rate": 30}, "has no input"),
        (WHEELS | {"world_frame": "earth"}, "Set it to odom or map"),
        (WHEELS | {"two_d_mode": "flat"}, "neither true nor false"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(keys, words, tmp_path):
    assert words in kbf("convert", write(tmp_path, ekf=keys), "--out", tmp_path / "ours.yaml", status=1)
    assert not (tmp_path / "ours.yaml").exists()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.dictionaries(st.sampled_from(["odom0", "odom1", "pose0", "twist0", "imu0"]), st.sets(st.sampled_from(STATE))),
    st.booleans(),
    st.booleans(),
)
def test_any_choice_of_axes_builds_a_filter_and_a_filter_in_odom_sends_nothing_above_odom(
    tmp_path_factory, inputs, flat, in_map
):
    keys = {"two_d_mode": flat} | (IN_MAP if in_map else {})
    for name, axes in inputs.items():
        keys |= source(name, name, " ".join(axes))
    try:
        ours, _ = convert_file(write(tmp_path_factory.mktemp("axes"), ekf=keys))
    except InputError as error:
        assert "no input" in str(error)
        return
    Pipeline(ours, load_landmarks(None))
    assert in_map or (ours.map_frame if ours.tied_to_map else ours.odom_frame) == "odom"
