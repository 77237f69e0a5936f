"""A faulty sensor or landmark is named, and costs little accuracy."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from drives import assert_sound, drive, edited, every_filter, run, with_sensor

from benchmarks.finding import start, ticks
from kbf_localization.records.measurement import ANGULAR, BEARING, LINEAR, ORIENTATION, POSITION, RANGE

YAW_RATE = ANGULAR + 2


@cache
def clean(filter):
    return drive(filter, seed=3, duration=90.0, covariances=False, initial_pose=False)


@cache
def clean_rmse(filter):
    return run(clean(filter)).rmse(after=20.0)


def said(result, code):
    findings = result.localizer.diagnostics(result.recording.measurements[-1].received).findings
    return " ".join(f"{each.source}: {each.message}" for each in findings if each.code == code)


def changed(recording, name, entry, change, after=0.0, landmark=None):
    def edit(measurement):
        if measurement.stamp >= recording.truth[0, 0] + after and landmark in (None, measurement.landmark):
            measurement.put(entry, [change(measurement.values[entry])])

    return edited(recording, name, edit)


def with_positions(recording, change):
    positions = recording.landmarks.positions.copy()
    change(positions)
    return replace(recording, landmarks=replace(recording.landmarks, positions=positions))


def garbage(recording):
    rng = np.random.default_rng(0)

    def spoil(value):
        return rng.choice([np.nan, np.inf, 1e256, -40.0, 167772.0]) if rng.random() < 0.1 else value

    for name, entry in (("uwb", RANGE), ("wheels", LINEAR), ("imu", YAW_RATE)):
        recording = changed(recording, name, entry, spoil)
    return recording


def swapped(recording):
    return with_positions(recording, lambda places: places.put(range(6), places[[1, 0]]))


def moved(recording):
    return with_positions(recording, lambda places: np.add.at(places, (2, [0, 1]), [2.5, -2.0]))


def without_gyro(recording):
    ends = recording.truth[0, 0] + 30.0
    imu = [sensor.name for sensor in recording.settings.sensors].index("imu")
    return replace(recording, measurements=[m for m in recording.measurements if m.sensor != imu or m.stamp < ends])


FAULTS = {
    "garbage": (garbage, "bad_values", ["imu", "wheels", "uwb"]),
    "frozen anchor": (lambda r: changed(r, "uwb", RANGE, lambda _: 7.5, 10.0, "A2"), "frozen_landmark", ["A2"]),
    "swapped ids": (swapped, "swapped_landmarks", ["A1 fit the place of A2"]),
    "moved anchor": (moved, "moved_landmark", ["A3"]),
    "long anchor": (
        lambda r: changed(r, "uwb", RANGE, lambda v: v + 0.5, 0.0, "A4"),
        "biased_landmark",
        ["A4", "long"],
    ),
    "short anchor": (lambda r: changed(r, "uwb", RANGE, lambda v: v - 0.6, 30.0, "A4"), "biased_landmark", ["short"]),
    "deg/s": (lambda r: changed(r, "imu", YAW_RATE, np.degrees), "wrong_units", ["imu", "deg/s"]),
    "deg/s later": (lambda r: changed(r, "imu", YAW_RATE, np.degrees, 30.0), "wrong_units", ["imu", "deg/s"]),
    "wheels in deg/s": (lambda r: changed(r, "wheels", YAW_RATE, np.degrees), "wrong_units", ["wheels:", "deg/s"]),
    "gyro sign": (lambda r: changed(r, "imu", YAW_RATE, np.negative), "wrong_sign", ["imu:", "side with wheels"]),
    "gyro freezes": (lambda r: changed(r, "imu", YAW_RATE, lambda _: 0.0, 30.0), "frozen", ["imu"]),
    "gyro stops": (without_gyro, "silent", ["imu"]),
}


@every_filter
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_survived(filter, fault):
    spoil, code, words = FAULTS[fault]
    result = run(spoil(clean(filter)))
    assert_sound(result.estimates)
    assert result.rmse(after=20.0) <= 2.5 * clean_rmse(filter)
    assert all(word in said(result, code) for word in words)


def test_a_clean_run_has_no_findings():
    result = run(clean("ekf"))
    assert result.localizer.diagnostics(result.recording.measurements[-1].received).findings == []


def test_the_landmarks_settle_that_the_wheels_have_the_wrong_sign():
    result = run(changed(clean("ekf"), "wheels", YAW_RATE, np.negative))
    assert said(result, "wrong_sign").startswith("wheels:")
    assert result.rmse(after=40.0) < 0.1


@pytest.mark.parametrize("seed", [1, 9, 12])
def test_wheels_of_the_wrong_sign_are_found_out_even_if_the_filter_never_gets_lost(seed):
    recording = drive(
        "ekf", seed, duration=90.0, covariances=False, initial_pose=False, imu_rate=100.0, odometry_rate=50.0
    )
    assert said(run(changed(recording, "wheels", YAW_RATE, np.negative)), "wrong_sign").startswith("wheels:")


def test_with_no_third_sensor_both_signs_are_named_and_the_wheels_kept():
    result = run(changed(drive("ekf", range_rate=0.0), "imu", YAW_RATE, np.negative))
    assert "imu and wheels turn opposite ways" in said(result, "wrong_sign")
    assert "wheels is kept" in said(result, "wrong_sign")
    assert result.yaw_rmse() < 1.5 * run(drive("ekf", range_rate=0.0, imu_rate=0.0)).yaw_rmse()


@pytest.mark.parametrize(("factor", "unit"), [(1000.0, "millimetres"), (100.0, "centimetres")])
@pytest.mark.parametrize("initial_pose", [True, False])
def test_ranges_in_other_units_are_held_out(factor, unit, initial_pose):
    result = run(changed(drive("ekf", duration=20.0, initial_pose=initial_pose), "uwb", RANGE, lambda v: v * factor))
    assert f"in {unit}, set `scale: {1 / factor:g}`" in said(result, "wrong_units")
    assert result.localizer.status == ("dead_reckoning" if initial_pose else "initializing")


def test_acceleration_in_g_is_held_out():
    recording = with_sensor(drive("ekf"), "imu", use=("vyaw", "ax", "ay"))
    for axis in range(3):
        recording = changed(recording, "imu", LINEAR + axis, lambda value: value / 9.81)
    result = run(recording)
    assert "9.81" in said(result, "wrong_units")
    assert result.rmse() < 0.1


def test_an_unlisted_id_is_named_with_the_nearest_listed_one():
    recording = drive("ekf", duration=20.0)
    renamed = replace(recording.landmarks, ids=("a1", *recording.landmarks.ids[1:]))
    result = run(replace(recording, landmarks=renamed))
    assert "A1" in said(result, "unlisted_landmark")
    assert result.rmse() < 0.15


@pytest.mark.parametrize("value", [0.0, -1.0, 167772.0])
def test_one_anchor_of_nonsense_leaves_the_others_in_use(value):
    result = run(changed(drive("ekf", initial_pose=False), "uwb", RANGE, lambda _: value, landmark="A1"))
    assert result.rmse() < 0.1
    assert result.sensor("uwb").fused > 0.8 * result.sensor("uwb").received


@every_filter
def test_wheels_that_spin_on_the_spot_do_not_carry_the_pose_away(filter):
    recording = drive(filter, speed=0.0, duration=40.0, quiet_at_rest=False)
    spinning = changed(
        changed(recording, "wheels", LINEAR, lambda v: v + 0.4, 10.0), "wheels", LINEAR, lambda v: v - 0.4, 30.0
    )
    result = run(spinning)
    assert result.rmse() < 0.4
    assert result.rmse(after=35.0) < 0.2


def test_a_sensor_that_stops_mid_turn_coasts_only_so_far_and_resumes():
    recording = drive("ekf", range_rate=0.0, imu_rate=0.0, stop_share=0.0, dropouts=(("wheels", 20.0, 50.0),))
    result = run(recording)
    silent = result.since(20.0) & ~result.since(49.0)
    assert np.linalg.norm(np.diff(result.poses[silent, :2], axis=0), axis=1).sum() < 3.0
    assert np.linalg.norm(result.poses[-1, :2] - result.poses[silent][-1, :2]) > 1.0


def with_a_topic_for_each_anchor(recording):
    *others, uwb = recording.settings.sensors
    ids = recording.landmarks.ids
    sensors = (*others, *(replace(uwb, name=name, topic=name, landmark=name) for name in ids))
    measurements = [each.copy() for each in recording.measurements]
    for each in measurements:
        each.sensor += ids.index(each.landmark) if each.landmark else 0
    return replace(recording, measurements=measurements).with_settings(sensors=sensors)


def test_a_topic_for_each_anchor_does_as_well_as_one_for_all():
    recording = drive("ekf", initial_pose=False, carried_at=30.0)
    split = run(with_a_topic_for_each_anchor(recording))
    assert split.rmse(after=36.0) < 1.3 * run(recording).rmse(after=36.0)


@pytest.mark.parametrize("speed", [0.0, 1.2])
def test_more_range_sensors_do_not_inflate_the_covariance(speed):
    recording = drive("ekf", speed=speed, initial_pose=False, range_noise=0.2, covariances=False)
    recording = with_sensor(recording, "uwb", learn=False, stddev=0.1)
    one, many = run(recording, 1.0), run(with_a_topic_for_each_anchor(recording), 1.0)
    assert_sound(one.estimates + many.estimates)
    inflation = [each.covariances[-1, 0, 0] / each.localizer.estimator.state.P[0, 0] for each in (one, many)]
    assert 1.0 < inflation[1] < 1.2 * inflation[0]


def with_x_and_y_swapped(recording):
    return with_positions(recording, lambda places: np.copyto(places, places[:, [1, 0, 2]]))


def turning_the_wrong_way(recording):
    """The wheels' own pose too, or it would put their twist right."""
    for entry in POSITION + 1, ORIENTATION + 2:
        recording = changed(recording, "wheels", entry, np.negative)
    return changed(changed(recording, "wheels", YAW_RATE, np.negative), "imu", YAW_RATE, np.negative)


