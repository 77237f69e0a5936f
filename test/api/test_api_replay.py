"""The Python API gives what `kbf replay` does for the same arrivals."""

import math
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from transforms3d.euler import euler2quat
from wire import IMU, ODOMETRY, RANGE, Wire, header, xyz

import kbf_localization as kbf
from kbf_localization.cli import main
from kbf_localization.simulation import Scenario, simulate
from kbf_localization.simulation.recording import SIGHTING_DEFINITION, SIGHTING_TYPE
from kbf_localization.simulation.simulator import START

RATE = 10.0
DRIVE = Scenario(duration=12.0, imu_rate=25.0, odometry_rate=20.0, bearings=True, range_latency=0.3)
SENSORS = {
    "wheels": {"kind": "odometry"},
    "steps": {"kind": "odometry"},
    "gyro": {"kind": "imu"},
    "imu": {"kind": "imu", "mount": list(DRIVE.imu_mount)},
    "uwb": {"kind": "range", "mount": list(DRIVE.range_mount)},
    "camera": {"kind": "range", "type": SIGHTING_TYPE, "bearing": "bearing", "mount": list(DRIVE.range_mount)},
    "mocap": {"kind": "pose"},
    "gps": {"kind": "gnss", "use": ["x", "y"], "mount": [0.3, 0.0, 1.0, 0.0, 0.0, 0.0]},
    "flow": {"kind": "twist", "use": ["vx", "vyaw"], "type": "geometry_msgs/msg/TwistStamped"},
    "teleop": {"kind": "command", "type": "geometry_msgs/msg/TwistStamped"},
}
ROBOTS = {
    "ranges": (("wheels", "gyro", "uwb"), {}),
    "ranges, ukf": (("wheels", "imu", "uwb"), {"filter": "ukf"}),
    "ranges, particles": (("wheels", "uwb"), {"filter": "particle", "particles": 300}),
    "bearings": (("steps", "camera"), {}),
    "poses": (("flow", "mocap"), {}),
    "fixes": (("wheels", "gyro", "gps"), {}),
    "commands": (("teleop", "mocap"), {}),
    "spatial": (("wheels", "imu", "uwb"), {"motion": "spatial"}),
    "dead reckoning": (("wheels", "gyro"), {}),
}


def quaternion(yaw):
    return xyz(*np.roll(euler2quat(0.0, 0.0, yaw), -1))


def forms_of(recording):
    """Each reading as a sensor, its stamp and arrival, its values for `add`, and the type and fields of its message."""
    for each in recording.measurements:
        name, v, times = recording.settings.sensors[each.sensor].name, each.values, (each.stamp, each.received)
        if name == "wheels":
            speeds = {"vx": v[0], "vyaw": v[5]}
            twist = {"twist": {"linear": xyz(v[0]), "angular": xyz(0.0, 0.0, v[5])}}
            stated = twist | {"covariance": np.diag([4e-4, 0, 0, 0, 0, 0]).ravel()}
            yield "wheels", times, speeds | {"vx_variance": 4e-4}, ODOMETRY, {"twist": stated}
            yield "flow", times, speeds, "geometry_msgs/msg/TwistStamped", twist
            yield "teleop", times, speeds, "geometry_msgs/msg/TwistStamped", twist
        elif name == "imu":
            yield "gyro", times, {"vyaw": v[5]}, IMU, {"angular_velocity": xyz(0.0, 0.0, v[5])}
            axes = dict(zip(("ax", "ay", "az", "vroll", "vpitch", "vyaw"), v, strict=False))
            yield "imu", times, axes, IMU, {"linear_acceleration": xyz(*v[:3]), "angular_velocity": xyz(*v[3:6])}
        else:
            short, seen = np.float32(v[0]), {"range": v[0], "bearing": v[1]}
            yield "uwb", times, {"landmark": each.landmark, "range": short}, RANGE, {"range": short}
            yield "camera", times, seen | {"landmark": each.landmark}, SIGHTING_TYPE, seen | {"id": each.landmark}
    noises = np.random.default_rng(0).normal(0.0, 0.02, (len(recording.truth), 2))
    for (t, x, y, *_, yaw), (dx, dy) in zip(recording.truth[::5], noises, strict=False):
        pose = {"pose": {"pose": {"position": xyz(x + dx, y + dy), "orientation": quaternion(yaw)}}}
        planar, times = {"x": x + dx, "y": y + dy, "yaw": yaw}, (t, t + 0.013)
        yield "mocap", times, planar, "geometry_msgs/msg/PoseWithCovarianceStamped", pose
        yield "steps", times, planar, ODOMETRY, pose
        fix = {"latitude": 48.0 + (y + dy) / 111_200, "longitude": 11.0 + (x + dx) / 74_600}
        stated = {"position_covariance": np.diag([0.04, 0.04, 0.0]).ravel(), "altitude": math.nan}
        yield "gps", times, fix | {"x_variance": 0.04, "y_variance": 0.04}, "sensor_msgs/msg/NavSatFix", fix | stated


