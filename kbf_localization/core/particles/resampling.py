"""Ways to draw particles in proportion to their weights, and how many to draw."""

from typing import Any

import cython
import numpy as np
from numpy.typing import NDArray

if not cython.compiled:
    from kbf_localization.core.arrays import indices
    from kbf_localization.core.particles.fast_math import floats

Drawn = NDArray[np.intp]
KLD_ERROR = 0.02
KLD_QUANTILE = 2.326  # of the normal distribution, at 99%


def resample(weights: NDArray, count: int, rng: Any, scheme: str = "systematic") -> Drawn:
    """The indices of `count` particles. `rng` is a NumPy Generator or a Stream."""
    return SCHEMES[scheme](weights, count, rng)


def systematic(weights: NDArray, count: int, rng: Any) -> Drawn:
    """Evenly spaced points, with one random offset."""
    return comb(np.ascontiguousarray(weights, np.float32), count, rng)


def comb(weights: NDArray[np.float32], count: int, rng: Any) -> Drawn:
    """Each particle marks the first point past its lower edge, and the marks are filled forward: no search."""
    drawn = np.zeros(count + 1, np.intp)
    weight, marks, size, offset = floats(weights), indices(drawn), len(weights), rng.random()
    total, edge, latest = 0.0, 0.0, 0
    for i in range(size):
        total += weight[i]
    if not 0.0 < total < 1e300:
        raise ValueError("the weights must have a positive, finite sum")
    scale = count / total
    for i in range(size):
        marks[max(min(cython.cast(cython.Py_ssize_t, edge * scale + offset), count), 0)] = i
        edge += weight[i]
    for i in range(count):
        latest = max(latest, marks[i])
        marks[i] = latest
    return drawn[:count]


def stratified(weights: NDArray, count: int, rng: Any) -> Drawn:
    """One random point in each of `count` equal parts."""
    return pick(weights, (np.arange(count) + rng.random(count)) / count)


def multinomial(weights: NDArray, count: int, rng: Any) -> Drawn:
    """Independent draws."""
    return pick(weights, np.sort(rng.random(count)))


def residual(weights: NDArray, count: int, rng: Any) -> Drawn:
    """The whole copies that each particle is due, and independent draws on the fractions."""
    fractions, copies = np.modf(weights.astype(np.float64) * (count / weights.sum(dtype=np.float64)))
    certain = np.repeat(np.arange(len(weights)), copies.astype(np.intp))
    return np.concatenate([certain, multinomial(fractions, count - len(certain), rng)])


def pick(weights: NDArray, shares: NDArray) -> Drawn:
    edges = np.cumsum(weights, dtype=np.float64)
    return np.searchsorted(edges, shares * edges.max(), "right").clip(max=len(edges) - 1)


def occupied(points: NDArray, cell: NDArray) -> int:
    """How many cells of this size the rows fall in."""
    return len(np.unique(np.floor(points / cell).astype(np.int64) @ (1 << 20) ** np.arange(len(cell))))


def kld_count(cells: int) -> int:
    """How many particles keep a histogram of so many cells within KLD_ERROR of the truth (Fox, 2003)."""
    freedom = max(cells - 1, 1)
    spread = 2.0 / (9.0 * freedom)
    return int(freedom / (2.0 * KLD_ERROR) * (1.0 - spread + KLD_QUANTILE * spread**0.5) ** 3)


SCHEMES = {"systematic": systematic, "stratified": stratified, "residual": residual, "multinomial": multinomial}
