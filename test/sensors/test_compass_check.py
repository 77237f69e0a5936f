"""An IMU's yaw is held out while the gyro and the wheels contradict it."""

import numpy as np
import pytest
from drives import drive, edited, run, with_sensor
from test_faults import said

from kbf_localization.records.measurement import ORIENTATION
from kbf_localization.simulation.simulator import START


def with_yaw(change, seed=0, motion="planar", wheels=None, **scenario):
    """`change` takes the turn since the start, and the time."""
    recording = drive("ekf", seed, **{"duration": 40.0, "range_rate": 0.0} | scenario).with_settings(motion=motion)
    t, yaws = recording.truth[:, 0], np.unwrap(recording.truth[:, 6])
    rng = np.random.default_rng(seed)

    def edit(m):
        yaw = yaws[0] + change(np.interp(m.stamp, t, yaws) - yaws[0] + rng.normal(0, 0.005), m.stamp - START)
        m.put(ORIENTATION, [0.0, 0.0, np.sin(yaw / 2), np.cos(yaw / 2)])

    recording = with_sensor(edited(recording, "imu", edit), "wheels", use=wheels)
    return with_sensor(recording, "imu", use=("roll", "pitch", "yaw", "vroll", "vpitch", "vyaw"))


FAULTS = {
    "clockwise": (lambda turn, _: -turn, "wrong way"),
    "degrees": (lambda turn, _: np.degrees(turn), "degrees"),
    "stuck": (lambda *_: 0.0, "stays the same"),
    "disturbed": (lambda turn, t: turn + 0.7 * np.clip(t - 20.0, 0.0, 1.0), "steel"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("motion", "seed"), [("planar", 0), ("planar", 1), ("spatial", 2)])
def test_a_faulty_yaw_is_named_and_held_out(fault, motion, seed):
    change, words = FAULTS[fault]
    result = run(with_yaw(change, seed, motion))
    assert said(result, "compass_disagrees").startswith("imu:") and words in said(result, "compass_disagrees")
    healthy = run(with_yaw(lambda turn, _: turn, seed, motion))
    assert result.yaw_rmse() < healthy.yaw_rmse() + 0.05
    assert result.nees() < healthy.nees() + 1.0


def test_the_yaw_serves_again_when_a_disturbance_has_passed():
    result = run(with_yaw(lambda turn, t: turn + 0.7 * (15 < t < 20)))
    assert not said(result, "compass_disagrees")
    assert result.sensor("imu").dropped["held out"] == pytest.approx(5 * 40, abs=20)


def test_the_yaw_of_an_imu_that_restarts_is_taken_afresh():
    result = run(with_yaw(lambda turn, t: turn + 2.0 * (t > 5), duration=60.0))
    assert not said(result, "compass_disagrees")
    assert result.yaw_rmse() < 0.15


@pytest.mark.parametrize("fault", ["clockwise", "disturbed"])
def test_against_one_witness_both_are_named_and_the_covariance_covers_both(fault):
    recording = with_sensor(with_yaw(FAULTS[fault][0]), "imu", use=("yaw",))
    result = run(recording)
    assert "imu and the yaw rate on odom" in said(result, "compass_undecided")
    assert (result.errors[:, 2] ** 2 / result.covariances[:, 2, 2] > 25.0).mean() < 0.03


def test_a_healthy_yaw_raises_nothing_even_across_a_gap():
    recording = with_yaw(lambda turn, _: turn + 0.04 * np.sin(turn), dropouts=(("imu", 10.0, 20.0),))
    result = run(recording)
    assert "held out" not in result.sensor("imu").dropped and len(result.localizer.bank.estimators) == 1
