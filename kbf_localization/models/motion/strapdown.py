"""Strapdown inertial navigation, at a constant turn rate and specific force over each step.

Solà, Quaternion Kinematics for the Error-State Kalman Filter (2017), with the angular error in the map frame.
"""

import cython

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.model import Model
from kbf_localization.maps.geodetic import GRAVITY

if not cython.compiled:
    from kbf_localization.core.so3 import compose, cross, exponential, rotate, rotate_back

    WHERE, TILT, VELOCITY, SPIN, FORCE, STRAPDOWN_ARITY = 0, 3, 6, 9, 12, 15
    STRIDE, STRAPDOWN_OUTPUTS = 9, 12


class Strapdown(Model):
    """Position, orientation and velocity after `dt` seconds, and the STRIDE made in the base's own frame.

    The orientation is exp(tilt) times a reference rotation, so that the state needs only the small map-frame
    vector TILT and no orientation is special. The caller turns the reference by the mean spin `expected`, and gives
    it as it stands `halfway` through the step. With R = exp(tilt) halfway:

        a = driven (R force − g)    velocity += a dt    where += (velocity + a dt / 2) dt
        tilt += R (spin − expected) dt    stride = Rᵀ (velocity + a dt / 2) dt
    """

    halfway: list[float]
    expected: list[float]
    map_R_base: list[float]
    push: list[float]
    surplus: list[float]
    mean_velocity: list[float]

    def __init__(self, dt: float = 0.0, driven: bool = True) -> None:
        super().__init__(STRAPDOWN_ARITY, STRAPDOWN_OUTPUTS)
        self.heading = TILT + 2
        self.replaced = STRIDE
        self.dt = dt
        self.driven = driven
        self.gravity = GRAVITY
        exponential(0.0, 0.0, 0.0, self.halfway)

    def evaluate(self) -> None:
        a, value, dt = self.argument, self.value, self.dt
        tilt = cython.declare(cython.double[9])
        exponential(a[TILT], a[TILT + 1], a[TILT + 2], tilt)
        compose(tilt, self.halfway, self.map_R_base)
        rotate(self.map_R_base, cython.address(a[FORCE]), self.push)
        for i in range(3):
            self.surplus[i] = a[SPIN + i] - self.expected[i]
        rotate(self.map_R_base, self.surplus, self.surplus)
        for i in range(3):
            gained = self.driven * (self.push[i] - self.gravity * (i == 2)) * dt
            self.mean_velocity[i] = a[VELOCITY + i] + 0.5 * gained
            value[WHERE + i] = a[WHERE + i] + self.mean_velocity[i] * dt
            value[TILT + i] = a[TILT + i] + self.surplus[i] * dt
            value[VELOCITY + i] = a[VELOCITY + i] + gained
        rotate_back(self.map_R_base, self.mean_velocity, cython.address(value[STRIDE]))
        for i in range(3):
            value[STRIDE + i] *= dt

    def differentiate(self) -> None:
        """Exact where the tilt is zero, as the caller keeps it."""
        change = cython.declare(cython.double[3])
        axis = cython.declare(cython.double[3])
        for k in range(self.outputs * self.arity):
            self.jacobian[k] = 0.0
        for j in range(3):
            for i in range(3):
                axis[i] = i == j
            self.put(WHERE, WHERE + j, axis, 1.0)
            self.put(VELOCITY, VELOCITY + j, axis, 1.0)
            self.put_travel(VELOCITY + j, axis, 1.0)
            self.put(TILT, TILT + j, axis, 1.0)
            cross(axis, self.surplus, change)
            self.put(TILT, TILT + j, change, self.dt)
            cross(axis, self.push, change)
            self.put_push(TILT + j, change)
            cross(self.mean_velocity, axis, change)
            rotate_back(self.map_R_base, change, change)
            self.put(STRIDE, TILT + j, change, self.dt)
            rotate(self.map_R_base, axis, change)
            self.put(TILT, SPIN + j, change, self.dt)
            self.put_push(FORCE + j, change)

    def put_push(self, argument: int, change: Doubles) -> None:
        self.put(VELOCITY, argument, change, self.driven * self.dt)
        self.put_travel(argument, change, 0.5 * self.driven * self.dt)

    def put_travel(self, argument: int, change: Doubles, factor: float) -> None:
        own = cython.declare(cython.double[3])
        rotate_back(self.map_R_base, change, own)
        self.put(WHERE, argument, change, factor * self.dt)
        self.put(STRIDE, argument, own, factor * self.dt)

    def put(self, first: int, argument: int, change: Doubles, factor: float) -> None:
        for i in range(3):
            self.jacobian[(first + i) * STRAPDOWN_ARITY + argument] += factor * change[i]
