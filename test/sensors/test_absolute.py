"""Poses, fixes, twists and commands, made from a simulated drive's truth."""

from dataclasses import replace

import numpy as np
import pytest
from drives import assert_sound, difference, drive, every_filter, every_kalman_filter, run
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from benchmarks.finding import start, ticks
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import FIX_STATUS, LINEAR, ORIENTATION, POSITION, Measurement
from kbf_localization.settings.schema import SensorSettings
from kbf_localization.simulation.recording import in_arrival_order

DATUM = (48.0, 11.0, 500.0)
ARM = (0.5, -0.3, 0.8, 0.0, 0.0, 1.0)


def base(filter, seed=0, turn=0.0, **scenario):
    """Wheels and a gyro with no start pose, in a map that is turned by `turn`."""
    recording = drive(filter, seed, range_rate=0.0, **scenario).with_settings(initial_pose=None)
    truth = recording.truth.copy()
    truth[:, 1:4], truth[:, 6] = Rotation.from_euler("z", turn).apply(truth[:, 1:4]), truth[:, 6] + turn
    return replace(recording, truth=truth, landmarks=Landmarks())


def added(recording, kind, rows, **keys):
    """With one more sensor, whose rows are a stamp and the arguments of `put`."""
    sensors = recording.settings.sensors
    readings = [Measurement(len(sensors), stamp, stamp).put(*rest) for stamp, *rest in rows]
    both = replace(recording, measurements=in_arrival_order(recording.measurements, readings))
    return both.with_settings(sensors=(*sensors, SensorSettings(name=kind, kind=kind, topic=kind, **keys)))


def seen_from(recording, mount, rate=5.0):
    """Stamps, and the true positions and orientations of a mounted sensor."""
    truth = recording.truth[:: round(1 / rate / np.diff(recording.truth[:2, 0])[0])]
    map_R_base = Rotation.from_euler("xyz", truth[:, 4:])
    return truth[:, 0], truth[:, 1:4] + map_R_base.apply(mount[:3]), map_R_base * Rotation.from_euler("xyz", mount[3:])


def with_poses(recording, noise=0.03, variance=0.0, **keys):
    rng, (stamps, places, turns) = np.random.default_rng(1), seen_from(recording, ARM)
    turns = Rotation.from_rotvec(rng.normal(0.0, noise / 3, places.shape)) * turns
    poses = np.hstack([rng.normal(places, noise), turns.as_quat()])
    rows = [(stamp, POSITION, pose, [variance] * 6) for stamp, pose in zip(stamps, poses, strict=True)]
    return added(recording, "pose", rows, mount=ARM, **keys)


def with_fixes(recording, seed=0, white=0.1, drift=0.3, lag=0.0, shift=lambda _: 0.0):
    """`shift` moves a fix east by the seconds since the start; NaN takes it away."""
    rng, earth, (stamps, places, _) = np.random.default_rng(seed), Earth(DATUM), seen_from(recording, ARM)
    kept = np.exp(-0.2 / 60.0)
    steps = rng.normal(0.0, drift, places.shape)
    steps[1:] *= np.sqrt(1 - kept**2)
    places = rng.normal(places, white) + lfilter([1.0], [1.0, -kept], steps, axis=0)
    places[:, 0] += [shift(stamp - stamps[0]) for stamp in stamps]
    rows = [
        (stamp + lag, POSITION, earth.from_map(*place), [white**2 + drift**2] * 3)
        for stamp, place in zip(stamps, places, strict=True)
        if np.isfinite(place[0])
    ]
    return added(recording, "gnss", rows, mount=ARM).with_settings(datum=DATUM)


def twists(recording, name="wheels"):
    number = [sensor.name for sensor in recording.settings.sensors].index(name)
    return [(each.stamp, LINEAR, each.values[:6]) for each in recording.measurements if each.sensor == number]


def alone(recording, start_pose=False):
    pose = tuple(recording.truth[0, [1, 2, 6]]) if start_pose else None
    return replace(recording, measurements=[]).with_settings(sensors=(), initial_pose=pose)


