"""Geometry of landmarks and tracks. Points in the plane are complex numbers."""

from typing import Any

import numpy as np

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array


class Line:
    """The total least-squares line through some points (Pearson, 1901): their principal axis, through their mean.

    Ranges between these points and any other cannot tell it from its mirror image, if they all lie on the line.
    This is the flip ambiguity of multilateration.
    """

    def __init__(self, points: np.ndarray) -> None:
        self.centre = complex(points.mean())
        self.axis = complex(*principal_axes(np.column_stack([points.real, points.imag]))[:, -1])

    def holds(self, points: np.ndarray, aspect: float = 0.0, width: float = 0.0) -> bool:
        """Whether the points' standard deviation across the line is within `width`, or `aspect` of that along it."""
        local = (points - self.centre) / self.axis
        return bool(local.imag.std() <= max(aspect * local.real.std(), width))

    def reflect(self, points: Any) -> Any:
        return self.centre + self.axis**2 * np.conj(points - self.centre)

    def reflect_poses(self, poses: Array) -> Array:
        """The mirror images of rows that start with x, y, yaw."""
        images, yaws = self.reflect(points_of(poses)), 2.0 * np.angle(self.axis) - poses[:, 2]
        return np.column_stack([images.real, images.imag, wrapped(yaws), poses[:, 3:]])


def points_of(rows: Array) -> np.ndarray:
    """From rows that start with x, y."""
    return rows[:, 0] + 1j * rows[:, 1]


def principal_axes(rows: Array) -> Array:
    """The eigenvectors of the points' scatter matrix as columns, from the direction of least spread to the most."""
    offsets = rows - rows.mean(axis=0)
    return np.linalg.eigh(offsets.T @ offsets)[1]


def thickness(rows: Array) -> float:
    """Of the band about the best line through rows of x y, or about the best plane through rows of x y z."""
    return float(np.ptp(rows @ principal_axes(rows)[:, 0]))


def ground_range(slant_range: Any, rise: Any) -> Any:
    """√(range² - rise²), and at least 0.1 m. A `rise` of NaN is level with the sensor."""
    return np.sqrt(np.maximum(slant_range**2 - np.nan_to_num(rise) ** 2, 0.01))


def sighted_point(sensor: Any, distance: Any, bearing: Any) -> Any:
    """The inverse of the range-bearing model: sensor + distance exp(i bearing), with the bearing from the x axis."""
    return sensor + distance * np.exp(1j * bearing)


def rigid_fit(points: np.ndarray, targets: np.ndarray) -> tuple[complex, complex]:
    """The turn, of length 1, and the shift for which turn × point + shift best meets each target.

    This is the Procrustes problem, in which the turn has the angle of Σ w conj(point) target, both about their means.
    Cauchy weights w, scaled by the median miss, take the say from wild targets.
    """
    misses = np.abs(targets - complex(np.median(targets.real), np.median(targets.imag)))
    for _ in range(10):
        weights = 1.0 / (1.0 + (misses / (2.0 * np.median(misses) + 1e-6)) ** 2)
        middle, target = np.average(points, weights=weights), np.average(targets, weights=weights)
        turn = np.exp(1j * np.angle(weights @ (np.conj(points - middle) * (targets - target))))
        misses = np.abs(turn * (points - middle) + target - targets)
    return complex(turn), complex(target - turn * middle)
