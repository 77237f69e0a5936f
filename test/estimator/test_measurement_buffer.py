"""Neither the order of arrival nor the asking for estimates leaves a trace."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from drives import FILTERS, drive, edited, empty_twist, every_filter, numbers, run, with_second, with_sensor
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from test_absolute import added, alone, base, twists, with_fixes, with_poses
from test_absolute_faults import during, moved_by, slipping
from test_compass_check import with_yaw
from test_delays import restamped
from test_faults import YAW_RATE, changed, with_x_and_y_swapped
from test_gaussian_sum import untold, upside_down

from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import POSITION
from kbf_localization.settings.schema import SensorSettings
from kbf_localization.simulation.recording import in_arrival_order

ROBOTS = {
    "usual": lambda filter: drive(filter, duration=15.0),
    "equal-stamps": lambda filter: drive(filter, duration=15.0, jitter=0.0),
    "bearings": lambda filter: drive(filter, duration=15.0, bearings=True, blocked=0.2),
    "evicted-slots": lambda filter: drive(filter, duration=6.0, anchors=40),
    "standstill": lambda filter: drive(filter, duration=15.0, speed=0.0, quiet_at_rest=False),
    "stop-and-go": lambda filter: drive(filter, duration=30.0, stop_share=1.0, hall=(8.0, 8.0)),
    "pose-differences": lambda filter: edited(drive(filter, duration=15.0), "wheels", empty_twist),
    "whole-imu": lambda filter: with_sensor(drive(filter, duration=15.0), "imu", use=("vyaw", "ax", "ay", "yaw")),
    "no-start-pose": lambda filter: drive(filter, duration=15.0, initial_pose=False),
}


def commanded():
    recording = base("ekf", duration=15.0)
    return with_fixes(added(alone(recording), "command", twists(recording)))


def with_twists():
    recording = base("ekf", duration=15.0, dropouts=(("wheels", 5.0, 9.0),))
    return added(recording, "twist", twists(base("ekf", duration=15.0, odometry_rate=13.0)))


def with_two_odometries():
    dropouts = tuple(("wheels", start, start + 1.0) for start in (2.0, 5.0, 8.0, 11.0))
    return with_second(drive("ekf", duration=15.0, dropouts=dropouts), drive("ekf", duration=15.0), "wheels")


def mapping(**scenario):
    recording = drive("ekf", duration=25.0, **scenario).with_settings(map_landmarks=True)
    return replace(recording, landmarks=Landmarks())


OTHERS = {
    "poses": lambda _: with_poses(base("ekf", duration=15.0)),
    "differential-poses": lambda _: with_poses(base("ekf", duration=15.0), noise=1e-3, differential=True),
    "fixes": lambda _: with_fixes(base("ekf", duration=15.0, turn=2.0), shift=lambda t: 20.0 * (t > 9)),
    "spatial-fixes": lambda _: with_fixes(base("ekf", duration=15.0).with_settings(motion="spatial")),
    "early-ranges": lambda _: restamped(drive("ekf", duration=15.0), "uwb", -1.2),
    "late-poses": lambda _: restamped(with_poses(base("ekf", duration=15.0)), "pose", 0.7),
    "reversed-twist": lambda _: changed(drive("ekf", duration=15.0), "wheels", 0, np.negative),
    "clockwise-yaw": lambda _: with_sensor(with_yaw(lambda turn, _: -turn, duration=15.0), "imu", use=("yaw",)),
    "loop-closure": lambda _: during(
        with_poses(base("ekf", duration=15.0)), "pose", 7.0, 99.0, moved_by(POSITION, 2.0)
    ),
    "slip": lambda _: slipping(with_poses(base("ekf", duration=15.0)), 6.0, 10.0, 0, 0.5),
    "commands": lambda _: commanded(),
    "twists": lambda _: with_twists(),
    "two-odometries": lambda _: with_two_odometries(),
    "garbage-speeds": lambda _: changed(with_two_odometries(), "wheels2", 0, lambda v: v if v * 1e4 % 1 < 0.9 else 99),
    "wrong-sign": lambda _: changed(drive("ekf", duration=15.0), "imu", YAW_RATE, np.negative),
    "flight": lambda _: upside_down(untold(duration=15.0)),
    "mirrored-map": lambda _: with_x_and_y_swapped(drive("ekf", duration=40.0, initial_pose=False)),
    "mapping-by-ranges": lambda _: mapping(),
    "mapping-by-bearings": lambda _: mapping(bearings=True),
    "mapping-without-ids": lambda _: mapping(bearings=True, ids=False),
}
every_robot = pytest.mark.parametrize(("filter", "robot"), [*product(FILTERS, ROBOTS), *product(["ekf"], OTHERS)])


def arriving(recording, latencies):
    measurements = [each.copy() for each in recording.measurements]
    for each, latency in zip(measurements, latencies, strict=True):
        each.received = each.stamp + latency
    return replace(recording, measurements=in_arrival_order(measurements))


def ending(result):
    """All that the filter holds once every measurement has arrived."""
    localizer = result.localizer
    estimate = localizer.estimate(result.recording.truth[-1, 0] + 2.0)
    assert estimate is not None, localizer.status
    learned = [(each.noise, each.calibration) for each in localizer.diagnostics(estimate.stamp).sensors]
    states = [(each.state.x.tolist(), each.state.P.tolist()) for each in localizer.bank.estimators]
    return numbers(estimate).tolist(), states, learned


@cache
def in_order(robot, filter):
    recording = (ROBOTS | OTHERS)[robot](filter)
    return recording, ending(run(arriving(recording, np.zeros(len(recording.measurements)))))


@every_robot
@settings(max_examples=4, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(seed=st.integers(0, 2**32), latest=st.floats(0.05, 1.9), share=st.sampled_from([0.3, 0.02, 1.0]))
def test_shuffled_arrival_ends_in_the_state_of_arrival_in_order(filter, robot, seed, latest, share):
    recording, expected = in_order(robot, filter)
    rng, count = np.random.default_rng(seed), len(recording.measurements)
    latencies = rng.uniform(0.0, latest, count) * (rng.random(count) < share)
    same = ending(run(arriving(recording, latencies))) == expected
    assert same


@every_filter
def test_a_measurement_older_than_the_window_is_dropped_and_counted(filter):
    recording = drive(filter, duration=15.0)
    late = next(each for each in recording.measurements if each.landmark and each.stamp > recording.truth[0, 0] + 5)
    rest = replace(recording, measurements=[each for each in recording.measurements if each is not late])
    late.received += recording.settings.rewind_window + 0.5
    result, without = run(replace(rest, measurements=in_arrival_order(rest.measurements, [late]))), run(rest)
    assert result.sensor("uwb").dropped["older than the rewind window"] == 1
    assert result.sensor("uwb").received == without.sensor("uwb").received + 1
    assert ending(result) == ending(without)


@every_filter
def test_a_measurement_that_is_fused_again_is_counted_once(filter):
    result = run(drive(filter, duration=15.0, range_latency=0.5))
    for number, name in enumerate(("wheels", "imu", "uwb")):
        sensor, sent = result.sensor(name), sum(each.sensor == number for each in result.recording.measurements)
        assert sensor.received == sensor.fused + sum(sensor.dropped.values()) == sent


def test_the_robots_have_every_kind_of_sensor():
    kinds = {each.kind for robot in OTHERS for each in in_order(robot, "ekf")[0].settings.sensors}
    assert kinds == set(SensorSettings.__dataclass_fields__["kind"].metadata["choices"])


@every_robot
def test_asking_for_estimates_changes_nothing(filter, robot):
    recording, _ = in_order(robot, filter)
    same = ending(run(recording, rate=47.0)) == ending(run(recording, rate=1e-3))
    assert same
