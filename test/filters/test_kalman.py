"""The toolbox's Kalman filters, against filterpy and against bad input."""

import numpy as np
import pytest
from filterpy import kalman as filterpy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kbf_localization import filters
from kbf_localization.errors import InputError

quick = settings(max_examples=15, derandomize=True, deadline=None)
NONLINEAR = [filters.ExtendedKalmanFilter, filters.LinearizedKalmanFilter, filters.UnscentedKalmanFilter]
KINDS = [filters.KalmanFilter, *NONLINEAR]
STEP, POSITION = np.array([[1.0, 0.1], [0.0, 1.0]]), np.array([[1.0, 0.0]])


def problems(test):
    """From 60 states on, the steps go to NumPy."""
    for n, m in (15, 6), (30, 10), (60, 1), (60, 60), (61, 63), (64, 20):
        test = example(n=n, m=m, seed=0)(test)
    return given(n=st.integers(1, 9), m=st.integers(1, 5), seed=st.integers(0, 1000))(test)


def agree(ours, theirs, tolerance=1e-9):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


def problem(n, m, seed, steps=20):
    rng = np.random.default_rng(seed)
    Q, R = (np.array([np.atleast_2d(np.cov(rng.normal(size=(k, 3 * k + 3)))) for _ in range(steps)]) for k in (n, m))
    F, H = 0.9 * np.eye(n) + rng.normal(0.0, min(0.1, 1 / n), (steps, n, n)), rng.normal(size=(steps, m, n))
    return rng.normal(size=(steps, m)), rng.normal(size=(steps, 2)), F, Q, H, R, rng.normal(size=(steps, n, 2))


def on_a_line(kind, P=1.0, Q=0.01, R=1.0):
    models = {"F": STEP, "H": POSITION} if kind is filters.KalmanFilter else {"f": STEP.dot, "h": POSITION.dot}
    return kind([0.0, 0.0], P, Q=Q, R=R, **models)


@quick
@problems
def test_steps_agree_with_filterpy(n, m, seed):
    ours, theirs = filters.KalmanFilter(np.zeros(n), 1.0), filterpy.KalmanFilter(n, m)
    theirs.x = np.zeros(n)
    for z, u, F, Q, H, R, B in zip(*problem(n, m, seed), strict=True):
        ours.predict(u, F=np.asfortranarray(F), Q=Q, B=B.tolist())
        y, S = ours.innovation(z, H=H, R=R)
        ours.update(z, H=H, R=R)
        theirs.predict(u, B, F, Q)
        theirs.update(z, R, H)
        for name, value in {"x": ours.x, "P": ours.P, "y": y, "S": S, "log_likelihood": ours.log_likelihood}.items():
            agree(value, getattr(theirs, name))
        agree(ours.nis, theirs.mahalanobis**2)
        agree(ours.whitened_residual, np.linalg.solve(np.linalg.cholesky(S), y))


@quick
@problems
def test_a_batch_with_gaps_and_its_smoothing_agree_with_filterpy(n, m, seed):
    zs, us, F, Q, H, R, B = problem(n, m, seed)
    seen, theirs = np.arange(len(zs)) % 5 != 2, filterpy.KalmanFilter(n, m)
    zs[~seen], theirs.x = np.nan, np.zeros(n)
    gaps = np.fromiter((z if there else None for z, there in zip(zs, seen, strict=True)), object)
    filtered = theirs.batch_filter(gaps, F, Q, H, R, B, us)[:2]
    unsteered = filterpy.KalmanFilter(n, m)  # filterpy's smoother knows no control
    unsteered.x = np.zeros(n)
    smoothed = unsteered.rts_smoother(*unsteered.batch_filter(gaps, F, Q, H, R)[:2], F, Q)
    for controls, smooth, (x, P, *_) in [(us, False, filtered), (None, True, smoothed)]:
        ours = filters.KalmanFilter(np.zeros(n), 1.0)
        run = ours.batch(zs, controls, F=F, Q=Q, H=H, R=R, B=B, seen=seen, smooth=smooth)
        agree(run.x, x.reshape(-1, n))
        agree(run.P, P)
        agree(ours.x, run.x[-1])
        assert (np.isnan(run.nis) == ~seen).all()


@quick
@problems
def test_a_long_batch_agrees_with_filterpy_after_its_covariance_settles(n, m, seed):
    zs, us, *stacks = problem(n, m, seed, 400)
    F, Q, H, R, B = (stack[0] for stack in stacks)
    F *= 0.95 / np.linalg.norm(F, 2)
    seen, theirs = np.arange(len(zs)) != 300, filterpy.KalmanFilter(n, m)
    run = filters.KalmanFilter(np.zeros(n), 1.0, F=F, Q=Q, H=H, R=R, B=B).batch(zs, us, seen=seen)
    theirs.x, steps = np.zeros(n), []
    for z, u, there in zip(zs, us, seen, strict=True):
        theirs.predict(u, B, F, Q)
        theirs.update(z if there else None, R, H)
        steps.append((theirs.x, theirs.P, filters.log_likelihood(theirs.y, theirs.S) if there else 0.0))
    for ours, expected in zip((run.x, run.P, run.log_likelihood), zip(*steps, strict=True), strict=True):
        agree(ours, expected)


