"""The unscented Kalman filter: a model is replaced by the line that fits it at the sigma points.

Julier, The Scaled Unscented Transformation (2002), in the form of a statistical linear regression (Lefebvre,
Bruyninckx and De Schutter, 2002). Readings are fitted as in García-Fernández, Svensson, Morelande and Särkkä, Posterior
Linearization Filter (2015), with one step and a scaled prior in place of the posterior.
"""

import cython
from cython.cimports.libc.math import sqrt

from kbf_localization.core.arrays import Arena, Doubles, Indices
from kbf_localization.core.ekf import Ekf
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import Model

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED


STRAIGHT = 0.01  # share of a prediction's variance below which its bend is not worth a second fit


class Ukf(Ekf):
    """Sigma points span only the states that the model reads, so their number does not grow with the state.

    They lie √`reach` standard deviations out, which is α²(n + κ) in the usual terms; 3 matches a Gaussian's
    kurtosis. With odd and even parts aⱼ, bⱼ of each pair about the centre y₀, the scaled transform is

        mean = y₀ + m,  m = Σ bⱼ / reach,  J L = a / √reach,  spread = Σ bⱼ bⱼᵀ / reach + `excess` m mᵀ

    where L Lᵀ = P and `excess` is β − α². In this form no weight is negative, so P stays positive.
    """

    free: Indices
    root: Doubles
    odd: Doubles
    even: Doubles
    centre: Doubles
    shift: Doubles

    def __init__(self, state: Gaussian, reach: float = 3.0, excess: float = 0.0) -> None:
        super().__init__(state)
        self.reach = reach
        self.excess = excess
        self.capacity, self.scale = 0, 1.0

    def reserve(self, size: int) -> None:
        self.capacity = size
        self.arena = Arena()
        self.free = self.arena.new_indices(size)
        self.root = self.arena.new_doubles(size * size)
        self.odd = self.arena.new_doubles(size * size)
        self.even = self.arena.new_doubles(size * size)
        self.centre = self.arena.new_doubles(size)
        self.shift = self.arena.new_doubles(size)

    def predict_measurement(self, model: Model) -> float:
        """A reading confines the state to where the model agrees with it, so the line should fit there, and not over
        the whole prior. Where the bend is large beside what the line explains, the prior's sigma points would shift
        every reading alike, and weaken it until the state runs away. So the line is fitted again, with P scaled by
        the share of the bend's variance that the reading would leave.
        """
        variance = Ekf.predict_measurement(self, model)
        if model.spread[0] > STRAIGHT * variance:
            self.scale = 1.0 - model.spread[0] / variance
            variance = Ekf.predict_measurement(self, model)
            self.scale = 1.0
        return variance

    def linearize(self, model: Model) -> None:
        if max(model.arity, model.outputs) > self.capacity:
            self.reserve(max(model.arity, model.outputs))
        count = self.factor(model)
        self.gather(model)
        model.evaluate()
        outputs = model.outputs
        for r in range(outputs):
            self.centre[r] = model.value[r]
            self.shift[r] = 0.0
        for j in range(count):
            step = self.step(model, count, j)
            odd, even = cython.address(self.odd[j * outputs]), cython.address(self.even[j * outputs])
            self.sample(model, count, j, step, odd)
            self.sample(model, count, j, -step, even)
            for r in range(outputs):
                odd[r], even[r] = 0.5 * (odd[r] - even[r]) / step, 0.5 * (odd[r] + even[r])
                self.shift[r] += even[r] / self.reach
        for r in range(outputs):
            model.value[r] = self.centre[r] + self.shift[r]
            self.regress(model, count, r)
            for s in range(r + 1):
                total = self.excess * self.shift[r] * self.shift[s]
                for j in range(count):
                    total += self.even[j * outputs + r] * self.even[j * outputs + s] / self.reach
                model.spread[r * outputs + s] = total
                model.spread[s * outputs + r] = total

    def factor(self, model: Model) -> int:
        """List the model's free arguments and take the Cholesky factor of their covariance."""
        count = 0
        for k in range(model.arity):
            if model.index[k] != FIXED:
                self.free[count] = k
                count += 1
        state, root = self.state, self.root
        for i in range(count):
            for j in range(i + 1):
                root[i * count + j] = (
                    self.scale * state.covariance[model.index[self.free[i]] * state.size + model.index[self.free[j]]]
                )
        cholesky(root, count)
        return count

    def step(self, model: Model, count: int, column: int) -> float:
        """How far out a pair of sigma points lies. Angles stay within a radian, lest the two meet behind."""
        for i in range(column, count):
            is_angle = self.free[i] == model.heading or (model.angular and model.heading == FIXED)
            if is_angle and self.root[i * count + column] ** 2 * self.reach > 1.0:
                return 1.0 / abs(self.root[i * count + column])
        return sqrt(self.reach)

    def sample(self, model: Model, count: int, column: int, step: float, offset: Doubles) -> None:
        """The model's offset from the centre at one sigma point. Leaves the arguments at the mean."""
        mean = self.state.mean
        for i in range(column, count):
            model.argument[self.free[i]] += step * self.root[i * count + column]
        model.evaluate()
        for i in range(column, count):
            model.argument[self.free[i]] = mean[model.index[self.free[i]]]
        for r in range(model.outputs):
            offset[r] = model.value[r] - self.centre[r]
            if model.angular:
                offset[r] = wrap(offset[r])

    def regress(self, model: Model, count: int, output: int) -> None:
        slopes = cython.address(model.jacobian[output * model.arity])
        for j in range(count - 1, -1, -1):
            rest = self.odd[j * model.outputs + output]
            for i in range(j + 1, count):
                rest -= slopes[self.free[i]] * self.root[i * count + j]
            pivot = self.root[j * count + j]
            slopes[self.free[j]] = rest / pivot if pivot > 0.0 else 0.0


def cholesky(matrix: Doubles, size: int) -> None:
    """Factor the lower triangle in place. A direction with no variance of its own gets a zero column."""
    for j in range(size):
        pivot = matrix[j * size + j]
        for k in range(j):
            pivot -= matrix[j * size + k] * matrix[j * size + k]
        pivot = sqrt(pivot) if pivot > 1e-13 * matrix[j * size + j] and pivot > 1e-24 else 0.0
        matrix[j * size + j] = pivot
        inverse = 1.0 / pivot if pivot > 0.0 else 0.0
        for i in range(j + 1, size):
            rest = matrix[i * size + j]
            for k in range(j):
                rest -= matrix[i * size + k] * matrix[j * size + k]
            matrix[i * size + j] = rest * inverse
