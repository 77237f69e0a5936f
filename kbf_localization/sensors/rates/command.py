"""A velocity command, as a control input: it sets the speeds that no sensor is measuring."""

import cython
from cython.cimports.libc.math import INFINITY, exp, sqrt

from kbf_localization.core.model import SparseJacobian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.measurement import Measurement
from kbf_localization.registry import TWIST_AXES
from kbf_localization.sensors.base import IMPOSSIBLE, Sensor
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.core.so3 import rotate
    from kbf_localization.process.base import AXES, YAW_AXIS

BELOW_ALL = (1 << 30) + 1  # a rank
ERROR_TIME = 1.0  # s for which a base keeps missing its command in the same way
FASTEST = 150.0  # m/s or rad/s
HELD_DENSITY = 1e-3  # (m/s)² or (rad/s)² a second
RESTING_SHARE = 0.01  # of the noise, for a base that is told to stand still


class Command(Sensor):
    """A command u holds from its stamp until the next, or for `timeout`. The speed is then gain × u plus an error
    that fades, so with k = exp(−interval / ERROR_TIME) each command makes v = gain u + k (v − gain u_last) + noise.

    A spatial base keeps its velocity in the map frame, so there the command is turned into that frame.
    """

    used: list[bool]
    gains: list[int]
    last: list[float]
    wanted: list[float]

    def __init__(self, settings: SensorSettings, motion: ProcessModel, rank: int) -> None:
        super().__init__(settings, motion)
        self.rank, self.timeout = BELOW_ALL + rank, settings.timeout
        self.rows = SparseJacobian(1, 3)
        self.speed_noise = self.noise_estimator.noise(0.1**2, 0.005**2, 5.0**2, self.learn)
        self.turn_noise = self.noise_estimator.noise(0.1**2, 0.005**2, 5.0**2, self.learn)
        for axis in range(AXES):
            self.used[axis] = TWIST_AXES[axis] in settings.axes and self.motion.velocity_index[axis] != FIXED
        speed_gain = self.terms.add("speed_gain", 1.0, 0.1, 1e-3)
        turn_gain = self.terms.add("turn_gain", 1.0, 0.1, 1e-3)
        for axis in range(AXES):
            self.gains[axis] = speed_gain if axis < 3 else turn_gain
        self.configure(settings)

    def configure(self, settings: SensorSettings) -> None:
        if settings.stddev is not None:
            self.speed_noise.level = settings.stddev**2
        if settings.yaw_rate_stddev is not None:
            self.turn_noise.level = settings.yaw_rate_stddev**2

    def fuse(self, measurement: Measurement) -> str | None:
        motion, stamp = self.motion, measurement.stamp
        for axis in range(AXES):
            self.wanted[axis] = measurement.values[axis] if self.used[axis] else 0.0
            if not abs(self.wanted[axis]) <= FASTEST:
                return IMPOSSIBLE
        motion.advance(stamp)
        interval = self.hear(stamp)
        rotate(motion.reference, self.wanted, self.wanted)
        for axis in range(AXES):
            held = motion.leader[axis] == self.rank and interval <= self.timeout
            steered = self.used[axis] or (self.motion.spatial and axis < 3 and self.used[0])
            if steered and motion.claim(axis, self.rank, stamp, stamp + self.timeout):
                self.steer(axis, interval if held else INFINITY)
        return None

    def steer(self, axis: int, interval: float) -> None:
        state, rows, velocity, gain = self.state, self.rows, self.motion.velocity_index[axis], self.gains[axis]
        command, kept = self.wanted[axis], exp(-interval / ERROR_TIME)
        change = command - kept * self.last[axis]
        rows.count = 0
        rows.begin(velocity, kept * state.mean[velocity] + change * (1.0 if gain == FIXED else state.mean[gain]))
        rows.put(velocity, kept)
        rows.put(gain, change)
        if self.motion.spatial and axis < 2:
            rows.put(self.motion.pose_index[YAW_AXIS], (1.0 - kept) * (self.wanted[0] if axis else -self.wanted[1]))
        state.propagate(rows)
        noise = self.speed_noise if axis < 3 else self.turn_noise
        share = 1.0 if command or self.wanted[0] or self.wanted[1] else RESTING_SHARE
        self.noise_estimator.add_process_noise(velocity, noise, share * (1.0 - kept * kept))
        self.motion.correct_increment(axis, 0.0, 2.0 * ERROR_TIME * share * noise.level * min(interval, self.timeout))
        self.motion.process_noise_density[axis], self.last[axis] = HELD_DENSITY, command

    def noise(self) -> dict[str, float]:
        return {"vx": sqrt(self.speed_noise.level), "vyaw": sqrt(self.turn_noise.level)}

    def save_or_restore(self, snapshot: Snapshot) -> None:
        Sensor.save_or_restore(self, snapshot)
        snapshot.numbers(self.last, AXES)
