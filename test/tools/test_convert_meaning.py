"""A robot drives through a converted file, and must end up where the original file would have put it."""

import cmath
import math

import numpy as np
import pytest
import yaml
from test_convert import FLAT, IN_MAP, METRES_A_DEGREE, ORIGIN, START, converted, kbf, source, write
from wire import IMU, ODOMETRY, Wire, header, xyz

from kbf_localization.io.parameters.load import load_settings

RATE, POSITION_ONLY, SECONDS = 20, 4.0, 30
PLACE, HEADING, HEIGHT = 12 - 7j, 2.0, 0.3  # at the start, from ORIGIN and from east
DECLINATION, OFFSET = 0.2, math.pi / 2  # what the IMU on `compass` reads too little
DRIFT = 1.0, 0.08  # m, rad: adding up the gyro, whose bias is 0.002 rad/s, gives 0.8 m and 0.06 rad

TIMES = np.arange(SECONDS * RATE + 1) / RATE
SPEEDS = np.clip((TIMES - POSITION_ONLY) / 2, 0, 1)
TURNS = SPEEDS * 0.3 * np.sin(0.4 * TIMES)
YAWS = HEADING + np.cumsum(TURNS) / RATE
PLACES = PLACE + np.cumsum(SPEEDS * np.exp(1j * (YAWS - TURNS / RATE / 2))) / RATE


def messages():
    noise = np.random.default_rng(0).normal
    covariance = np.diag([1e-3] * 6).ravel().tolist()

    def turned(yaw):
        return xyz(0, 0, math.sin(yaw / 2), math.cos(yaw / 2))

    def pose(place, yaw, z=0.0):
        return {
            "pose": {"position": xyz(place.real, place.imag, z), "orientation": turned(yaw)},
            "covariance": covariance,
        }

    for k, (t, place, yaw, speed, turn) in enumerate(zip(START + TIMES, PLACES, YAWS, SPEEDS, TURNS, strict=True)):
        on_base, in_odom = (
            {"header": header(t, "base_link")},
            {"header": header(t, "odom"), "child_frame_id": "base_link"},
        )
        motion = {"linear": xyz(speed * noise(1.01, 0.01), 0, 0), "angular": xyz(0, 0, turn + speed * noise(0, 0.005))}
        twist = {"twist": {"twist": motion, "covariance": covariance}}
        rolled = pose((place - PLACE) * cmath.exp(-1j * HEADING), yaw - HEADING)
        yield "/odom", ODOMETRY, t, in_odom | twist | {"pose": rolled}
        yield "/speed", "geometry_msgs/msg/TwistWithCovarianceStamped", t, on_base | twist
        force = noise((0.5 * (0 < speed < 1) + 0.05, speed * turn - 0.08, 9.81 + 0.1), 0.03)
        inertial = {
            "angular_velocity": xyz(*noise((0.002, -0.002, turn + 0.002), 0.002)),
            "linear_acceleration": xyz(*force),
        }
        for topic, error in (("/imu", 0.0), ("/compass", DECLINATION + OFFSET)):
            yield topic, IMU, t, on_base | inertial | {"orientation": turned(noise(yaw - error, 0.005))}
        if k % 4 == 2:
            seen = place + complex(*noise(0, 0.03, 2))
            whole = {"pose": pose(seen, noise(yaw, 0.005), HEIGHT)}
            yield "/body_pose", "geometry_msgs/msg/PoseWithCovarianceStamped", t, {"header": header(t, "odom")} | whole
            yield "/lidar", ODOMETRY, t, in_odom | whole
            for topic in ("/mocap", "/ins"):
                yield topic, ODOMETRY, t, in_odom | whole | twist
            for topic in ("/gps/local", "/position"):
                yield topic, ODOMETRY, t, in_odom | {"pose": pose(seen, 0.0)}
            latitude, longitude = ORIGIN + np.array([seen.imag, seen.real]) / METRES_A_DEGREE
            fix = {"latitude": latitude, "longitude": longitude, "position_covariance": [0.01, 0, 0, 0] * 2 + [0.01]}
            yield "/gps/fix", "sensor_msgs/msg/NavSatFix", t, on_base | fix


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return Wire().write_bag(tmp_path_factory.mktemp("meaning") / "bag", messages())


def errors(bag, folder, nodes, origin=0j, turn=0.0, filter="ekf"):
    """The rows, and their errors of place and yaw in the frame at `origin` whose x is `turn` from east."""
    converted(folder, **nodes)
    kbf("replay", bag, "--params", folder / "ours.yaml", "--out", folder / "out", "--no-report", "--filter", filter)
    rows = np.genfromtxt(folder / "out/estimate.csv", delimiter=",", names=True)
    rows["t"] -= START
    places = (np.interp(rows["t"], TIMES, PLACES) - origin) * cmath.exp(-1j * turn)
    yaws = np.interp(rows["t"], TIMES, YAWS) - turn
    return rows, abs(rows["x"] + 1j * rows["y"] - places), abs(np.angle(np.exp(1j * (rows["yaw"] - yaws))))


