"""A base that moves freely in three dimensions: an error-state inertial navigation system (INS).

The orientation is R = exp(δθ) R̄. Only the small δθ is a state, and it is folded into R̄ before each step. Solà,
Quaternion Kinematics for the Error-State Kalman Filter (2017).
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, atan2, exp, hypot, sqrt

from kbf_localization.core.arrays import Array, Doubles
from kbf_localization.core.axes import PLANAR_BLOCK
from kbf_localization.core.ekf import Ekf
from kbf_localization.core.noise_estimation import NoiseEstimator
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.maps.geodetic import GRAVITY
from kbf_localization.models.motion.strapdown import Strapdown
from kbf_localization.models.priors import USUAL_HEIGHT
from kbf_localization.process.base import ProcessModel
from kbf_localization.process.observability import VAGUE_HEADING
from kbf_localization.records.estimate import Estimate
from kbf_localization.settings.schema import Settings

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.core.so3 import compose, exponential, rotate, rotate_back, to_angles, to_quaternion, turn
    from kbf_localization.models.motion.strapdown import FORCE, SPIN, STRIDE, TILT, VELOCITY, WHERE
    from kbf_localization.process.base import AXES, FORCE_AXIS, RATES, YAW_AXIS
    from kbf_localization.process.observability import linearize_with_heading, signal_share

HEIGHT_VARIANCE = 1.5**2  # m² where the parameters give none: within a room's height
TILT_VARIANCE = 0.1**2  # rad², since the force that gives the first tilt may hold 1 m/s² beside gravity
USUAL_VARIANCE = 1.0  # of a speed in (m/s)² or a turn rate in (rad/s)², that no sensor reads
UNREAD = 10.0**2  # the same, of a speed or a force that a sensor is about to read
MANOEUVRE_TIME = 1.0  # s for which an acceleration keeps its direction
SHOWING_TIME = 3.0  # s that an acceleration takes to show in the positions
SHAKE = 0.08  # m/s² of change in the force, or half a degree of tilt: more than a parked base feels
TILT_AS_TRAVEL = 2.0  # m/rad; an antenna's errors change as it tilts, as they do with place


class ErrorStateIns(ProcessModel):
    """States are numbered as `Strapdown` numbers them. The force is there only with an accelerometer, and roll and
    pitch change only if a sensor can show it. The smooth pose is the `local` position and the map orientation turned
    by `local_yaw`. Both have z the map's way until they are read, since odom's z always points up.

    Where only accelerations show the heading, the two states from `gained` on are the level velocity that the
    accelerometer has added over about the last `MANOEUVRE_TIME`.
    """

    local: list[float]
    local_variance: list[float]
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
        self.shaken_at, self.recent_share = -INFINITY, 0.0
        self.inertial = settings.aligns_in_motion
        self.local_yaw = self.gyro_yaw = 0.0
        variances = [0.0, 0.0, HEIGHT_VARIANCE * self.tied_to_map, TILT_VARIANCE, TILT_VARIANCE, 0.0]
        for k, variance in enumerate(variances + [UNREAD if self.body_speeds else USUAL_VARIANCE] * 3):
            self.model.index[k] = self.state.add(0.0, variance)
        self.state.mean[WHERE + 2] = USUAL_HEIGHT * self.tied_to_map
        for i in range(3):
            if tumbles or i == 2:
                self.model.index[SPIN + i] = self.state.add(0.0, USUAL_VARIANCE)
            if {"ax", "ay", "az"} <= used:
                self.model.index[FORCE + i] = self.state.add(0.0, UNREAD)
        self.gained = self.state.size
        self.state.resize(self.gained + 2 * self.inertial)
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
        return self.inertial and self.state.variance(YAW_AXIS) > VAGUE_HEADING

    def is_shaken(self) -> bool:
        return self.time - self.shaken_at < MANOEUVRE_TIME

    def excitation(self) -> float:
        return self.recent_share

    def face(self, yaw: float, variance: float, up: float) -> None:
        state, rows, mean = self.state, self.rows, self.state.mean
        self.fold()
        old = self.guess()[0][2]
        new_R_old, old_R_base = cython.declare(cython.double[9]), cython.declare(cython.double[9])
        exponential(0.0, 0.0, -old, new_R_old)
        turn(M_PI * (up != self.up), 0.0, 0.0, new_R_old)
        turn(0.0, 0.0, yaw, new_R_old)
        old_R_base = self.reference
        compose(new_R_old, old_R_base, self.reference)
        self.local_yaw, self.up = up * self.up * (self.local_yaw + old) - yaw, up
        rows.count = 0
        for first in TILT, self.gained:  # they keep what ties them to the accelerometer's bias
            for i in range(2):
                rows.begin(first + i, new_R_old[3 * i] * mean[first] + new_R_old[3 * i + 1] * mean[first + 1])
                rows.put(first, new_R_old[3 * i])
                rows.put(first + 1, new_R_old[3 * i + 1])
        state.propagate(rows)
        state.reset(YAW_AXIS, 0.0, variance)
        square = mean[self.gained] ** 2 + mean[self.gained + 1] ** 2
        for i in range(2):  # both have taken up a part of the manoeuvre, in the wrong direction
            state.add_variance(VELOCITY + i, square)
            state.add_variance(TILT + i, square / (GRAVITY * MANOEUVRE_TIME) ** 2)

    def orient(self, roll: float, pitch: float, yaw: float) -> None:
        exponential(roll, 0.0, 0.0, self.reference)
        turn(0.0, pitch, 0.0, self.reference)
        turn(0.0, 0.0, yaw, self.reference)

    def fold(self) -> None:
        """Move the filter's corrections from the tilt into the reference."""
        tilt = cython.address(self.state.mean[TILT])
        turn(tilt[0], tilt[1], tilt[2], self.reference)
        self.local_yaw += (self.gyro_yaw - tilt[2]) * self.tied_to_map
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
        share = 0.0 if self.lacks_heading() else signal_share(self.state, self.gained) if self.inertial else 1.0
        linearize_with_heading(self.kalman, model, 0.0 if self.time < self.still_until else share)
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
        for i in range(2 * self.inertial):
            kept = exp(-dt / MANOEUVRE_TIME)
            rows.take(model, VELOCITY + i, self.gained + i)
            rows.value[rows.count - 1] += kept * mean[self.gained + i] - mean[VELOCITY + i]
            rows.put(self.gained + i, kept)
            rows.put(VELOCITY + i, -1.0)
        self.kalman.predict(model, rows)
        if self.body_speeds and model.index[FORCE] == FIXED:
            for i in range(3):  # or what the base's own speeds show of a turn would be put down to its tilt and heading
                self.state.add_variance(VELOCITY + i, USUAL_VARIANCE * dt / MANOEUVRE_TIME)
        self.follow_smoothly(dt)
        if self.inertial:
            self.follow_manoeuvre(dt)
        for axis in range(TILT, TILT + 3):
            self.cap_angle(axis)

    def follow_smoothly(self, dt: float) -> None:
        state, velocity = self.state, cython.address(self.state.mean[VELOCITY])
        spin = cython.address(self.model.expected[0])
        speed = sqrt(velocity[0] ** 2 + velocity[1] ** 2 + velocity[2] ** 2)
        self.distance += (speed + TILT_AS_TRAVEL * hypot(spin[0], spin[1])) * dt
        odom_R_map = cython.declare(cython.double[9])
        local_velocity = cython.declare(cython.double[3])
        exponential(0.0, 0.0, self.local_yaw, odom_R_map)
        rotate(odom_R_map, velocity, local_velocity)
        for i in range(3):
            self.local[i] += local_velocity[i] * dt
            self.local_variance[i] += state.variance(VELOCITY + i) * MANOEUVRE_TIME * dt
        self.local_variance[3] += state.variance(self.velocity_index[YAW_AXIS]) * dt * dt

    def follow_manoeuvre(self, dt: float) -> None:
        for i in range(3):  # by the accelerometer alone, since a doubtful tilt takes up the start of a manoeuvre
            if abs(self.denoised_rate[FORCE_AXIS + i] - self.last_force[i]) > SHAKE:
                self.last_force[i], self.shaken_at = self.denoised_rate[FORCE_AXIS + i], self.time
        state, gained = self.state, cython.address(self.state.mean[self.gained])
        share = signal_share(state, self.gained)
        self.recent_share = max(share, self.recent_share * exp(-dt / SHOWING_TIME))
        push = share * (gained[0] ** 2 + gained[1] ** 2) / MANOEUVRE_TIME
        for i in range(2):  # the tangent leaves out ½ δψ² of the push, which has a variance of ½ σ⁴
            state.add_variance(VELOCITY + i, min(0.5 * state.variance(YAW_AXIS) ** 2, 1.0) * push * dt)

    def turn_by(self, angle: float) -> None:
        """Change the heading. Roll and pitch were learned under the old one, so they are doubted again."""
        self.fold()
        turn(0.0, 0.0, angle, self.reference)
        self.local_yaw -= angle * self.tied_to_map
        for i in range(2):
            self.state.reset(TILT + i, 0.0, max(self.state.variance(TILT + i), TILT_VARIANCE))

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
        square = velocity[0] ** 2 + velocity[1] ** 2 if self.time > -INFINITY else UNREAD
        for i in range(3):  # the velocity rested on the old heading, so it is kept only if the base measures it
            state.reset(VELOCITY + i, velocity[i] * self.body_speeds, USUAL_VARIANCE + square * self.body_speeds)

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
            estimate.twist_covariance[(AXES + 1) * (3 + i)] = USUAL_VARIANCE if spin == FIXED else state.variance(spin)
        for i in range(AXES):
            for j in range(AXES):
                estimate.covariance[AXES * i + j] = state.covariance[i * state.size + j]
        of_velocity = cython.address(state.covariance[VELOCITY * state.size + VELOCITY])
        add_in_base_frame(self.reference, of_velocity, state.size, estimate.twist_covariance)
        self.read_local(estimate)

    def read_local(self, estimate: Estimate) -> None:
        if not self.tied_to_map:
            estimate.local_pose = estimate.pose
            estimate.local_covariance = estimate.covariance
            return
        odom_R_base = cython.declare(cython.double[9])
        odom_R_base = self.reference
        turn(0.0, 0.0, self.local_yaw, odom_R_base)
        turn(M_PI * (self.up < 0.0), 0.0, 0.0, odom_R_base)
        to_quaternion(odom_R_base, cython.address(estimate.local_pose[3]))
        for i in range(3):
            estimate.local_pose[i] = self.local[i] * (self.up if i else 1.0)
            estimate.local_covariance[(AXES + 1) * i] = self.local_variance[i]
            of_angle = self.local_variance[3] if i == 2 else self.state.variance(TILT + i)
            estimate.local_covariance[(AXES + 1) * (3 + i)] = of_angle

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
        return self.local[0], self.local[1], atan2(self.reference[3], self.reference[0]) + self.local_yaw

    def carry_on(self, earlier: ProcessModel) -> None:
        other, alike = cython.cast(ErrorStateIns, earlier), self.up * earlier.up
        self.local = [other.local[0], alike * other.local[1], alike * other.local[2]]
        self.local_yaw = alike * earlier.local_pose()[2] - self.guess()[0][2]

    def save_or_restore(self, snapshot: Snapshot) -> None:
        ProcessModel.save_or_restore(self, snapshot)
        snapshot.numbers(self.reference, 9)
        snapshot.numbers(self.local, 3)
        snapshot.numbers(self.local_variance, 4)
        snapshot.numbers(self.last_force, 3)
        self.recent_share = snapshot.number(self.recent_share)
        self.shaken_at = snapshot.number(self.shaken_at)
        self.local_yaw = snapshot.number(self.local_yaw)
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
