"""The Kalman filter's update on whole matrices, which with many states is quicker than by rows."""

import numpy as np

from kbf_localization.core.arrays import Array

MOST_SHRINKING = 1e6  # of a variance in one update; beyond it, only an update by rows is sure to keep P positive


def shrink(P: Array, H: Array, R: Array, root: Array) -> tuple[Array, Array] | None:
    """P −= GᵀG, where L Lᵀ = S = H P Hᵀ + R and G = L⁻¹H P. Returns L and G, or None and leaves P as it is.

    `root` is the Cholesky factor of R.
    """
    with np.errstate(all="ignore"):  # the caller looks for overflow
        cross = H @ P
        S = cross @ H.T + R
        if not (S.diagonal() < MOST_SHRINKING * root.diagonal() ** 2).all():
            return None
        try:
            L = np.linalg.cholesky(S).astype(float, copy=False)
        except np.linalg.LinAlgError:
            return None
        G = np.linalg.inv(L) @ cross
        P -= G.T @ G
    return L, G
