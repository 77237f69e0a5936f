"""The filters' own models, evaluated for many rows of arguments at once. All arrays are contiguous."""

import cython
import numpy as np

from kbf_localization.core.arrays import Array, Doubles
from kbf_localization.core.model import Model
from kbf_localization.models.measurement.range_bearing import RangeBearingModel
from kbf_localization.models.motion.constant_twist import ConstantTwist2D

if not cython.compiled:
    from kbf_localization.core.arrays import doubles, indices


def arcs(arguments: Array, intervals: Array, moving: Array) -> tuple[Array, Array]:
    """The pose at the end of each step, and its Jacobian."""
    arc = ConstantTwist2D()
    values, slopes = np.empty((len(arguments), 3)), np.empty((len(arguments), 3, arc.arity))
    given, value, slope = doubles(arguments), doubles(values), doubles(slopes)
    interval, share = doubles(intervals), doubles(moving)
    for row in range(len(arguments)):
        arc.dt, arc.moving = interval[row], share[row]
        _run(arc, row, given, value, slope)
    return values, slopes


def sightings(
    models: list[RangeBearingModel], chosen: np.ndarray, arguments: Array, context: Array
) -> tuple[Array, Array]:
    """What the `chosen` model expects in each row, and its slopes. `context` has the rates of x, y, yaw; `off_axis`."""
    values, slopes = np.empty(len(arguments)), np.empty_like(arguments)
    given, value, slope = doubles(arguments), doubles(values), doubles(slopes)
    number, extra = indices(chosen), doubles(context)
    for row in range(len(arguments)):
        model = models[number[row]]
        model.rates[0], model.rates[1], model.rates[5] = extra[4 * row], extra[4 * row + 1], extra[4 * row + 2]
        model.off_axis = extra[4 * row + 3]
        _run(model, row, given, value, slope)
    return values, slopes


def _run(model: Model, row: int, arguments: Doubles, values: Doubles, slopes: Doubles) -> None:
    for k in range(model.arity):
        model.argument[k] = arguments[row * model.arity + k]
    model.evaluate()
    model.differentiate()
    for k in range(model.outputs):
        values[row * model.outputs + k] = model.value[k]
    for k in range(model.outputs * model.arity):
        slopes[row * model.outputs * model.arity + k] = model.jacobian[k]
