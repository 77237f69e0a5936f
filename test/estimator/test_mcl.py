"""What `filter: particle` does beyond the contract of every filter."""

import numpy as np
import pytest
from drives import assert_sound, drive, needs_logs, numbers, planar_covariance, planar_pose, run, start

from benchmarks.accuracy import score
from benchmarks.logs import LOGS
from kbf_localization.core.particles.resampling import SCHEMES
from kbf_localization.errors import InputError
from kbf_localization.io.parameters.load import parse_settings


def follower(localizer):
    return localizer.estimator.motion.follower


@pytest.mark.parametrize("scenario", [{}, {"blocked": 0.3}, {"bearings": True}, {"bearings": True, "ids": False}])
def test_the_cloud_is_as_accurate_and_as_honest_as_the_gaussian_without_being_redrawn(scenario):
    clouds, gaussians = ([run(drive(name, seed, **scenario), 2.0) for seed in range(4)] for name in ("particle", "ekf"))
    for figure in (lambda each: each.rmse(), lambda each: each.nees()):
        assert sum(map(figure, clouds)) == pytest.approx(sum(map(figure, gaussians)), rel=0.2)
    assert sum(follower(each.localizer).redraws for each in clouds) <= 2


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_tracks_with_a_fixed_count_of_distinct_particles(scheme):
    result = run(drive("particle", duration=30.0).with_settings(resampling=scheme, particles=500))
    particles = result.localizer.particles()
    assert result.rmse() < 0.1
    assert len(particles) == 500
    assert len(np.unique(follower(result.localizer).cloud.table[:3].T, axis=0)) == 500  # `particles` adds noise anew
    assert follower(result.localizer).redraws == 0
    assert np.linalg.norm(particles[:, :2].mean(axis=0) - result.true_poses[-1, :2]) < 0.4


def test_a_run_repeats_with_its_seed_and_only_with_it():
    first, again, other = (run(drive("particle", duration=5.0).with_settings(seed=seed)) for seed in (1, 1, 2))
    assert (numbers(first.estimates[-1]) == numbers(again.estimates[-1])).all()
    assert (first.poses[-1] != other.poses[-1]).all()


def test_the_count_falls_as_the_cloud_narrows():
    recording = drive("particle", duration=20.0, initial_pose_stddev=(1.0, 1.0, 0.3)).with_settings(max_particles=5000)
    assert len(start(recording).particles()) == 5000
    assert len(run(recording).localizer.particles()) == recording.settings.min_particles


@pytest.mark.parametrize("initial_pose", [True, False])
def test_parked_for_ten_minutes_the_cloud_neither_spreads_nor_collapses(initial_pose):
    slow = {"imu_rate": 10.0, "odometry_rate": 10.0, "range_rate": 10.0, "truth_rate": 1.0}
    result = run(drive("particle", duration=600.0, speed=0.0, initial_pose=initial_pose, **slow), 0.5)
    particles, gaussian = result.localizer.particles(), result.localizer.estimator.state
    assert_sound(result.estimates)
    assert len(np.unique(particles, axis=0)) == len(particles)
    np.testing.assert_allclose(particles[:, :2].std(axis=0), np.sqrt(np.diag(gaussian.P)[:2]), rtol=0.35)
    assert result.rmse() < 0.25
    assert initial_pose or result.covariances[-1, 2, 2] > 2.0


def test_between_mirror_images_the_estimate_is_one_of_them_and_its_covariance_covers_both():
    recording = drive("particle", duration=0.5, speed=0.0, anchors=((0.0, 0.0), (20.0, 0.0)), anchor_heights=None)
    x, y, yaw = recording.truth[0, [1, 2, 6]]
    localizer = start(recording)
    localizer.set_pose(np.array([x, 0.0, yaw]), np.diag([0.01, y**2, 0.01]))
    for measurement in recording.measurements:
        localizer.add(measurement)
    estimate = localizer.estimate(recording.measurements[-1].received)
    sides = localizer.particles()[:, 1]
    assert 0.2 < np.mean(sides > 0.0) < 0.8 and np.mean(np.abs(sides) < 1.0) < 0.01
    assert abs(planar_pose(estimate)[1]) == pytest.approx(np.abs(sides).mean(), abs=0.3)
    assert planar_covariance(estimate)[1, 1] > 0.5 * y**2


def test_a_start_pose_with_no_doubt_at_all_is_survived():
    result = run(drive("particle", duration=20.0, initial_pose_stddev=(0.0, 0.0, 0.0)))
    assert_sound(result.estimates)
    assert result.rmse() < 0.1


@pytest.mark.parametrize("values", [{"particles": 5}, {"max_particles": 10**7}, {"min_particles": 30000}])
def test_impossible_counts_are_refused(values):
    with pytest.raises(InputError, match=next(iter(values))):
        parse_settings({"sensors": {"wheels": {"kind": "odometry", "topic": "odom"}}} | values)


@needs_logs
@pytest.mark.parametrize(("name", "limit"), [("plaza1", 0.5), ("labyrinth", 0.095)])
def test_error_on_a_real_log_with_no_start_pose(name, limit):
    log = LOGS[name]()
    result = run(log.with_settings(filter="particle", initial_pose=None), rate=10.0)
    rows = np.column_stack([result.stamps, result.poses[:, :2], result.covariances[:, [0, 0, 1], [0, 1, 1]]])
    assert score(rows, log.truth).rmse <= limit
