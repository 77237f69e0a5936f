"""A base that drives on level ground, with a nearly constant twist.

Bar-Shalom, Li and Kirubarajan, Estimation with Applications to Tracking and Navigation (2001), chapter 6.
"""

import cython
from cython.cimports.libc.math import cos, sin, sqrt

from kbf_localization.core.arrays import Array, Doubles
from kbf_localization.core.axes import HELD_VARIANCE
from kbf_localization.core.ekf import Ekf
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.noise_estimation import NoiseEstimator
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.models.motion.constant_twist import ConstantTwist2D
from kbf_localization.models.priors import SIGHTED_TRAVEL_ANGLE, Prior
from kbf_localization.process.base import ProcessModel
from kbf_localization.process.calibration import CalibrationStates
from kbf_localization.process.dead_reckoning import DeadReckoning
from kbf_localization.process.observability import VAGUE_HEADING
from kbf_localization.records.estimate import Estimate
from kbf_localization.settings.schema import Settings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED
    from kbf_localization.models.motion.constant_twist import (
        SPEED_BIAS,
        SPEED_SCALE,
        TRAVEL_ANGLE,
        TURN_BIAS,
        TURN_SCALE,
        VEER,
        VX,
        VY,
        YAW,
        X,
        Y,
    )
    from kbf_localization.process.base import AXES, YAW_AXIS
    from kbf_localization.process.observability import linearize_with_heading, signal_share

RECENT = 0.08  # s over which `rates` is smoothed
ROLLING_INTERVAL = 0.019  # s; dead reckoning need not keep up with a fast gyro


