"""The linear Kalman filter, a step or a whole batch at a time."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memcpy

from kbf_localization.core.arrays import Array, Doubles
from kbf_localization.core.model import Model
from kbf_localization.core.smoother import BrysonFrazierSmoother
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.core.step_log import StepLog
from kbf_localization.errors import InputError
from kbf_localization.filters._checked_array import CheckedArray
from kbf_localization.filters._dense import OVERFLOWED, Dense
from kbf_localization.filters.batch import Run, checked_readings, checked_rows

if not cython.compiled:
    from kbf_localization.core.arrays import doubles
    from kbf_localization.filters._checked_array import all_finite, entries
    from kbf_localization.filters._dense import inner

STILL = 1e-14  # a change in P, as a share of the variances, that is only rounding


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
            self.value[r] = inner(cython.address(self.matrix[r * self.arity]), self.argument, self.arity)

    def differentiate(self) -> None:
        for k in range(self.outputs * self.arity):
            self.jacobian[k] = self.matrix[k]


class KalmanFilter(Dense):
    """x = F x + B u + noise of covariance Q, and z = H x + noise of covariance R.

    An update takes the innovation y = z − H x and S = H P Hᵀ + R to K = P Hᵀ S⁻¹, x += K y and P −= K S Kᵀ
    (Kalman, "A New Approach to Linear Filtering and Prediction Problems", 1960).

    A matrix given here is the default. One given to a method holds for that call alone.
    """

    def __init__(self, x: Any, P: Any, *, F: Any = None, Q: Any = None, H: Any = None, R: Any = None, B: Any = None):
        Dense.__init__(self, x, P, Q, R)
        self.transition, self.observation = CheckedArray("F", F), CheckedArray("H", H)
        self.steering, self.control = CheckedArray("B", B), CheckedArray("u")
        self.motion = Linear(np.eye(self.size))
        self.sensors: dict[int, Linear] = {}
        if F is not None:
            self.transition.load(None, self.size, self.size)

    def predict(self, u: Any = None, *, F: Any = None, Q: Any = None, B: Any = None) -> None:
        """x = F x + B u, P = F P Fᵀ + Q"""
        controls = 0 if u is None else entries("u", u)
        self.transition.load(F, self.size, self.size)
        self.process_noise.load(Q, self.size, self.size)
        if controls:
            self.control.load(u, controls, 0)
            self.steering.load(B, self.size, controls)
        self.save(self.before)
        self.move(0, self.control.data, controls, False)
        self.verify(self.before)

    def update(self, z: Any, *, H: Any = None, R: Any = None) -> None:
        """Fuse a reading, which may be of another length each time."""
        model = self.predict_measurement(z, H, R)
        self.save(self.before)
        self.fuse(model, self.reading.data, self.reading_noise.data)
        self.verify(self.before)

    def innovation(self, z: Any, *, H: Any = None, R: Any = None) -> tuple[Array, Array]:
        """The residual y and its covariance S, for a gate. Changes nothing."""
        model = self.predict_measurement(z, H, R)
        return self.compare(model, self.reading.data, self.reading_noise.data)

    def batch(
        self, zs: Any, us: Any = None, *, F: Any = None, Q: Any = None, H: Any = None, R: Any = None, B: Any = None,
        seen: Any = None, smooth: bool = False,
    ) -> Run:  # fmt: skip
        """Predict, then update, for each row of `zs`. A matrix may be a stack with one for each step.

        Steps where `seen` is false only predict. With `smooth`, each x and P is the Rauch-Tung-Striebel estimate
        from all the readings. The filter is left at the last step.
        """
        start = Snapshot()
        self.save(start)
        self.state.step_log = StepLog() if smooth else None
        try:
            return self.run(zs, us, F, Q, H, R, B, seen, smooth)
        except BaseException:
            self.state.step_log = None  # the snapshot was made without one
            self.restore(start)
            raise
        finally:
            self.state.step_log = None

    def sensor(self, outputs: int) -> Linear:
        if outputs not in self.sensors:
            self.sensors[outputs] = Linear(np.zeros((outputs, self.size)))
        return self.sensors[outputs]

    def apply(self, model: Linear, matrix: Doubles) -> None:
        """Linearize at the mean. The model borrows both, since copying takes as long as multiplying."""
        model.argument, model.matrix, model.jacobian = self.state.mean, matrix, matrix
        model.evaluate()

    def move(self, step: int, u: Doubles, controls: int, settled: bool) -> None:
        model = self.motion
        self.apply(model, cython.address(self.transition.data[step * self.transition.stride]))
        for r in range(self.size):
            for k in range(controls):
                model.value[r] += self.steering.data[step * self.steering.stride + r * controls + k] * u[k]
        if settled:
            memcpy(self.state.mean, model.value, self.size * cython.sizeof(cython.double))
        else:
            self.advance(model, cython.address(self.process_noise.data[step * self.process_noise.stride]))

    def sense(self, model: Linear, step: int, z: Doubles, settled: bool) -> None:
        self.apply(model, cython.address(self.observation.data[step * self.observation.stride]))
        if settled:
            self.fuse_again(model, z)
        else:
            self.fuse(model, z, cython.address(self.reading_noise.data[step * self.reading_noise.stride]))

    def repeats(self, earlier: Doubles) -> bool:
        """Whether P is as it was. If a step leaves it so, the same matrices will ever after."""
        n, P = self.size, self.state.covariance
        for r in range(n):
            for s in range(r + 1):
                if not abs(P[r * n + s] - earlier[r * n + s]) <= STILL * sqrt(P[r * n + r]) * sqrt(P[s * n + s]):
                    return False
        return True

    def predict_measurement(self, z: Any, H: Any, R: Any) -> Linear:
        m = entries("z", z)
        self.reading.load(z, m, 0)
        self.observation.load(H, m, self.size)
        self.reading_noise.load(R, m, m)
        model = self.sensor(m)
        self.apply(model, self.observation.data)
        return model

    def run(self, zs: Any, us: Any, F: Any, Q: Any, H: Any, R: Any, B: Any, seen: Any, smoothed: bool) -> Run:
        zs, seen = checked_readings(zs, seen)
        n, (steps, m) = self.size, zs.shape
        us = np.zeros((steps, 0)) if us is None else checked_rows("us", us, steps)
        controls = us.shape[1]
        self.transition.load_steps(F, steps, n, n)
        self.process_noise.load_steps(Q, steps, n, n)
        self.observation.load_steps(H, steps, m, n)
        self.reading_noise.load_steps(R, steps, m, m)
        if controls:
            self.steering.load_steps(B, steps, n, controls)
        run, ends, model = Run.blank(steps, n, m), [], self.sensor(m)
        readings, inputs, present = doubles(zs), doubles(us), doubles(seen)
        means, covariances, whitened = doubles(run.x), doubles(run.P), doubles(run.whitened_residual)
        squares, likelihoods = doubles(run.nis), doubles(run.log_likelihood)
        strides = self.transition.stride + self.process_noise.stride + self.observation.stride
        steady, settled = strides + self.reading_noise.stride == 0 and not smoothed, False
        for step in range(steps):
            settled = settled and present[step] != 0.0
            self.move(step, cython.address(inputs[step * controls]), controls, settled)
            if present[step] != 0.0:
                self.sense(model, step, cython.address(readings[step * m]), settled)
                if steady and step and not settled:
                    settled = self.repeats(cython.address(covariances[(step - 1) * n * n]))
                memcpy(cython.address(whitened[step * m]), self.whitened.data, m * cython.sizeof(cython.double))
                squares[step], likelihoods[step] = self.nis, self.log_likelihood
            self.store(means, covariances, step, settled)
            if smoothed:
                ends.append(self.state.step_log.length)  # type: ignore[union-attr]
        if smoothed:
            self.revise(means, covariances, ends)
        return run

    def revise(self, means: Doubles, covariances: Doubles, ends: list[int]) -> None:
        """Smooth the stored steps, from the last. `ends` has the step log's length after each."""
        n, state, step_log = self.size, self.state, cython.cast(StepLog, self.state.step_log)
        adjoint, everything = BrysonFrazierSmoother(n), list(range(n))
        state.step_log = None
        self.save(self.before)
        for step in range(len(ends) - 1, -1, -1):
            memcpy(state.mean, cython.address(means[step * n]), n * cython.sizeof(cython.double))
            memcpy(state.covariance, cython.address(covariances[step * n * n]), n * n * cython.sizeof(cython.double))
            adjoint.undo(step_log, ends[step])
            adjoint.smooth(state, everything)
            self.store(means, covariances, step, False)
        self.restore(self.before)

    def store(self, means: Doubles, covariances: Doubles, step: int, settled: bool) -> None:
        n, state = self.size, self.state
        if not (all_finite(state.mean, n) if settled else self.is_finite()):
            raise InputError(OVERFLOWED)
        memcpy(cython.address(means[step * n]), state.mean, n * cython.sizeof(cython.double))
        memcpy(cython.address(covariances[step * n * n]), state.covariance, n * n * cython.sizeof(cython.double))
