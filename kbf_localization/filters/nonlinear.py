"""Kalman filters on models written in Python. They differ only in how they fit a line to the model."""

from collections.abc import Callable, Sequence
from typing import Any

import cython
from cython.cimports.libc.math import cbrt
from cython.cimports.libc.string import memcpy

from kbf_localization.core.arrays import Array, Doubles
from kbf_localization.core.model import Model
from kbf_localization.core.ukf import Ukf
from kbf_localization.errors import InputError
from kbf_localization.filters._checked_array import CheckedArray
from kbf_localization.filters._dense import Dense
from kbf_localization.filters._validation import finite, positive

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.filters._checked_array import entries, exported


class Function(Model):
    """values = function(x, *extra). Values that are `angles` are kept within half a turn of the first ones found."""

    def __init__(
        self, name: str, function: Callable, slopes: Callable | None, arity: int, outputs: int, angles: Sequence[int]
    ) -> None:
        Model.__init__(self, arity, outputs)
        if any([angle not in range(outputs) for angle in angles]):  # noqa: C419 (a generator would need a closure)
            raise InputError(f"the angles of {name} are {angles}, and should be indices below {outputs}")
        self.function, self.slopes, self.angles, self.extra = function, slopes, [int(angle) for angle in angles], ()
        self.result, self.given_slopes = CheckedArray(f"the result of {name}"), CheckedArray(f"the Jacobian of {name}")
        self.centre, self.ahead = self.new_doubles(outputs), self.new_doubles(outputs)
        for k in range(arity):
            self.index[k] = k

    def given(self, extra: Any) -> "Function":
        """Start on a new point."""
        self.extra, self.anchored = extra, False
        return self

    def at(self, arguments: Sequence[float]) -> tuple[Array, Array]:
        return Model.at(self.given(self.extra), arguments)

    def evaluate(self) -> None:
        size = self.outputs * cython.sizeof(cython.double)
        result = self.function(exported(self.argument, self.arity), *self.extra)
        memcpy(self.value, self.result.load(result, self.outputs, 0), size)
        if self.anchored:
            self.unwrap(self.value, self.centre)
        else:
            memcpy(self.centre, self.value, size)
            self.anchored = True

    def differentiate(self) -> None:
        """By `slopes`, or else by central differences, with a step that balances curvature against rounding."""
        n, m = self.arity, self.outputs
        if self.slopes is not None:
            slopes = self.slopes(exported(self.argument, n), *self.extra)
            memcpy(self.jacobian, self.given_slopes.load(slopes, m, n), m * n * cython.sizeof(cython.double))
            return
        for k in range(n):
            middle = self.argument[k]
            step = max(6e-6 * cbrt(max(abs(middle), 1.0)), 1e-12 * abs(middle))
            self.argument[k] = middle + step
            self.evaluate()
            memcpy(self.ahead, self.value, m * cython.sizeof(cython.double))
            self.argument[k] = middle - step
            self.evaluate()
            self.argument[k] = middle
            for r in range(m):
                self.jacobian[r * n + k] = (self.ahead[r] - self.value[r]) / ((middle + step) - (middle - step))
        memcpy(self.value, self.centre, m * cython.sizeof(cython.double))

    def unwrap(self, values: Doubles, near: Doubles) -> None:
        for r in self.angles:
            values[r] = near[r] + wrap(values[r] - near[r])


