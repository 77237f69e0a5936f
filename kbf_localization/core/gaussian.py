"""The Kalman filter's two steps, on sparse Jacobians and one scalar reading at a time.

    predict   x = f(x)       P = F P Fᵀ + Q
    update    x += K ν       P −= K S Kᵀ       with the innovation ν = z − h(x), S = H P Hᵀ + R and K = P Hᵀ / S

Bar-Shalom, Li and Kirubarajan, Estimation with Applications to Tracking and Navigation (2001), chapter 5.
"""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt

from kbf_localization.core.arrays import Array, Doubles, Indices
from kbf_localization.core.model import SparseJacobian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.core.step_log import StepLog

if not cython.compiled:
    from kbf_localization.core.arrays import doubles, indices

# An update may leave no less than this share of a variance, which keeps P positive through rounding.
LEAST_REMAINDER = 1e-12


class Gaussian:
    """A mean x and a covariance P, by rows, to which states can be added. Steps go to `step_log`, if there is one."""

    step_log: StepLog | None
    x: Array
    P: Array
    size: int
    mean: Doubles
    covariance: Doubles
    cross: Doubles
    scratch: Doubles
    projected: float
    considered: Indices

    def __init__(self) -> None:
        self.step_log = None
        self.resize(0)

    def resize(self, size: int) -> None:
        """Keep the leading states; new ones are zero."""
        x, P, work = np.zeros(size), np.zeros((size, size)), np.zeros((size + 2, size))
        kept = min(size, self.size)
        if kept:
            x[:kept] = self.x[:kept]
            P[:kept, :kept] = self.P[:kept, :kept]
        self.size, self.x, self.P, self.work = size, x, P, work
        self.mean, self.covariance = doubles(x), doubles(P)
        self.listed = np.zeros(size, np.intp)
        self.considered, self.considering = indices(self.listed), 0
        self.cross, self.scratch = doubles(self.work), doubles(self.work[1:])

    def add(self, mean: float, variance: float) -> int:
        """Add an independent state and return its index."""
        self.resize(self.size + 1)
        self.reset(self.size - 1, mean, variance)
        return self.size - 1

    def variance(self, state: int) -> float:
        return self.covariance[state * self.size + state]

    def add_variance(self, state: int, variance: float) -> None:
        self.covariance[state * self.size + state] += variance

    def scale(self, state: int, factor: float) -> None:
        """x[state] *= factor"""
        n, P = self.size, self.covariance
        self.mean[state] *= factor
        for j in range(n):
            P[state * n + j] *= factor
        for j in range(n):
            P[j * n + state] *= factor
        if self.step_log is not None:
            self.step_log.scaling(state, factor)

    def reset(self, state: int, mean: float, variance: float) -> None:
        """Forget a state and start it afresh."""
        self.scale(state, 0.0)
        self.mean[state] = mean
        self.add_variance(state, variance)

    def propagate(self, rows: SparseJacobian) -> None:
        """x = f(x), P = F P Fᵀ, where F is the identity but for these rows."""
        n, P = self.size, self.covariance
        for r in range(rows.count):
            self.multiply(rows, r, cython.address(self.scratch[r * n]))
        for r in range(rows.count):
            target = rows.target[r]
            self.mean[target] = rows.value[r]
            product = cython.address(self.scratch[r * n])
            for j in range(n):
                P[target * n + j] = product[j]
            for j in range(n):
                P[j * n + target] = product[j]
        for r in range(rows.count):
            for s in range(r + 1):
                both = dot(rows, s, cython.address(self.scratch[r * n]))
                P[rows.target[r] * n + rows.target[s]] = both
                P[rows.target[s] * n + rows.target[r]] = both
        if self.step_log is not None:
            self.step_log.transition(rows)

    def project(self, rows: SparseJacobian) -> float:
        """H P Hᵀ for the first row H. Leaves P Hᵀ in `cross`, for `correct`."""
        self.multiply(rows, 0, self.cross)
        self.projected = max(dot(rows, 0, self.cross), 0.0)
        return self.projected

    def consider(self, state: int) -> None:
        """The next update leaves this state as it is, but its doubt still counts (Schmidt, 1966)."""
        if state >= 0 and self.considering < self.size:
            self.considered[self.considering] = state
            self.considering += 1

    def correct(self, rows: SparseJacobian, innovation: float, variance: float, evidence: float) -> None:
        """Fuse the row last projected, given the innovation's whole variance S: x += K ν, P −= K S Kᵀ.

        `evidence` is the share of S that the innovation should show, for learning noise. At 0 it teaches nothing.
        """
        n, P, root = self.size, self.covariance, self.scratch
        variance = max(variance, self.projected * (1.0 + LEAST_REMAINDER))
        if self.step_log is not None:
            self.step_log.update(rows, self.cross, n, innovation, variance, evidence)
        inverse_root = 1.0 / sqrt(variance)
        for i in range(n):
            root[i] = self.cross[i] * inverse_root
            self.mean[i] += root[i] * (innovation * inverse_root)
        subtract_outer(P, root, n)
        for k in range(self.considering):
            i = self.considered[k]
            self.mean[i] -= root[i] * (innovation * inverse_root)
            for j in range(self.considering):
                P[i * n + self.considered[j]] += root[i] * root[self.considered[j]]
        self.considering = 0

    def multiply(self, rows: SparseJacobian, row: int, product: Doubles) -> None:
        first = rows.start[row]
        columns, weights = cython.address(rows.column[first]), cython.address(rows.weight[first])
        combine(product, self.covariance, self.size, columns, weights, rows.start[row + 1] - first)

    def save_or_restore(self, snapshot: Snapshot) -> None:
        size = snapshot.count(self.size)
        if size != self.size:
            self.resize(size)
        snapshot.numbers(self.mean, size)
        snapshot.numbers(self.covariance, size * size)
        if self.step_log is not None:
            self.step_log.length = snapshot.count(self.step_log.end()) - self.step_log.discarded


