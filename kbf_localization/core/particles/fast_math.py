"""Functions of float32 arrays, good to a few parts in a million, in loops that the compiler vectorises.

A call to libm would stop it, so these are Taylor series. `f32` keeps a constant from making a sum double.
"""

import cython
import numpy as np
from cython.cimports.libc.math import M_LN2, M_PI, copysignf, fabsf
from cython.cimports.libc.string import memcpy
from numpy.typing import NDArray

Floats = list[float]  # how mypy sees a `float*`

if not cython.compiled:
    BLOCK = 256  # particles worked on at once, so that all their arrays stay in the fastest cache
    Block, f32 = list, float


def floats(array: NDArray[np.float32]) -> Floats:
    """Point at a contiguous float32 array, which the caller keeps alive."""
    return cython.cast(cython.p_float, cython.cast(cython.size_t, array.ctypes.data))


def wrap_all(angles: Floats, count: int) -> None:
    for i in range(count):
        turns = cython.cast(cython.int, angles[i] * f32(0.5 / M_PI) + copysignf(0.5, angles[i]))
        angles[i] -= f32(turns) * f32(2.0 * M_PI)


def sincos_all(angles: Floats, sines: Floats, cosines: Floats, count: int) -> None:
    """For angles in [−π, π], by way of the half angle."""
    for i in range(count):
        h = angles[i] * f32(0.5)
        q = h * h
        sine_tail = f32(1.0 / 120) - q * (f32(1.0 / 5040) - q * (f32(1.0 / 362880) - q * f32(1.0 / 39916800)))
        cosine_tail = f32(1.0 / 24) - q * (f32(1.0 / 720) - q * (f32(1.0 / 40320) - q * f32(1.0 / 3628800)))
        s = h - h * q * (f32(1.0 / 6) - q * sine_tail)
        c = f32(1.0) - q * (f32(0.5) - q * cosine_tail)
        sines[i], cosines[i] = (s + s) * c, f32(1.0) - (s + s) * s


def atan2_all(ys: Floats, xs: Floats, angles: Floats, count: int) -> None:
    for i in range(count):
        x, y = fabsf(xs[i]), fabsf(ys[i])
        low, high = min(x, y), max(x, y) + f32(1e-30)
        t = (low - f32(0.41421356) * high) / (high + f32(0.41421356) * low)  # the tangent, less an eighth of π
        q = t * t
        tail = f32(1.0 / 5) - q * (f32(1.0 / 7) - q * (f32(1.0 / 9) - q * f32(1.0 / 11)))
        angle = f32(M_PI / 8.0) + t - t * q * (f32(1.0 / 3) - q * tail)
        angle = f32(M_PI / 2.0) - angle if y > x else angle
        angle = f32(M_PI) - angle if xs[i] < f32(0.0) else angle
        angles[i] = copysignf(angle, ys[i])


def log_all(values: Floats, count: int) -> None:
    """In place, for positive values. The exponent is read from the bits, which leaves a mantissa near 1."""
    bits, mantissa = 0, 0.0
    for i in range(count):
        memcpy(cython.address(bits), cython.address(values[i]), 4)
        exponent = (bits - 0x3F3504F3) >> 23  # the bits of √½
        bits -= exponent << 23
        memcpy(cython.address(mantissa), cython.address(bits), 4)
        t = (mantissa - f32(1.0)) / (mantissa + f32(1.0))
        q = t * t
        series = f32(2.0) + q * (f32(2.0 / 3) + q * (f32(2.0 / 5) + q * f32(2.0 / 7)))
        values[i] = f32(exponent) * f32(M_LN2) + t * series


def exp_all(values: Floats, results: Floats, count: int) -> None:
    """For values up to 0. Those below −40 count as −40, which keeps slow subnormal numbers out of what follows."""
    power = 0.0
    for i in range(count):
        value = max(values[i], f32(-40.0))
        halvings = cython.cast(cython.int, f32(0.5) - value * f32(1.0 / M_LN2))
        r = value + f32(halvings) * f32(M_LN2)
        bits = (127 - halvings) << 23
        memcpy(cython.address(power), cython.address(bits), 4)
        tail = f32(1.0 / 6) + r * (f32(1.0 / 24) + r * f32(1.0 / 120))
        results[i] = power * (f32(1.0) + r * (f32(1.0) + r * (f32(0.5) + r * tail)))


def dot_all(first: Floats, second: Floats, count: int) -> float:
    """Eight running sums, since the compiler may not reorder one."""
    sums, whole, total = cython.declare(cython.float[8]), count // 8, 0.0
    for lane in range(8):
        sums[lane] = 0.0
    for i in range(whole):
        for lane in range(8):
            sums[lane] += first[8 * i + lane] * second[8 * i + lane]
    for i in range(8 * whole, count):
        total += first[i] * second[i]
    for lane in range(8):
        total += sums[lane]
    return total