@every_filter
@pytest.mark.parametrize("wheels", [True, False])
def test_poses_place_the_base(filter, wheels):
    recording = base(filter, turn=2.0)
    result = run(with_poses(recording if wheels else alone(recording)))
    assert_sound(result.estimates)
    assert result.estimates[-1].status == "tracking" and result.stamps[0] < recording.truth[0, 0] + 0.5
    assert result.rmse() < (0.03 if wheels else 0.15) and result.yaw_rmse() < (0.01 if wheels else 0.1)
    assert 0.3 < result.nees(20.0) < 2.0


def test_an_understated_covariance_is_outgrown():
    result = run(with_poses(base("ekf"), variance=1e-6))
    assert result.rmse(30.0) < 0.04 and result.sensor("pose").noise["x"] == pytest.approx(0.03, rel=0.3)


@every_filter
def test_a_wrong_start_pose_is_replaced(filter):
    assert run(with_poses(base(filter)).with_settings(initial_pose=(50.0, 9.0, 3.0))).rmse(1.0) < 0.05


@every_filter
@pytest.mark.parametrize("turn", [0.0, 1.7, np.pi, -2.0])
def test_fixes_give_the_heading_from_any_start(filter, turn):
    result = run(with_fixes(base(filter, turn=turn)))
    assert_sound(result.estimates)
    assert result.covariances[0, 2, 2] > 2.0
    assert (np.abs(result.errors[:, 2]) < 3.5 * np.sqrt(result.covariances[:, 2, 2])).all()
    assert result.rmse(20.0) < 0.7 and result.yaw_rmse(30.0) < 0.05
    assert np.abs(difference(result.local_poses[1:], result.local_poses[:-1])).max() < 0.4


def test_the_covariance_with_fixes_is_honest():
    assert 0.5 < np.mean([run(with_fixes(base("ekf", seed, seed), seed)).nees() for seed in range(12)]) < 1.5


@every_filter
def test_a_parked_covariance_does_not_shrink_to_nothing(filter):
    recording = base(filter, duration=200.0)
    for each in recording.measurements:
        each.put(LINEAR, [0.0] * 6 + [np.nan] * 7)
    recording.truth[:, 1:] = recording.truth[0, 1:]
    result = run(with_fixes(recording, drift=1.0), rate=1.0)
    assert result.covariances[-1, 0, 0] > 0.5**2 and result.covariances[-1, 2, 2] > 2.0
    assert [each.code for each in result.localizer.diagnostics(result.stamps[-1]).findings] == ["unknown_heading"]


def test_an_outage_is_dead_reckoned():
    result = run(with_fixes(base("ekf", duration=120.0), shift=lambda t: np.nan if 30 < t < 90 else 0.0))
    assert result.estimates[300].status == "dead_reckoning" and result.estimates[-1].status == "tracking"
    assert result.rmse(92.0) < 0.7


def test_the_lag_is_learned():
    result = run(with_fixes(base("ekf", duration=120.0), white=0.02, drift=0.02, lag=0.2))
    assert result.sensor("gnss").calibration["lag"].value == pytest.approx(0.2, abs=0.03)


def test_late_fixes_give_what_timely_ones_do():
    timely = with_fixes(base("ekf", turn=2.0, duration=20.0))
    late = [each.copy() for each in timely.measurements]
    for each in late:
        each.received += 0.3 * (each.sensor == 2)
    ends = [run(each).localizer for each in (timely, replace(timely, measurements=in_arrival_order(late)))]
    assert ends[0].status == ends[1].status == "tracking"
    np.testing.assert_allclose(ends[0].estimator.state.x[6:], ends[1].estimator.state.x[6:], atol=1e-9)


