"""Ways to draw particles in proportion to their weights."""

import numpy as np
from numpy.typing import NDArray

from kbf_localization.filters.arrays import Array


def resample(weights: Array, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """The indices of `count` particles, drawn systematically."""
    edges = np.cumsum(weights)
    return np.searchsorted(edges, (np.arange(count) + rng.random()) * (edges[-1] / count)).clip(max=len(edges) - 1)
