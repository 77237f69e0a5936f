"""On robots, layouts, rates and faults drawn at random, the estimate is never far wrong while it claims to be sure.

`KBF_DRAWS=1000 pytest test/estimator/test_honesty.py` is a long run, with fresh draws each time.
"""

import os
from dataclasses import replace

import numpy as np
import pytest
from drives import edited, run, with_sensor
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from test_absolute import with_fixes, with_poses
from test_delays import restamped
from test_faults import changed
from test_twist_check import SPOILT_TWISTS

from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import ANGULAR, LINEAR, POSITION, RANGE
from kbf_localization.simulation import Scenario, simulate
from kbf_localization.simulation.simulator import START

DRAWS = int(os.environ.get("KBF_DRAWS", 0))
DURATION, RATE = 40.0, 5.0
FAR = (0.5, np.radians(5.0))  # m and rad
SURE = 5.0**2  # squared standard deviations
GRACE = 5.0  # s in all, since a fault takes a while to show; without one it is a fifth of that


def frozen(recording, name, after):
    held = []

    def edit(m):
        if after < m.stamp - START < after + 15.0:
            held.append(m.values[POSITION:])
            m.put(POSITION, held[0])

    return edited(recording, name, edit)


def slipping(recording, after):
    """The wheels' pose is left empty, or it would give them away."""
    spinning = changed(recording, "wheels", LINEAR, lambda v: v + 0.5, after)
    gripping = changed(spinning, "wheels", LINEAR, lambda v: v - 0.5, after + 5.0)
    return edited(gripping, "wheels", lambda m: m.put(POSITION, [0, 0, 0, 0, 0, 0, 1]))


def silent(recording, name, after):
    number = [each.name for each in recording.settings.sensors].index(name)
    heard = [m for m in recording.measurements if m.sensor != number or not after < m.stamp - START < after + 10.0]
    return replace(recording, measurements=heard)


# By the sensor that each spoils. One takes the recording and the time at which it may begin.
FAULTS = {
    "wheels": {
        "silent": lambda r, t: silent(r, "wheels", t),
        "no vy": lambda r, _: with_sensor(r, "wheels", use=("vx", "vyaw")),
        **{name: lambda r, _, edit=edit: edited(r, "wheels", edit) for name, (edit, _) in SPOILT_TWISTS.items()},
    },
    "imu": {
        "silent": lambda r, t: silent(r, "imu", t),
        "deg/s": lambda r, _: changed(r, "imu", ANGULAR + 2, np.degrees),
        "reversed": lambda r, _: changed(r, "imu", ANGULAR + 2, np.negative),
        "frozen": lambda r, t: changed(r, "imu", ANGULAR + 2, lambda _: 0.01, t),
    },
    "uwb": {
        "silent": lambda r, t: silent(r, "uwb", t),
        "one long": lambda r, t: changed(r, "uwb", RANGE, lambda v: v + 1.0, t, "A1"),
        "one frozen": lambda r, t: changed(r, "uwb", RANGE, lambda _: 7.5, t, "A2"),
        "early": lambda r, _: restamped(r, "uwb", -0.8),
        "wheels slip": slipping,
    },
    "pose": {"frozen": lambda r, t: frozen(r, "pose", t), "wheels slip": slipping},
    "gnss": {"frozen": lambda r, t: frozen(r, "gnss", t), "silent": lambda r, t: silent(r, "gnss", t)},
}


@st.composite
def robots(draw):
    """A scenario with its seed, the filter, what ties it to the map, and a fault."""
    rng = draw(st.randoms(use_true_random=True))  # or a short run would try small changes of a few robots

    def pick(*choices):
        return rng.choice(choices)

    tie = pick("uwb", "gnss", "pose", None, "uwb")
    scenario = {
        "drive": pick("differential", "ackermann", "holonomic"),
        "speed": pick(1.2, 0.4, 2.0),
        "hall": pick((20.0, 14.0), (12.0, 10.0), (40.0, 25.0)),
        "odometry_rate": pick(20.0, 10.0, 50.0),
        "imu_rate": pick(40.0, 0.0, 100.0),
        "covariances": pick(True, False),
        "loss": pick(0.0, 0.05),
        "range_rate": 0.0,
    }
    if tie == "uwb":
        scenario |= {
            "anchors": rng.randint(4, 10),
            "range_rate": pick(20.0, 8.0, 50.0),
            "range_noise": pick(0.1, 0.03, 0.2),
            "blocked": pick(0.0, 0.1, 0.3),
            "initial_pose": pick(True, False),
        }
    sensors = ["wheels"] + ["imu"] * bool(scenario["imu_rate"]) + [tie] * bool(tie)
    sensor = pick(*sensors, None)
    fault = sensor and (sensor, pick(*FAULTS[sensor]), pick(15.0, 5.0, 25.0))
    return scenario, rng.randrange(2**16), pick("ekf", "ukf"), tie, fault


def record(scenario, seed, filter, tie, fault):
    recording = simulate(Scenario(duration=DURATION, **scenario), seed).with_settings(filter=filter)
    if tie in ("gnss", "pose"):
        recording = replace(recording.with_settings(initial_pose=None), landmarks=Landmarks())
        recording = with_fixes(recording, seed) if tie == "gnss" else with_poses(recording)
    return FAULTS[fault[0]][fault[1]](recording, fault[2]) if fault else recording


def seconds_confidently_wrong(recording):
    result = run(recording, RATE)
    shift, turn, covariances = result.errors[:, :2], result.errors[:, 2], result.covariances
    squares = np.sum(shift * np.linalg.solve(covariances[:, :2, :2], shift[..., None])[..., 0], axis=1)
    wrong = (np.linalg.norm(shift, axis=1) > FAR[0]) & (squares > SURE)
    wrong |= (abs(turn) > FAR[1]) & (turn**2 > SURE * covariances[:, 2, 2])
    return np.sum(wrong & [each.status != "lost" for each in result.estimates]) / RATE


@pytest.mark.xfail(not DRAWS, reason="a few robots are still wrong for longer than the grace", strict=True)
@settings(max_examples=DRAWS or 60, derandomize=not DRAWS, deadline=None, database=None, phases=[Phase.generate])
@given(robots())
def test_it_is_never_far_wrong_while_it_claims_to_be_sure(robot):
    assert seconds_confidently_wrong(record(*robot)) <= (GRACE if robot[-1] else GRACE / 5), robot