def curved(n, m, seed):
    zs, _, F, Q, H, R, _ = problem(n, m, seed)
    F *= 0.85 / np.linalg.norm(F[0], 2)  # stable, so that P stays near one and an absolute tolerance means something
    models = {"f": lambda x: F[0] @ x + 0.1 * np.sin(x), "h": lambda x: H[0] @ (x + 0.3 * np.cos(x))}
    slopes = {"F": lambda x: F[0] + 0.1 * np.diag(np.cos(x)), "H": lambda x: H[0] * (1.0 - 0.3 * np.sin(x))}
    return zs, {**models, "Q": 0.1 * Q[0], "R": R[0]}, slopes


@quick
@problems
def test_the_extended_filter_agrees_with_filterpy(n, m, seed):
    zs, models, slopes = curved(n, m, seed)
    ours, numerical = (filters.ExtendedKalmanFilter(np.zeros(n), 1.0, **models, **more) for more in (slopes, {}))
    theirs = filterpy.ExtendedKalmanFilter(n, m)
    theirs.x, theirs.Q, theirs.R = np.zeros(n), models["Q"], models["R"]
    theirs.predict_x = lambda u: setattr(theirs, "x", models["f"](theirs.x))
    for z in zs:
        theirs.F = slopes["F"](theirs.x)
        theirs.predict()
        theirs.update(z, slopes["H"], models["h"])
        for kalman, tolerance in [(ours, 1e-9), (numerical, 1e-6)]:
            kalman.predict()
            kalman.update(z)
            agree(kalman.x, theirs.x, tolerance)
            agree(kalman.P, theirs.P, tolerance)


@pytest.mark.parametrize(("alpha", "kappa"), [(1.0, 0.0), (0.1, 1.0)])
@pytest.mark.parametrize("redrawn", [True, False])
@quick
@problems
def test_the_unscented_filter_agrees_with_filterpy(redrawn, alpha, kappa, n, m, seed):
    """filterpy updates at the points that it propagated, which lack Q. They suffice if f is linear and Q is zero."""
    zs, models, _ = curved(n, m, seed)
    if not redrawn:
        models |= {"f": lambda x: 0.99 * x + 0.1, "Q": np.zeros((n, n))}
    ours = filters.UnscentedKalmanFilter(np.zeros(n), 1.0, alpha=alpha, kappa=kappa, **models)
    points = filterpy.MerweScaledSigmaPoints(n, alpha, 2.0, kappa)
    theirs = filterpy.UnscentedKalmanFilter(n, m, 1.0, models["h"], lambda x, dt: models["f"](x), points)
    theirs.Q, theirs.R = models["Q"], models["R"]
    for z in zs:
        ours.predict()
        ours.update(z)
        theirs.predict()
        if redrawn:
            theirs.sigmas_f = points.sigma_points(theirs.x, theirs.P)
        theirs.update(z)
        agree(ours.x, theirs.x)
        agree(ours.P, theirs.P)
        agree(ours.log_likelihood, theirs.log_likelihood)


def test_the_linearized_filter_is_a_linear_filter_on_the_departure_from_its_path():
    zs, models, slopes = curved(3, 2, 0)
    nominal, ours = np.ones(3), filters.LinearizedKalmanFilter(np.ones(3), 1.0, **models, **slopes)
    theirs = filterpy.KalmanFilter(3, 2)
    theirs.x = np.zeros(3)
    for z in zs:
        theirs.predict(F=slopes["F"](nominal), Q=models["Q"])
        nominal = models["f"](nominal)
        theirs.update(z - models["h"](nominal), models["R"], slopes["H"](nominal))
        ours.predict()
        ours.update(z)
        agree(ours.x, nominal + theirs.x.ravel())
        agree(ours.P, theirs.P)


