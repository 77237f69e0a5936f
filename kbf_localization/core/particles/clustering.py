"""Finds the main cluster of a particle cloud, so that an estimate is never the mean of two places."""

import numpy as np
from numpy.typing import NDArray

from kbf_localization.core.arrays import Array

REACH = 16.0  # squared Mahalanobis distance within which a point belongs to a cluster
LOYALTY = 0.4  # a favoured cluster is kept while it is at least this large beside the largest


def dominant_mode(points: Array, favourite: Array | None = None) -> NDArray[np.bool_]:
    """Which of these equally weighted points make up the largest cluster, or the one nearest `favourite`."""
    best = np.zeros(len(points), bool)
    unclaimed = ~best
    while unclaimed.sum() > max(best.sum(), 0.05 * len(points)):
        members = grow(points, densest(points[unclaimed]))
        best = members if members.sum() > best.sum() else best
        if not (members & unclaimed).any():
            break
        unclaimed &= ~members
    if favourite is not None and best.mean() < 1.0 / (1.0 + LOYALTY):
        members = grow(points, favourite)
        if members.sum() >= LOYALTY * best.sum():
            return members
    return best


def densest(points: Array) -> Array:
    few = points[:: max(1, len(points) // 100)]
    distances = np.sort(np.square(few[:, None] - few).sum(axis=2), axis=1)
    return few[np.argmin(distances[:, len(few) // 8])]


def grow(points: Array, seed: Array) -> NDArray[np.bool_]:
    """Fit a Gaussian to the points nearest the seed, take in all that it covers, and repeat."""
    squares = np.square(points - seed).sum(axis=1)
    members = squares <= np.quantile(squares, 0.05)
    for _ in range(12):
        offsets = points - points[members].mean(axis=0)
        covariance = offsets[members].T @ offsets[members] / members.sum() + 1e-5 * np.eye(points.shape[1])
        covered = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1) <= REACH
        if covered.sum() <= members.sum():
            break
        members = covered
    return members