class PlanarProcess(ProcessModel):
    """States 0-5 are x, y, yaw, vx, vy and vyaw, numbered as `ConstantTwist2D` numbers them."""

    earlier: list[float]
    last_step: float
    sag: float

    def __init__(self, kalman: Ekf, noise_estimator: NoiseEstimator, settings: Settings) -> None:
        super().__init__(kalman, noise_estimator, len(settings.sensors))
        self.tied_to_map, self.inertial = settings.tied_to_map, settings.aligns_in_motion
        self.sighted = any(sensor.has_bearings for sensor in settings.sensors)
        steered = any({"vx", "ax"} & set(sensor.axes) for sensor in settings.sensors)
        self.arc = ConstantTwist2D(0.0, steered)
        self.dead_reckoning = DeadReckoning(steered)
        self.shown = Gaussian()
        self.shown.resize(3)
        speed = 10.0 if steered else 2.0
        for k, stddev in enumerate((0.0, 0.0, 0.0, speed, 2.0, 1.0)):
            self.arc.index[k] = self.state.add(0.0, stddev * stddev)
        for k in range(3):
            self.pose_index[spatial_axis(k)] = k
            self.velocity_index[spatial_axis(k)] = VX + k

    def calibrate(self, terms: CalibrationStates, axis: int, gyro: bool) -> None:
        index = self.arc.index
        if axis == 0:
            index[SPEED_SCALE] = terms.add_named("speed_scale")
            index[TRAVEL_ANGLE] = terms.add_named("travel_angle", SIGHTED_TRAVEL_ANGLE if self.sighted else None)
            index[SPEED_BIAS] = terms.add_named("speed_bias")
        elif axis == YAW_AXIS:
            index[TURN_SCALE] = terms.add_named("yaw_rate_scale", Prior(1.0, 0.02) if gyro else None)
            if not gyro:
                index[VEER] = terms.add_named("veer")
                index[TURN_BIAS] = terms.add_named("yaw_rate_bias")

    def lacks_heading(self) -> bool:
        return self.inertial and self.state.variance(YAW) > VAGUE_HEADING

    def is_shaken(self) -> bool:
        """An accelerometer's bias would take up the start of a manoeuvre, so the headings cannot wait for one."""
        return True

    def face(self, yaw: float, variance: float, up: float) -> None:
        rows, mean = self.rows, self.state.mean
        c, s = cos(mean[YAW] - yaw), sin(mean[YAW] - yaw)
        rows.count = 0
        for velocity, per_vx, per_vy in (VX, c, -s), (VY, s, c):  # it keeps its way in the map
            rows.begin(velocity, per_vx * mean[VX] + per_vy * mean[VY])
            rows.put(VX, per_vx)
            rows.put(VY, per_vy)
        self.state.propagate(rows)
        self.state.reset(YAW, yaw, variance)

    def step(self, dt: float) -> None:
        arc, rows, mean, dead_reckoning = self.arc, self.rows, self.state.mean, self.dead_reckoning
        if dead_reckoning.elapsed >= ROLLING_INTERVAL:
            dead_reckoning.roll(arc)
        for k in range(3):
            self.earlier[k] += (mean[VX + k] - self.earlier[k]) * self.last_step / (RECENT + self.last_step)
        self.last_step = arc.dt = dt
        arc.moving = self.time >= self.still_until
        share = signal_share(self.state, VX) if self.inertial else 1.0
        linearize_with_heading(self.kalman, arc, share)
        heard_speed, heard_turn = self.time < self.led_until[0], self.time < self.led_until[YAW_AXIS]
        arc.regress_on(
            self.denoised_rate[0] * heard_speed, self.denoised_rate[YAW_AXIS] * heard_turn
        )  # silence shows no scale
        rows.count = 0
        for k in range(3):
            rows.take(arc, k, k)
            dead_reckoning.pending[k] += mean[VX + k] * dt
        for k in range(self.travels):
            self.add_up(self.travel_index[k], self.velocity_index[self.travel_axis[k]], dt)
        self.kalman.predict(arc, rows)
        dead_reckoning.elapsed += dt
        stride = sqrt((mean[VX] + arc.moving * arc.argument[SPEED_BIAS]) ** 2 + mean[VY] ** 2) * dt
        self.distance += stride
        self.allow_for_heading(stride * arc.steered, dt)

    def allow_for_heading(self, stride: float, dt: float) -> None:
        """A doubtful heading spreads the position along an arc, which an ellipse covers only if it is widened."""
        state = self.state
        sag = stride * min(state.variance(YAW), 1.0)
        self.sag = sag + (self.sag if self.fixed_at < self.time - dt else 0.0)
        state.add_variance(X, 2.0 * self.sag * sag)
        state.add_variance(Y, 2.0 * self.sag * sag)
        state.mean[YAW] = wrap(state.mean[YAW])
        self.cap_angle(YAW)

    def correct_increment(self, axis: int, travel: float, variance: float) -> None:
        self.dead_reckoning.pending[self.pose_index[axis]] += travel
        self.dead_reckoning.doubt[self.pose_index[axis]] += variance

    def calibrated(self, heading: float, twist: Doubles) -> None:
        """The twist in the arc's arguments, in a frame in which the base points along `heading`."""
        arc, a = self.arc, self.arc.argument
        turn = heading + (a[TRAVEL_ANGLE] if arc.steered else -a[YAW])
        c, s, forward = cos(turn) / a[SPEED_SCALE], sin(turn) / a[SPEED_SCALE], a[VX] + arc.moving * a[SPEED_BIAS]
        twist[0], twist[1], twist[YAW_AXIS] = c * forward - s * a[VY], s * forward + c * a[VY], arc.turn_rate()

    def rates(self, rates: Doubles) -> None:
        self.kalman.gather(self.arc)
        twist = cython.address(self.arc.argument[VX])
        for k in range(3):
            twist[k] += (self.earlier[k] - twist[k]) * RECENT / (RECENT + self.last_step)
        self.calibrated(self.state.mean[YAW], rates)

    def place(self, pose: Doubles, covariance: Doubles) -> None:
        put_pose(self.state, pose, covariance)
        if not self.tied_to_map:
            self.dead_reckoning.roll(self.arc)
            put_pose(self.dead_reckoning.pose, pose, covariance)

    def read(self, estimate: Estimate) -> None:
        state, local = self.state, self.dead_reckoning.pose
        self.dead_reckoning.roll(self.arc)
        read_pose(local, estimate.local_pose)
        read_covariance(local, X, estimate.local_covariance)
        read_covariance(state, X, estimate.covariance)
        read_covariance(state, VX, estimate.twist_covariance)
        self.kalman.gather(self.arc)
        self.calibrated(0.0, estimate.twist)
        shown = state if self.tied_to_map else local
        read_pose(shown, estimate.pose)
        estimate.angles[2] = wrap(shown.mean[YAW])
        if not self.tied_to_map:  # the smooth pose has forgone corrections to its past, and is that much worse
            lag = cython.declare(cython.double[3])
            for i in range(3):
                lag[i] = state.mean[i] - local.mean[i]
            lag[YAW] = wrap(lag[YAW])
            for i in range(3):
                for j in range(3):
                    estimate.covariance[AXES * spatial_axis(i) + spatial_axis(j)] += lag[i] * lag[j]
        for axis in range(AXES):
            scale = self.arc.index[SPEED_SCALE if axis < 3 else TURN_SCALE]
            if scale != FIXED:
                estimate.twist_covariance[(AXES + 1) * axis] += estimate.twist[axis] ** 2 * state.variance(scale)

    def show(self, estimate: Estimate, pose: Array, covariance: Array) -> None:
        self.shown.x[:], self.shown.P[:] = pose, covariance
        read_pose(self.shown, estimate.pose)
        read_covariance(self.shown, X, estimate.covariance)
        estimate.angles[2] = wrap(self.shown.mean[YAW])

    def guess(self) -> tuple[Array, Array]:
        return self.state.x[:3].copy(), self.state.P[:3, :3].copy()

    def local_pose(self) -> tuple[float, float, float]:
        pose, pending = self.dead_reckoning.pose.mean, cython.address(self.dead_reckoning.pending[0])
        c, s = cos(pose[YAW]), sin(pose[YAW])
        return (
            pose[X] + c * pending[X] - s * pending[Y],
            pose[Y] + s * pending[X] + c * pending[Y],
            pose[YAW] + pending[YAW],
        )

    def carry_on(self, earlier: ProcessModel) -> None:
        self.dead_reckoning.roll(self.arc)  # or the travel that is pending would count twice
        self.dead_reckoning.pose.x[:] = earlier.local_pose()
        self.dead_reckoning.pose.P[:] = cython.cast(PlanarProcess, earlier).dead_reckoning.pose.P

    def save_or_restore(self, snapshot: Snapshot) -> None:
        ProcessModel.save_or_restore(self, snapshot)
        self.dead_reckoning.save_or_restore(snapshot)
        snapshot.numbers(self.earlier, 3)
        self.sag = snapshot.number(self.sag)
        self.last_step = snapshot.number(self.last_step)
        self.arc.moving = snapshot.number(self.arc.moving)
        snapshot.numbers(self.arc.argument, self.arc.arity)


def spatial_axis(k: int) -> int:
    return YAW_AXIS if k == YAW else k


def put_pose(state: Gaussian, pose: Doubles, covariance: Doubles) -> None:
    for i in range(3):
        state.reset(i, pose[i], 0.0)
    for i in range(3):
        for j in range(3):
            state.covariance[i * state.size + j] = covariance[3 * i + j]


def read_pose(state: Gaussian, pose: Doubles) -> None:
    half = 0.5 * wrap(state.mean[YAW])
    pose[0], pose[1], pose[5], pose[6] = state.mean[X], state.mean[Y], sin(half), cos(half)


def read_covariance(state: Gaussian, first: int, covariance: Doubles) -> None:
    for axis in range(AXES):
        covariance[(AXES + 1) * axis] = HELD_VARIANCE
    for i in range(3):
        for j in range(3):
            entry = state.covariance[(first + i) * state.size + first + j]
            covariance[AXES * spatial_axis(i) + spatial_axis(j)] = entry
