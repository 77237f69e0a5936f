"""The pose in the odom frame of REP 105: motion added up, with none of the corrections that make the map pose jump."""

import cython

from kbf_localization.core.ekf import Ekf
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import SparseJacobian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.models.motion.constant_twist import ConstantTwist2D

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.models.motion.constant_twist import ARC_ARITY, SPEED_SCALE, VX, YAW


class DeadReckoning:
    """Gathers `pending` travel along vx, vy and vyaw, with its `doubt` (a variance), and rolls it into a pose."""

    pending: list[float]
    doubt: list[float]
    elapsed: float

    def __init__(self, steered: bool) -> None:
        self.pose = Gaussian()
        self.kalman = Ekf(self.pose)
        self.arc = ConstantTwist2D(0.0, steered)
        self.rows = SparseJacobian(3, 3 * ARC_ARITY)
        for axis in range(3):
            self.arc.index[axis] = self.pose.add(0.0, 0.0)

    def roll(self, calibrated: ConstantTwist2D) -> None:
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
            self.pose.add_variance(axis, self.doubt[axis] if axis == YAW else max(self.doubt[0], self.doubt[1]))
        for axis in range(3):
            self.pending[axis] = self.doubt[axis] = 0.0
        self.elapsed = 0.0

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.pose.save_or_restore(snapshot)
        snapshot.numbers(self.pending, 3)
        snapshot.numbers(self.doubt, 3)
        self.elapsed = snapshot.number(self.elapsed)
