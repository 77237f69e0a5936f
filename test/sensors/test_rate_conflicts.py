"""When two sources of a speed or a turn rate disagree, the others decide, and only the faulty one is named."""

import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from drives import drive, edited, needs_logs, run, with_second
from test_faults import YAW_RATE, changed

from benchmarks.finding import start, ticks
from kbf_localization.cli import main
from kbf_localization.records.measurement import LINEAR, POSITION


def named(recording):
    """The sources of all findings along the way."""
    localizer = start(recording)
    return {each.source for now, _ in ticks(recording, localizer, 2.0) for each in localizer.diagnostics(now).findings}


def twists_only(recording):
    return edited(recording, "wheels", lambda measurement: measurement.put(POSITION, [np.nan] * 3))


def two_odometries(**scenario):
    first, second = (twists_only(drive("ekf", duration=40.0, odometry_rate=hz, **scenario)) for hz in (20.0, 13.0))
    return with_second(first, second, "wheels")


@pytest.mark.parametrize("faulty", ["wheels", "wheels2"])
@pytest.mark.parametrize("fault", [lambda _: 0.0, lambda _: 0.3, lambda v: 0.4 * v], ids=["zero", "stuck", "slow"])
def test_the_ranges_decide_between_two_odometries(faulty, fault):
    recording = changed(two_odometries(), faulty, LINEAR, fault, 20.0)
    assert run(recording).rmse() < 0.1
    assert named(recording) & {"wheels", "wheels2", "imu", "uwb"} == {faulty}


def test_two_odometries_that_nothing_decides_between_are_both_named_and_covered():
    recording = changed(two_odometries(range_rate=0.0), "wheels", LINEAR, lambda v: 0.4 * v, 10.0)
    assert run(recording).nees(after=15.0) < 3.0
    assert named(recording) == {"wheels, wheels2"}


@pytest.mark.parametrize(("factor", "offset"), [(1.8, 0.45), (1.0, -0.3), (3.5, 0.0)])
def test_wheels_that_skid_are_named_and_leave_the_heading_to_the_gyro(factor, offset):
    clean = twists_only(drive("ekf", duration=40.0, range_rate=0.0))
    recording = changed(clean, "wheels", YAW_RATE, lambda rate: factor * rate + offset * (rate != 0.0))
    assert run(recording).yaw_rmse() < run(clean).yaw_rmse() + 0.02
    assert named(recording) == {"wheels"}


@pytest.mark.parametrize(("seed", "drift"), [(1, 0.02), (2, 0.02), (2, -0.02)])
def test_a_gyro_that_warms_up_is_followed(seed, drift):
    def warm(measurement):
        seconds = measurement.stamp - recording.truth[0, 0]
        measurement.put(YAW_RATE, [measurement.values[YAW_RATE] - drift * np.expm1(-seconds / 100.0)])

    recording = drive("ekf", seed, duration=150.0, stop_share=0.0)
    result = run(edited(recording, "imu", warm))
    assert result.yaw_rmse() < 0.05 and result.nees() < 4.0


def test_healthy_rate_sources_are_never_disputed():
    recording = two_odometries()
    localizer = start(recording)
    for _ in ticks(recording, localizer, 10.0):
        assert not [each for each in localizer.bank.gaussian_sum.hypotheses if " over " in each.label]


@needs_logs
def test_a_skid_steered_jackal_ends_where_its_speed_and_gyro_add_up_to(tmp_path):
    bag = Path(os.environ.get("KBF_DATA", "data")) / "jackal/test2.bag"
    output = CliRunner().invoke(main, ["replay", str(bag), "--no-report", "--out", str(tmp_path)]).output
    x, y = np.loadtxt(tmp_path / "trajectory.tum")[-1, 1:3]
    assert np.hypot(x - 2.3, y - 2.7) < 3.0
    assert "/jackal_velocity_controller/odom disagrees with the other sensors on vyaw" in " ".join(output.split())