@pytest.mark.parametrize("mistake", [turning_the_wrong_way, with_x_and_y_swapped])
@pytest.mark.parametrize("bearings", [False, True])
def test_a_mirrored_map_is_named(mistake, bearings):
    recording = drive("ekf", duration=150.0, covariances=False, initial_pose=False, bearings=bearings)
    if bearings and mistake is turning_the_wrong_way:
        recording = changed(recording, "uwb", BEARING, np.negative)
    assert "x and y are swapped" in said(run(mistake(recording)), "landmarks_mirrored")


@pytest.mark.parametrize("anchors", [6, ((1.0, 7.0, 2.5), (10.0, 7.2, 2.5), (19.0, 7.0, 2.5))])
@pytest.mark.parametrize("fault", [lambda recording: recording, swapped, moved])
def test_other_trouble_is_not_taken_for_a_mirrored_map(anchors, fault):
    recording = drive("ekf", duration=150.0, initial_pose=False, blocked=0.3, carried_at=20.0, anchors=anchors)
    result = run(fault(recording))
    assert result.localizer.estimator.relocalizer.doubts
    assert not said(result, "landmarks_mirrored")


@pytest.mark.parametrize(("blocked", "wrong"), [(0.0, "wheel_slip"), (0.3, "swapped_landmarks")])
def test_starts_from_rest_and_blocked_paths_are_not_taken_for_other_faults(blocked, wrong):
    for seed in range(4, 8):
        recording = drive("ekf", seed, duration=200.0, covariances=False, blocked=blocked)
        localizer = start(recording)
        for now, _ in ticks(recording, localizer, 1.0):
            assert wrong not in [each.code for each in localizer.diagnostics(now).findings]


