"""The smooth pose: motion added up, with none of the corrections that make the map pose jump."""

import cython

from kbf_localization.core.ekf import Extended
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import Rows
from kbf_localization.core.snapshot import Tape
from kbf_localization.models.motion.constant_twist import Arc

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.models.motion.constant_twist import ARC_ARITY, SPEED_SCALE, VX, YAW


class Odometer:
    """Gathers `pending` travel along vx, vy and vyaw, with its `doubt` (a variance), and rolls it into a pose."""

    pending: list[float]
    doubt: list[float]
    elapsed: float

    def __init__(self, steered: bool) -> None:
        self.pose = Gaussian()
        self.kalman = Extended(self.pose)
        self.arc = Arc(0.0, steered)
        self.rows = Rows(3, 3 * ARC_ARITY)
        for axis in range(3):
            self.arc.index[axis] = self.pose.add(0.0, 0.0)

    def roll(self, calibrated: Arc) -> None:
        """Move by the pending travel, under the calibration that `calibrated` last ran with."""
        arc = self.arc
        if self.elapsed <= 0.0:
            return
        arc.dt, arc.moving = self.elapsed, calibrated.moving
        for k in range(SPEED_SCALE, ARC_ARITY):
            arc.argument[k] = calibrated.argument[k]
        for axis in range(3):
            arc.argument[VX + axis] = self.pending[axis] / self.elapsed
        self.kalman.linearize(arc)
        self.rows.count = 0
        for axis in range(3):
            self.rows.take(arc, axis, axis)
        self.pose.propagate(self.rows)
        self.pose.mean[YAW] = wrap(self.pose.mean[YAW])
        for axis in range(3):
            self.pose.widen(axis, self.doubt[axis] if axis == YAW else max(self.doubt[0], self.doubt[1]))
        for axis in range(3):
            self.pending[axis] = self.doubt[axis] = 0.0
        self.elapsed = 0.0

    def remember(self, tape: Tape) -> None:
        self.pose.remember(tape)
        tape.numbers(self.pending, 3)
        tape.numbers(self.doubt, 3)
        self.elapsed = tape.number(self.elapsed)
