"""The map: where each landmark stands."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Ids as typed, and a row of x, y, z in the map frame for each.

    z is NaN where it was not given, which means level with the sensor that sees it.
    """

    ids: tuple[str, ...] = ()
    positions: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 3)))

    def __len__(self) -> int:
        return len(self.ids)
