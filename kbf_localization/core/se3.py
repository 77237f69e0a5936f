"""Rigid transforms, as 4 × 4 matrices. `a_T_b` takes points in frame b to frame a."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from transforms3d.euler import euler2mat

Transform = NDArray[np.float64]


def rigid_transform(translation: Sequence[float], rotation: NDArray[np.float64]) -> Transform:
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = rotation, translation
    return transform


def from_mount(mount: Sequence[float]) -> Transform:
    """From x y z roll pitch yaw."""
    return rigid_transform(mount[:3], euler2mat(*mount[3:]))
