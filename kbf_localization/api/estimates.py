"""Estimates as the Python API gives them: by axis, and in NumPy arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from kbf_localization.core.arrays import Array
from kbf_localization.records.estimate import Estimate

Number = TypeVar("Number")
Text = TypeVar("Text")


@dataclass(eq=False)
class ByAxis(Generic[Number, Text]):
    """The base's pose in the map frame, and its twist in its own. Covariances are 6 × 6, in the order of the axes."""

    t: Number
    x: Number
    y: Number
    z: Number
    roll: Number
    pitch: Number
    yaw: Number
    vx: Number
    vy: Number
    vz: Number
    vroll: Number
    vpitch: Number
    vyaw: Number
    status: Text
    covariance: Array
    twist_covariance: Array


class PoseEstimate(ByAxis[float, str]):
    """Where the base is at the time `t`."""

    @classmethod
    def of(cls, estimate: Estimate) -> "PoseEstimate":
        axes: Any = estimate.stamp, *estimate.pose[:3], *estimate.angles, *estimate.twist, estimate.status
        return cls(*(*axes, *np.array([estimate.covariance, estimate.twist_covariance]).reshape(2, 6, 6)))


class Trajectory(ByAxis[Array, NDArray[np.str_]]):
    """The same fields as arrays, with a row for each estimate. Indexing gives one `PoseEstimate`."""

    @classmethod
    def of(cls, estimates: Iterable[PoseEstimate | None]) -> "Trajectory":
        rows = [each for each in estimates if each is not None]
        columns: Any = (np.array([getattr(each, field.name) for each in rows]) for field in fields(cls))
        return cls(*columns)

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, row: int) -> PoseEstimate:
        return PoseEstimate(*(column[row] for column in vars(self).values()))
