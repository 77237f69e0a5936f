"""The extended Kalman filter: a model is replaced by its tangent at the mean, h(x) ≈ h(x̂) + H (x − x̂).

Thrun, Burgard and Fox, Probabilistic Robotics (2005), section 3.3.
"""

import cython

from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import Model, SparseJacobian

if not cython.compiled:
    from kbf_localization.core.model import FIXED


class Ekf:
    """Takes models to the rows that `state` works with. The unscented filter differs only in `linearize`."""

    def __init__(self, state: Gaussian) -> None:
        self.state = state
        self.row = SparseJacobian(1, 0)
        self.row_capacity = 0

    def gather(self, model: Model) -> None:
        for k in range(model.arity):
            if model.index[k] != FIXED:
                model.argument[k] = self.state.mean[model.index[k]]

    def linearize(self, model: Model) -> None:
        self.gather(model)
        model.evaluate()
        model.differentiate()

    def predict(self, model: Model, rows: SparseJacobian) -> None:
        """Apply `rows`, which start with the outputs of the linearized `model`."""
        state = self.state
        state.propagate(rows)
        for r in range(model.replaced):
            for s in range(model.replaced):
                state.covariance[rows.target[r] * state.size + rows.target[s]] += model.spread[r * model.outputs + s]

    def predict_measurement(self, model: Model) -> float:
        """The variance of a one-valued model, whose mean is left in `model.value`. `update` may follow."""
        if model.arity > self.row_capacity:
            self.row, self.row_capacity = SparseJacobian(1, model.arity), model.arity
        self.linearize(model)
        self.row.count = 0
        self.row.take(model, 0, FIXED)
        return self.state.project(self.row) + model.spread[0]

    def update(self, innovation: float, variance: float, evidence: float) -> None:
        self.state.correct(self.row, innovation, variance, evidence)
