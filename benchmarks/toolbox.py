"""The toolbox's speed beside filterpy's, on the same problems: CPU time, the best of five runs taken in turn."""

import time

import numpy as np
from filterpy import kalman as filterpy

from kbf_localization import filters

SIZES = [(2, 1), (4, 2), (9, 3), (15, 6), (30, 10)]  # states, readings
STEPS, LONG = 200, 5000


def contests(n, m):
    """For each column, our run and filterpy's. Every matrix is full, so no zero is skipped."""
    rng = np.random.default_rng(n)
    F, H = 0.98 * np.linalg.qr(rng.normal(size=(n, n)))[0], rng.normal(size=(m, n))
    Q, R = (np.atleast_2d(np.cov(rng.normal(size=(k, 3 * k)))) for k in (n, m))
    zs, x = rng.normal(size=(STEPS, m)), np.zeros(n)
    models = {"f": lambda x, dt=None: F @ x + 0.01 * np.sin(x), "h": lambda x: H @ np.arcsinh(x), "Q": Q, "R": R}
    slopes = {"F": lambda x: F + np.diag(0.01 * np.cos(x)), "H": lambda x: H / np.hypot(x, 1.0)}

    def stepping(kalman, *extra, **changing):
        def run():
            for z in zs:
                kalman.predict(**changing)
                kalman.update(z, *extra)

        return run

    def given(kalman):
        kalman.x, kalman.F, kalman.Q, kalman.H, kalman.R = x.copy(), F, Q, H, R
        return kalman

    def their_extended(F, H):
        kalman = given(filterpy.ExtendedKalmanFilter(n, m))
        kalman.predict_x = lambda u: vars(kalman).update(F=F(kalman.x), x=models["f"](kalman.x))
        return stepping(kalman, H, models["h"])

    def differences(function, steps=1e-5 * np.eye(n)):  # noqa: B008
        return lambda x: np.array([function(x + step) - function(x - step) for step in steps]).T / 2e-5

    ours, theirs = filters.KalmanFilter(x, 1.0, F=F, Q=Q, H=H, R=R), given(filterpy.KalmanFilter(n, m))
    long = rng.normal(size=(LONG, m))

    def batches(zs, Fs=None):
        def our_run():
            ours.x, ours.P = x, np.eye(n)
            ours.batch(zs, F=Fs)

        def their_run():
            theirs.x, theirs.P = x, np.eye(n)
            theirs.batch_filter(zs, Fs)

        return our_run, their_run

    points = filterpy.MerweScaledSigmaPoints(n, 1.0, 2.0, 0.0)
    return {
        "Step": (stepping(ours), stepping(theirs)),
        "Step, new F and Q": (stepping(ours, F=F, Q=Q), stepping(theirs, F=F, Q=Q)),
        f"Batch of {LONG}": batches(long),
        f"Batch of {STEPS}": batches(zs),
        f"Batch of {LONG}, new F": batches(long, np.array([F] * LONG)),
        "Extended": (stepping(filters.ExtendedKalmanFilter(x, 1.0, **models, **slopes)), their_extended(**slopes)),
        "Extended, numerical": (
            stepping(filters.ExtendedKalmanFilter(x, 1.0, **models)),
            their_extended(differences(models["f"]), differences(models["h"])),
        ),
        "Unscented": (
            stepping(filters.UnscentedKalmanFilter(x, 1.0, **models)),
            stepping(given(filterpy.UnscentedKalmanFilter(n, m, 1.0, models["h"], models["f"], points))),
        ),
    }


def seconds(run):
    start = time.thread_time()
    run()
    return time.thread_time() - start


def main():
    names = list(contests(1, 1))
    print("| States, readings |", " | ".join(names), "|\n" + "|---" * (len(names) + 1) + "|")
    for n, m in SIZES:
        best = [np.min([[seconds(run) for run in pair] for _ in range(5)], axis=0) for pair in contests(n, m).values()]
        cells = [f"{theirs / ours:.1f}×" for ours, theirs in best]
        print(f"| {n}, {m} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
