"""Rigid transforms as x y z qx qy qz qw, for the few products that TF needs each tick."""

from collections.abc import Sequence

from cython.cimports.libc.math import copysign, sqrt

Pose = Sequence[float]
IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def compose(a_T_b: Pose, b_T_c: Pose) -> Pose:
    """a_T_c. A vector v turns into v + w t + q × t, where t = 2 q × v."""
    a, b = a_T_b, b_T_c
    x, y, z, w = a[3], a[4], a[5], a[6]
    tx, ty, tz = 2 * (y * b[2] - z * b[1]), 2 * (z * b[0] - x * b[2]), 2 * (x * b[1] - y * b[0])
    return (
        a[0] + b[0] + w * tx + y * tz - z * ty,
        a[1] + b[1] + w * ty + z * tx - x * tz,
        a[2] + b[2] + w * tz + x * ty - y * tx,
        w * b[3] + x * b[6] + y * b[5] - z * b[4],
        w * b[4] + y * b[6] + z * b[3] - x * b[5],
        w * b[5] + z * b[6] + x * b[4] - y * b[3],
        w * b[6] - x * b[3] - y * b[4] - z * b[5],
    )


def invert(a_T_b: Pose) -> Pose:
    """b_T_a."""
    a = a_T_b
    return compose((0.0, 0.0, 0.0, -a[3], -a[4], -a[5], a[6]), (-a[0], -a[1], -a[2], 0.0, 0.0, 0.0, 1.0))


def blend(first: Pose, second: Pose, share: float) -> Pose:
    """The pose `share` of the way from `first` to a nearby `second`."""
    a, b, c = first, second, [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    dot = a[3] * b[3] + a[4] * b[4] + a[5] * b[5] + a[6] * b[6]  # q and -q are one rotation
    for i in range(7):
        c[i] = (1 - share) * a[i] + (share if i < 3 else copysign(1.0, dot) * share) * b[i]
    norm = sqrt(c[3] * c[3] + c[4] * c[4] + c[5] * c[5] + c[6] * c[6])
    return (c[0], c[1], c[2], c[3] / norm, c[4] / norm, c[5] / norm, c[6] / norm)
