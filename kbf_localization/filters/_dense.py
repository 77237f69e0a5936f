"""What the toolbox's Kalman filters share: whole matrices, taken to the Localizer's steps or, if large, to NumPy."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import M_PI, isfinite, log, sqrt
from cython.cimports.libc.string import memcpy
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Array, Buffer, Doubles
from kbf_localization.core.ekf import Ekf
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import Model, SparseJacobian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.errors import InputError
from kbf_localization.filters._blocks import shrink
from kbf_localization.filters._checked_array import CheckedArray, Covariance, checked_covariance
from kbf_localization.filters._validation import finite, vector

if not cython.compiled:
    from kbf_localization.core.arrays import doubles
    from kbf_localization.core.gaussian import add_scaled, dot
    from kbf_localization.core.ukf import cholesky
    from kbf_localization.filters._checked_array import all_finite, exported

MANY = 60  # states, from which on NumPy is quicker
SPARSE = 4  # an F with fewer than one in so many entries set is quicker by rows
OVERFLOWED = "x or P overflowed, so the filter is as it was: check the model and its units"


class Dense:
    """A mean `x` and covariance `P`. An update leaves its `nis`, `log_likelihood` and `whitened_residual`."""

    nis: float
    log_likelihood: float

    def __init__(self, x: ArrayLike, P: ArrayLike, Q: ArrayLike | None, R: ArrayLike | None) -> None:
        self.size = len(vector("x", x))
        self.state = Gaussian()
        self.state.resize(self.size)
        self.x, self.P = x, P
        self.kalman = Ekf(self.state)
        self.is_large = self.size >= MANY
        self.rows = SparseJacobian(self.size, self.size * self.size)
        self.before, self.work, self.gains, self.whitened = Snapshot(), Buffer(), Buffer(), Buffer()
        self.reading, self.process_noise, self.reading_noise = (
            CheckedArray("z"),
            Covariance("Q", Q),
            Covariance("R", R, True),
        )
        if Q is not None:
            self.process_noise.load(None, self.size, self.size)
        if R is not None:
            outputs = max(len(np.atleast_2d(R)), 1)
            self.reading_noise.load(None, outputs, outputs)

    @property
    def x(self) -> Array:
        return frozen(self.state.x)

    @x.setter
    def x(self, value: ArrayLike) -> None:
        self.state.x[:] = finite("x", value, (self.size,))

    @property
    def P(self) -> Array:
        return frozen(self.state.P)

    @P.setter
    def P(self, value: ArrayLike) -> None:
        P = checked_covariance("P", value, self.size)
        self.state.P[:] = 0.5 * P + 0.5 * P.T

    @property
    def whitened_residual(self) -> Array:
        """L⁻¹y, where L Lᵀ = S"""
        return exported(self.whitened.data, self.whitened.length)

    def save(self, snapshot: Snapshot) -> None:
        snapshot.record()
        self.state.save_or_restore(snapshot)

    def restore(self, snapshot: Snapshot) -> None:
        snapshot.play()
        self.state.save_or_restore(snapshot)

    def is_finite(self) -> bool:
        return all_finite(self.state.mean, self.size) and all_finite(self.state.covariance, self.size * self.size)

    def verify(self, snapshot: Snapshot) -> None:
        """Finite input can still overflow. If it has, go back to `snapshot`."""
        if not self.is_finite():
            self.restore(snapshot)
            raise InputError(OVERFLOWED)

    def advance(self, model: Model, Q: Doubles) -> None:
        """Predict by a linearized model."""
        n, P, spread = self.size, self.state.covariance, model.spread
        if not (self.is_large and self.state.step_log is None and self.propagate_whole(model)):
            self.rows.count = 0
            for r in range(n):
                self.rows.take(model, r, r)
            self.state.propagate(self.rows)
        for r in range(n):
            for s in range(r + 1):
                P[s * n + r] = P[r * n + s] = P[r * n + s] + spread[r * n + s] + Q[r * n + s]

    def propagate_whole(self, model: Model) -> bool:
        """x = f(x), P = F P Fᵀ, which is symmetric only to rounding. Returns whether it was done."""
        n = self.size
        F = exported(model.jacobian, n * n).reshape(n, n)
        if np.count_nonzero(F) < n * n // SPARSE:
            return False
        memcpy(self.state.mean, model.value, n * cython.sizeof(cython.double))
        with np.errstate(all="ignore"):  # `verify` looks for overflow
            self.state.P[:] = F @ self.state.P @ F.T
        return True

    def shrink_whole(self, model: Model, R: Doubles, root: Doubles) -> bool:
        """`root` goes from the noise's factor to that of S, and `gains` is filled. Returns whether it was done."""
        n, m = self.size, model.outputs
        H, noise = exported(model.jacobian, m * n).reshape(m, n), exported(R, m * m) + exported(model.spread, m * m)
        factors = shrink(self.state.P, H, noise.reshape(m, m), exported(root, m * m).reshape(m, m))
        if factors is None:
            return False
        memcpy(root, doubles(factors[0]), m * m * cython.sizeof(cython.double))
        memcpy(self.gains.data, doubles(factors[1]), m * n * cython.sizeof(cython.double))
        return True

    def fuse(self, model: Model, z: Doubles, R: Doubles) -> None:
        """Update by a linearized model. `work` holds `root`, and then `moved` and `table` for `fuse_rows`."""
        n, m = self.size, model.outputs
        self.work.reserve(m * m + n + m * (n + 2))
        root = self.work.data
        for k in range(m * m):
            root[k] = R[k] + model.spread[k]
        cholesky(root, m)
        for r in range(m):
            if not (root[r * m + r] > 0.0 and isfinite(root[r * m + r])):
                raise InputError("R is too small or too nearly singular to use: raise its variances")
        self.whitened.length = 0
        self.whitened.reserve(m)
        self.gains.reserve(m * n)
        self.whitened.length = m
        whole = self.is_large and self.state.step_log is None and 1 < m <= n  # one entry, or very many, is slower so
        self.by_rows = not (whole and self.shrink_whole(model, R, root))
        self.log_peak = 0.0
        if self.by_rows:
            self.fuse_rows(model, z)
            return
        for r in range(m):
            self.log_peak -= log(sqrt(2.0 * M_PI) * root[r * m + r])
        self.fuse_again(model, z)

    def fuse_rows(self, model: Model, z: Doubles) -> None:
        """Whitened, the entries are independent and go in one at a time.

        Each row of `table` is H, z − h(x) and 1 / √S. `moved` is how far the rows before it have taken the mean.
        """
        n, m, state, rows, root = self.size, model.outputs, self.state, self.rows, self.work.data
        moved, table = cython.address(root[m * m]), cython.address(root[m * m + n])
        self.nis = 0.0
        for k in range(n):
            moved[k] = 0.0
        for r in range(m):
            row, pivot = cython.address(table[r * (n + 2)]), root[r * m + r]
            memcpy(row, cython.address(model.jacobian[r * n]), n * cython.sizeof(cython.double))
            row[n] = z[r] - model.value[r]
            for s in range(r):
                if root[r * m + s] != 0.0:
                    add_scaled(row, cython.address(table[s * (n + 2)]), -root[r * m + s], n + 1)
            for k in range(n + 1):
                row[k] /= pivot
            rows.count = 0
            rows.begin(0, 0.0)
            for k in range(n):
                rows.put(k, row[k])
            residual, variance = row[n] - dot(rows, 0, moved), state.project(rows) + 1.0
            state.correct(rows, residual, variance, False)
            scale = row[n + 1] = 1.0 / sqrt(variance)
            for k in range(n):
                self.gains.data[r * n + k] = state.cross[k] * scale
            self.log_peak -= 0.5 * log(2.0 * M_PI * variance * pivot * pivot)
            self.take_in(r, residual * scale, moved)

    def fuse_again(self, model: Model, z: Doubles) -> None:
        """Move only the mean, by the gains of the last `fuse`, which hold for as long as P, H and R do."""
        n, m, root = self.size, model.outputs, self.work.data
        moved, table = cython.address(root[m * m]), cython.address(root[m * m + n])
        self.nis = 0.0
        for k in range(n):
            moved[k] = 0.0
        for r in range(m):
            row, rest = cython.address(table[r * (n + 2)]), z[r] - model.value[r]
            for s in range(r):
                rest -= root[r * m + s] * table[s * (n + 2) + n]
            row[n] = rest / root[r * m + r]
            self.take_in(r, (row[n] - inner(row, moved, n)) * row[n + 1] if self.by_rows else row[n], moved)
        add_scaled(self.state.mean, moved, 1.0, n)

    def take_in(self, entry: int, whitened: float, moved: Doubles) -> None:
        """Each row of `gains` is how far one unit of a whitened residual takes the mean."""
        self.whitened.data[entry] = whitened
        add_scaled(moved, cython.address(self.gains.data[entry * self.size]), whitened, self.size)
        self.nis += whitened * whitened
        self.log_likelihood = self.log_peak - 0.5 * self.nis

    def compare(self, model: Model, z: Doubles, R: Doubles) -> tuple[Array, Array]:
        """The residual y and its covariance S, by a linearized model."""
        n, m = self.size, model.outputs
        H = exported(model.jacobian, m * n).reshape(m, n)
        S = H @ self.state.P @ H.T + (exported(R, m * m) + exported(model.spread, m * m)).reshape(m, m)
        return exported(z, m) - exported(model.value, m), 0.5 * (S + S.T)


def inner(first: Doubles, second: Doubles, count: int) -> float:
    """In two sums, so that neither waits on the other."""
    even, odd = 0.0, first[count - 1] * second[count - 1] if count % 2 else 0.0
    for k in range(0, count - 1, 2):
        even += first[k] * second[k]
        odd += first[k + 1] * second[k + 1]
    return even + odd


def frozen(array: Any) -> Array:
    """A read-only copy, so that `kalman.x[0] = 1` fails rather than does nothing."""
    array = array.copy()
    array.setflags(False)
    return array
