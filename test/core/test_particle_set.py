"""The particle filter's parts: resampling, the cloud, and the models that work on a block of particles."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from transforms3d.euler import euler2mat

from benchmarks.particles import Compiled, Plain, hall, likelihood
from kbf_localization.core.angles import wrapped
from kbf_localization.core.particles.particle_set import BlockModel, ParticleSet
from kbf_localization.core.particles.random import Stream
from kbf_localization.core.particles.resampling import KLD_ERROR, SCHEMES, kld_count, occupied, resample
from kbf_localization.models.measurement.landmark_likelihood import LandmarkLikelihood
from kbf_localization.models.measurement.nlos import densities
from kbf_localization.models.measurement.offset import OffsetModel
from kbf_localization.models.measurement.range_bearing import RangeBearingModel
from kbf_localization.models.motion.odometry_motion import OdometryMotionModel

every_scheme = pytest.mark.parametrize("scheme", SCHEMES)
quickly = settings(derandomize=True, deadline=None, max_examples=40)


def cloud_of(points):
    cloud = ParticleSet(len(points), 0)
    cloud.table[:3] = points.T
    return cloud


def assert_weighs_by(readings, points, expected):
    cloud = cloud_of(points)
    cloud.step(BlockModel(), readings)
    np.testing.assert_allclose(cloud.table[3], expected - expected.max(), atol=2e-3)


@every_scheme
@quickly
@given(st.lists(st.integers(0, 1000), min_size=1, max_size=40).filter(any), st.integers(1, 200), st.integers(0, 99))
def test_resampling_gives_each_particle_about_its_due(scheme, weights, count, seed):
    weights = np.array(weights, float)
    copies = np.bincount(resample(weights, count, Stream(seed), scheme), minlength=len(weights))
    excess = copies - weights * count / weights.sum()
    assert copies.sum() == count and not copies[weights == 0].any()
    low, high = {"systematic": (-1, 1), "stratified": (-2, 2), "residual": (-1, count)}.get(scheme, (-count, count))
    assert low <= excess.min() and excess.max() <= high


@every_scheme
def test_resampling_is_unbiased(scheme):
    weights, stream = np.array([0.03, 0.5, 0.17, 0.29, 0.01]), Stream(1)
    drawn = np.concatenate([resample(weights, 7, stream, scheme) for _ in range(2000)])
    np.testing.assert_allclose(np.bincount(drawn) / len(drawn), weights, atol=0.012)


@pytest.mark.parametrize("weight", [0.0, np.nan, np.inf])
def test_weights_with_no_usable_sum_are_refused(weight):
    with pytest.raises(ValueError, match="positive, finite"):
        resample(np.full(3, weight), 3, Stream(0))


def test_the_kld_count_is_the_chi_square_bound():
    assert occupied(np.array([[0.1, 0.1], [0.2, 0.9], [-0.1, 0.1], [0.1, 1.1]]), np.ones(2)) == 3
    for cells in 10, 1000:
        assert kld_count(cells) == pytest.approx(stats.chi2.ppf(0.99, cells - 1) / (2 * KLD_ERROR), rel=0.01)


@pytest.mark.parametrize("angular", [False, True])
@quickly
@given(st.integers(0, 10**6), st.booleans())
def test_particles_expect_what_the_sighting_model_does(angular, seed, level):
    rng, model = np.random.default_rng(seed), RangeBearingModel(angular)
    model.offset, model.level, model.off_axis = rng.normal(0.0, 0.5, 3).tolist(), level, 0.1
    model.facing = euler2mat(rng.choice([0.0, np.pi]), rng.normal(0.0, 0.2), rng.uniform(-3, 3)).ravel().tolist()
    pose = np.array([5e5, 4e6, 0.0, 0.0, 0.0, rng.uniform(-3.0, 3.0)])
    rest = [
        *(pose[:3] + rng.choice([-1, 1], 3) * rng.uniform(3, 9, 3)),
        0.0,
        0.0,
        1.03,
        0.4,
        0.1,
        -0.05,
        0.02,
        0.0,
        0.0,
    ]
    points, slope = rng.uniform((-1, -1, -np.pi), (1, 1, np.pi), (37, 3)), rng.normal(0.0, 0.1, 3)
    values = np.array([model.at([*np.add(pose, (x, y, 0, 0, 0, yaw)), *rest])[0][0] for x, y, yaw in points])
    reading, blocked, readings = model.at([*pose, *rest])[0][0] + 0.2, 0.0 if angular else 0.3, LandmarkLikelihood()
    readings.add(model, reading, 0.2**2, blocked, slope)
    residuals = reading - values - points @ slope
    assert_weighs_by(readings, points, np.log(likelihood(wrapped(residuals) if angular else residuals, 0.2, blocked)))


@pytest.mark.parametrize(("stddev", "blocked"), [(0.03, 0.05), (0.2, 0.5), (1.0, 0.9)])
def test_particles_are_weighed_by_the_filters_range_error_density(stddev, blocked):
    points, model, readings = np.zeros((300, 3)), OffsetModel(False), LandmarkLikelihood()
    points[:, 0] = np.linspace(-6.0, 1.0, 300)
    readings.add(model, model.at([0.0] * model.arity)[0][0], stddev**2, blocked, (1.0, 0.0, 0.0))
    clear, excess = densities(-points[:, 0], stddev**2) / densities(np.zeros(1), stddev**2)[0]
    assert_weighs_by(readings, points, np.log((1.0 - blocked) * clear + blocked * excess + 1e-5))


def test_any_other_reading_is_linear_in_the_pose_and_has_student_tails():
    points, model, readings = (
        np.random.default_rng(0).normal(0.0, 0.2, (300, 3)),
        OffsetModel(False),
        LandmarkLikelihood(),
    )
    value = model.at([0.5] * model.arity)[0][0]
    for _ in range(7):
        readings.add(model, value + 0.1, 0.3**2, 0.0, (1.0, -0.5, 0.0))
    assert_weighs_by(readings, points, 7 * np.log(stats.t.pdf((0.1 - points @ (1.0, -0.5, 0.0)) / 0.3, 7) + 3.85e-6))


def test_each_particle_moves_along_its_own_heading():
    points, stride = np.random.default_rng(0).uniform(-3.0, 3.0, (300, 3)), OdometryMotionModel()
    stride.start, stride.travel, stride.kept = [1.0, 2.0, 0.5], [2.0, 1.0], 1.0
    cloud = cloud_of(points)
    cloud.step(stride, BlockModel())
    x, y, yaw = (points - stride.start).T
    places = x + 1j * y + (np.exp(1j * yaw) - 1.0) * (2.0 + 1.0j)
    np.testing.assert_allclose(cloud.table[:3], [places.real, places.imag, wrapped(yaw)], atol=2e-5)


def test_the_noise_is_gaussian_with_the_covariance_asked_for_and_new_each_step():
    cloud, stride, root = (
        ParticleSet(100_001, 0),
        OdometryMotionModel(),
        np.array([[1.0, 0, 0], [0.5, 2.0, 0], [0.1, -0.2, 0.3]]),
    )
    stride.root, draws = root.ravel().tolist(), []
    for _ in range(2):
        cloud.step(stride, BlockModel())
        draws += list(np.linalg.solve(root, cloud.table[:3]))
    assert min(stats.kstest(each, "norm").pvalue for each in draws) > 1e-3
    shifted = [np.roll(draws[0], lag) for lag in (1, 128, 256, 16384)]
    np.testing.assert_allclose(np.cov(draws + shifted), np.eye(10), atol=0.02)


def test_the_moments_are_the_weighted_ones_across_chunks():
    points = np.sort(np.random.default_rng(0).normal(size=(50_003, 3)), axis=0) * (1.0, -2.0, 0.5)
    cloud, weights = cloud_of(points), np.exp(points[:, 0] - points[:, 0].max())
    cloud.table[3] = points[:, 0] - 500.0
    cloud.step(BlockModel(), BlockModel())
    np.testing.assert_allclose(cloud.weights, weights, rtol=1e-3)
    np.testing.assert_allclose(cloud.mean, np.average(points, axis=0, weights=weights), atol=1e-4)
    np.testing.assert_allclose(cloud.covariance, np.cov(points.T, aweights=weights, ddof=0).ravel(), atol=1e-3)
    assert cloud.effective == pytest.approx(weights.sum() ** 2 / (weights @ weights), rel=1e-3)


def test_the_number_of_threads_leaves_no_trace():
    tables = []
    for threads in 1, 3:
        compiled = Compiled(70_000, *hall(4))
        with ThreadPoolExecutor(threads) as compiled.cloud.pool:
            for _ in range(3):
                compiled.step()
        tables.append(compiled.cloud.table)
    np.testing.assert_array_equal(*tables)


def test_the_benchmark_compares_like_with_like():
    plain, compiled = Plain(30_000, *hall(8)), Compiled(30_000, *hall(8))
    for _ in range(5):
        np.testing.assert_allclose(compiled.step(), plain.step(), atol=0.004)
    np.testing.assert_allclose(compiled.cloud.covariance, plain.covariance.ravel(), atol=3e-4)