@pytest.mark.parametrize("kind", NONLINEAR)
def test_angles_cross_half_a_turn(kind):
    def wrap(x):
        return (x + np.pi) % (2 * np.pi) - np.pi

    kalman = kind(np.pi - 1e-7, 0.01, f=wrap, h=wrap, Q=0.0, R=0.01, state_angles=[0], reading_angles=[0])
    kalman.predict()
    kalman.update(0.2 - np.pi)
    agree([wrap(kalman.x[0]), kalman.P[0, 0]], [0.1 - np.pi, 0.005], 1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_tiny_noise_on_a_huge_prior_leaves_the_covariance_positive(kind):
    kalman = on_a_line(kind, 1e8, 1e-12, 1e-12)
    for step in range(1, 200):
        kalman.predict()
        kalman.update(0.2 * step)
        assert np.linalg.eigvalsh(kalman.P).min() > 0.0
    assert kalman.x == pytest.approx([0.2 * step, 2.0])


@pytest.mark.parametrize("axes", [6, 30])
def test_many_states_stay_positive_and_symmetric_under_tiny_noise(axes):
    F, Q = filters.kinematic(1, 0.1, 1e-12, axes)
    H = np.eye(2 * axes)[::2]
    kalman = filters.KalmanFilter(np.zeros(2 * axes), 1e8, F=F, Q=Q, H=np.vstack([H, H]), R=1e-12)
    for step in range(1, 50):
        kalman.predict()
        kalman.update(np.full(2 * axes, 0.2 * step))
        assert np.linalg.eigvalsh(kalman.P).min() > 0.0 and (kalman.P == kalman.P.T).all()
    assert kalman.x == pytest.approx([0.2 * step, 2.0] * axes)


@pytest.mark.parametrize("n", [12, 60])
def test_many_states_overflow_only_past_the_largest_number(n):
    kalman = filters.KalmanFilter(np.zeros(n), 1e200, F=np.ones((n, n)), Q=1.0, H=np.ones(n), R=1.0)
    kalman.predict()
    before = kalman.P
    for mistake in kalman.predict, lambda F: kalman.batch(np.ones(3), F=F):
        with pytest.raises(InputError, match="overflowed"):
            mistake(F=np.full((n, n), 1e100))
        agree(kalman.P, before, 0.0)


MISTAKES = [
    ("Q has shape", lambda k: k.predict(Q=np.eye(3))),
    ("Q holds NaN", lambda k: k.predict(Q=np.full((2, 2), np.inf))),
    ("Q should be symmetric", lambda k: k.predict(Q=[[1, 0.5], [0, 1]])),
    ("Q should be positive", lambda k: k.predict(Q=[[1, 2], [2, 1]])),
    ("Q should be positive", lambda k: k.predict(Q=[[0, 1], [1, 1]])),
    ("z holds NaN", lambda k: k.update(np.nan)),
    ("z is empty", lambda k: k.update(np.zeros(0))),
    ("real numbers", lambda k: k.update(None)),
    ("real numbers", lambda k: k.update(np.array([1j]))),
    ("has shape", lambda k: k.update(np.ones(3))),
    ("R has a variance", lambda k: k.update(1.0, R=0.0)),
    ("R is too small", lambda k: k.update(1.0, R=1e-300)),
    ("overflowed", lambda k: k.update(1e308, R=1e-9)),
    ("x has shape", lambda k: setattr(k, "x", [1, 2, 3])),
    ("P has a variance", lambda k: setattr(k, "P", -1.0)),
]
LINEAR_MISTAKES = [
    ("F has shape", lambda k: k.predict(F=np.ones((1, 4)))),
    ("B is needed", lambda k: k.predict(1.0)),
    ("overflowed", lambda k: k.predict(F=1e200 * STEP)),
    ("overflowed", lambda k: k.batch(np.ones(9), F=1e200 * STEP, smooth=True)),
    ("zs holds NaN", lambda k: k.batch([1.0, np.nan])),
    ("zs has shape", lambda k: k.batch([])),
    ("F has shape", lambda k: k.batch(np.ones(3), F=[STEP, STEP])),
    ("us has shape", lambda k: k.batch(np.ones(3), np.ones(2), B=[0, 1])),
    ("R has a variance", lambda k: k.batch(np.ones(2), R=[[[1.0]], [[-1.0]]])),
]


@pytest.mark.parametrize(
    ("kind", "message", "mistake"),
    [(kind, *each) for kind in KINDS for each in MISTAKES] + [(KINDS[0], *each) for each in LINEAR_MISTAKES],
)
def test_a_mistake_is_named_and_leaves_the_filter_unharmed(kind, message, mistake):
    kalman, twin = on_a_line(kind), on_a_line(kind)
    with pytest.raises(InputError, match=message):
        mistake(kalman)
    for each in (kalman, twin):
        each.predict()
        each.update(1.0)
    agree(kalman.x, twin.x, 0.0)
    agree(kalman.P, twin.P, 0.0)


@pytest.mark.parametrize("kind", NONLINEAR)
@pytest.mark.parametrize("f", [lambda x: x[:1], lambda x: x * np.nan, lambda x: None, lambda x: x.fill(7) or 1 // 0])
def test_a_faulty_model_leaves_the_filter_unharmed(kind, f):
    kalman = kind([1.0, 2.0], 1.0, f=f, h=f, Q=1.0)
    with pytest.raises((InputError, ZeroDivisionError)):
        kalman.predict()
    assert kalman.x.tolist() == [1.0, 2.0]
    agree(kalman.P, np.eye(2), 0.0)
