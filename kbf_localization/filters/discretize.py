"""F and Q for one step of the continuous model ẋ = A x + w, where w is white noise of spectral density `density`."""

from math import ceil, factorial, log2

import numpy as np
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.filters._checked_array import checked_covariance
from kbf_localization.filters._validation import finite, positive


def kinematic(order: int, dt: float, density: float, axes: int = 1) -> tuple[Array, Array]:
    """In closed form, for a position and `order` derivatives on each axis in turn: (x, ẋ, y, ẏ) at order 1.

    The noise drives the last derivative. At order 1, Q = density × [[dt³/3, dt²/2], [dt²/2, dt]]
    (Bar-Shalom, Li and Kirubarajan, "Estimation with Applications to Tracking and Navigation", section 6.2).
    """
    if not (isinstance(order, int | np.integer) and isinstance(axes, int | np.integer) and order >= 0 and axes >= 1):
        raise InputError(f"order is {order} and axes is {axes}: they should be whole numbers, from 0 and from 1")
    dt, density = positive("dt", dt, zero=True), positive("density", density, zero=True)
    terms = np.array([dt**k / factorial(k) for k in range(order + 1)])
    rank = np.arange(order + 1)
    F = np.triu(terms[rank - rank[:, None]])
    Q = density * dt * np.outer(terms, terms) / (rank + rank[:, None] + 1)
    return np.kron(np.eye(axes), F), np.kron(np.eye(axes), Q[::-1, ::-1])


def van_loan(A: ArrayLike, density: ArrayLike, dt: float) -> tuple[Array, Array]:
    """By one matrix exponential. It holds exp(−A t), which a stiff model overflows, so a short step is doubled.

    exp([[−A, density], [0, Aᵀ]] t) = [[·, F⁻¹Q], [0, Fᵀ]] (Van Loan, "Computing Integrals Involving the Matrix
    Exponential", 1978).
    """
    from scipy.linalg import expm

    A, density, dt = checked_model(A, density, dt)
    n, doublings = len(A), ceil(log2(max(float(np.linalg.norm(A, 1)) * dt, 1.0)))
    blocks = expm(np.block([[-A, density], [np.zeros((n, n)), A.T]]) * (dt / 2**doublings))
    F = blocks[n:, n:].T
    Q = F @ blocks[:n, n:]
    for _ in range(doublings):
        F, Q = F @ F, F @ Q @ F.T + Q
    return checked_step(F, Q)


def integrate(A: ArrayLike, density: ArrayLike, dt: float) -> tuple[Array, Array]:
    """By integrating Ḟ = A F and Q̇ = A Q + Q Aᵀ + density. `A` may also be a function of the time into the step."""
    from scipy.integrate import solve_ivp

    start, noise, dt = checked_model(A(0.0) if callable(A) else A, density, dt)
    n, scale = len(start), float(noise.max()) * dt or 1.0  # so that one tolerance suits noise of any size

    def slopes(time: float, both: Array) -> Array:
        F, Q = (finite("A(t)", A(time), (n, n)) if callable(A) else start) @ both.reshape(2, n, n)
        return np.ravel([F, Q + Q.T + noise / scale])

    solved = solve_ivp(slopes, (0.0, dt), np.ravel([np.eye(n), np.zeros((n, n))]), "DOP853", rtol=1e-12, atol=1e-15)
    if not solved.success:
        raise InputError(f"the model could not be integrated over dt = {dt}: {solved.message}")
    F, Q = solved.y[:, -1].reshape(2, n, n)
    return checked_step(F, Q * scale)


def checked_model(A: ArrayLike, density: ArrayLike, dt: float) -> tuple[Array, Array, float]:
    n = max(len(np.atleast_2d(finite("A", A))), 1)
    return finite("A", A, (n, n)), checked_covariance("density", density, n), positive("dt", dt, zero=True)


def checked_step(F: Array, Q: Array) -> tuple[Array, Array]:
    return finite("F over so long a dt", F), finite("Q over so long a dt", 0.5 * (Q + Q.T))
