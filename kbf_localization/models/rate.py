"""A speed or a turn rate along one of the base's axes."""

import cython

from kbf_localization.filters.model import Model

if not cython.compiled:
    TRAVEL, RATE_SCALE, RATE_BIAS, RATE_VEER, RATE_ARITY = range(5)


class Rate(Model):
    """reading = scale travel / interval + bias + veer speed

    `travel` is the distance or angle covered in the `interval` that ends at the reading. `veer` is the turn per
    metre that unequal wheels report at a forward `speed`.
    """

    def __init__(self, interval: float = 1.0, speed: float = 0.0) -> None:
        super().__init__(RATE_ARITY, 1)
        self.interval = interval
        self.speed = speed
        self.argument[RATE_SCALE] = 1.0

    def evaluate(self) -> None:
        a = self.argument
        self.value[0] = a[RATE_SCALE] * a[TRAVEL] / self.interval + a[RATE_BIAS] + a[RATE_VEER] * self.speed

    def differentiate(self) -> None:
        self.jacobian[TRAVEL] = self.argument[RATE_SCALE] / self.interval
        self.jacobian[RATE_SCALE] = self.argument[TRAVEL] / self.interval
        self.jacobian[RATE_BIAS] = 1.0
        self.jacobian[RATE_VEER] = self.speed
