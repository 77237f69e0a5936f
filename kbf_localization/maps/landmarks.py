"""The map: where each landmark stands."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.maps.geodetic import Datum

VAGUEST_LISTED = 2.0  # m; of a row with a greater stddev only the height is used


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Ids as typed, and a row of x, y, z in the map frame for each.

    z is NaN where it was not given, which means level with the sensor that sees it. There is a `datum` if they
    were given by latitude and longitude. `stddevs` says how well x and y are known, where 0 is exactly.
    """

    ids: tuple[str, ...] = ()
    positions: Array = field(default_factory=lambda: np.empty((0, 3)))
    datum: Datum | None = None
    stddevs: Array = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        if not len(self.stddevs):
            object.__setattr__(self, "stddevs", np.zeros(len(self)))

    def __len__(self) -> int:
        return len(self.ids)

    def near(self, x: float, y: float, radius: float) -> Sequence[int]:
        """The numbers of at least those landmarks within this distance on the ground."""
        return range(len(self)) if len(self) <= 16 else self._tree.query_ball_point((x, y), radius, return_sorted=True)

    def settling(self, number: int, now: float, distance: float) -> bool:
        """Whether a landmark was mapped too lately for its place to be held against it."""
        return False

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self.positions[:, :2])
