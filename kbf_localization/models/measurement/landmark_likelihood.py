"""Weighs particles of x, y, yaw by ranges, bearings and other readings of the pose."""

from collections.abc import Sequence

import cython
from cython.cimports.libc.math import atan2, fabsf, sqrt, sqrtf

from kbf_localization.core.arrays import Buffer, Doubles
from kbf_localization.core.model import Model
from kbf_localization.core.particles.fast_math import Floats
from kbf_localization.core.particles.particle_set import BlockModel
from kbf_localization.models.measurement.range_bearing import RangeBearingModel

if not cython.compiled:
    from kbf_localization.core.particles.fast_math import Block, atan2_all, f32, log_all, sincos_all, wrap_all
    from kbf_localization.core.robust import FREEDOM, PEAK
    from kbf_localization.core.so3 import compose
    from kbf_localization.models.measurement.nlos import EXCESS_SCALE, SHORTEST_EXCESS
    from kbf_localization.models.measurement.range_bearing import DEPTH, SCALE

    TARGET, ANGULAR, GAIN, STDDEV, BLOCKED, SLOPE, LINE, ARM, AXES, WIDTH = 0, 1, 2, 3, 4, 5, 8, 11, 13, 22
    PER_LOG = 6  # likelihoods that are multiplied before a logarithm is taken; FLOOR to this power fits a float32

FLOOR = 1e-5  # of the peak likelihood: a reading beyond about ten standard deviations says nothing


class LandmarkLikelihood(BlockModel):
    """Particles are offsets from the pose at which each model was evaluated.

    A particle expects the model's value, plus `slope` times its offset, plus, for a RangeBearingModel, the exact change
    in the range or bearing. The residual has the density of `nlos`.
    """

    def __init__(self) -> None:
        self.table = Buffer()

    def clear(self) -> None:
        self.table.length = 0

    def add(self, model: Model, reading: float, variance: float, blocked: float, slope: Sequence[float]) -> None:
        """`blocked` is the prior chance that the path is."""
        slopes = cython.declare(cython.double[3])
        slopes[0], slopes[1], slopes[2] = slope
        self.put(model, reading, variance, blocked, slopes)

    def put(self, model: Model, reading: float, variance: float, blocked: float, slope: Doubles) -> None:
        self.table.reserve(WIDTH)
        entry = cython.address(self.table.data[self.table.length])
        self.table.length += WIDTH
        entry[TARGET], entry[ANGULAR], entry[GAIN] = reading - model.value[0], model.angular, 0.0
        entry[STDDEV], entry[BLOCKED] = sqrt(variance), blocked
        for k in range(3):
            entry[SLOPE + k] = slope[k]
        if not isinstance(model, RangeBearingModel):
            return
        sighting = model
        for k in range(3):
            entry[LINE + k] = sighting.line[k]
        entry[ARM], entry[ARM + 1] = sighting.arm[0], sighting.arm[1]
        if model.angular:
            entry[GAIN] = 1.0
            entry[TARGET] += atan2(sighting.seen[1], sighting.seen[0])
            compose(sighting.map_R_base, sighting.facing, cython.address(entry[AXES]))
        else:
            entry[GAIN] = model.argument[SCALE] * (1.0 - model.argument[DEPTH] * sighting.off_axis)
            entry[TARGET] += entry[GAIN] * sighting.distance

    def apply(self, rows: list[Floats], count: int, key: int) -> None:
        sines, cosines = cython.declare(Block), cython.declare(Block)
        residuals, product = cython.declare(Block), cython.declare(Block)
        x, y, yaw, log_weight = rows[0], rows[1], rows[2], rows[3]
        sincos_all(yaw, sines, cosines, count)
        readings = self.table.length // WIDTH
        for number in range(readings):
            if number % PER_LOG == 0:
                for i in range(count):
                    product[i] = 1.0
            entry = cython.address(self.table.data[number * WIDTH])
            target, per_x = f32(entry[TARGET]), f32(entry[SLOPE])
            per_y, per_yaw = f32(entry[SLOPE + 1]), f32(entry[SLOPE + 2])
            for i in range(count):
                residuals[i] = target - per_x * x[i] - per_y * y[i] - per_yaw * yaw[i]
            if entry[GAIN] != 0.0:
                subtract_sighting(entry, rows, sines, cosines, residuals, count)
            if entry[ANGULAR]:
                wrap_all(residuals, count)
            multiply_likelihood(entry, residuals, product, count)
            if number % PER_LOG == PER_LOG - 1 or number == readings - 1:
                log_all(product, count)
                for i in range(count):
                    log_weight[i] += product[i]


def subtract_sighting(
    entry: Doubles, rows: list[Floats], sines: Floats, cosines: Floats, residuals: Floats, count: int
) -> None:
    """Take each particle's range or bearing from its residual."""
    x, y, arm_x, arm_y = rows[0], rows[1], f32(entry[ARM]), f32(entry[ARM + 1])
    mark_x, mark_y, rise = f32(entry[LINE]) + arm_x, f32(entry[LINE + 1]) + arm_y, f32(entry[LINE + 2])
    if not entry[ANGULAR]:
        gain = f32(entry[GAIN])
        for i in range(count):
            east = mark_x - x[i] - (cosines[i] * arm_x - sines[i] * arm_y)
            north = mark_y - y[i] - (sines[i] * arm_x + cosines[i] * arm_y)
            residuals[i] -= gain * sqrtf(east * east + north * north + rise * rise)
        return
    ahead, left, angles = cython.declare(Block), cython.declare(Block), cython.declare(Block)
    axes = cython.declare(cython.float[9])  # the sensor's, in the map frame, as columns
    for k in range(9):
        axes[k] = entry[AXES + k]
    for i in range(count):
        u = cosines[i] * (mark_x - x[i]) + sines[i] * (mark_y - y[i]) - arm_x
        v = cosines[i] * (mark_y - y[i]) - sines[i] * (mark_x - x[i]) - arm_y
        ahead[i] = axes[0] * u + axes[3] * v + axes[6] * rise
        left[i] = axes[1] * u + axes[4] * v + axes[7] * rise
    atan2_all(left, ahead, angles, count)
    for i in range(count):
        residuals[i] -= angles[i]


def multiply_likelihood(entry: Doubles, residuals: Floats, product: Floats, count: int) -> None:
    """By the density of `nlos`, written out in float32 and in units of the clear path's peak."""
    precision, fade, floor = f32(1.0 / entry[STDDEV]), f32(entry[STDDEV] / EXCESS_SCALE), f32(FLOOR)
    clear, freedom = f32(1.0 - entry[BLOCKED]), f32(FREEDOM)
    start, end = f32(1.0 + SHORTEST_EXCESS / entry[STDDEV]), f32(3.0 + SHORTEST_EXCESS / entry[STDDEV])
    blocked = f32(0.25 * entry[BLOCKED] * min(3.0 * fade / PEAK, 1.0 / FLOOR))
    for i in range(count):
        z = residuals[i] * precision
        scatter, detour = freedom / (freedom + z * z), f32(1.0) / (f32(1.0) + fabsf(z) * fade)
        scatter_2, detour_2 = scatter * scatter, detour * detour
        onset = fabsf(z - start) - fabsf(z - end) + f32(2.0)  # a clamp, but cheaper than min and max
        product[i] *= clear * (scatter_2 * scatter_2) + blocked * onset * (detour_2 * detour_2) + floor