def test_swapped_ids_are_named_while_parked():
    assert "A1 fit the place of A2" in said(run(swapped(drive("ekf", seed=3, speed=0.0))), "swapped_landmarks")


@pytest.mark.parametrize(
    ("spoil", "code", "words"),
    [
        (lambda r: changed(r, "wheels", LINEAR, lambda v: v / 2), "odd_calibration", "wheels: Its speed_scale"),
        (lambda r: edited(r, "uwb", lambda m: setattr(m, "stamp", m.stamp - 0.8)), "odd_calibration", "uwb: Its lag"),
        (lambda r: with_positions(r, lambda p: np.add.at(p.T, 2, 330.0)), "landmarks_too_high", "above the floor"),
        (lambda r: with_positions(r, lambda p: np.multiply(p, 100, out=p)), "wrong_units", "file is in centimetres"),
        (lambda r: with_two_anchors_after(r, 30.0), "few_landmarks_heard", "A1, A2"),
    ],
    ids=["wheel radius", "early stamps", "above sea level", "map in cm", "anchors die"],
)
def test_a_wrong_set_up_is_named(spoil, code, words):
    assert words in said(run(spoil(clean("ekf"))), code)


def with_two_anchors_after(recording, seconds):
    end = recording.truth[0, 0] + seconds
    heard = [m for m in recording.measurements if m.stamp < end or m.landmark in (None, "A1", "A2")]
    return replace(recording, measurements=heard)


def test_the_trial_of_a_mirrored_map_keeps_no_growing_journal():
    recording = drive("ekf", duration=200.0, speed=0.0, carried_at=5.0)  # parked, so that the trial goes on
    localizer = run(recording).localizer
    untrimmed = localizer.new_estimator(recording.settings)
    for measurement in recording.measurements:
        untrimmed.fuse(measurement)
    assert len(localizer.bank.estimators) == 3
    assert all(each.step_log.length < 0.2 * untrimmed.step_log.length for each in localizer.bank.estimators)
