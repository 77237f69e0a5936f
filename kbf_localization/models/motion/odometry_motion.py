"""Moves particles of x, y, yaw, each along its own heading."""

import cython

from kbf_localization.core.particles.fast_math import Floats
from kbf_localization.core.particles.particle_set import BlockModel

if not cython.compiled:
    from kbf_localization.core.particles.fast_math import Block, f32, sincos_all, wrap_all
    from kbf_localization.core.particles.random import branch, normals


class OdometryMotionModel(BlockModel):
    """Particles are offsets from a guide, which goes from `start` by `travel` and is the origin afterwards.

    With e = particle − start, R the rotation by e's yaw, and n standard normal:

        particle = kept (e + (R − I) travel) + pull + root n

    `root` is lower triangular, by rows.
    """

    start: list[float]
    travel: list[float]
    pull: list[float]
    root: list[float]
    kept: float

    def apply(self, rows: list[Floats], count: int, key: int) -> None:
        sines, cosines, noise = cython.declare(Block), cython.declare(Block), cython.declare(Block)
        for k in range(3):
            row, start = rows[k], f32(self.start[k])
            for i in range(count):
                row[i] -= start
        x, y, yaw = rows[0], rows[1], rows[2]
        wrap_all(yaw, count)
        sincos_all(yaw, sines, cosines, count)
        east, north, kept = f32(self.travel[0]), f32(self.travel[1]), f32(self.kept)
        for i in range(count):
            x[i] += (cosines[i] - f32(1.0)) * east - sines[i] * north
            y[i] += (cosines[i] - f32(1.0)) * north + sines[i] * east
        for k in range(3):
            row, pull = rows[k], f32(self.pull[k])
            for i in range(count):
                row[i] = kept * row[i] + pull
        for j in range(3):
            normals(branch(key, j), noise, count)
            for k in range(j, 3):
                row, size = rows[k], f32(self.root[3 * k + j])
                for i in range(count):
                    row[i] += size * noise[i]
        wrap_all(yaw, count)
