"""Ranges cannot tell one side of a line of landmarks from the other."""

import numpy as np

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array

NARROW = 0.2  # width over length, below which landmarks count as a line


class Mirror:
    """The line that best fits some landmarks, given as rows of x, y. It is `narrow` if they all lie near it."""

    def __init__(self, landmarks: Array) -> None:
        self.centre = complex(*landmarks.mean(axis=0))
        offsets = landmarks - landmarks.mean(axis=0)
        spreads, axes = np.linalg.eigh(offsets.T @ offsets)
        self.direction = float(np.arctan2(axes[1, 1], axes[0, 1]))
        self.narrow = bool(spreads[0] <= NARROW**2 * spreads[1])

    def reflect(self, poses: Array) -> Array:
        """The mirror images of rows that start with x, y, yaw."""
        images = self.centre + np.conj(poses[:, 0] + 1j * poses[:, 1] - self.centre) * np.exp(2j * self.direction)
        return np.column_stack([images.real, images.imag, wrapped(2.0 * self.direction - poses[:, 2]), poses[:, 3:]])

    def straddled(self, pose: Array, covariance: Array) -> bool:
        """Whether a Gaussian covers its own mirror image, so that a Kalman filter might slide to either."""
        gap = self.reflect(pose[None])[0] - pose
        gap[2] = wrapped(gap[2:])[0]
        return bool(gap @ np.linalg.solve(covariance, gap) < 36.0)
