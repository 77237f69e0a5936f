"""A velocity command, as a control input: it sets the speeds that no sensor is measuring."""

import cython
from cython.cimports.libc.math import INFINITY, exp, sqrt

from kbf_localization.filters.model import Rows
from kbf_localization.filters.tape import Tape
from kbf_localization.fusion.motion import Motion
from kbf_localization.fusion.sensors.sensor import IMPOSSIBLE, Sensor
from kbf_localization.models.measurement import Measurement
from kbf_localization.models.settings import TWIST_AXES, SensorSettings

if not cython.compiled:
    from kbf_localization.filters.model import FIXED
    from kbf_localization.fusion.motion import AXES

BELOW_ALL = (1 << 30) + 1  # a rank
ERROR_TIME = 1.0  # s for which a base keeps missing its command in the same way
FASTEST = 150.0  # m/s or rad/s
HELD_AGILITY = 1e-3  # (m/s)² or (rad/s)² a second
RESTING_SHARE = 0.01  # of the noise, for a base that is told to stand still


class Command(Sensor):
    """A command u holds from its stamp until the next, or for `timeout`. The speed is then gain × u plus an error
    that fades, so with k = exp(−interval / ERROR_TIME) each command makes v = gain u + k (v − gain u_last) + noise.
    """

    used: list[bool]
    gains: list[int]
    last: list[float]

    def __init__(self, settings: SensorSettings, motion: Motion, rank: int) -> None:
        super().__init__(settings, motion)
        self.rank, self.timeout = BELOW_ALL + rank, settings.timeout
        self.rows = Rows(1, 2)
        self.speed_noise = self.learner.noise(0.1**2, 0.005**2, 5.0**2, self.learn)
        self.turn_noise = self.learner.noise(0.1**2, 0.005**2, 5.0**2, self.learn)
        for axis in range(AXES):
            self.used[axis] = TWIST_AXES[axis] in settings.axes and self.motion.velocity_index[axis] != FIXED
            if self.used[axis]:
                self.gains[axis] = self.terms.add(f"{TWIST_AXES[axis]}_gain", 1.0, 0.1, 1e-3)
        self.configure(settings)

    def configure(self, settings: SensorSettings) -> None:
        if settings.stddev is not None:
            self.speed_noise.level = settings.stddev**2
        if settings.yaw_rate_stddev is not None:
            self.turn_noise.level = settings.yaw_rate_stddev**2

    def fuse(self, measurement: Measurement) -> str | None:
        motion, stamp = self.motion, measurement.stamp
        for axis in range(AXES):
            if self.used[axis] and not abs(measurement.values[axis]) <= FASTEST:
                return IMPOSSIBLE
        motion.advance(stamp)
        interval = self.hear(stamp)
        for axis in range(AXES):
            held = motion.leader[axis] == self.rank and interval <= self.timeout
            if self.used[axis] and motion.claim(axis, self.rank, stamp, stamp + self.timeout):
                self.steer(axis, measurement.values[axis], interval if held else INFINITY)
        return None

    def steer(self, axis: int, command: float, interval: float) -> None:
        state, rows, velocity, gain = self.state, self.rows, self.motion.velocity_index[axis], self.gains[axis]
        kept = exp(-interval / ERROR_TIME)
        change = command - kept * self.last[axis]
        rows.count = 0
        rows.begin(velocity, kept * state.mean[velocity] + change * (1.0 if gain == FIXED else state.mean[gain]))
        rows.put(velocity, kept)
        rows.put(gain, change)
        state.propagate(rows)
        noise = self.speed_noise if axis < 3 else self.turn_noise
        share = 1.0 if command or (axis >= 3 and self.last[0]) else RESTING_SHARE  # a base that drives also veers
        self.learner.disturb(velocity, noise, share * (1.0 - kept * kept))
        self.motion.nudge(axis, 0.0, 2.0 * ERROR_TIME * share * noise.level * min(interval, self.timeout))
        self.motion.agility[axis], self.last[axis] = HELD_AGILITY, command

    def noise(self) -> dict[str, float]:
        return {"vx": sqrt(self.speed_noise.level), "vyaw": sqrt(self.turn_noise.level)}

    def remember(self, tape: Tape) -> None:
        Sensor.remember(self, tape)
        tape.numbers(self.last, AXES)
