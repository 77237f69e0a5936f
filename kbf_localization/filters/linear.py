"""The linear Kalman filter's two steps, from dense matrices, on the same code that the Localizer runs."""

import cython
import numpy as np

from kbf_localization.filters.arrays import Array
from kbf_localization.filters.extended import Extended
from kbf_localization.filters.model import Model, Rows

if not cython.compiled:
    from kbf_localization.filters.arrays import doubles


class Linear(Model):
    """values = matrix × the leading states"""

    def __init__(self, matrix: Array) -> None:
        matrix = np.array(matrix, np.float64, order="C")
        outputs, arity = matrix.shape
        super().__init__(arity, outputs)
        self.arrays.append(matrix)
        self.matrix = doubles(matrix)
        for k in range(self.arity):
            self.index[k] = k

    def evaluate(self) -> None:
        for r in range(self.outputs):
            self.value[r] = 0.0
            for k in range(self.arity):
                self.value[r] += self.matrix[r * self.arity + k] * self.argument[k]

    def differentiate(self) -> None:
        for k in range(self.outputs * self.arity):
            self.jacobian[k] = self.matrix[k]


def predict(kalman: Extended, F: Array, Q: Array) -> None:
    """x = F x, P = F P Fᵀ + Q"""
    size = kalman.state.size
    require_shape("F", F, (size, size))
    require_shape("Q", Q, (size, size))
    model, rows = Linear(F), Rows(size, size * size)
    kalman.linearize(model)
    for r in range(size):
        rows.take(model, r, r)
    kalman.predict(model, rows)
    kalman.state.P[:] += Q


def update(kalman: Extended, z: Array, H: Array, R: Array) -> None:
    """Fuse z = H x + noise of covariance R. Whitened, its entries are independent and go in one at a time."""
    require_shape("H", H, (len(z), kalman.state.size))
    require_shape("R", R, (len(z), len(z)))
    root = np.linalg.cholesky(R)
    for reading, row in zip(np.linalg.solve(root, z), np.linalg.solve(root, H), strict=True):
        model = Linear(row[np.newaxis])
        variance = kalman.expect(model) + 1.0
        kalman.update(reading - model.value[0], variance, False)


def require_shape(name: str, matrix: Array, shape: tuple[int, int]) -> None:
    if np.shape(matrix) != shape:
        raise ValueError(f"{name} has shape {np.shape(matrix)}, and should have {shape}")
