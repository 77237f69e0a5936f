"""Scores the estimate against ground truth as both stream in. Nothing here feeds back into the estimate."""

from collections import deque
from typing import Any

import cython
from cython.cimports.libc.math import M_PI, NAN, atan2, fabs, isfinite, isnan, remainder, sqrt

from kbf_localization.filters.consistency import ELLIPSE_95, NeesSeries
from kbf_localization.fusion.diagnostics import WARNING, Finding

if not cython.compiled:
    from kbf_localization.fusion.estimate import Estimate
    from kbf_localization.models.measurement import ORIENTATION, POSITION, Measurement

BACKLOG = 2048  # of either stream, waiting for the other
LONGEST_STEP = 1.5  # s between two estimates that are still interpolated
FARTHEST = 1e9  # m; a truth beyond this is garbage
OVERCONFIDENT = 1.5  # a mean NEES below this is not worth a warning, however sure its excess is


class TruthMonitor:
    """Compares at the truth's stamps, where the estimate is interpolated.

    `stamp`, `true_pose`, `error` and `stddev` (each x, y, yaw) and `nees` (per degree of freedom) are those of the
    latest comparison. A truth with a NaN or zero quaternion is scored on its position alone.
    """

    true_pose: list[float]
    error: list[float]
    stddev: list[float]

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.nees: float | None = None
        self.stamp = NAN
        self.samples = self._received = self._headings = self._judged = 0
        self._inside_ellipse = self._inside_3_sigma = 0
        self._squares = self._yaw_squares = self._worst = 0.0
        self._truths: deque[Measurement] = deque(maxlen=BACKLOG)
        self._estimates: deque[Estimate] = deque(maxlen=BACKLOG)
        self._series = NeesSeries(3)

    def add_truth(self, truth: Measurement) -> None:
        self._received += 1
        if not (isfinite(truth.stamp) and fabs(truth.values[POSITION]) + fabs(truth.values[POSITION + 1]) < FARTHEST):
            return
        while self._truths:  # a stray stamp from the future must not hold up the rest
            newest = self._truths.pop()
            if newest.stamp < truth.stamp:
                self._truths.append(newest)
                break
        self._truths.append(truth)
        self._match()

    def add_estimate(self, estimate: Estimate) -> None:
        if self._estimates:
            newest = self._estimates[len(self._estimates) - 1]
            if estimate.stamp <= newest.stamp:  # time went back
                self._estimates.clear()
        self._estimates.append(estimate)
        self._match()

    def summary(self) -> dict[str, Any]:
        """Scores since the start. Those that cannot be known yet are None."""
        judged = self._judged
        return {
            "samples": self.samples,
            "rmse": sqrt(self._squares / self.samples) if self.samples else None,
            "max_error": sqrt(self._worst) if self.samples else None,
            "yaw_rmse": sqrt(self._yaw_squares / self._headings) if self._headings else None,
            "nees": self._series.mean if judged else None,
            "nees_band": list(self._series.band()) if judged else None,
            "effective_samples": self._series.effective_samples() if judged else None,
            "coverage": float(self._inside_ellipse) / judged if judged else None,
            "within_3_sigma": float(self._inside_3_sigma) / self._series.degrees if judged else None,
        }

    def findings(self) -> list[Finding]:
        if self._received > BACKLOG // 8 and self._estimates and not self.samples:
            message = (
                f"None of {self._received} ground truth messages could be compared with the estimate. "
                "Check that their positions are finite and that their stamps are on the sensors' clock."
            )
            return [Finding(WARNING, "ground_truth", "truth_unmatched", message)]
        if self._judged and self._series.mean > OVERCONFIDENT and self._series.mean > self._series.band(0.99)[1]:
            message = (
                f"The filter is overconfident: its error is {sqrt(self._series.mean):.1f} times what it claims "
                f"(NEES {self._series.mean:.1f}). Check the landmarks' positions, the sensors' mounts and delays, "
                "and that the ground truth is of the base, in the map frame."
            )
            return [Finding(WARNING, "filter", "overconfident", message)]
        return []

    def _match(self) -> None:
        """Score each waiting truth that has an estimate on either side of it."""
        while self._truths and len(self._estimates) > 1:
            truth, before, after = self._truths[0], self._estimates[0], self._estimates[1]
            newest = self._estimates[len(self._estimates) - 1]
            if truth.stamp > newest.stamp:
                return
            if truth.stamp > after.stamp:
                self._estimates.popleft()
                continue
            self._truths.popleft()
            if truth.stamp >= before.stamp and after.stamp - before.stamp <= LONGEST_STEP:
                self._score(truth, before, after, (truth.stamp - before.stamp) / (after.stamp - before.stamp))

    def _score(self, truth: Measurement, before: Estimate, after: Estimate, share: float) -> None:
        self.stamp = truth.stamp
        for axis in range(2):
            self.true_pose[axis] = truth.values[POSITION + axis]
            self.error[axis] = _between(before.pose[axis], after.pose[axis], share) - self.true_pose[axis]
        self.true_pose[2] = _yaw(truth)
        yaw = before.angles[2] + share * remainder(after.angles[2] - before.angles[2], 2 * M_PI)
        self.error[2] = remainder(yaw - self.true_pose[2], 2 * M_PI)

        square = self.error[0] ** 2 + self.error[1] ** 2
        self.samples += 1
        self._squares += square
        self._worst = max(self._worst, square)
        if not isnan(self.error[2]):
            self._headings += 1
            self._yaw_squares += self.error[2] ** 2
        self._judge(before, after, share)

    def _judge(self, before: Estimate, after: Estimate, share: float) -> None:
        """Whiten the error by the Cholesky factor of the covariance of x, y and yaw."""
        xx = _between(before.covariance[0], after.covariance[0], share)
        xy = _between(before.covariance[1], after.covariance[1], share)
        yy = _between(before.covariance[7], after.covariance[7], share)
        x_yaw = _between(before.covariance[5], after.covariance[5], share)
        y_yaw = _between(before.covariance[11], after.covariance[11], share)
        yaw_yaw = _between(before.covariance[35], after.covariance[35], share)
        self.stddev[0], self.stddev[1], self.stddev[2] = sqrt(xx), sqrt(yy), sqrt(yaw_yaw)

        l10, l20 = xy / sqrt(xx), x_yaw / sqrt(xx)
        l11 = sqrt(yy - l10 * l10)
        l21 = (y_yaw - l20 * l10) / l11
        x = self.error[0] / sqrt(xx)
        y = (self.error[1] - l10 * x) / l11
        yaw = (self.error[2] - l20 * x - l21 * y) / sqrt(yaw_yaw - l20 * l20 - l21 * l21)
        if not isfinite(x + y):  # a pose given as exact has no covariance to judge yet
            return
        self.nees = self._series.add([x, y, yaw] if isfinite(yaw) else [x, y])
        self._judged += 1
        if x * x + y * y <= ELLIPSE_95:
            self._inside_ellipse += 1
        for axis in range(3 if isfinite(yaw) else 2):
            if fabs(self.error[axis]) <= 3 * self.stddev[axis]:
                self._inside_3_sigma += 1


def _between(before: float, after: float, share: float) -> float:
    return before + share * (after - before)


def _yaw(truth: Measurement) -> float:
    x, y = truth.values[ORIENTATION], truth.values[ORIENTATION + 1]
    z, w = truth.values[ORIENTATION + 2], truth.values[ORIENTATION + 3]
    if x == 0 and y == 0 and z == 0 and w == 0:
        return NAN
    return atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
