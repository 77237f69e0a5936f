"""A speed or a turn rate along one of the base's axes."""

import cython

from kbf_localization.core.model import Model

if not cython.compiled:
    TRAVEL, RATE_SCALE, RATE_BIAS, RATE_VEER, RATE_ARITY = range(5)


class Rate(Model):
    """reading = known_scale travel / interval + (scale − known_scale) steady + bias + veer speed

    `travel` is the distance or angle covered in the `interval` that ends at the reading. `veer` is the turn per
    metre that unequal wheels report at a forward `speed`. `known_scale` is the scale's present value, and what is
    still to be learned of it acts on the `steady` rate, which is free of noise.
    """

    def __init__(self, interval: float = 1.0, speed: float = 0.0, steady: float = 0.0) -> None:
        super().__init__(RATE_ARITY, 1)
        self.interval = interval
        self.speed = speed
        self.known_scale = self.argument[RATE_SCALE] = 1.0
        self.steady = steady

    def evaluate(self) -> None:
        a = self.argument
        scaled = self.known_scale * a[TRAVEL] / self.interval + (a[RATE_SCALE] - self.known_scale) * self.steady
        self.value[0] = scaled + a[RATE_BIAS] + a[RATE_VEER] * self.speed

    def differentiate(self) -> None:
        self.jacobian[TRAVEL] = self.known_scale / self.interval
        self.jacobian[RATE_SCALE] = self.steady
        self.jacobian[RATE_BIAS] = 1.0
        self.jacobian[RATE_VEER] = self.speed
