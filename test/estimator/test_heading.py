"""A vehicle with an IMU and positions, but no wheels, finds its heading by driving."""

import numpy as np
import pytest
from drives import assert_sound, every_kalman_filter, run, with_sensor
from test_absolute import base, with_fixes, with_poses

POSITIONS = {"gnss": with_fixes, "pose": lambda recording: with_poses(recording, use=("x", "y", "z"))}


def wheelless(filter, motion, kind, **scenario):
    recording = base(filter, odometry_rate=0.0, **scenario).with_settings(motion=motion)
    if motion == "planar":
        recording = with_sensor(recording, "imu", use=("ax", "ay", "vyaw"))
    return POSITIONS[kind](recording)


@every_kalman_filter
@pytest.mark.parametrize("motion", ["planar", "spatial"])
@pytest.mark.parametrize("kind, turn", [("gnss", 2.4), ("gnss", -0.8), ("pose", np.pi)])
def test_driving_shows_the_heading(filter, motion, kind, turn):
    result = run(wheelless(filter, motion, kind, turn=turn, speed=2.5))
    assert_sound(result.estimates)
    assert result.estimates[-1].status == "tracking"
    assert result.rmse(30.0) < 0.8 and result.yaw_rmse(40.0) < 0.15
    assert (np.abs(result.errors[:, 2]) < 4.0 * np.sqrt(result.covariances[:, 2, 2])).all()
    assert len(result.localizer.bank.estimators) == 1


@pytest.mark.parametrize("motion", ["planar", "spatial"])
@pytest.mark.parametrize("kind", POSITIONS)
def test_parked_it_is_initializing(motion, kind):
    result = run(wheelless("ekf", motion, kind, turn=2.0, speed=0.0))
    assert {each.status for each in result.estimates} == {"initializing"}
    assert result.covariances[:, 2, 2].min() > 1.0 and result.rmse() < 1.5
