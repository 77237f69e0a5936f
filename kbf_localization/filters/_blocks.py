"""The Kalman filter's steps on whole matrices, which with many states are several times quicker than by rows."""

import cython
from cython.cimports.libc.string import memcpy

from kbf_localization.core.arrays import Buffer, Doubles
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import Model
from kbf_localization.filters._blas import Blas

if not cython.compiled:
    from kbf_localization.core.ukf import cholesky

MOST_SHRINKING = 1e6  # of a variance in one update; beyond it, only an update by rows is sure to keep P positive
SPARSE = 4  # an F with fewer than one in so many entries set is quicker by rows


class Blocks:
    """Each step says whether it was taken. If not, it has changed nothing and is left to `Gaussian`."""

    def __init__(self, state: Gaussian) -> None:
        self.state, self.blas, self.work = state, Blas(), Buffer()

    def propagate(self, model: Model) -> bool:
        """x = f(x), P = F P Fᵀ, which is symmetric only to rounding."""
        state, n, F = self.state, self.state.size, model.jacobian
        missing, k = n * n // SPARSE, 0
        while missing and k < n * n:
            missing -= F[k] != 0.0
            k += 1
        if missing or state.step_log is not None:
            return False
        memcpy(state.mean, model.value, n * cython.sizeof(cython.double))
        self.blas.multiply(state.scratch, 0.0, 1.0, F, state.covariance, b"NN", n, n, n)
        self.blas.multiply(state.covariance, 0.0, 1.0, state.scratch, F, b"NT", n, n, n)
        return True

    def shrink(self, model: Model, R: Doubles, root: Doubles, gains: Doubles) -> bool:
        """P −= GᵀG, where L Lᵀ = S and G = L⁻¹H P. `root` goes from the noise's factor to L, and `gains` gets G."""
        n, m, P, H = self.state.size, model.outputs, self.state.covariance, model.jacobian
        if self.state.step_log is not None or not 1 < m <= n:  # one entry, or very many, is quicker by rows
            return False
        self.work.reserve(m * m)
        S = self.work.data
        for k in range(m * m):
            S[k] = R[k] + model.spread[k]
        self.blas.multiply(gains, 0.0, 1.0, H, P, b"NN", m, n, n)
        self.blas.multiply(S, 1.0, 1.0, gains, H, b"NT", m, n, m)
        for r in range(m):
            if not S[r * m + r] < MOST_SHRINKING * root[r * m + r] ** 2:
                return False
        cholesky(S, m)
        for r in range(m):
            if not S[r * m + r] > 0.0:
                return False
        memcpy(root, S, m * m * cython.sizeof(cython.double))
        self.blas.solve(root, gains, m, n)
        self.blas.multiply(P, 1.0, -1.0, gains, gains, b"TN", n, m, n)
        for r in range(n):
            for s in range(r):
                P[s * n + r] = P[r * n + s]
        return True
