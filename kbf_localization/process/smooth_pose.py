"""A spatial base's pose in the odom frame: its velocity added up, with none of the map pose's corrections."""

import cython
from cython.cimports.libc.math import M_PI

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.records.estimate import Estimate

if not cython.compiled:
    from kbf_localization.core.so3 import exponential, rotate, to_quaternion, turn
    from kbf_localization.models.motion.strapdown import TILT, VELOCITY
    from kbf_localization.process.base import AXES


class SmoothPose:
    """A `position`, and the map orientation turned by `yaw`. Both have z the map's way until they are read, since
    odom's z always points up. `variance` is of x, y, z and yaw.
    """

    position: list[float]
    variance: list[float]
    yaw: float

    def step(self, state: Gaussian, yaw_rate: int, dt: float) -> None:
        """`yaw_rate` is the number of that state."""
        odom_R_map = cython.declare(cython.double[9])
        velocity = cython.declare(cython.double[3])
        exponential(0.0, 0.0, self.yaw, odom_R_map)
        rotate(odom_R_map, cython.address(state.mean[VELOCITY]), velocity)
        for i in range(3):
            self.position[i] += velocity[i] * dt
            self.variance[i] += state.variance(VELOCITY + i) * dt  # as if a velocity's error lasted a second
        self.variance[3] += state.variance(yaw_rate) * dt * dt

    def read(self, state: Gaussian, map_R_base: Doubles, up: float, estimate: Estimate) -> None:
        odom_R_base = cython.declare(cython.double[9])
        for i in range(9):
            odom_R_base[i] = map_R_base[i]
        turn(0.0, 0.0, self.yaw, odom_R_base)
        turn(M_PI * (up < 0.0), 0.0, 0.0, odom_R_base)
        to_quaternion(odom_R_base, cython.address(estimate.local_pose[3]))
        for i in range(3):
            estimate.local_pose[i] = self.position[i] * (up if i else 1.0)
            estimate.local_covariance[(AXES + 1) * i] = self.variance[i]
            of_angle = self.variance[3] if i == 2 else state.variance(TILT + i)
            estimate.local_covariance[(AXES + 1) * (3 + i)] = of_angle

    def save_or_restore(self, snapshot: Snapshot) -> None:
        snapshot.numbers(self.position, 3)
        snapshot.numbers(self.variance, 4)
        self.yaw = snapshot.number(self.yaw)
