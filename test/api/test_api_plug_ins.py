"""Kinds from other packages, through the Python API."""

import numpy as np
import pytest

import kbf_localization as kbf
from kbf_localization.registry import KINDS, Kind


class Speedometer:
    def predict(self, state):
        return state.vx


class Doppler(Speedometer):
    def measure(self, speeds):
        return np.nanmedian(speeds)


@pytest.fixture
def robot(monkeypatch):
    speed = {"values": ("speed",), "noise": {"speed": 0.02}}
    monkeypatch.setitem(KINDS, "speedometer", Kind(model=Speedometer, **speed))
    monkeypatch.setitem(KINDS, "doppler", Kind(model=Doppler, array="speeds", **speed))
    sensors = {"gyro": {"kind": "imu"}, "dial": {"kind": "speedometer"}, "radar": {"kind": "doppler"}}
    return kbf.Localizer({"sensors": sensors}, smooth=True)


@pytest.mark.parametrize(
    ("sensor", "values"),
    [
        ("dial", {"speed": 0.5, "speed_variance": 1e-4}),
        ("radar", {"speeds": np.tile([0.4, 0.5, np.nan, 9.0], (101, 1))}),
        ("radar", {"speeds": [[0.5] * (1 + row % 3) for row in range(101)]}),
    ],
)
def test_values_and_arrays_are_fused_and_smoothed(robot, sensor, values):
    t = np.linspace(0.0, 4.0, 101)
    robot.add_many("gyro", t, vyaw=0.0)
    robot.add_many(sensor, t, **values)
    for trajectory in robot.trajectory(), robot.smooth():
        assert (trajectory.x[-1], trajectory.vx[-1]) == pytest.approx((2.0, 0.5), abs=0.05)


def test_the_caller_may_reuse_its_array(robot):
    speeds = np.full(5, 0.5)
    robot.add("radar", 0.0, speeds=speeds)
    speeds[:] = 0.0
    assert robot.estimate(0.0).vx == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("speeds", [0.5, "fast", [[0.5], [0.5]], [[0.5], [0.5, 0.5]], [None]])
def test_an_array_is_a_flat_list_of_numbers(robot, speeds):
    with pytest.raises(kbf.InputError, match=r"radar: speeds: .* is not a list of numbers"):
        robot.add("radar", 0.0, speeds=speeds)
