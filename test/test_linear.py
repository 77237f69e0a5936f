import numpy as np
import pytest
from filterpy.kalman import KalmanFilter

from kbf_localization.filters.extended import Extended
from kbf_localization.filters.gaussian import Gaussian
from kbf_localization.filters.linear import predict, update
from kbf_localization.filters.unscented import Unscented

pytestmark = pytest.mark.parametrize("kind", [Extended, Unscented])


def started(kind, variances):
    state = Gaussian()
    for variance in variances:
        state.add(0.0, variance)
    return kind(state)


@pytest.mark.parametrize(("size", "readings"), [(1, 1), (2, 1), (4, 2), (9, 5)])
def test_a_linear_problem_agrees_with_filterpy(kind, size, readings):
    rng = np.random.default_rng(size)
    ours, theirs = started(kind, np.ones(size)), KalmanFilter(size, readings)
    for _ in range(50):
        F, H = np.eye(size) + rng.normal(0.0, 0.1, (size, size)), rng.normal(size=(readings, size))
        Q, R = (np.atleast_2d(np.cov(rng.normal(size=(n, 3 * n)))) for n in (size, readings))
        z = rng.normal(size=readings)
        predict(ours, F, Q)
        update(ours, z, H, R)
        theirs.predict(F=F, Q=Q)
        theirs.update(z[:, None], R, H)
        np.testing.assert_allclose(ours.state.x, theirs.x.ravel(), atol=1e-9)
        np.testing.assert_allclose(ours.state.P, theirs.P, atol=1e-9)


def test_a_tiny_noise_on_a_huge_prior_leaves_the_covariance_positive(kind):
    kalman = started(kind, [1e8, 1e8])
    for step in range(1, 200):
        predict(kalman, [[1.0, 0.1], [0.0, 1.0]], 1e-12 * np.eye(2))
        update(kalman, [0.2 * step], [[1.0, 0.0]], [[1e-12]])
        assert np.linalg.eigvalsh(kalman.state.P).min() > 0.0
    assert kalman.state.x == pytest.approx([0.2 * step, 2.0])


def test_matrices_of_the_wrong_shape_are_refused(kind):
    kalman = started(kind, [1.0, 1.0])
    with pytest.raises(ValueError, match="F has shape"):
        predict(kalman, np.eye(3), np.eye(2))
    with pytest.raises(ValueError, match="H has shape"):
        update(kalman, [1.0], np.ones((1, 3)), np.eye(1))
