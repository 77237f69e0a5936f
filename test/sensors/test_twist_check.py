"""An odometry message's pose checks its twist, and wheels have no speed that they do not state."""

from functools import cache

import numpy as np
import pytest
from drives import drive, edited, run, with_second, with_sensor
from test_faults import said

from kbf_localization.records.measurement import ANGULAR, LINEAR, ORIENTATION, POSITION
from kbf_localization.simulation.simulator import START


@cache
def mapless(seed=0, **scenario):
    return drive("ekf", seed, **{"duration": 40.0, "range_rate": 0.0, "drive": "holonomic"} | scenario)


def findings(result):
    return result.localizer.findings(result.recording.measurements[-1].received)


def velocity(change, after=0.0):
    def edit(m):
        if m.stamp >= START + after:
            spoilt = change(complex(*m.values[:2]), complex(*m.values[ORIENTATION + 3 : ORIENTATION + 1 : -1]) ** 2)
            m.put(LINEAR, [spoilt.real, spoilt.imag])

    return edit


SPOILT_TWISTS = {
    "odom frame": (velocity(lambda v, facing: v * facing), "wrong_frame"),
    "no sign": (velocity(lambda v, _: complex(abs(v.real), abs(v.imag))), "wrong_sign"),
    "reversed": (velocity(lambda v, _: -v), "wrong_sign"),
    "km/h": (velocity(lambda v, _: 3.6 * v), "wrong_units"),
    "cm/s": (velocity(lambda v, _: 100 * v), "wrong_units"),
    "mm/s": (velocity(lambda v, _: 1000 * v), "wrong_units"),
    "a step": (velocity(lambda v, _: v / 20), "wrong_units"),
    "frozen": (velocity(lambda *_: 0.6 + 0.1j, 15.0), "frozen_twist"),
    "deg/s": (lambda m: m.put(ANGULAR + 2, [np.degrees(m.values[ANGULAR + 2])]), "wrong_units"),
}


@pytest.mark.parametrize("fault", SPOILT_TWISTS)
@pytest.mark.parametrize("seed", range(2))
def test_a_spoilt_twist_is_named_and_the_pose_serves_instead(fault, seed):
    (spoil, code), recording = SPOILT_TWISTS[fault], mapless(seed)
    result = run(edited(recording, "wheels", spoil))
    assert said(result, code).startswith("wheels:")
    assert result.rmse() < run(recording).rmse() + 1.0
    assert result.nees(after=20.0) < 3.0


def position(change, after=3.0):
    """By then the base has moved, and its twist is no longer taken for an empty one."""

    def edit(m):
        if m.stamp > START + after:
            spoilt = change(complex(*m.values[POSITION : POSITION + 2]), m.stamp - START)
            m.put(POSITION, [spoilt.real, spoilt.imag])

    return edit


def jitter(t):
    return complex(*np.random.default_rng(int(t * 1e3)).normal(0.0, 0.03, 2))


SPOILT_POSES = {
    "empty": lambda m: m.put(POSITION, [0, 0, 0, 0, 0, 0, 1]),
    "all zero": lambda m: m.put(POSITION, [0] * 7),
    "no orientation": lambda m: m.put(ORIENTATION, [0, 0, 0, 1]),
    "absurd": position(lambda p, t: 1e256 if t % 5 < 0.5 else p),
    "frozen": position(lambda p, t: 3 + 2j if t > 10 else p),
    "resets": position(lambda p, t: p - (9 + 4j) * (t // 7)),
    "corrected in steps": position(lambda p, t: p + 3 * jitter(t // 1)),
    "corrected smoothly": position(lambda p, t: p + 0.3 * (t // 6 + min(t % 6, 1.0))),
    "jitters": position(lambda p, t: p + jitter(t)),
    "turned": position(lambda p, _: p * 1j, 0.0),
    "in mm": position(lambda p, _: p * 1000),
}


@pytest.mark.parametrize("fault", SPOILT_POSES)
@pytest.mark.parametrize("base", ["differential", "holonomic"])
def test_a_spoilt_pose_does_not_condemn_a_good_twist(fault, base):
    recording = mapless(1, drive=base, stop_share=0.6)
    assert run(edited(recording, "wheels", SPOILT_POSES[fault])).poses.tolist() == run(recording).poses.tolist()


@pytest.mark.parametrize("motion", ["planar", "spatial"])
def test_wheels_that_state_no_sideways_or_vertical_speed_have_none(motion):
    recording = mapless(drive="differential").with_settings(motion=motion)
    result, stated = run(with_sensor(recording, "wheels", use=("vx", "vyaw"))), run(recording)
    assert result.rmse() < 1.2 * stated.rmse()
    assert np.trace(result.covariances[-1]) < 1.2 * np.trace(stated.covariances[-1])
    assert abs(result.estimates[-1].pose[2]) < abs(stated.estimates[-1].pose[2]) + 0.1
    assert findings(result) == []


def test_a_sideways_speed_that_another_sensor_measures_is_not_zero():
    flat = with_sensor(edited(mapless(), "wheels", lambda m: m.put(LINEAR + 1, [0.0])), "wheels", use=("vx", "vyaw"))
    both = with_sensor(with_second(flat, mapless(), "wheels"), "wheels2", use=("vy",))
    assert run(both).rmse() < 1.5 * run(mapless()).rmse()


def test_a_sideways_speed_that_is_left_out_but_not_zero_stays_unknown():
    assert run(with_sensor(mapless(), "wheels", use=("vx", "vyaw"))).nees() < 2.0
