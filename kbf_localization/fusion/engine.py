"""The filter with its sensors. It takes measurements in time order, and can be saved and restored whole."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY

from kbf_localization.filters.arrays import Array
from kbf_localization.filters.extended import Extended
from kbf_localization.filters.gaussian import Gaussian
from kbf_localization.filters.journal import Journal
from kbf_localization.filters.learning import Learner
from kbf_localization.filters.tape import Tape
from kbf_localization.filters.unscented import Unscented
from kbf_localization.fusion.estimate import DEAD_RECKONING, INITIALIZING, TRACKING, Estimate
from kbf_localization.fusion.planar import Planar
from kbf_localization.fusion.sensors.imu import Imu
from kbf_localization.fusion.sensors.odometry import Odometry
from kbf_localization.fusion.sensors.ranging import Ranging
from kbf_localization.fusion.sensors.sensor import Sensor
from kbf_localization.models.landmarks import Landmarks
from kbf_localization.models.measurement import Measurement
from kbf_localization.models.settings import Settings

if not cython.compiled:
    from kbf_localization.filters.arrays import doubles
    from kbf_localization.fusion.motion import FIX_LIFE

# Where two kinds measure one axis, the earlier leads. It is also the order of fusing at equal stamps.
KINDS = ("imu", "odometry", "range")
SHORTEST_LESSON, LONGEST_LESSON = 2.0, 10.0  # s between steps of noise learning, at first and later
LESSON_FIXES = 30
LONGEST_JOURNAL = 1 << 20  # numbers


class Engine:
    fixes: int

    def __init__(self, settings: Settings, landmarks: Landmarks) -> None:
        self.state = Gaussian()
        self.journal = self.state.journal = Journal()
        self.learner = Learner(self.state, self.journal)
        kalman = Unscented(self.state) if settings.filter == "ukf" else Extended(self.state)
        self.motion = Planar(kalman, self.learner, settings)
        self.ranks = ranks(settings)
        self.sensors = self.build_sensors(settings, landmarks)
        self.present = Tape()
        self.lesson_at = self.started_at = INFINITY
        self.placed = not settings.tied_to_map
        if settings.initial_pose is not None:
            self.place(np.array(settings.initial_pose), np.diag(np.square(settings.initial_pose_stddev)))

    def build_sensors(self, settings: Settings, landmarks: Landmarks) -> list[Sensor]:
        built: dict[int, Sensor] = {}
        defined: set[str] = set()
        for number in np.argsort(self.ranks).tolist():
            own = settings.sensors[number]
            if own.kind == "range":
                built[number] = Ranging(own, self.motion, landmarks, "vx" in defined)
            else:
                built[number] = (Imu if own.kind == "imu" else Odometry)(own, self.motion, self.ranks[number], defined)
            built[number].gate = settings.gate
            defined.update(own.axes)
        return [built[number] for number in range(len(built))]

    def fuse(self, measurement: Measurement) -> str | None:
        """Returns the reason if the measurement was not fused."""
        sensor = self.sensors[measurement.sensor]
        sensor.residuals.counting = not measurement.judged
        reason = sensor.fuse(measurement)
        now = measurement.stamp
        if self.started_at == INFINITY:
            self.started_at = self.lesson_at = now
        self.fixes += self.motion.fixed_at == now
        due = now - self.lesson_at >= min(SHORTEST_LESSON + 0.1 * (now - self.started_at), LONGEST_LESSON)
        informed = self.fixes >= LESSON_FIXES or not self.motion.tied_to_map
        if (due and informed) or self.journal.end() - self.learner.block_start > LONGEST_JOURNAL:
            self.learner.learn()
            for sensor in self.sensors:
                sensor.terms.wander(now - self.lesson_at)
            self.lesson_at, self.fixes = now, 0
        return reason

    def place(self, pose: Array, covariance: Array) -> None:
        pose, covariance = np.array(pose, np.float64), np.array(covariance, np.float64, order="C")
        self.motion.place(doubles(pose), doubles(covariance))
        self.placed = True
        for sensor in self.sensors:
            sensor.displaced()

    def status(self, time: float) -> str:
        if not self.placed or self.motion.time == -INFINITY:
            return INITIALIZING
        return TRACKING if time - self.motion.fixed_at <= FIX_LIFE else DEAD_RECKONING

    def estimate(self, time: float) -> Estimate | None:
        """The estimate at a time after the last measurement. The filter itself stays where it was."""
        status = self.status(time)
        if status is INITIALIZING:
            return None
        estimate = Estimate(time, status)
        self.present.record()
        self.motion.remember(self.present)
        self.motion.advance(time)
        self.motion.read(estimate)
        for sensor in self.sensors:
            sensor.add_unseen(estimate)
        self.present.play()
        self.motion.remember(self.present)
        return estimate

    def remember(self, tape: Tape) -> None:
        self.motion.remember(tape)
        self.learner.remember(tape)
        for sensor in self.sensors:
            sensor.remember(tape)
        self.started_at = tape.number(self.started_at)
        self.lesson_at = tape.number(self.lesson_at)
        self.fixes = tape.count(self.fixes)
        self.placed = tape.flag(self.placed)


def ranks(settings: Settings) -> list[int]:
    count = len(settings.sensors)
    return [KINDS.index(sensor.kind) * count + number for number, sensor in enumerate(settings.sensors)]
