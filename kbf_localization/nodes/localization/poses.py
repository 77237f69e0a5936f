"""Rigid transforms as x y z qx qy qz qw, for the few products that TF needs each tick."""

from collections.abc import Sequence
from math import copysign, sqrt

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


def blend(first: Pose, second: Pose, share: float) -> Pose:
    """The pose `share` of the way from `first` to a nearby `second`."""
    a, b, c = first, second, [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    dot = a[3] * b[3] + a[4] * b[4] + a[5] * b[5] + a[6] * b[6]  # q and -q are one rotation
    for i in range(7):
        c[i] = (1 - share) * a[i] + (share if i < 3 else copysign(1.0, dot) * share) * b[i]
    norm = sqrt(c[3] * c[3] + c[4] * c[4] + c[5] * c[5] + c[6] * c[6])
    return (c[0], c[1], c[2], c[3] / norm, c[4] / norm, c[5] / norm, c[6] / norm)
