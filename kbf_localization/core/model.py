"""The contract between filters and models: a function of a few of the states."""

from collections.abc import Sequence

import cython
import numpy as np

from kbf_localization.core.arrays import Arena, Array

if not cython.compiled:
    FIXED = -1


class Model(Arena):
    """Maps `arity` arguments to `outputs` values.

    Argument k is state `index[k]`, or, where that is FIXED, a constant that the caller left in `argument[k]`. So
    one model serves whether a landmark or a calibration term is being estimated or is given. Matrices are by rows.
    `spread` is the covariance of the values that a linear fit leaves unexplained. `angular` values wrap,
    and `heading` is the argument, if any, that can be an angle of any size. In a transition, the first
    `replaced` values are new states.
    """

    def __init__(self, arity: int, outputs: int) -> None:
        super().__init__()
        self.arity = arity
        self.outputs = self.replaced = outputs
        self.angular = False
        self.heading = FIXED
        self.index = self.new_indices(arity)
        self.argument = self.new_doubles(arity)
        self.value = self.new_doubles(outputs)
        self.jacobian = self.new_doubles(outputs * arity)
        self.spread = self.new_doubles(outputs * outputs)
        for k in range(arity):
            self.index[k] = FIXED

    def evaluate(self) -> None:
        """Set `value` from `argument`."""
        raise NotImplementedError

    def differentiate(self) -> None:
        """Set `jacobian`. Follows `evaluate` at the same arguments, and may reuse its work."""
        raise NotImplementedError

    def at(self, arguments: Sequence[float]) -> tuple[Array, Array]:
        """The values and the Jacobian at these arguments."""
        if len(arguments) < self.arity:
            raise ValueError(f"The model takes {self.arity} arguments, not {len(arguments)}.")
        for k in range(self.arity):
            self.argument[k] = arguments[k]
        self.evaluate()
        self.differentiate()
        values = [self.value[k] for k in range(self.outputs)]
        slopes = [self.jacobian[k] for k in range(self.outputs * self.arity)]
        return np.array(values), np.reshape(slopes, (self.outputs, self.arity))


class SparseJacobian(Arena):
    """Sparse rows of a Jacobian. Row r has a `value` and, in a transition, replaces state `target[r]`."""

    def __init__(self, rows: int, entries: int) -> None:
        super().__init__()
        self.count = 0
        self.target = self.new_indices(rows)
        self.value = self.new_doubles(rows)
        self.start = self.new_indices(rows + 1)
        self.column = self.new_indices(entries)
        self.weight = self.new_doubles(entries)

    def begin(self, target: int, value: float) -> None:
        self.target[self.count] = target
        self.value[self.count] = value
        self.count += 1
        self.start[self.count] = self.start[self.count - 1]

    def put(self, column: int, weight: float) -> None:
        if column != FIXED and weight != 0.0:
            end = self.start[self.count]
            self.column[end] = column
            self.weight[end] = weight
            self.start[self.count] = end + 1

    def take(self, model: Model, output: int, target: int) -> None:
        """Add the row of one output of a linearized model."""
        self.begin(target, model.value[output])
        for k in range(model.arity):
            self.put(model.index[k], model.jacobian[output * model.arity + k])
