"""Filters with fixed gains. Each entry of x is filtered apart from the others.

With the residual y, the prediction is corrected by x += g y, dx += h y / dt and ddx += 2 k y / dt² (Brookner,
"Tracking and Kalman Filtering Made Easy", chapter 1).
"""

import numpy as np
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.filters._validation import finite, fraction, positive


def benedict_bordner(g: float) -> tuple[float, float]:
    """g and h = g² / (2 − g), which give the least transient error for a given smoothing of noise.

    Benedict and Bordner, "Synthesis of an Optimal Set of Radar Track-While-Scan Smoothing Equations", 1962.
    """
    g = fraction("g", g)
    return g, g * g / (2.0 - g)


class GHKFilter:
    """A value `x`, its rate `dx` and its acceleration `ddx`, which take shares g, h and k of each residual."""

    def __init__(self, x: ArrayLike, dx: ArrayLike, ddx: ArrayLike, *, dt: float, g: float, h: float, k: float) -> None:
        self.x = finite("x", x)
        self.dx, self.ddx = self.like_x("dx", dx), self.like_x("ddx", ddx)
        self.dt, self.g = positive("dt", dt), positive("g", g)
        self.h, self.k = positive("h", h, zero=True), positive("k", k, zero=True)
        if 2.0 * g + h >= 4.0 or k * (2.0 - g) > g * h:
            raise InputError(f"gains {g}, {h} and {k} are unstable: keep 2g + h < 4 and k ≤ g h / (2 − g)")

    def like_x(self, name: str, value: ArrayLike) -> Array:
        array = finite(name, value)
        return array + np.zeros_like(self.x) if array.ndim == 0 else finite(name, array, self.x.shape)

    def update(self, z: ArrayLike, dt: float | None = None) -> Array:
        """Predict over dt, fuse z, and return the new x."""
        z, dt = finite("z", z, self.x.shape), self.dt if dt is None else positive("dt", dt)
        expected = self.x + dt * (self.dx + 0.5 * dt * self.ddx)
        residual = z - expected
        self.x, self.dx, self.ddx = (
            expected + self.g * residual,
            self.dx + dt * self.ddx + self.h / dt * residual,
            self.ddx + 2.0 * self.k / dt**2 * residual,
        )
        return self.x


class GHFilter(GHKFilter):
    """The same at a constant rate."""

    def __init__(self, x: ArrayLike, dx: ArrayLike, *, dt: float, g: float, h: float) -> None:
        super().__init__(x, dx, 0.0, dt=dt, g=g, h=h, k=0.0)
