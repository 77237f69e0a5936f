"""Axes that a message marks as not measured."""

import numpy as np
import pytest
from drives import drive, edited, run, with_second, with_sensor
from test_faults import said

from kbf_localization.records.measurement import ANGULAR, LINEAR, ORIENTATION

VY, VZ, VYAW = LINEAR + 1, LINEAR + 2, ANGULAR + 2


def marked(recording, entries, variance=1e6, value=None, name="wheels"):
    def mark(measurement):
        for entry in entries:
            measurement.put(entry, [measurement.values[entry] if value is None else value], [variance])

    return edited(recording, name, mark)


@pytest.mark.parametrize("variance", [1e3, 1e6, 1e308])
@pytest.mark.parametrize("use", [None, ("vx", "vy", "vyaw")])
def test_a_marked_yaw_rate_of_wheels_serves_where_there_is_no_gyro(variance, use):
    recording = with_sensor(drive("ekf", duration=30.0, imu_rate=0.0, range_rate=0.0), "wheels", use=use)
    result = run(marked(marked(recording, [VYAW], variance), [VY, VZ]))
    assert result.rmse() < 1.5 * run(recording).rmse()
    assert "only while no other sensor" in said(result, "unmeasured_axis")


def test_a_marked_yaw_rate_gives_way_to_a_gyro_and_takes_over_from_it():
    recording = drive("ekf", duration=40.0, range_rate=0.0, dropouts=(("imu", 30.0, 40.0),))
    spoilt = edited(recording, "wheels", lambda m: m.put(VYAW, [m.values[VYAW] + 0.3 * (1 < m.stamp - 1000 < 29)]))
    result = run(marked(spoilt, [VYAW]))
    assert result.yaw_rmse() < 0.15
    assert not said(result, "wheel_slip")


def test_wheels_that_mark_their_zero_sideways_speed_still_go_where_they_point():
    assert run(marked(drive("ekf"), [VY, VZ], value=0.0)).yaw_rmse() < 0.03


@pytest.mark.parametrize(("kind", "value"), [("twist", 0.0), ("twist", None), ("odometry", None), ("odometry", 3.0)])
def test_an_unmeasured_sideways_speed_is_not_taken_for_zero(kind, value):
    recording = with_sensor(drive("ekf", drive="holonomic", bearings=True), "wheels", kind=kind)
    result = run(marked(recording, [VY], value=value))
    assert result.rmse() < 0.15 and result.nees() < 2.0


def test_a_sensor_of_the_sideways_speed_overrules_the_zero():
    recording = drive("ekf", drive="holonomic", duration=30.0, range_rate=0.0)
    both = with_sensor(with_second(marked(recording, [VY], value=0.0), recording, "wheels"), "wheels2", use=("vy",))
    assert run(both).rmse() < 1.5 * run(recording).rmse()


@pytest.mark.parametrize("kind", ["twist", "odometry"])
def test_an_unmeasured_climb_is_not_taken_for_zero(kind):
    recording = drive("ekf", drive="holonomic", duration=10.0, range_rate=0.0, imu_rate=0.0)
    recording = with_sensor(recording.with_settings(motion="spatial"), "wheels", kind=kind)
    assert run(marked(recording, [VZ])).estimates[-1].covariance[14] > 1.0


@pytest.mark.parametrize(("block", "size", "axis"), [(ORIENTATION, 4, "yaw"), (LINEAR, 3, "ax"), (ANGULAR, 3, "vyaw")])
@pytest.mark.parametrize("motion", ["planar", "spatial"])
def test_a_block_that_an_imu_leaves_out_is_named_and_is_no_bad_value(block, size, axis, motion):
    recording = with_sensor(drive("ekf", duration=10.0), "imu", use=("vyaw", "yaw", "ax", "ay"))
    absent = edited(recording.with_settings(motion=motion), "imu", lambda m: m.put(block, [np.nan] * size, [-1, 0, 0]))
    result = run(absent)
    assert f"marks {axis} as not measured" in said(result, "unmeasured_axis")
    assert "not a number" not in result.sensor("imu").dropped
