"""Random numbers that are a hash of a counter, so that they repeat after a rewind and on any number of threads."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import M_PI, sqrtf

from kbf_localization.core.particles.fast_math import Floats

if not cython.compiled:
    from kbf_localization.core.particles.fast_math import Block, f32, log_all, sincos_all

GOLDEN, FIRST_MIX, SECOND_MIX = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


class Stream:
    """Its whole state is the number of draws so far."""

    def __init__(self, seed: int) -> None:
        self.seed = branch(seed, 0)
        self.drawn = 0

    def key(self) -> int:
        self.drawn += 1
        return branch(self.seed, self.drawn)

    def random(self, size: int | None = None) -> Any:
        """As NumPy's `Generator.random`."""
        return (self.key() >> 11) * 2.0**-53 if size is None else np.random.default_rng(self.key()).random(size)


def branch(key: int, number: int) -> int:
    """An unrelated key for each number, by the SplitMix64 hash."""
    key += (number + 1) * GOLDEN
    key = (key ^ (key >> 30)) * FIRST_MIX
    key = (key ^ (key >> 27)) * SECOND_MIX
    return key ^ (key >> 31)


def uniforms(key: int, values: Floats, count: int) -> None:
    """In (0, 1), by a 32-bit hash, which fits four to a register."""
    low, high = key, key >> 32
    for i in range(count):
        bits = low + i
        bits = (bits ^ (bits >> 16)) * cython.cast(cython.uint, 0x21F0AAAD) + high
        bits = (bits ^ (bits >> 15)) * cython.cast(cython.uint, 0x735A2D97)
        values[i] = (f32(cython.cast(cython.int, bits >> 9)) + f32(0.5)) * f32(1.0 / 8388608.0)


def normals(key: int, values: Floats, count: int) -> None:
    """Fill a Block's first `count` by the Box-Muller transform."""
    radii, angles = cython.declare(Block), cython.declare(Block)
    half = (count + 1) // 2
    uniforms(branch(key, 0), radii, half)
    uniforms(branch(key, 1), angles, half)
    log_all(radii, half)
    for i in range(half):
        radii[i] = sqrtf(f32(-2.0) * radii[i])
        angles[i] = (angles[i] - f32(0.5)) * f32(2.0 * M_PI)
    sincos_all(angles, values, cython.address(values[half]), half)
    for i in range(half):
        values[i] *= radii[i]
    for i in range(half):
        values[half + i] *= radii[i]