WHEELS = source("odom0", "odom", "vx vyaw")
GYRO = source("imu0", "imu", "vyaw")
GPS = source("odom1", "odometry/gps", "x y")
CORRECTED = {"magnetic_declination_radians": DECLINATION, "yaw_offset": OFFSET, "zero_altitude": True}
COMPASS = source("imu0", "compass", "yaw")
COMPASS_3D = source(
    "imu0", "compass", "roll pitch yaw vroll vpitch vyaw ax ay az", remove_gravitational_acceleration=True
)
DATUM = {"wait_for_datum": True, "datum": [*ORIGIN, 0.7]}
ON_DATUM = (0j, 0.7 + DECLINATION + OFFSET)
MAP = IN_MAP | WHEELS | GPS
COMPASSES = {
    "true east": ({"ekf": FLAT | MAP | source("imu0", "imu", "yaw"), "navsat": {"delay": 3.0}}, PLACE, 0),
    "corrected": ({"ekf": FLAT | MAP | COMPASS, "navsat": CORRECTED}, PLACE, 0),
    "in odom": ({"ekf": FLAT | WHEELS | GPS | COMPASS, "navsat": CORRECTED}, PLACE, 0),
    "turned datum": ({"ekf": FLAT | MAP | COMPASS, "navsat": CORRECTED | DATUM}, *ON_DATUM),
    "3D": ({"ekf": MAP | COMPASS_3D, "navsat": CORRECTED}, PLACE, 0),
    "3D, turned datum": ({"ekf": MAP | COMPASS_3D, "navsat": CORRECTED | DATUM}, *ON_DATUM),
    "relative in odom only": (
        {"local": FLAT | WHEELS | COMPASS | {"imu0_relative": True}, "ekf": FLAT | MAP | COMPASS, "navsat": CORRECTED},
        PLACE,
        0,
    ),
    "remapped": (
        {"ekf": FLAT | MAP | COMPASS | {"odom1": "from_fix"}, "navsat": CORRECTED | DATUM},
        *ON_DATUM,
    ),
    "positions": ({"ekf": FLAT | MAP | {"odom1": "position"} | source("imu0", "imu", "yaw vyaw")}, 0j, 0),
}


@pytest.mark.parametrize(
    ("name", "filter"),
    [(name, "ekf") for name in COMPASSES]
    + [("3D, turned datum", "ukf"), ("turned datum", "ukf"), ("turned datum", "particle")],
)
def test_a_compass_gives_a_parked_robot_its_heading(name, filter, bag, tmp_path):
    rows, place, yaw = errors(bag, tmp_path, *COMPASSES[name], filter)
    begun = rows["t"] > 1.0
    assert rows["t"][0] < 1.0 and place[begun].max() < 0.3
    assert yaw[begun].max() < 0.05 and rows["var_yaw"][begun].max() < 0.1**2
    assert abs(rows["z"]).max() < 0.2


ZEROS = {"initial_state": [0.0] * 15}
POSITIONS = {
    "gps": (FLAT | source("odom1", "gps/local", "x y"), 0j),
    "any name": (FLAT | source("odom1", "position", "x y"), 0j),
    "differential, with no orientation": (FLAT | source("odom1", "gps/local", "x y", differential=True), 0j),
    "3D": (source("odom1", "position", "x y z"), 0j),
    "laser odometry": (FLAT | source("odom1", "lidar", "x y yaw"), 0j),
    "with a twist, in the map": (FLAT | IN_MAP | source("odom1", "ins", "x y yaw vx vy vyaw"), 0j),
    "with a twist": (FLAT | source("odom1", "mocap", "x y yaw vx vy vyaw"), 0j),
    "beside the wheels' pose": (FLAT | source("odom0", "odom", "x y yaw") | source("pose0", "body_pose", "x y"), 0j),
    "zeros": (FLAT | ZEROS | source("odom1", "position", "x y"), 0j),
    "zeros and a receiver": (FLAT | ZEROS | GPS, PLACE),
    "zeros in the map": (FLAT | ZEROS | IN_MAP | GPS, PLACE),
    "a start with no datum": (FLAT | GPS | {"initial_state": [3.0, 4.0, 0, 0, 0, -1.0] + [0.0] * 9}, PLACE),
    "a start with no yaw": (
        FLAT | source("odom1", "position", "x y") | {"initial_state": [PLACE.real, PLACE.imag] + [0.0] * 13},
        0j,
    ),
}


@pytest.mark.parametrize("name", POSITIONS)
def test_positions_stay_positions_and_no_heading_is_made_up(name, bag, tmp_path):
    keys, origin = POSITIONS[name]
    rows, place, yaw = errors(bag, tmp_path, {"ekf": WHEELS | GYRO | keys}, origin)
    begun = rows["t"] > 1.0
    assert place[begun].max() < 0.4 and yaw[rows["t"] > 15].max() < 0.08
    assert (yaw < 0.05 + 4 * np.sqrt(rows["var_yaw"]))[begun].all()


