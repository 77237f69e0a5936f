"""What an accelerometer reads along one level axis of a planar base."""

import cython

from kbf_localization.core.model import Model

if not cython.compiled:
    SPEED, EARLIER_SPEED, CROSS_SPEED, TURN_RATE, EARLIER_TURN_RATE, OFFSET, ACCELERATION_ARITY = range(7)


class Acceleration(Model):
    """reading = (Δspeed + side Δω across) / interval + side ω cross_speed − ω² along + offset

    `side` is −1 for the x axis and +1 for y. The sensor sits `along` this axis and `across` on the other.
    """

    def __init__(self, side: float, interval: float = 1.0, along: float = 0.0, across: float = 0.0) -> None:
        super().__init__(ACCELERATION_ARITY, 1)
        self.side = side
        self.interval = interval
        self.along = along
        self.across = across

    def evaluate(self) -> None:
        a = self.argument
        change = a[SPEED] - a[EARLIER_SPEED] + self.side * (a[TURN_RATE] - a[EARLIER_TURN_RATE]) * self.across
        turning = a[TURN_RATE] * (self.side * a[CROSS_SPEED] - a[TURN_RATE] * self.along)
        self.value[0] = change / self.interval + turning + a[OFFSET]

    def differentiate(self) -> None:
        a, slope = self.argument, self.jacobian
        slope[SPEED] = 1.0 / self.interval
        slope[EARLIER_SPEED] = -1.0 / self.interval
        slope[CROSS_SPEED] = self.side * a[TURN_RATE]
        slope[EARLIER_TURN_RATE] = -self.side * self.across / self.interval
        slope[TURN_RATE] = self.side * a[CROSS_SPEED] - 2.0 * a[TURN_RATE] * self.along - slope[EARLIER_TURN_RATE]
        slope[OFFSET] = 1.0
