"""Rotations in three dimensions, for the per-message path.

Matrices are 3 × 3 by rows, quaternions are x y z w, and angles are roll, pitch and yaw about fixed axes.
`a_R_b` takes vectors in frame b to frame a.
"""

import cython
from cython.cimports.libc.math import atan2, cos, hypot, sin, sqrt

from kbf_localization.core.arrays import Doubles


def exponential(x: float, y: float, z: float, matrix: Doubles) -> None:
    """The matrix of a rotation vector."""
    angle = sqrt(x * x + y * y + z * z)
    ratio = sin(0.5 * angle) / angle if angle > 1e-9 else 0.5
    from_quaternion(ratio * x, ratio * y, ratio * z, cos(0.5 * angle), matrix)


def from_quaternion(x: float, y: float, z: float, w: float, matrix: Doubles) -> None:
    """The matrix of a quaternion of any length but zero."""
    s = 2.0 / (x * x + y * y + z * z + w * w)
    matrix[0], matrix[1], matrix[2] = 1.0 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)
    matrix[3], matrix[4], matrix[5] = s * (x * y + z * w), 1.0 - s * (x * x + z * z), s * (y * z - x * w)
    matrix[6], matrix[7], matrix[8] = s * (x * z - y * w), s * (y * z + x * w), 1.0 - s * (x * x + y * y)


def to_angles(matrix: Doubles, angles: Doubles) -> None:
    angles[0] = atan2(matrix[7], matrix[8])
    angles[1] = atan2(-matrix[6], hypot(matrix[0], matrix[3]))
    angles[2] = atan2(matrix[3], matrix[0])


def rotate(matrix: Doubles, vector: Doubles, result: Doubles) -> None:
    x, y, z = vector[0], vector[1], vector[2]
    for i in range(3):
        result[i] = matrix[3 * i] * x + matrix[3 * i + 1] * y + matrix[3 * i + 2] * z


def rotate_back(matrix: Doubles, vector: Doubles, result: Doubles) -> None:
    x, y, z = vector[0], vector[1], vector[2]
    for i in range(3):
        result[i] = matrix[i] * x + matrix[3 + i] * y + matrix[6 + i] * z


def compose(a_R_b: Doubles, b_R_c: Doubles, a_R_c: Doubles) -> None:
    for i in range(3):
        for j in range(3):
            a_R_c[3 * i + j] = (
                a_R_b[3 * i] * b_R_c[j] + a_R_b[3 * i + 1] * b_R_c[3 + j] + a_R_b[3 * i + 2] * b_R_c[6 + j]
            )


def transpose(matrix: Doubles, result: Doubles) -> None:
    for i in range(3):
        for j in range(3):
            result[3 * i + j] = matrix[3 * j + i]


def cross(a: Doubles, b: Doubles, result: Doubles) -> None:
    result[0], result[1], result[2] = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def twist_between(start: Doubles, end: Doubles, interval: float, twist: Doubles) -> None:
    """The steady twist, in the moving frame, that leads from one pose (x y z qx qy qz qw) to another."""
    ax, ay, az, aw, bx, by, bz, bw = start[3], start[4], start[5], start[6], end[3], end[4], end[5], end[6]
    x, y = aw * bx - ax * bw - ay * bz + az * by, aw * by + ax * bz - ay * bw - az * bx
    z, w = aw * bz - ax * by + ay * bx - az * bw, aw * bw + ax * bx + ay * by + az * bz
    sine = sqrt(x * x + y * y + z * z)
    half_angle = atan2(sine, abs(w))
    per_unit = (2.0 if w >= 0.0 else -2.0) * half_angle / sine if sine > 0.0 else 0.0
    matrix = cython.declare(cython.double[9])
    stretch = half_angle / sin(half_angle) if half_angle > 0.0 else 1.0
    for i in range(3):
        twist[i] = (end[i] - start[i]) * stretch / interval
    from_quaternion(ax, ay, az, aw, matrix)
    rotate_back(matrix, twist, twist)
    exponential(0.5 * per_unit * x, 0.5 * per_unit * y, 0.5 * per_unit * z, matrix)
    rotate_back(matrix, twist, twist)
    twist[3], twist[4], twist[5] = per_unit * x / interval, per_unit * y / interval, per_unit * z / interval


def turn(x: float, y: float, z: float, matrix: Doubles) -> None:
    """Turn a rotation further, about the fixed axes, by a rotation vector."""
    further = cython.declare(cython.double[9])
    before = cython.declare(cython.double[9])
    exponential(x, y, z, further)
    for k in range(9):
        before[k] = matrix[k]
    compose(further, before, matrix)


def to_quaternion(matrix: Doubles, quaternion: Doubles) -> None:
    """Worked out from the largest of the four parts, so that it is exact for any rotation."""
    trace, i = matrix[0] + matrix[4] + matrix[8], 0
    for axis in range(1, 3):
        if matrix[4 * axis] > matrix[4 * i]:
            i = axis
    j, k = (i + 1) % 3, (i + 2) % 3
    if trace > 0.0:
        quaternion[0], quaternion[1] = matrix[7] - matrix[5], matrix[2] - matrix[6]
        quaternion[2], quaternion[3] = matrix[3] - matrix[1], 1.0 + trace
    else:
        quaternion[i], quaternion[3] = 1.0 + 2.0 * matrix[4 * i] - trace, matrix[3 * k + j] - matrix[3 * j + k]
        quaternion[j], quaternion[k] = matrix[3 * j + i] + matrix[3 * i + j], matrix[3 * k + i] + matrix[3 * i + k]
    length = sqrt(quaternion[0] ** 2 + quaternion[1] ** 2 + quaternion[2] ** 2 + quaternion[3] ** 2)
    for part in range(4):
        quaternion[part] /= length