def test_no_fix_is_never_the_datum():
    recording = with_fixes(base("ekf", duration=10.0)).with_settings(datum=None)
    fixes = [each for each in recording.measurements if each.sensor == 2]
    fixes[0].put(FIX_STATUS, [-1.0])
    fixes[1].put(POSITION, [0.0, 0.0, 0.0])
    fixes[2].put(POSITION, [np.nan])
    result = run(recording)
    result.localizer.reset()
    assert result.sensor("gnss").dropped == {"no fix": 2, "impossible value": 1}
    assert list(result.localizer.diagnostics(0.0).datum.values()) == [*fixes[3].values[POSITION:ORIENTATION], 0.0]


@every_kalman_filter
@pytest.mark.parametrize("kind", ["pose", "gnss"])
def test_they_serve_a_spatial_base(filter, kind):
    recording = base(filter, turn=2.5).with_settings(motion="spatial")
    recording.truth[:, 3] += 30.0
    result = run(with_poses(recording) if kind == "pose" else with_fixes(recording))
    assert result.rmse(30.0) < (0.05 if kind == "pose" else 0.7) and result.yaw_rmse(40.0) < 0.1
    assert result.estimates[-1].pose[2] == pytest.approx(30.0, abs=1.0)


@every_kalman_filter
@pytest.mark.parametrize("learn", [True, False])
def test_a_spatial_base_takes_an_imus_orientation(filter, learn):
    recording = alone(base(filter, duration=10.0)).with_settings(motion="spatial")
    angles = [2.5, -0.6, 2.0]
    rows = [(100.0 + step / 20, ORIENTATION, Rotation.from_euler("xyz", angles).as_quat()) for step in range(60)]
    recording = added(recording, "imu", rows, use=("roll", "pitch", "yaw"), learn=learn)
    *_, (_, last) = ticks(recording, start(recording), 5.0)
    np.testing.assert_allclose(last.angles, [*angles[:2], 0.0 if learn else angles[2]], atol=0.02)


@every_filter
def test_a_twist_and_a_differential_pose_serve_as_odometry(filter):
    recording = base(filter, duration=20.0)
    assert run(added(alone(recording, True), "twist", twists(recording))).rmse() < 1.0
    elsewhere = with_poses(alone(base(filter, turn=1.0, duration=20.0)), noise=1e-4, differential=True)
    assert not elsewhere.settings.tied_to_map
    stepped = replace(elsewhere, truth=recording.truth).with_settings(initial_pose=tuple(recording.truth[0, [1, 2, 6]]))
    assert run(stepped).rmse() < 0.3


@pytest.mark.parametrize("motion", ["planar", "spatial"])
def test_a_command_holds_until_its_timeout(motion):
    rows = [(100.0, LINEAR, [1.0, 0, 0, 0, 0, 0]), (104.0, LINEAR, [0.5, 0, 0, 0, 0, 0])]
    recording = added(alone(base("ekf", duration=10.0)), "command", rows, timeout=5.0)
    localizer = start(recording.with_settings(motion=motion, initial_pose=(0.0, 0.0, np.pi / 2)))
    for each in recording.measurements:
        localizer.add(each)
    held = localizer.estimate(109.0)
    assert held.pose[:2] == pytest.approx([0.0, 6.5], abs=0.01) and held.twist[0] == pytest.approx(0.5)
    assert localizer.estimate(125.0).twist[0] < 0.01


@every_filter
def test_a_command_never_outvotes_a_sensor(filter):
    recording = with_poses(base(filter, duration=20.0))
    wrong = [(stamp, LINEAR, [-2.0, 0, 0, 0, 0, 1.0]) for stamp, *_ in twists(recording)[5:]]
    np.testing.assert_allclose(run(added(recording, "command", wrong)).poses, run(recording).poses, atol=0.01)


@every_filter
def test_commands_carry_the_base_between_fixes(filter):
    recording = base(filter, turn=2.0)
    result = run(with_fixes(added(alone(recording), "command", twists(recording)), white=0.05, drift=0.05))
    assert result.rmse(20.0) < 0.25 and result.yaw_rmse(20.0) < 0.15
