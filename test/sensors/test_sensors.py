"""Every filter on every kind of robot."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from drives import assert_sound, difference, drive, edited, empty_twist, every_filter, run, with_second, with_sensor
from transforms3d.euler import euler2quat, quat2euler

from kbf_localization.records.measurement import LINEAR, ORIENTATION, POSITION

pytestmark = every_filter
KINDS = ("imu", "odometry", "range")


def assert_tracks(result):
    assert_sound(result.estimates)
    assert result.rmse() < 0.12
    assert result.yaw_rmse() < 0.05
    assert result.nees() < 3.0


def assert_smooth(result):
    """The local pose moves, from one estimate to the next, as far as the robot did."""
    local, true = (difference(poses[1:], poses[:-1]) for poses in (result.local_poses, result.true_poses))
    steady = result.since(1.0)[1:]
    assert abs(np.hypot(*local[:, :2].T) - np.hypot(*true[:, :2].T))[steady].max() < 0.03
    assert abs(local[:, 2] - true[:, 2])[steady].max() < 0.03


@pytest.mark.parametrize("variance", [1e308, -1.0, np.nan])
def test_variances_of_unused_axes_do_not_count(filter, variance):
    def spoil(measurement):
        unused = slice(LINEAR + 2, LINEAR + 5)  # vz, and the rates of roll and pitch
        measurement.put(unused.start, measurement.values[unused], [variance] * 3)

    recording = drive(filter, duration=10.0)
    assert np.array_equal(run(edited(recording, "wheels", spoil)).local_poses, run(recording).local_poses)


@pytest.mark.parametrize("kinds", [each for n in (1, 2, 3) for each in combinations(KINDS, n)], ids="+".join)
def test_any_subset_of_sensors_works(filter, kinds):
    result = run(drive(filter, **{f"{kind}_rate": 0.0 for kind in KINDS if kind not in kinds}))
    assert_sound(result.estimates)
    assert result.estimates[-1].status == ("tracking" if "range" in kinds else "dead_reckoning")
    assert result.nees() < 4.0
    if "range" in kinds:
        assert result.rmse() < (0.12 if "odometry" in kinds else 0.3)
    elif "odometry" in kinds:
        assert result.rmse() < 4.0
    else:
        assert result.yaw_rmse() < 0.5


@pytest.mark.parametrize(("name", "other"), [("imu", {"imu_rate": 33.0}), ("wheels", {"odometry_rate": 13.0})])
def test_a_second_sensor_of_a_kind_is_fused_and_takes_over(filter, name, other):
    first = drive(filter, dropouts=((name, 40.0, 60.0),))
    result = run(with_second(first, drive(filter, gyro_bias=0.01, speed_scale=0.04, **other), name))
    assert_tracks(result)
    assert result.sensor(f"{name}2").fused > 0.98 * result.sensor(f"{name}2").received


@pytest.mark.parametrize("kind", ["differential", "ackermann", "holonomic"])
def test_each_drive_is_tracked(filter, kind):
    assert_tracks(run(drive(filter, drive=kind)))


@pytest.mark.parametrize(
    "use", [("vyaw", "ax", "ay"), ("vyaw", "yaw"), ("yaw",), ("vyaw", "ax", "ay", "yaw")], ids="+".join
)
@pytest.mark.parametrize(
    "mount", [(0.3, -0.2, 0.1, np.pi, 0.0, 0.0), (0.0, 0.1, 0.1, 1.2, -0.5, 2.0)], ids=["upside-down", "askew"]
)
def test_an_imu_may_be_mounted_any_way(filter, use, mount):
    result = run(with_sensor(drive(filter, imu_mount=mount), "imu", use=use))
    assert_tracks(result)
    assert result.sensor("imu").fused > 0.98 * result.sensor("imu").received


@pytest.mark.parametrize("bearings", [False, True])
def test_a_tag_off_centre_does_not_move_a_spinning_base(filter, bearings):
    recording = drive(filter, 1, range_mount=(0.8, -0.5, 1.0, 0.0, 0.0, 1.0), bearings=bearings, stop_share=1.0)
    result = run(recording)
    steps = np.diff(result.true_poses, axis=0)
    spinning = (np.hypot(*steps[:, :2].T) < 0.01) & (abs(steps[:, 2]) > 0.05)
    assert spinning.sum() > 5
    assert np.hypot(*result.errors[1:, :2][spinning].T).max() < 0.25
    assert_tracks(result)


@pytest.mark.parametrize("yaw", [0.5, np.pi / 2, np.pi])
@pytest.mark.parametrize("edit", [lambda _: None, empty_twist], ids=["twist", "pose"])
def test_odometry_may_be_of_a_frame_that_is_yawed_and_off_centre(filter, yaw, edit):
    assert_tracks(run(edited(drive(filter, odometry_mount=(0.3, 0.1, 0.0, 0.0, 0.0, yaw)), "wheels", edit)))


def test_an_empty_twist_is_taken_from_the_poses(filter):
    recording = drive(filter, range_rate=0.0)
    from_poses, from_twists = run(edited(recording, "wheels", empty_twist)), run(recording)
    assert abs(difference(from_poses.poses, from_twists.poses)).max() < 0.2


@pytest.mark.parametrize("exactly_zero", [True, False])
def test_an_odometry_reset_moves_nothing(filter, exactly_zero):
    recording = edited(drive(filter), "wheels", empty_twist)
    wheels = [each for each in recording.measurements if each.sensor == 0]
    origin, yaw = wheels[600].values[POSITION:ORIENTATION], yaw_of(wheels[600])
    for each in wheels[600 if exactly_zero else 601 :]:
        place = complex(*np.subtract(each.values[POSITION:ORIENTATION], origin)[:2]) * np.exp(-1j * yaw)
        each.put(POSITION, [place.real, place.imag, 0.0, *np.roll(euler2quat(0.0, 0.0, yaw_of(each) - yaw), -1)])
    result = run(recording, rate=20.0)
    assert_tracks(result)
    assert_smooth(result)
    assert 1 <= sum(result.sensor("wheels").dropped.values()) <= 3


def yaw_of(measurement):
    return quat2euler(np.roll(measurement.values[ORIENTATION:], 1))[2]


@pytest.mark.parametrize("quiet", [True, False], ids=["encoders", "jitter"])
def test_ten_minutes_of_standstill_hold_the_pose(filter, quiet):
    rates = {"imu_rate": 20.0, "odometry_rate": 10.0, "range_rate": 0.0, "truth_rate": 1.0}
    noise = {"quiet_at_rest": quiet, "speed_noise": 0.005, "yaw_rate_noise": 0.005, "gyro_bias": 0.02}
    recording = drive(filter, duration=600.0, speed=0.0, **rates, **noise)
    result = run(recording, rate=0.5)
    assert_sound(result.estimates)
    assert abs(difference(result.poses[2:], result.poses[2])).max() < 0.01
    bias = result.sensor("imu").calibration["gyro_bias"]
    assert bias.learned and bias.value == pytest.approx(recording.calibration["gyro_bias"], abs=5e-4)


def test_the_local_pose_never_jumps(filter):
    recording = drive(filter, dropouts=(("uwb", 0.0, 30.0),), range_latency=0.3, initial_pose_stddev=(0.5, 0.5, 0.1))
    result = run(recording, rate=20.0)
    assert np.hypot(*np.diff(result.errors[:, :2], axis=0).T).max() > 0.2
    assert_smooth(result)


@pytest.mark.parametrize("command", ["set_pose", "search"])
def test_the_local_pose_outlasts_a_new_map_pose(filter, command):
    recording = drive(filter, duration=30.0)
    localizer = run(replace(recording, measurements=recording.measurements[:-100])).localizer
    before = localizer.estimate(recording.measurements[-101].received).local_pose
    getattr(localizer, command)(*{"set_pose": [(3.0, 4.0, 1.0), np.eye(3)], "search": []}[command])
    for each in recording.measurements[-100:]:
        localizer.add(each)
    after = localizer.estimate(each.received).local_pose
    assert np.hypot(*before[:2]) > 3.0
    assert np.hypot(*np.subtract(after, before)[:2]) < 2.0