class ExtendedKalmanFilter(Dense):
    """x = f(x, ...) + noise of covariance Q, and z = h(x, ...) + noise of covariance R, by their tangents at x.

    The Kalman filter's equations hold with F = ∂f/∂x and H = ∂h/∂x (Thrun, Burgard and Fox, "Probabilistic
    Robotics", section 3.3). F and H, if given, are functions for the Jacobians.
    The two lists of angles are indices into x and into z.
    """

    def __init__(
        self, x: Any, P: Any, *, f: Callable, h: Callable, Q: Any = None, R: Any = None, F: Callable | None = None,
        H: Callable | None = None, state_angles: Sequence[int] = (), reading_angles: Sequence[int] = (),
    ) -> None:  # fmt: skip
        Dense.__init__(self, x, P, Q, R)
        if not (callable(f) and callable(h) and (F is None or callable(F)) and (H is None or callable(H))):
            raise InputError("f and h, and F and H if given, should be functions of x")
        self.motion = Function("f", f, F, self.size, self.size, state_angles)
        self.h, self.H, self.reading_angles = h, H, tuple(reading_angles)
        self.sensors: dict[int, Function] = {}

    def predict(self, *extra: Any, Q: Any = None) -> None:
        """Arguments, such as dt and a control, go to `f` after x."""
        self.linearize(self.motion.given(extra))
        noise = self.process_noise.load(Q, self.size, self.size)
        self.save(self.before)
        self.advance(self.motion, noise)
        self.verify(self.before)

    def update(self, z: Any, *extra: Any, R: Any = None) -> None:
        """Further arguments, such as a landmark, go to `h` after x."""
        model = self.predict_measurement(z, extra, R)
        self.save(self.before)
        self.fuse(model, self.reading.data, self.reading_noise.data)
        self.verify(self.before)

    def innovation(self, z: Any, *extra: Any, R: Any = None) -> tuple[Array, Array]:
        """The residual y and its covariance S, for a gate. Changes nothing."""
        model = self.predict_measurement(z, extra, R)
        return self.compare(model, self.reading.data, self.reading_noise.data)

    def linearize(self, model: Function) -> None:
        self.kalman.linearize(model)

    def predict_measurement(self, z: Any, extra: Any, R: Any) -> Function:
        m = entries("z", z)
        if m not in self.sensors:
            self.sensors[m] = Function("h", self.h, self.H, self.size, m, self.reading_angles)
        model = self.sensors[m]
        self.linearize(model.given(extra))
        model.unwrap(self.reading.load(z, m, 0), model.value)
        self.reading_noise.load(R, m, m)
        return model


class LinearizedKalmanFilter(ExtendedKalmanFilter):
    """Takes the tangents on a `nominal` path, which starts at x and follows `f` alone, whatever the readings say.

    h(x) ≈ h(nominal) + H (x − nominal), and likewise f (Simon, "Optimal State Estimation", section 13.1).
    """

    def __init__(self, x: Any, P: Any, **models: Any) -> None:
        ExtendedKalmanFilter.__init__(self, x, P, **models)
        self.nominal = self.x

    def predict(self, *extra: Any, Q: Any = None) -> None:
        ExtendedKalmanFilter.predict(self, *extra, Q=Q)
        self.nominal = exported(self.motion.centre, self.size)

    def linearize(self, model: Function) -> None:
        n = self.size
        for k in range(n):
            model.argument[k] = self.nominal[k]
        model.evaluate()
        model.differentiate()
        for r in range(model.outputs):
            for k in range(n):
                model.value[r] += model.jacobian[r * n + k] * (self.state.mean[k] - model.argument[k])


class UnscentedKalmanFilter(ExtendedKalmanFilter):
    """Fits the models at van der Merwe's scaled sigma points, which are drawn afresh for each step.

    They are x and x ± the columns of √(α²(n + κ) P) (Wan and van der Merwe, "The Unscented Kalman Filter for
    Nonlinear Estimation", 2000).
    """

    def __init__(self, x: Any, P: Any, *, alpha: float = 1.0, beta: float = 2.0, kappa: float = 0.0, **models: Any):
        if "F" in models or "H" in models:
            raise InputError("the unscented filter uses no Jacobians: leave out F and H")
        ExtendedKalmanFilter.__init__(self, x, P, **models)
        square, (beta, kappa) = positive("alpha", alpha) ** 2, finite("beta and kappa", [beta, kappa], (2,))
        if self.size + kappa <= 0.0 or beta * self.size + square * kappa < 0.0:
            raise InputError("these sigma points can make P negative: keep n + kappa > 0 and n beta + alpha² kappa ≥ 0")
        self.kalman = Ukf(self.state, square * (self.size + kappa), beta - square)
