"""Normal equations whose first unknowns are a chain of poses, each tied only to the next and to a few shared ones.

With the poses' block A and the shared block C, [A B; Bᵀ C] [p; s] = [a; c] reduces to the Schur complement: (C -
BᵀA⁻¹B) s = c - BᵀA⁻¹a (Triggs et al., Bundle Adjustment: A Modern Synthesis, 2000).
"""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, cholesky_banded
from scipy.linalg.lapack import dtbtrs

from kbf_localization.core.arrays import Array

BANDS = 6  # two poses


class SchurSolver:
    """Factors JᵀJ + diag(`prior_information`). The `chain`'s block is banded, and is eliminated in linear time."""

    def __init__(self, jacobian: sparse.csr_matrix, prior_information: Array, chain: int) -> None:
        self.jacobian, self.prior_information, self.chain = jacobian, prior_information, chain
        matrix = (jacobian.T @ jacobian + sparse.diags(prior_information)).tocsr()
        bands = np.zeros((BANDS, chain))
        for k in range(min(BANDS, chain)):
            bands[k, : chain - k] = matrix.diagonal(k)[: chain - k]
        self.root = cholesky_banded(bands, lower=True, check_finite=False)
        shared = matrix[chain:]
        self.coupling = self._through_root(shared[:, :chain].toarray().T, in_place=True)
        self.schur = cho_factor(shared[:, chain:].toarray() - self.coupling.T @ self.coupling, check_finite=False)

    def solve(self, right: Array) -> Array:
        """For each column of `right`."""
        chain = self._through_root(right[: self.chain])
        shared = cho_solve(self.schur, right[self.chain :] - self.coupling.T @ chain, check_finite=False)
        return np.vstack([self._through_root(chain - self.coupling @ shared, "T"), shared])

    def redundancy(self, probes: int = 6) -> Array:
        """For each row, the squared residual that a fit would leave of unit noise, from random ±1 probes."""
        rng = np.random.default_rng(0)
        noise, prior_noise = (rng.choice([-1.0, 1.0], (count, probes)) for count in self.jacobian.shape)
        fit = self.solve(self.jacobian.T @ noise + np.sqrt(self.prior_information)[:, None] * prior_noise)
        return np.mean((noise - self.jacobian @ fit) ** 2, axis=1)

    def shared_covariance(self) -> Array:
        return cho_solve(self.schur, np.eye(self.coupling.shape[1]))

    def pose_covariances(self) -> Array:
        """The 3 × 3 blocks on the diagonal of the inverse, by a recursion back along the chain."""
        count = self.chain // 3
        columns = np.zeros((count, 6, 3))
        for k in range(3):
            columns[:, k:, k] = self.root[: BANDS - k, k::3].T
        inverses = np.linalg.inv(columns[:, :3])
        gains, blocks = columns[:, 3:] @ inverses, inverses.transpose(0, 2, 1) @ inverses
        for pose in range(count - 2, -1, -1):
            blocks[pose] += gains[pose].T @ blocks[pose + 1] @ gains[pose]
        pull = np.ascontiguousarray(self._through_root(self.coupling, "T"))
        spread = (pull @ self.shared_covariance()).reshape(count, 3, -1)
        return blocks + spread @ pull.reshape(count, 3, -1).transpose(0, 2, 1)

    def _through_root(self, right: Array, transposed: str = "N", in_place: bool = False) -> Array:
        return dtbtrs(self.root, right, uplo="L", trans=transposed, overwrite_b=in_place)[0] if right.size else right
