"""Scores the estimate against ground truth as both stream in. Nothing here feeds back into the estimate."""

from collections import deque
from typing import Any

import cython
from cython.cimports.libc.math import M_PI, NAN, atan2, fabs, isfinite, isnan, remainder, sqrt

from kbf_localization.core.consistency import ELLIPSE_95, NeesSeries
from kbf_localization.core.poses import interpolate
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.records.diagnostics import Diagnostic

if not cython.compiled:
    from kbf_localization.core.so3 import from_quaternion, rotate, twist_between
    from kbf_localization.records.estimate import Estimate
    from kbf_localization.records.measurement import POSITION, Measurement

BACKLOG = 2048  # of either stream, waiting for the other
LONGEST_STEP = 1.5  # s between two estimates that are still interpolated
FARTHEST = 1e9  # m; a truth beyond this is garbage
OVERCONFIDENT = 1.5  # a mean NEES below this is not worth a warning, however sure its excess is


class GroundTruthEvaluator:
    """Compares at the truth's stamps, where the estimate is interpolated.

    `stamp`, `true_pose` (x y z qx qy qz qw), `error`, `stddev` and `nees` (per degree of freedom) are those of the
    latest comparison. `error` and `stddev` are along and then about the map's axes; the error is NaN where it is not
    scored, which is all but x, y and yaw unless `spatial`. A truth with a NaN or zero quaternion is scored on its
    position alone.
    """

    true_pose: list[float]
    error: list[float]
    stddev: list[float]
    _axis_squares: list[float]

    def __init__(self, spatial: bool = False) -> None:
        self.spatial = spatial
        self.reset()

    def reset(self) -> None:
        self.nees: float | None = None
        self.stamp = NAN
        self.samples = self._received = self._headings = self._judged = 0
        self._inside_ellipse = self._inside_3_sigma = 0
        self._squares = self._worst = 0.0
        self._axis_squares = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
        self._truths: deque[Measurement] = deque(maxlen=BACKLOG)
        self._estimates: deque[Estimate] = deque(maxlen=BACKLOG)
        self._series = NeesSeries(6 if self.spatial else 3)

    def add_truth(self, truth: Measurement) -> None:
        self._received += 1
        distance = fabs(truth.values[POSITION]) + fabs(truth.values[POSITION + 1])
        if self.spatial:
            distance += fabs(truth.values[POSITION + 2])
        if not (isfinite(truth.stamp) and distance < FARTHEST):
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
        judged, tilt_squares = self._judged, self._axis_squares[3] + self._axis_squares[4]
        spatial = {
            "height_rmse": sqrt(self._axis_squares[2] / self.samples) if self.samples else None,
            "tilt_rmse": sqrt(tilt_squares / self._headings) if self._headings else None,
        }
        return {
            "samples": self.samples,
            "rmse": sqrt(self._squares / self.samples) if self.samples else None,
            "max_error": sqrt(self._worst) if self.samples else None,
            "yaw_rmse": sqrt(self._axis_squares[5] / self._headings) if self._headings else None,
            "nees": self._series.mean if judged else None,
            "nees_band": list(self._series.band()) if judged else None,
            "effective_samples": self._series.effective_samples() if judged else None,
            "coverage": float(self._inside_ellipse) / judged if judged else None,
            "within_3_sigma": float(self._inside_3_sigma) / self._series.degrees if judged else None,
        } | (spatial if self.spatial else {})

    def findings(self) -> list[Diagnostic]:
        if self._received > BACKLOG // 8 and self._estimates and not self.samples:
            return [diagnose("truth_unmatched", "ground_truth", count=self._received)]
        if self._judged and self._series.mean > OVERCONFIDENT and self._series.mean > self._series.band(0.99)[1]:
            return [diagnose("overconfident.truth", "filter", ratio=sqrt(self._series.mean), nees=self._series.mean)]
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
        for entry in range(7):
            self.true_pose[entry] = truth.values[POSITION + entry]
        for axis in range(6):
            self.error[axis] = NAN
        square = 0.0
        for axis in range(3 if self.spatial else 2):
            self.error[axis] = _between(before.pose[axis], after.pose[axis], share) - self.true_pose[axis]
            square += self.error[axis] ** 2
        self.samples += 1
        self._squares += square
        self._worst = max(self._worst, square)

        x, y, z, w = self.true_pose[3], self.true_pose[4], self.true_pose[5], self.true_pose[6]
        if 0.0 < x * x + y * y + z * z + w * w < FARTHEST:
            if self.spatial:
                self._compare_orientations(before, after, share)
            else:
                yaw = before.angles[2] + share * remainder(after.angles[2] - before.angles[2], 2 * M_PI)
                self.error[5] = remainder(yaw - atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z), 2 * M_PI)
            self._headings += 1
        for axis in range(6):
            if not isnan(self.error[axis]):
                self._axis_squares[axis] += self.error[axis] ** 2
        self._judge(before, after, share)

    def _compare_orientations(self, before: Estimate, after: Estimate, share: float) -> None:
        """The rotation vector, in the map frame, that takes the truth to the estimate."""
        pose, twist = cython.declare(cython.double[7]), cython.declare(cython.double[6])
        matrix = cython.declare(cython.double[9])
        pose = list(interpolate(before.pose, after.pose, share))
        twist_between(self.true_pose, pose, 1.0, twist)
        from_quaternion(self.true_pose[3], self.true_pose[4], self.true_pose[5], self.true_pose[6], matrix)
        rotate(matrix, cython.address(twist[3]), cython.address(self.error[3]))

    def _judge(self, before: Estimate, after: Estimate, share: float) -> None:
        """Whiten the error an axis at a time, each given those before it. An axis with no variance is left out."""
        covariance, rest = cython.declare(cython.double[36]), cython.declare(cython.double[6])
        for entry in range(36):
            covariance[entry] = _between(before.covariance[entry], after.covariance[entry], share)
        for axis in range(6):
            rest[axis], self.stddev[axis] = self.error[axis], sqrt(covariance[7 * axis])
        whitened: list[float] = []
        for axis in range(6):
            variance = covariance[7 * axis]
            if not (variance > 0.0 and isfinite(rest[axis])):
                if axis < 2:  # a pose given as exact has no covariance to judge yet
                    return
                rest[axis] = NAN
                continue
            whitened.append(rest[axis] / sqrt(variance))
            for row in range(axis + 1, 6):
                gain = covariance[6 * axis + row] / variance
                rest[row] -= gain * rest[axis]
                for column in range(row, 6):
                    covariance[6 * row + column] -= gain * covariance[6 * axis + column]
        self.nees = self._series.add(whitened)
        self._judged += 1
        if rest[0] ** 2 / covariance[0] + rest[1] ** 2 / covariance[7] <= ELLIPSE_95:
            self._inside_ellipse += 1
        for axis in range(6):
            if isfinite(rest[axis]) and fabs(self.error[axis]) <= 3 * self.stddev[axis]:
                self._inside_3_sigma += 1


def _between(before: float, after: float, share: float) -> float:
    return before + share * (after - before)
