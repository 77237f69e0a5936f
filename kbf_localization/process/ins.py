"""A base that moves freely in three dimensions: an error-state inertial navigation system (INS).

The orientation is R = exp(δθ) R̄. Only the small δθ is a state, and it is folded into R̄ before each step. Solà,
Quaternion Kinematics for the Error-State Kalman Filter (2017).
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, atan2, hypot, sqrt

from kbf_localization.core.arrays import Array, Doubles
from kbf_localization.core.axes import PLANAR_BLOCK
from kbf_localization.core.ekf import Ekf
from kbf_localization.core.noise_estimation import NoiseEstimator
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.maps.geodetic import GRAVITY
from kbf_localization.models.motion.strapdown import Strapdown
from kbf_localization.models.priors import USUAL_HEIGHT
from kbf_localization.process.alignment import InMotionAlignment
from kbf_localization.process.base import ProcessModel
from kbf_localization.process.smooth_pose import SmoothPose
from kbf_localization.records.estimate import Estimate
from kbf_localization.settings.schema import Settings

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.core.so3 import exponential, rotate, rotate_back, to_angles, to_quaternion, turn
    from kbf_localization.models.motion.strapdown import FORCE, SPIN, STRIDE, TILT, VELOCITY, WHERE
    from kbf_localization.process.base import AXES, FORCE_AXIS, RATES, YAW_AXIS

HEIGHT_VARIANCE = 1.5**2  # where the parameters give none
TILT_VARIANCE = 0.1**2
SHAKE = 0.08  # m/s²
UNFELT_AGILITY = 1.0  # (m/s)² a second, of a velocity in the map that no accelerometer steers
VAGUE_HEADING = 0.5**2
TILT_AS_TRAVEL = 2.0  # m/rad; an antenna's errors change as it tilts, as they do with place


class ErrorStateIns(ProcessModel):
    """States are numbered as `Strapdown` numbers them. The force is there only with an accelerometer, and roll and
    pitch change only if a sensor can show it.
    """

    last_velocity: list[float]
    last_force: list[float]

    def __init__(self, kalman: Ekf, noise_estimator: NoiseEstimator, settings: Settings) -> None:
        super().__init__(kalman, noise_estimator, len(settings.sensors))
        self.tied_to_map, self.spatial = settings.tied_to_map, True
        used = {axis for sensor in settings.sensors for axis in sensor.axes}
        tumbles = bool(used & {"vroll", "vpitch", "roll", "pitch"}) or any(s.has_bearings for s in settings.sensors)
        self.model = Strapdown()
        if settings.z_axis == "down":
            self.up = -1.0
            self.orient(M_PI, 0.0, 0.0)
        self.body_speeds = bool(used & {"vx", "vy", "vz"})
        self.levelled = False
        self.shaken_at = -INFINITY
        self.alignment = InMotionAlignment()
        self.local, self.gyro_yaw = SmoothPose(), 0.0
        variances = [0.0, 0.0, HEIGHT_VARIANCE * self.tied_to_map, TILT_VARIANCE, TILT_VARIANCE, 0.0]
        for k, variance in enumerate(variances + [100.0 if self.body_speeds else 1.0] * 3):
            self.model.index[k] = self.state.add(0.0, variance)
        self.state.mean[WHERE + 2] = USUAL_HEIGHT * self.tied_to_map
        for i in range(3):
            if tumbles or i == 2:
                self.model.index[SPIN + i] = self.state.add(0.0, 1.0)
            if {"ax", "ay", "az"} <= used:
                self.model.index[FORCE + i] = self.state.add(0.0, 100.0)
        for axis in range(AXES):
            self.pose_index[axis] = axis
        for axis in range(RATES):
            self.velocity_index[axis] = self.model.index[VELOCITY + axis]

    def level(self, force: Doubles) -> None:
        if not self.levelled:
            self.levelled = True
            angles = cython.declare(cython.double[3])
            to_angles(self.reference, angles)
            x, y, z = self.up * force[0], self.up * force[1], self.up * force[2]
            self.orient(atan2(y, z), atan2(-x, hypot(y, z)), angles[2])

    def lacks_heading(self) -> bool:
        return self.alignment.floor > VAGUE_HEADING

    def is_shaken(self) -> bool:
        return self.time - self.shaken_at < 0.5

    def turn_over(self) -> None:
        self.fold()
        turn(M_PI, 0.0, 0.0, self.reference)
        self.up = -self.up

    def orient(self, roll: float, pitch: float, yaw: float) -> None:
        exponential(roll, 0.0, 0.0, self.reference)
        turn(0.0, pitch, 0.0, self.reference)
        turn(0.0, 0.0, yaw, self.reference)

    def fold(self) -> None:
        """Move the filter's corrections from the tilt into the reference."""
        tilt = cython.address(self.state.mean[TILT])
        turn(tilt[0], tilt[1], tilt[2], self.reference)
        self.local.yaw += (self.gyro_yaw - tilt[2]) * self.tied_to_map
        tilt[0] = tilt[1] = tilt[2] = self.gyro_yaw = 0.0

    def step(self, dt: float) -> None:
        model, rows, mean = self.model, self.rows, self.state.mean
        self.fold()
        self.kalman.gather(model)
        model.dt, model.driven, model.gravity = dt, self.time < self.led_until[FORCE_AXIS], self.up * GRAVITY
        half = cython.declare(cython.double[3])
        for i in range(3):
            model.expected[i] = model.argument[SPIN + i]
            half[i] = 0.5 * dt * model.expected[i]
        rotate(self.reference, half, half)
        turn(half[0], half[1], half[2], self.reference)
        model.halfway = self.reference
        turn(half[0], half[1], half[2], self.reference)
        self.kalman.linearize(model)
        rows.count = 0
        for k in range(STRIDE):
            rows.take(model, k, k)
        for k in range(self.travels):
            travel, axis = self.travel_index[k], self.travel_axis[k]
            if axis < 3:
                rows.take(model, STRIDE + axis, travel)
                rows.value[rows.count - 1] += mean[travel]
                rows.put(travel, 1.0)
            else:
                self.add_up(travel, self.velocity_index[axis], dt)
        self.kalman.predict(model, rows)
        if self.body_speeds and model.index[FORCE] == FIXED:
            for i in range(3):  # or what the base's own speeds show of a turn would be put down to its tilt and heading
                self.state.add_variance(VELOCITY + i, UNFELT_AGILITY * dt)
        self.follow_smoothly(dt)
        self.align(dt)
        for i in range(3):  # by the accelerometer alone, since the filter's own acceleration stirs even at rest
            if abs(self.denoised_rate[FORCE_AXIS + i] - self.last_force[i]) > SHAKE:
                self.last_force[i], self.shaken_at = self.denoised_rate[FORCE_AXIS + i], self.time

    def follow_smoothly(self, dt: float) -> None:
        state, velocity = self.state, cython.address(self.state.mean[VELOCITY])
        spin = cython.address(self.model.expected[0])
        speed = sqrt(velocity[0] ** 2 + velocity[1] ** 2 + velocity[2] ** 2)
        self.distance += (speed + TILT_AS_TRAVEL * hypot(spin[0], spin[1])) * dt
        self.local.step(state, self.velocity_index[YAW_AXIS], dt)

    def align(self, dt: float) -> None:
        state, alignment, velocity = self.state, self.alignment, cython.address(self.state.mean[VELOCITY])
        accelerations = cython.declare(cython.double[4])
        for i in range(2):
            accelerations[i] = self.model.driven * self.model.push[i]
            accelerations[2 + i] = (velocity[i] - self.last_velocity[i]) / dt
            self.last_velocity[i] = velocity[i]
        if self.time - self.fixed_at < 1.5:
            error = alignment.follow(accelerations, hypot(velocity[0], velocity[1]) * self.body_speeds, dt)
            if error != 0.0:
                self.turn_by(error)
                state.reset(YAW_AXIS, 0.0, alignment.floor)
        state.add_variance(YAW_AXIS, max(alignment.floor - state.variance(YAW_AXIS), 0.0))
        for i in range(2):  # a push in a doubtful direction
            state.add_variance(VELOCITY + i, 0.5 * alignment.shaking * min(state.variance(YAW_AXIS), 1.0) ** 2 * dt)
        for axis in range(TILT, TILT + 3):
            self.cap_angle(axis)

    def turn_by(self, angle: float) -> None:
        """Change the heading. Roll and pitch were learned under the old one, so they are doubted again."""
        self.fold()
        turn(0.0, 0.0, angle, self.reference)
        self.local.yaw -= angle * self.tied_to_map
        for i in range(2):
            self.state.reset(TILT + i, 0.0, max(min(2.0 * self.state.variance(TILT + i), 1.0), TILT_VARIANCE))

    def correct_increment(self, axis: int, travel: float, variance: float) -> None:
        if TILT <= axis < TILT + 3:
            self.gyro_yaw += self.reference[6 + axis - TILT] * travel

    def rates(self, rates: Doubles) -> None:
        self.kalman.gather(self.model)
        for i in range(3):
            rates[i] = self.state.mean[VELOCITY + i]
        rotate(self.reference, cython.address(self.model.argument[SPIN]), cython.address(rates[3]))

    def place(self, pose: Doubles, covariance: Doubles) -> None:
        state, change = self.state, pose[2] - self.guess()[0][2]
        self.turn_by(change)
        for axis in (0, 1, YAW_AXIS):
            state.reset(axis, 0.0 if axis == YAW_AXIS else pose[axis], 0.0)
        state.P[PLANAR_BLOCK] = np.reshape([covariance[k] for k in range(9)], (3, 3))
        new_R_old, velocity = cython.declare(cython.double[9]), cython.address(state.mean[VELOCITY])
        exponential(0.0, 0.0, change, new_R_old)
        rotate(new_R_old, velocity, velocity)
        speed = hypot(velocity[0], velocity[1]) if self.time > -INFINITY else 10.0
        for i in range(3):  # the velocity rested on the old heading, so it is kept only if the base measures it
            state.reset(VELOCITY + i, velocity[i] * self.body_speeds, 1.0 + speed * speed * self.body_speeds)
        self.last_velocity[0], self.last_velocity[1] = velocity[0], velocity[1]
        self.alignment.start(covariance[8])

    def lift(self, height: float, variance: float) -> None:
        self.state.reset(WHERE + 2, height, variance)

    def tilt(self, roll: float, pitch: float, variance: float) -> None:
        self.levelled = True
        self.orient(roll, pitch, self.guess()[0][2])
        for i in range(2):
            self.state.reset(TILT + i, 0.0, variance)

    def height(self) -> tuple[float, float]:
        return self.state.mean[WHERE + 2], self.state.variance(WHERE + 2)

    def read(self, estimate: Estimate) -> None:
        state = self.state
        self.fold()
        self.kalman.gather(self.model)
        to_angles(self.reference, estimate.angles)
        to_quaternion(self.reference, cython.address(estimate.pose[3]))
        rotate_back(self.reference, cython.address(state.mean[VELOCITY]), estimate.twist)
        for i in range(3):
            estimate.pose[i] = state.mean[WHERE + i]
            estimate.twist[3 + i] = self.model.argument[SPIN + i]
            spin = self.velocity_index[3 + i]
            estimate.twist_covariance[(AXES + 1) * (3 + i)] = 1.0 if spin == FIXED else state.variance(spin)
        for i in range(AXES):
            for j in range(AXES):
                estimate.covariance[AXES * i + j] = state.covariance[i * state.size + j]
        of_velocity = cython.address(state.covariance[VELOCITY * state.size + VELOCITY])
        add_in_base_frame(self.reference, of_velocity, state.size, estimate.twist_covariance)
        if self.tied_to_map:
            self.local.read(state, self.reference, self.up, estimate)
        else:
            estimate.local_pose = estimate.pose
            estimate.local_covariance = estimate.covariance

    def show(self, estimate: Estimate, pose: Array, covariance: Array) -> None:
        shown = cython.declare(cython.double[9])
        shown = self.reference
        turn(0.0, 0.0, pose[2] - estimate.angles[2], shown)
        to_angles(shown, estimate.angles)
        to_quaternion(shown, cython.address(estimate.pose[3]))
        estimate.pose[0], estimate.pose[1] = pose[0], pose[1]
        whole = np.diag([self.state.variance(axis) for axis in range(AXES)])
        whole[PLANAR_BLOCK] = covariance
        estimate.covariance = whole.ravel().tolist()

    def guess(self) -> tuple[Array, Array]:
        mean = self.state.mean
        yaw = atan2(self.reference[3], self.reference[0]) + mean[YAW_AXIS]
        return np.array([mean[0], mean[1], yaw]), self.state.P[PLANAR_BLOCK]

    def local_pose(self) -> tuple[float, float, float]:
        return (
            self.local.position[0],
            self.local.position[1],
            atan2(self.reference[3], self.reference[0]) + self.local.yaw,
        )

    def carry_on(self, earlier: ProcessModel) -> None:
        other, alike = cython.cast(ErrorStateIns, earlier), self.up * earlier.up
        self.local.position = [
            other.local.position[0],
            alike * other.local.position[1],
            alike * other.local.position[2],
        ]
        self.local.yaw = alike * earlier.local_pose()[2] - self.guess()[0][2]

    def save_or_restore(self, snapshot: Snapshot) -> None:
        ProcessModel.save_or_restore(self, snapshot)
        snapshot.numbers(self.reference, 9)
        self.local.save_or_restore(snapshot)
        snapshot.numbers(self.last_velocity, 2)
        snapshot.numbers(self.last_force, 3)
        self.shaken_at = snapshot.number(self.shaken_at)
        self.alignment.save_or_restore(snapshot)
        self.gyro_yaw = snapshot.number(self.gyro_yaw)
        self.levelled = snapshot.flag(self.levelled)


def add_in_base_frame(map_R_base: Doubles, block: Doubles, stride: int, covariance: Doubles) -> None:
    """Add Rᵀ B R to the top left of a 6 × 6 covariance. The rows of the 3 × 3 block B are `stride` apart."""
    turned = cython.declare(cython.double[9])
    for i in range(3):
        rotate_back(map_R_base, cython.address(block[i * stride]), cython.address(turned[3 * i]))
    for i in range(3):
        for j in range(3):
            for k in range(3):
                covariance[AXES * i + j] += map_R_base[3 * k + i] * turned[3 * k + j]
