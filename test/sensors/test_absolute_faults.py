"""Fixes and poses that step, freeze or drift away from the odometry."""

from dataclasses import replace

import numpy as np
import pytest
from drives import Run, drive, edited, every_filter, every_kalman_filter, run
from test_absolute import base, with_fixes, with_poses

from benchmarks.finding import start, ticks
from benchmarks.spatial import smoothed
from kbf_localization.records.measurement import LINEAR, POSITION

UNSURE = ("unknown_heading", "uncertain")  # neither blames a sensor


def watched(recording):
    """The run, and the sources and codes of all that was ever said in it."""
    localizer, estimates, said = start(recording), [], set()
    for now, estimate in ticks(recording, localizer, 5.0):
        estimates += [estimate] if estimate else []
        said |= {(each.source, each.code) for each in localizer.findings(now) if each.code not in UNSURE}
    return Run(recording, localizer, estimates), said


def during(recording, name, begins, ends, edit):
    first = recording.truth[0, 0]
    return edited(recording, name, lambda each: edit(each) if begins <= each.stamp - first < ends else None)


def moved_by(entry, change):
    return lambda each: each.put(entry, [each.values[entry] + change])


def slipping(recording, begins, ends, entry, speed):
    """The messages have no pose, which would show their twist to be wrong."""
    bare = edited(recording, "wheels", lambda each: each.put(POSITION, [np.nan] * 7))
    return during(bare, "wheels", begins, ends, moved_by(LINEAR + entry, speed))


def seconds_wrong(result, after=15.0):
    """Spent more than five standard deviations from the truth."""
    errors, covariances = result.errors[result.since(after), :2], result.covariances[result.since(after), :2, :2]
    return 0.2 * np.sum(np.sum(errors * np.linalg.solve(covariances, errors[..., None])[..., 0], axis=1) > 25.0)


@pytest.mark.parametrize(
    ("filter", "size", "seconds"),
    [("ekf", 20.0, 1.0), ("ekf", 3.0, 12.0), ("ukf", -8.0, 20.0), ("particle", 20.0, 8.0)],
)
def test_a_reflection_is_not_followed(filter, size, seconds):
    result, said = watched(with_fixes(base(filter), shift=lambda t: size * (25 < t < 25 + seconds)))
    assert result.rmse(20.0) < 0.7 and result.sensor("gnss").dropped["outlier"] >= 4
    assert said == ({("gnss", "pose_jumped")} if seconds > 2.0 else set())
    assert result.covariances[-1, 0, 0] < 0.5**2


@every_filter
def test_a_lasting_jump_of_the_fixes_is_covered_and_then_followed(filter):
    result, said = watched(with_fixes(base(filter, duration=85.0), shift=lambda t: 20.0 * (t < 25)))
    assert seconds_wrong(result, 25.5) == 0.0
    assert result.rmse(70.0) < 0.8 and result.yaw_rmse(45.0) < 0.1
    assert said == {("gnss", "pose_jumped")}


@every_kalman_filter
@pytest.mark.parametrize("motion", ["planar", "spatial"])
def test_a_loop_closure_is_followed_within_seconds(filter, motion):
    recording = with_poses(base(filter, duration=30.0)).with_settings(motion=motion)
    result, said = watched(during(recording, "pose", 0.0, 15.0, moved_by(POSITION, 2.0)))
    assert seconds_wrong(result, 15.5) == 0.0 and result.rmse(20.0) < 0.05
    assert said == {("pose", "pose_jumped")}


@pytest.mark.parametrize("turn", [0.0, 1.0, 3.0])
def test_a_carried_base_finds_its_place_and_heading_from_fixes(turn):
    before, after = (with_fixes(base("ekf", turn=each, duration=100.0, stop_share=0.0)) for each in (turn, 0.0))
    if not turn:
        before = with_fixes(base("ekf", duration=100.0, stop_share=0.0), shift=lambda _: 6.0)
    at = after.truth[0, 0] + 25.0
    joined = [old if old.stamp < at else new for old, new in zip(before.measurements, after.measurements, strict=True)]
    result, _ = watched(replace(after, measurements=joined))
    healthy = run(after)
    assert result.rmse(80.0) < healthy.rmse(80.0) + 0.3 and result.yaw_rmse(80.0) < healthy.yaw_rmse(80.0) + 0.03


def test_a_sensor_that_others_contradict_is_never_followed():
    result, said = watched(during(with_poses(drive("ekf", duration=40.0)), "pose", 15.0, 99.0, moved_by(POSITION, 2.0)))
    assert result.rmse() < 0.06 and said == {("pose", "pose_jumped")}


@every_kalman_filter
@pytest.mark.parametrize(("name", "limit"), [("gnss", 0.8), ("pose", 0.2)])
def test_a_frozen_reading_is_named_and_ignored(filter, name, limit):
    recording, held = (with_fixes if name == "gnss" else with_poses)(base(filter, stop_share=0.0)), []

    def freeze(each):
        held.append(each.values[POSITION : POSITION + 7])
        each.put(POSITION, held[0])

    result, said = watched(during(recording, name, 30.0, 50.0, freeze))
    assert result.rmse(20.0) < limit and seconds_wrong(result) == 0.0
    assert said == {(name, "frozen_pose")} and result.estimates[-1].status == "tracking"


@pytest.mark.parametrize(("filter", "entry", "speed"), [("ekf", 0, 1.0), ("ukf", 0, -0.5), ("particle", 1, 0.5)])
@pytest.mark.parametrize(("name", "limit"), [("gnss", 0.8), ("pose", 0.15), ("uwb", 0.15)])
def test_slip_names_the_wheels_alone(filter, entry, speed, name, limit):
    recording = drive(filter) if name == "uwb" else (with_fixes if name == "gnss" else with_poses)(base(filter))
    result, said = watched(slipping(recording, 25.0, 40.0, entry, speed))
    assert result.rmse(20.0) < limit and seconds_wrong(result) < 1.5
    assert said == {("wheels", "wheel_slip")}
    assert not result.localizer.estimator.motion.slip.slipping


@pytest.mark.parametrize(("white", "drift"), [(0.4, 0.1), (0.01, 0.5)])
def test_healthy_fixes_get_no_warning_while_their_noise_is_learned(white, drift):
    assert not watched(with_fixes(base("ekf"), white=white, drift=drift))[1]


@pytest.mark.parametrize("seed", range(3))
def test_changes_between_rtk_fix_and_float_are_no_fault(seed):
    def floats(t):
        return t // 10 % 2

    offsets = np.random.default_rng(seed).normal(0.0, 0.5, 7)
    recording = with_fixes(base("ekf", seed), seed, 0.012, 0.005, shift=lambda t: floats(t) * offsets[int(t // 10)])
    for each in recording.measurements:
        if each.sensor == 2 and floats(each.stamp - recording.truth[0, 0]):
            each.put(POSITION, each.values[POSITION : POSITION + 3], [0.25] * 3)
    result, said = watched(recording)
    assert not said and result.rmse() < 0.2 and result.nees(10.0) < 2.0


def test_the_smoother_tells_the_story_that_won():
    healthy = with_poses(base("ekf", duration=30.0))
    for each in (slipping(healthy, 10.0, 20.0, 0, 1.0), during(healthy, "pose", 10.0, 12.0, moved_by(POSITION, 1.0))):
        assert Run(each, None, smoothed(each, 5.0)).rmse(0.0) < 0.1
