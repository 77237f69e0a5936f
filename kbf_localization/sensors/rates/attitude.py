"""An IMU's own roll, pitch and yaw, on a spatial base."""

import cython

from kbf_localization.process.ins import ErrorStateIns
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.absolute.base import AbsolutePoseSensor
from kbf_localization.sensors.base import NOT_FINITE, OUTLIER, Sensor
from kbf_localization.sensors.rates.base import HELD_OUT
from kbf_localization.sensors.rates.compass_check import CompassCheck

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.models.measurement.pose import HEADING_OFFSET
    from kbf_localization.process.base import YAW_AXIS
    from kbf_localization.records.measurement import ORIENTATION


class Attitude(AbsolutePoseSensor):
    """A part of an `imu`. `heading_offset` is the state that its yaw is relative to, or FIXED."""

    def __init__(self, imu: Sensor, heading_offset: int, compass: CompassCheck) -> None:
        super().__init__(imu.settings, imu.motion)
        self.innovations, self.compass = imu.innovations, compass
        self.angle_noise.learn = False  # its errors are too slow to show in the innovations
        self.usual[1] = 0.02**2
        self.model.index[HEADING_OFFSET] = heading_offset

    def fuse_orientation(self, measurement: Measurement, sharing: float, aligned: bool) -> str | None:
        """`sharing` readings have one error between them. Unless `aligned`, the yaw is taken afresh."""
        self.take_orientation(
            cython.address(measurement.values[ORIENTATION]), cython.address(measurement.variances[ORIENTATION])
        )
        if not (self.heard[3] or self.heard[4] or self.heard[YAW_AXIS]):
            return NOT_FINITE
        for axis in range(3, YAW_AXIS + 1):
            self.unit[axis] *= sharing if self.heard[axis] else 1.0
        fused = self.fuse_alone(3) & self.fuse_alone(4)
        if self.heard[YAW_AXIS]:
            if not aligned and not self.compass.is_broken():
                self.align()
            self.fits(YAW_AXIS)
            shared = self.angle_noise.level * self.unit[YAW_AXIS] * (1.0 - 1.0 / sharing)
            if not self.compass.admits(measurement.values[ORIENTATION + 2], self.innovation, self.variance - shared):
                return HELD_OUT
            self.unit[YAW_AXIS] += sharing * self.compass.doubt()
        return None if self.fuse_alone(YAW_AXIS) and fused else OUTLIER

    def align(self) -> None:
        """The reading sets a relative yaw's offset. A compass sets the heading, which need not wait for motion."""
        self.fits(YAW_AXIS)
        self.compass.restart()
        offset, base = self.model.index[HEADING_OFFSET], cython.cast(ErrorStateIns, self.motion)
        if offset != FIXED:
            self.state.reset(offset, self.state.mean[offset] + self.innovation, 3.0)
        else:
            base.turn_by(self.innovation)
            self.state.reset(YAW_AXIS, 0.0, 0.25)