def add_scaled(total: Doubles, term: Doubles, factor: float, count: int) -> None:
    for j in range(count):
        total[j] += factor * term[j]


def subtract_outer(matrix: Doubles, vector: Doubles, n: int) -> None:
    """Four rows at a time, since for so small a matrix the loops cost as much as the arithmetic."""
    whole = n - n % 4
    for i in range(0, whole, 4):
        first, second = cython.address(matrix[i * n]), cython.address(matrix[(i + 1) * n])
        third, fourth = cython.address(matrix[(i + 2) * n]), cython.address(matrix[(i + 3) * n])
        subtract_from_four(first, second, third, fourth, vector, i, n)
    for i in range(whole, n):
        add_scaled(cython.address(matrix[i * n]), vector, -vector[i], n)


def subtract_from_four(
    first: Doubles, second: Doubles, third: Doubles, fourth: Doubles, vector: Doubles, row: int, n: int
) -> None:
    a, b, c, d = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
    for j in range(n):
        first[j] -= a * vector[j]
        second[j] -= b * vector[j]
        third[j] -= c * vector[j]
        fourth[j] -= d * vector[j]


def combine(total: Doubles, matrix: Doubles, n: int, rows: Indices, weights: Doubles, count: int) -> None:
    """The weighted sum of some rows of a matrix, three at a time."""
    if count == 0:
        for j in range(n):
            total[j] = 0.0
        return
    first, second = cython.address(matrix[rows[0] * n]), cython.address(matrix[rows[min(1, count - 1)] * n])
    a, b = weights[0], weights[1] if count > 1 else 0.0
    for j in range(n):
        total[j] = a * first[j] + b * second[j]
    for k in range(2, count, 3):
        first, second = cython.address(matrix[rows[k] * n]), cython.address(matrix[rows[min(k + 1, count - 1)] * n])
        third = cython.address(matrix[rows[min(k + 2, count - 1)] * n])
        a, b, c = weights[k], weights[k + 1] if k + 1 < count else 0.0, weights[k + 2] if k + 2 < count else 0.0
        for j in range(n):
            total[j] += a * first[j] + b * second[j] + c * third[j]


def dot(rows: SparseJacobian, row: int, vector: Doubles) -> float:
    total = 0.0
    for entry in range(rows.start[row], rows.start[row + 1]):
        total += rows.weight[entry] * vector[rows.column[entry]]
    return total
