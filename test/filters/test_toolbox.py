"""The toolbox apart from its Kalman filters, and its page of the manual."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from filterpy import common, discrete_bayes, gh, stats
from test_kalman import agree

from kbf_localization import filters
from kbf_localization.errors import InputError

PAGE = (Path(__file__).parents[2] / "docs/toolbox.md").read_text()


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), ids=lambda text: text[:30])
def test_the_examples_run(example):
    exec(example, {"np": np, "kbf": filters})


def test_every_name_is_documented_and_none_is_loaded_early():
    assert [name for name in filters.__all__ if not (name in PAGE and getattr(filters, name))] == []
    script = "import sys, kbf_localization.filters; print([m for m in sys.modules if 'filters.' in m or m == 'numpy'])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_fixed_gains_agree_with_filterpy():
    g, h = filters.benedict_bordner(0.4)
    agree((g, h), gh.benedict_bornder_constants(0.4))
    pairs = [
        (filters.GHFilter(0, 1, dt=0.5, g=g, h=h), gh.GHFilter(0, 1, 0.5, g, h)),
        (filters.GHKFilter(0, 1, 2, dt=0.5, g=g, h=h, k=0.01), gh.GHKFilter(0, 1, 2, 0.5, g, h, 0.01)),
    ]
    for z in np.random.default_rng(0).normal(size=50):
        for ours, theirs in pairs:
            theirs.update(z)
            agree([ours.update(z), ours.dx, ours.ddx], [theirs.x, theirs.dx, getattr(theirs, "ddx", 0.0)])


def test_bayes_rule_agrees_with_filterpy():
    rng, ours, theirs = np.random.default_rng(0), filters.DiscreteBayes(np.ones(12)), np.full(12, 1 / 12)
    for offset in range(-15, 15):
        likelihood = rng.random(12)
        ours.predict(offset, [0.1, 0.6, 0.3])
        ours.update(likelihood)
        theirs = discrete_bayes.update(likelihood, discrete_bayes.predict(theirs, offset, [0.1, 0.6, 0.3]))
        agree(ours.belief, theirs)
    agree(filters.gaussian_product(1, 2, 3, 4), stats.mul(1, 2, 3, 4))
    two = [1, 2], [[2, 1], [1, 2]], [0, 5], [[3, -1], [-1, 1]]
    for mine, other in zip(filters.gaussian_product(*two), stats.multivariate_multiply(*two), strict=True):
        agree(mine, other)


def test_belief_gathers_at_a_wall():
    grid = filters.DiscreteBayes(np.ones((2, 3)), wrap=False)
    grid.predict([0, 5], [[1.0]])
    agree(grid.belief, [[0, 0, 0.5]] * 2)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_three_ways_to_discretize_agree_with_filterpy(order):
    A, G = np.eye(order + 1, k=1), np.eye(order + 1)[:, -1:] * 2.0
    F, Q = common.van_loan_discretization(A, G, 0.7)
    for ours in filters.kinematic(order, 0.7, 4), filters.van_loan(A, G @ G.T, 0.7), filters.integrate(A, G @ G.T, 0.7):
        agree(ours, (F, Q))
    agree(filters.kinematic(order, 0.7, 4, axes=2)[1], common.Q_continuous_white_noise(order + 1, 0.7, 4, 2))


def test_stiff_and_changing_models_are_discretized():
    agree(filters.van_loan(-1000.0, 2000.0, 5.0), [[[0.0]], [[1.0]]])
    agree(filters.integrate(lambda t: -t, 0.0, 2.0)[0], np.exp(-2.0))


def test_scores_agree_with_filterpy_and_gates_pass_their_share():
    S = np.array([[4.0, 1.5], [1.5, 1.0]])
    ys = np.random.default_rng(0).multivariate_normal([0, 0], S, 20000)
    agree(filters.nees(ys[:9], [S] * 9), [stats.mahalanobis(y, [0, 0], S) ** 2 for y in ys[:9]])
    agree(filters.likelihood(ys[0], S), np.exp(stats.logpdf(ys[0], [0, 0], S)))
    inside = filters.ellipsoidal_gate(ys, S, 0.9)
    assert inside.mean() == pytest.approx(0.9, abs=0.01)
    assert (filters.rectangular_gate(ys, S, 2.0) == (np.abs(ys) <= [4, 2]).all(axis=1)).all()
    assert (filters.two_stage_gate(ys, [S] * len(ys), 2.0, 0.9) == inside & (np.abs(ys) <= 2).all(axis=1)).all()
    assert (filters.manoeuvre_gate(ys, S, 0.0, 1.0, 0.9) == inside).all()
    assert filters.manoeuvre_gate(ys[inside], S, 3.0, 1.0, 0.9).all()
    assert not filters.two_stage_gate([99, 99], S, 1.0)


def test_white_residuals_pass_the_residual_test_as_often_as_asked():
    runs = np.random.default_rng(0).normal(size=(500, 100, 2))
    assert 0.92 < np.mean([filters.residual_test(run, 0.95).passed for run in runs]) < 0.98
    assert not any(filters.residual_test(run).passed for run in (runs[0] * 2, runs[0] / 2, runs[0] + 0.5))


def walker(**options):
    return filters.ParticleFilter(
        np.random.default_rng(0).normal(size=20000),
        f=lambda xs, rng: xs + rng.normal(size=xs.shape),
        log_likelihood=lambda xs, z: -0.5 * ((xs - z) ** 2 + np.log(2 * np.pi)),
        seed=1,
        **options,
    )


@pytest.mark.parametrize("scheme", ["systematic", "stratified", "residual", "multinomial"])
def test_particles_approach_the_kalman_filter(scheme):
    cloud, kalman = walker(scheme=scheme), filters.KalmanFilter(0, 1, F=1, Q=1, H=1, R=1)
    for z in np.linspace(0.0, 5.0, 10):
        for each in (cloud, kalman):
            each.predict()
            each.update(z)
        for name in ("x", "P", "log_likelihood"):
            agree(getattr(cloud, name), getattr(kalman, name), 0.05)


@pytest.mark.parametrize(
    ("message", "mistake"),
    [
        ("R has a variance", lambda: filters.KalmanFilter(0, 1, R=-1)),
        ("unstable", lambda: filters.GHFilter(0, 0, dt=1, g=1.5, h=1.5)),
        ("z has shape", lambda: filters.GHFilter([0, 0], 0, dt=1, g=0.5, h=0.1).update(1.0)),
        ("times the belief", lambda: filters.DiscreteBayes([1, 0]).update([0, 1])),
        ("odd length", lambda: filters.DiscreteBayes([1, 0]).predict(0, [1, 1])),
        ("positive definite", lambda: filters.nees([1, 1], [[1, 2], [2, 1]])),
        ("do not go with", lambda: filters.ellipsoidal_gate(np.ones((3, 2)), [np.eye(2)] * 2)),
        ("dt is -1", lambda: filters.kinematic(1, -1, 1)),
        ("z holds NaN", lambda: walker().update(np.nan)),
        ("scheme", lambda: walker(scheme="best")),
        ("do not fix", lambda: filters.fit([1.0, 2.0], lambda x: [x.sum()] * 2, [0, 0])),
        ("did not settle", lambda: filters.fit(1e-9, np.exp, 30.0, iterations=3)),
        ("P negative", lambda: filters.UnscentedKalmanFilter([0, 0], 1, f=abs, h=abs, kappa=-2)),
    ],
)
def test_mistakes_are_named(message, mistake):
    with pytest.raises(InputError, match=message):
        mistake()
