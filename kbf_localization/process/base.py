"""What every motion model offers the sensors.

The six axes are x, y, z, roll, pitch and yaw, in that order, for poses and twists alike. Three more rates
follow the twist: the specific force along x, y and z.
"""

import cython
from cython.cimports.libc.math import INFINITY, atan2, ceil, exp, sqrt

from kbf_localization.core.angles import UNKNOWN_ANGLE
from kbf_localization.core.arrays import Arena, Array, Doubles
from kbf_localization.core.ekf import Ekf
from kbf_localization.core.model import SparseJacobian
from kbf_localization.core.noise_estimation import NoiseEstimator
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.process.alternative import Alternative
from kbf_localization.process.calibration import CalibrationStates
from kbf_localization.process.follower import Follower
from kbf_localization.process.slip import Slip
from kbf_localization.records.estimate import Estimate

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.core.so3 import exponential

    YAW_AXIS, AXES, FORCE_AXIS, RATES = 5, 6, 6, 9

LONGEST_STEP = 0.13  # s
MOST_STEPS = 500  # over one gap; a longer gap takes longer steps
COASTING_TIME = 2.0  # s, in which a speed that nothing measures dies away
FIX_LIFE = 3.0  # s after a reading of the pose, from which on the base is dead reckoning


class ProcessModel(Arena):
    """Carries the state through time. Each velocity is a random walk of strength `process_noise_density`.

    A sensor that reports a mean rate asks for a preintegrated state, which adds up the motion between its readings.
    Of the sensors on one axis, the best ranked that is alive leads it: it is believed, and the others are checked
    against it.

    `pose_index` and `velocity_index` give each axis's state, or FIXED where the model has none. Only a `spatial` model
    has all six of the pose. `fixed_at` is when the pose was last read against the map. `up` is -1 in a map whose z
    points down, else 1. A sensor that meets a conflict adds to the `alternatives`, which the bank of hypotheses tries.
    """

    pose_index: list[int]
    velocity_index: list[int]
    leader: list[int]
    led_until: list[float]
    measured_until: list[float]
    process_noise_density: list[float]
    denoised_rate: list[float]
    reference: list[float]
    distance: float
    tied_to_map: bool
    spatial: bool
    travels: int

    def __init__(self, kalman: Ekf, noise_estimator: NoiseEstimator, sensor_count: int) -> None:
        super().__init__()
        self.kalman = kalman
        self.state = kalman.state
        self.noise_estimator = noise_estimator
        self.follower = Follower()
        self.alternatives: list[Alternative] = []
        self.slip = Slip(self.state, self.alternatives)
        self.up = 1.0
        self.time = self.fixed_at = self.still_until = -INFINITY
        self.travel_index = self.new_indices(RATES * sensor_count)
        self.travel_axis = self.new_indices(RATES * sensor_count)
        self.rows = SparseJacobian(16 + RATES * sensor_count, 256 + 16 * RATES * sensor_count)
        self.free_speed = noise_estimator.noise(0.5, 1e-3, 100.0, True)
        self.free_turn = noise_estimator.noise(0.25, 1e-3, 100.0, True)
        exponential(0.0, 0.0, 0.0, self.reference)
        for axis in range(AXES):
            self.pose_index[axis] = FIXED
        for axis in range(RATES):
            self.velocity_index[axis] = FIXED
            self.led_until[axis] = self.measured_until[axis] = -INFINITY

    def story(self) -> tuple:
        """What it assumes that another hypothesis may not."""
        return self.up, self.slip.slipping

    def add_travel(self, axis: int) -> int:
        self.travel_axis[self.travels] = axis
        self.travel_index[self.travels] = self.state.add(0.0, 0.0)
        self.travels += 1
        return self.travel_index[self.travels - 1]

    def claim(self, axis: int, rank: int, now: float, until: float) -> bool:
        """Whether a sensor of this rank (lower is better) leads the axis. If so it does, `until` it is overdue."""
        if rank > self.leader[axis] and now < self.led_until[axis]:
            return False
        self.leader[axis], self.led_until[axis] = rank, until
        return True

    def steady(self, axis: int) -> float:
        """A rate without its noise, as its leader gives it."""
        return (
            self.denoised_rate[axis] if self.time < self.led_until[axis] else self.state.mean[self.velocity_index[axis]]
        )

    def advance(self, time: float) -> None:
        """Predict to `time`. Half of a step's noise goes in before it and half after: exact to second order."""
        span = time - self.time
        if span <= 0.0:
            return
        if span < INFINITY:
            steps = cython.cast(cython.Py_ssize_t, min(ceil(span / LONGEST_STEP), MOST_STEPS))
            dt = min(span / steps, 10.0 * COASTING_TIME)
            for _ in range(steps):
                self.add_velocity_noise(self.time, 0.5 * dt)
                self.step(dt)
                if self.slip.slipping:
                    heading = atan2(self.reference[3], self.reference[0]) + self.state.mean[self.pose_index[YAW_AXIS]]
                    self.slip.step(heading, self.time, dt)
                self.add_velocity_noise(self.time + 0.5 * dt, 0.5 * dt)
                self.time += span / steps
        self.time = time

    def add_velocity_noise(self, start: float, dt: float) -> None:
        for axis in range(RATES):
            velocity = self.velocity_index[axis]
            if velocity == FIXED:
                continue
            free = min(max(start + dt - self.led_until[axis], 0.0), dt)
            self.state.add_variance(velocity, self.process_noise_density[axis] * (dt - free))
            if free > 0.0 and axis < FORCE_AXIS:
                if axis >= 3 or start > self.fixed_at + FIX_LIFE:
                    self.state.scale(velocity, exp(-free / COASTING_TIME))
                self.noise_estimator.add_process_noise(velocity, self.free_speed if axis < 3 else self.free_turn, free)

    def add_up(self, travel: int, velocity: int, dt: float) -> None:
        """Add the row by which a delta (preintegrated) state grows."""
        self.rows.begin(travel, self.state.mean[travel] + self.state.mean[velocity] * dt)
        self.rows.put(travel, 1.0)
        self.rows.put(velocity, dt)

    def cap_angle(self, index: int) -> None:
        """An angle that has wrapped is merely unknown, and has forgotten its causes."""
        angle, doubt = self.state.mean[index], self.state.variance(index)
        if doubt > 1.01 * UNKNOWN_ANGLE:
            self.state.scale(index, 0.7 * sqrt(UNKNOWN_ANGLE / doubt))
            self.state.add_variance(index, 0.51 * UNKNOWN_ANGLE)
            self.state.mean[index] = angle

    def level(self, force: Doubles) -> None:
        """Take the first roll and pitch from an accelerometer's reading."""

    def lacks_heading(self) -> bool:
        """Whether only accelerations can show the heading, and have yet to."""
        return False

    def is_shaken(self) -> bool:
        return False

    def excitation(self) -> float:
        """The share of the recent motion that is manoeuvre and not noise."""
        return 1.0

    def face(self, yaw: float, variance: float, up: float) -> None:
        """Go on as if the heading had been `yaw`, and the map's z `up`, since before the present manoeuvre."""
        raise NotImplementedError

    def lift(self, height: float, variance: float) -> None:
        """Start again from this z."""

    def tilt(self, roll: float, pitch: float, variance: float) -> None:
        """Start again from this roll and pitch."""

    def height(self) -> tuple[float, float]:
        """The mean and variance of z."""
        return 0.0, 0.0

    def calibrate(self, terms: CalibrationStates, axis: int, gyro: bool) -> None:
        """Add the calibration of the sensor whose units an axis is in."""

    def step(self, dt: float) -> None:
        raise NotImplementedError

    def correct_increment(self, axis: int, travel: float, variance: float) -> None:
        """Tell the smooth pose that the last step went further than predicted."""
        raise NotImplementedError

    def rates(self, rates: Doubles) -> None:
        """The velocity and angular velocity in the map frame, over the last moments."""
        raise NotImplementedError

    def place(self, pose: Doubles, covariance: Doubles) -> None:
        """Start again from x, y, yaw with this 3 × 3 covariance, keeping speeds and calibration."""
        raise NotImplementedError

    def read(self, estimate: Estimate) -> None:
        raise NotImplementedError

    def show(self, estimate: Estimate, pose: Array, covariance: Array) -> None:
        """Put another x, y, yaw and its covariance in an estimate."""
        raise NotImplementedError

    def guess(self) -> tuple[Array, Array]:
        """The mean and covariance of x, y, yaw."""
        raise NotImplementedError

    def local_pose(self) -> tuple[float, float, float]:
        """x, y, yaw in the odom frame."""
        raise NotImplementedError

    def carry_on(self, earlier: "ProcessModel") -> None:
        """Start the smooth pose where that of an earlier model of this kind has come to."""
        raise NotImplementedError

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.state.save_or_restore(snapshot)
        self.slip.save_or_restore(snapshot)
        self.time = snapshot.number(self.time)
        self.fixed_at = snapshot.number(self.fixed_at)
        self.still_until = snapshot.number(self.still_until)
        self.distance = snapshot.number(self.distance)
        self.up = snapshot.number(self.up)
        snapshot.numbers(self.led_until, RATES)
        snapshot.numbers(self.measured_until, RATES)
        snapshot.numbers(self.process_noise_density, RATES)
        snapshot.numbers(self.denoised_rate, RATES)
        for axis in range(RATES):
            self.leader[axis] = snapshot.count(self.leader[axis])
