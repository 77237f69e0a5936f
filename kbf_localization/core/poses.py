"""Rigid transforms as x y z qx qy qz qw, for the few products that TF needs each tick."""

from collections.abc import Sequence
from math import acos, copysign, hypot, sin

Pose = Sequence[float]
IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def compose(a_T_b: Pose, b_T_c: Pose) -> Pose:
    """a_T_c. A vector v turns into v + w t + q × t, where t = 2 q × v."""
    ax, ay, az, x, y, z, w = a_T_b
    bx, by, bz, i, j, k, r = b_T_c
    tx, ty, tz = 2.0 * (y * bz - z * by), 2.0 * (z * bx - x * bz), 2.0 * (x * by - y * bx)
    return (
        ax + bx + w * tx + y * tz - z * ty,
        ay + by + w * ty + z * tx - x * tz,
        az + bz + w * tz + x * ty - y * tx,
        w * i + x * r + y * k - z * j,
        w * j + y * r + z * i - x * k,
        w * k + z * r + x * j - y * i,
        w * r - x * i - y * j - z * k,
    )


def invert(a_T_b: Pose) -> Pose:
    """b_T_a."""
    x, y, z, i, j, k, r = a_T_b
    return compose((0.0, 0.0, 0.0, -i, -j, -k, r), (-x, -y, -z, 0.0, 0.0, 0.0, 1.0))


def interpolate(first: Pose, second: Pose, share: float) -> Pose:
    """The pose `share` of the way from `first` to `second`: along a line, and by slerp (Shoemake, 1985).

    q ∝ sin((1 - share) θ) q₁ + sin(share θ) q₂, where cos θ = q₁ · q₂.
    """
    ax, ay, az, x, y, z, w = first
    bx, by, bz, i, j, k, r = second
    cosine = x * i + y * j + z * k + w * r
    arc = acos(min(abs(cosine), 1.0 - 1e-12))
    early, late = sin((1.0 - share) * arc), copysign(sin(share * arc), cosine)  # q and -q are one rotation
    x, y, z, w = early * x + late * i, early * y + late * j, early * z + late * k, early * w + late * r
    norm = hypot(x, y, z, w) or 1.0
    position = ax + share * (bx - ax), ay + share * (by - ay), az + share * (bz - az)
    return (*position, x / norm, y / norm, z / norm, w / norm)
