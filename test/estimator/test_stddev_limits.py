"""Past `max_position_stddev` or `max_heading_stddev` the status is `uncertain`."""

import numpy as np
import pytest
from drives import drive, run
from test_absolute import base, with_fixes
from test_faults import said

import kbf_localization as kbf


def statuses(result):
    return np.array([each.status for each in result.estimates])


def position_stddevs(result):
    return np.linalg.eigvalsh(result.covariances[:, :2, :2])[:, 1] ** 0.5


@pytest.mark.parametrize(("given", "limit"), [(None, 1.0), (0.3, 0.3)])
def test_the_status_is_uncertain_just_while_the_position_is(given, limit):
    outage = (("uwb", 10.0, 20.0), ("wheels", 14.0, 20.0))
    result = run(drive("ekf", duration=30.0, dropouts=outage).with_settings(max_position_stddev=given))
    beyond = position_stddevs(result) > limit
    assert beyond.any() and ((statuses(result) == "uncertain") == beyond)[:95].all()
    assert result.localizer.status == "tracking" and not said(result, "uncertain")


def test_with_no_map_only_a_given_limit_holds():
    recording = drive("ekf", range_rate=0.0, imu_rate=0.0)
    result = run(recording)
    assert position_stddevs(result).max() > 1.0 and set(statuses(result)) == {"dead_reckoning"}
    result = run(recording.with_settings(max_heading_stddev=0.05))
    assert result.localizer.status == "uncertain"
    assert "`max_heading_stddev` (0.05 rad)" in said(result, "uncertain")


@pytest.mark.parametrize(
    "robot",
    [
        lambda: with_fixes(base("ekf", duration=40.0), white=1.5, drift=1.5),
        lambda: drive("ekf", duration=20.0, odometry_rate=0.0, imu_rate=0.0, initial_pose=False),
    ],
    ids=["plain GNSS", "a tag with no heading"],
)
def test_the_defaults_do_not_stop_a_healthy_robot(robot):
    assert "uncertain" not in statuses(run(robot()))[10:]


def test_the_api_and_its_smoother_say_so_too():
    robot = kbf.Localizer({"max_position_stddev": 0.2, "sensors": {"wheels": {"kind": "odometry"}}}, smooth=True)
    robot.add_many("wheels", np.arange(0.0, 20.0, 0.1), vx=1.0, vy=0.0, vyaw=0.0)
    for rows in robot.trajectory(np.arange(0.2, 20.0, 0.5)), robot.smooth():
        assert rows[0].status == "dead_reckoning" and rows[-1].status == "uncertain"
