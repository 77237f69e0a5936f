"""A weighted cloud of particles in three dimensions."""

import os
from concurrent.futures import ThreadPoolExecutor

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp
from numpy.typing import NDArray

from kbf_localization.core.arrays import Array, Doubles
from kbf_localization.core.particles.fast_math import Floats
from kbf_localization.core.particles.random import Stream
from kbf_localization.core.particles.resampling import resample
from kbf_localization.core.snapshot import Snapshot

if not cython.compiled:
    from kbf_localization.core.arrays import doubles, indices
    from kbf_localization.core.particles.fast_math import BLOCK, Block, dot_all, exp_all, f32, floats
    from kbf_localization.core.particles.random import branch

    CHUNK = 16384  # particles in a thread's task. Fixed, so that sums are taken in one order on any machine.
    TOTAL, SQUARES, FIRST, SECOND, PEAK, SUMS = 0, 1, 2, 5, 14, 15  # a chunk's sums of w, w², w x and w x xᵀ

POOL = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))  # starts no thread until a cloud is larger than a chunk


class BlockModel:
    """Moves or weighs particles, a block at a time."""

    def apply(self, rows: list[Floats], count: int, key: int) -> None:
        """`rows` are the three coordinates and the log weight. Noise comes from `key`. Runs on any thread."""


class ParticleSet:
    """`table` has a column for each particle: three coordinates and a log weight. It is float32, so keep the
    coordinates near zero. `step` leaves the `weights`, the `effective` sample size, the `mean` and the `covariance`.
    """

    mean: list[float]
    covariance: list[float]
    count: int

    def __init__(self, count: int, seed: int) -> None:
        self.stream = Stream(seed)
        self.pool = POOL
        self.restart(count)

    def restart(self, count: int) -> None:
        """Equal particles, all at zero."""
        self.hold(np.zeros((4, count), np.float32))

    def hold(self, table: NDArray[np.float32]) -> None:
        self.table, self.data = table, floats(table)
        self.saved: NDArray[np.float32] | None = None
        if table.shape[1] != self.count:
            self.count = table.shape[1]
            self.weights, self.partial_sums = np.ones(self.count, np.float32), np.zeros((self.count // CHUNK + 1, SUMS))
            self.weight, self.sums = floats(self.weights), doubles(self.partial_sums)

    def step(self, motion: BlockModel, likelihood: BlockModel) -> None:
        self.motion, self.likelihood, self.key, self.saved = motion, likelihood, self.stream.key(), None
        chunks = (self.count + CHUNK - 1) // CHUNK
        if chunks == 1:
            self.work(0)
        else:
            list(self.pool.map(self.work, range(chunks)))
        self.combine(chunks)

    def work(self, chunk: int) -> None:
        end, sums = min((chunk + 1) * CHUNK, self.count), cython.address(self.sums[chunk * SUMS])
        with cython.nogil:
            self.advance(chunk * CHUNK, end, sums)
            self.add_up(chunk * CHUNK, end, sums)

    def advance(self, first: int, end: int, sums: Doubles) -> None:
        rows, start, peak = cython.declare(cython.p_float[4]), first, -INFINITY
        while start < end:
            count = min(end - start, BLOCK)
            for k in range(4):
                rows[k] = cython.address(self.data[k * self.count + start])
            self.motion.apply(rows, count, branch(self.key, 2 * start))
            self.likelihood.apply(rows, count, branch(self.key, 2 * start + 1))
            for i in range(count):
                peak = max(peak, rows[3][i])
            start += BLOCK
        sums[PEAK] = peak

    def add_up(self, first: int, end: int, sums: Doubles) -> None:
        """Weights here are relative to the chunk's own greatest."""
        weighted, ones, start, peak = cython.declare(Block), cython.declare(Block), first, f32(sums[PEAK])
        for i in range(BLOCK):
            ones[i] = 1.0
        for k in range(PEAK):
            sums[k] = 0.0
        while start < end:
            count, weight = min(end - start, BLOCK), cython.address(self.weight[start])
            log_weight = cython.address(self.data[3 * self.count + start])
            for i in range(count):
                log_weight[i] -= peak
            exp_all(log_weight, weight, count)
            sums[TOTAL] += dot_all(weight, ones, count)
            sums[SQUARES] += dot_all(weight, weight, count)
            for k in range(3):
                row = cython.address(self.data[k * self.count + start])
                for i in range(count):
                    weighted[i] = weight[i] * row[i]
                sums[FIRST + k] += dot_all(weighted, ones, count)
                for j in range(k + 1):
                    sums[SECOND + 3 * k + j] += dot_all(
                        weighted, cython.address(self.data[j * self.count + start]), count
                    )
            start += BLOCK

    def combine(self, chunks: int) -> None:
        """Bring the chunks' weights to one scale, on which the greatest is 1, and take the moments."""
        whole, peak = cython.declare(cython.double[14]), -INFINITY
        for k in range(PEAK):
            whole[k] = 0.0
        for chunk in range(chunks):
            peak = max(peak, self.sums[chunk * SUMS + PEAK])
        for chunk in range(chunks):
            sums, log_weight = cython.address(self.sums[chunk * SUMS]), cython.address(self.data[3 * self.count])
            drop = f32(sums[PEAK] - peak)
            factor = f32(exp(max(drop, -40.0)))
            for k in range(PEAK):
                whole[k] += sums[k] * factor * (factor if k == SQUARES else 1.0)
            if drop < 0.0:
                for i in range(chunk * CHUNK, min((chunk + 1) * CHUNK, self.count)):
                    log_weight[i] += drop
                    self.weight[i] *= factor
        self.effective = whole[TOTAL] ** 2 / whole[SQUARES]
        for k in range(3):
            self.mean[k] = whole[FIRST + k] / whole[TOTAL]
            for j in range(k + 1):
                entry = whole[SECOND + 3 * k + j] / whole[TOTAL] - self.mean[k] * self.mean[j]
                self.covariance[3 * k + j] = self.covariance[3 * j + k] = entry

    def resample(self, count: int, scheme: str) -> None:
        """Follows a `step`. The copies stay copies until the next one's noise parts them."""
        drawn, table = resample(self.weights, count, self.stream, scheme), np.zeros((4, count), np.float32)
        parents, children = indices(drawn), floats(table)
        for k in range(3):
            row = cython.address(self.data[k * self.count])
            for i in range(count):
                children[k * count + i] = row[parents[i]]
        self.hold(table)

    def sample(self, count: int) -> Array:
        """Equally weighted rows. Changes nothing."""
        return self.table[:3, resample(np.exp(self.table[3]), count, Stream(0))].T.astype(np.float64)

    def save_or_restore(self, snapshot: Snapshot) -> None:
        """Checkpoints between which the cloud did not change share one copy of it."""
        if self.saved is None and not snapshot.playing:
            self.saved = self.table.copy()
        saved = snapshot.constant(self.saved)
        if saved is not self.saved:
            self.hold(saved.copy())
            self.saved = saved
        self.stream.drawn = snapshot.count(self.stream.drawn)