TILT = "roll pitch vroll vpitch vyaw"
WHEELED = {
    "no accelerations": WHEELS | source("imu0", "imu", TILT),
    "only ax": WHEELS | source("imu0", "imu", f"{TILT} ax", remove_gravitational_acceleration=True),
    "all accelerations": WHEELS | source("imu0", "imu", f"{TILT} ax ay az", remove_gravitational_acceleration=True),
    "no vz": source("odom0", "odom", "vx vy")
    | source("imu0", "imu", f"{TILT} ax ay", remove_gravitational_acceleration=True),
    "a speed alone": source("twist0", "speed", "vx") | source("imu0", "imu", TILT),
    "the wheels' pose": source("odom0", "odom", "x y yaw") | source("imu0", "imu", TILT),
    "planar": FLAT | WHEELS | source("imu0", "imu", "vyaw ax ay"),
}


@pytest.mark.parametrize("name", WHEELED)
def test_a_wheeled_base_stays_on_its_path(name, bag, tmp_path):
    rows, place, yaw = errors(bag, tmp_path, {"ekf": WHEELED[name]}, PLACE, HEADING)
    assert place.max() < DRIFT[0] and yaw.max() < DRIFT[1] and abs(rows["z"]).max() < 0.3


@pytest.mark.parametrize(
    "keys",
    [
        source("pose0", "body_pose", "x y z roll pitch yaw"),
        source("odom0", "lidar", "x y z roll pitch yaw"),
        WHEELS | source("pose0", "body_pose", "x y z yaw") | source("imu0", "imu", TILT),
    ],
)
def test_an_absolute_pose_keeps_its_height_and_its_frame(keys, bag, tmp_path):
    rows, place, yaw = errors(bag, tmp_path, {"ekf": keys | {"odom_frame": "footprint"}})
    begun = rows["t"] > 1.0
    assert place[begun].max() < 0.2 and yaw[begun].max() < 0.05 and abs(rows["z"][begun] - HEIGHT).max() < 0.05
    assert rows["var_yaw"][begun].max() < 0.2**2
    ours = load_settings(tmp_path / "ours.yaml")
    assert (ours.map_frame, ours.publish_tf) == ("footprint", "both")


@pytest.mark.parametrize("speeds", [WHEELS, source("twist0", "speed", "vx vy")])
def test_a_depth_is_absolute_while_the_rest_is_dead_reckoning(speeds, bag, tmp_path):
    keys = speeds | source("pose0", "body_pose", "z") | source("imu0", "imu", TILT)
    rows, place, _ = errors(bag, tmp_path, {"ekf": keys}, PLACE, HEADING)
    assert place.max() < DRIFT[0] and abs(rows["z"][rows["t"] > 1.0] - HEIGHT).max() < 0.05


def test_a_pose_that_is_made_from_odom_does_not_move_odom(tmp_path):
    ours, _ = converted(tmp_path, ekf=FLAT | WHEELS | source("pose0", "amcl_pose", "x y yaw"))
    assert not ours.tied_to_map and ours.publish_tf == "odom_to_base"


def test_an_input_after_a_gap_is_not_read(tmp_path):
    ours, said = converted(
        tmp_path, ekf=FLAT | WHEELS | source("odom2", "position", "x y") | source("imu1", "imu", "yaw")
    )
    assert [sensor.topic for sensor in ours.sensors] == ["odom"] and "no gap" in said


@pytest.mark.parametrize(
    "again",
    [
        "    frequency: 12.0\n",
        "  ros__parameters:\n    frequency: 12.0\n",
        "ekf:\n  ros__parameters:\n    frequency: 12.0\n",
    ],
)
def test_the_last_of_a_repeated_key_wins(again, tmp_path):
    path = write(tmp_path, ekf=WHEELS | {"frequency": 5.0})
    path.write_text(path.read_text() + again)
    assert "The last one wins" in kbf("convert", path, "--out", tmp_path / "ours.yaml")
    ours = load_settings(tmp_path / "ours.yaml")
    assert (ours.rate, ours.sensors[0].topic) == (12.0, "odom")


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("odom_frame", "$(arg ns)odom", "$(arg ns)"),
        ("odom0", "/$(var robot)/odom", "$(var robot)"),
        ("base_link_frame", "<robot_namespace>/base_link", "<robot_namespace>"),
        ("map_frame", "${prefix}map", "${prefix}"),
        ("frequency", "$(env RATE)", "$(env RATE)"),
    ],
)
def test_a_launch_substitution_is_named_with_its_cure(key, value, named, tmp_path):
    (path := tmp_path / "theirs.yaml").write_text(yaml.safe_dump(WHEELS | {key: value}))
    said = kbf("convert", path, "--out", tmp_path / "ours.yaml", status=1)
    assert f"{key} has {named}" in said and "Replace each" in said and not (tmp_path / "ours.yaml").exists()


def test_a_substitution_in_a_key_that_is_left_behind_does_no_harm(tmp_path):
    assert "use_sim_time" in converted(tmp_path, ekf=WHEELS | {"use_sim_time": "$(var sim)"})[1]