@cache
def drive():
    return simulate(DRIVE, 1)


def record(folder, robot, start=100.0):
    """Writes the robot's file and bag, and returns its readings."""
    names, more = ROBOTS[robot]
    landmarks = dict(zip(drive().landmarks.ids, drive().landmarks.positions.tolist(), strict=True))
    (folder / "landmarks.yaml").write_text(yaml.safe_dump(landmarks))
    sensors = {name: SENSORS[name] | {"topic": name} for name in names}
    parameters = {"sensors": sensors, "rate": RATE, "landmarks": "landmarks.yaml"} | more
    (folder / "robot.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    readings, messages = [], []
    for name, times, values, type_name, fields in sorted(forms_of(drive()), key=lambda each: each[1][1]):
        t, received = (max(round((each - START) * 512) / 512, 0.0) + start for each in times)
        if name in names:
            head = header(t, values["landmark"] if type_name == RANGE else "")
            readings.append((name, head["stamp"]["sec"] + head["stamp"]["nanosec"] / 1e9, received, values))
            messages.append((f"/{name}", type_name, received, fields | {"header": head}))
    Wire(types={SIGHTING_TYPE: SIGHTING_DEFINITION}).write_bag(folder / "bag", messages)
    return readings


def replayed(folder, *options):
    arguments = ["replay", folder / "bag", "--params", folder / "robot.yaml", "--out", folder / "out", "--no-report"]
    result = CliRunner().invoke(main, [*map(str, arguments), *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return np.genfromtxt(folder / "out/estimate.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")


def one_by_one(robot, readings, arrivals=True):
    tick, estimates = math.ceil(readings[0][2] * RATE), []
    for name, t, received, values in readings:
        while tick / RATE < received:
            estimates.append(robot.estimate(tick / RATE))
            tick += 1
        robot.add(name, t, received=received if arrivals else None, **values)
    return kbf.Trajectory.of(estimates)


def in_bulk(robot, readings):
    logs = defaultdict(list)
    for name, t, received, values in readings:
        logs[name].append(values | {"t": t, "received": received})
    for name, rows in logs.items():
        robot.add_many(name, **{key: np.array([row[key] for row in rows]) for key in rows[0]})
    return robot


def assert_same(trajectory, rows):
    """To the digits that the file has."""
    assert len(trajectory) == len(rows) > 50
    assert trajectory.status.tolist() == rows["status"].tolist()
    for axis in ("t", "x", "y", "z", "roll", "pitch", "yaw", "vx", "vy", "vyaw"):
        np.testing.assert_allclose(getattr(trajectory, axis), rows[axis], rtol=0, atol=1e-6, err_msg=axis)
    for column, (i, j) in {"var_x": (0, 0), "var_yaw": (5, 5), "cov_x_y": (0, 1), "cov_y_yaw": (1, 5)}.items():
        np.testing.assert_allclose(trajectory.covariance[:, i, j], rows[column], rtol=1e-5, atol=1e-12, err_msg=column)


@pytest.mark.parametrize("robot", ROBOTS)
def test_each_way_of_adding_gives_the_rows_of_a_replay(tmp_path, robot):
    readings, rows, file = record(tmp_path, robot), replayed(tmp_path), tmp_path / "robot.yaml"
    assert_same(one_by_one(kbf.Localizer.from_file(file), readings), rows)
    assert_same(one_by_one(kbf.Localizer.from_file(file), readings, arrivals=False), rows)
    assert_same(in_bulk(kbf.Localizer.from_file(file), readings).trajectory(), rows)


@pytest.mark.parametrize("start", [0.0, 1.7e9])
def test_time_may_start_anywhere(tmp_path, start):
    readings, rows = record(tmp_path, "ranges", start), replayed(tmp_path)
    assert_same(one_by_one(kbf.Localizer.from_file(tmp_path / "robot.yaml"), readings, arrivals=False), rows)


@pytest.mark.parametrize("robot", ["ranges", "fixes", "dead reckoning"])
def test_smoothing_gives_the_rows_of_a_smoothed_replay(tmp_path, robot):
    readings, rows = record(tmp_path, robot), replayed(tmp_path, "--smooth")
    live = kbf.Localizer.from_file(tmp_path / "robot.yaml", smooth=True)
    one_by_one(live, readings)
    assert_same(live.smooth(), rows)
    assert_same(in_bulk(kbf.Localizer.from_file(tmp_path / "robot.yaml", smooth=True), readings).smooth(), rows)
