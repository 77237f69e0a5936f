"""A pose in the map frame, or part of one. It needs no search: where the filter has no pose, a reading gives it."""

import cmath
from collections.abc import Callable

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY

from kbf_localization.core.angles import UNKNOWN_ANGLE
from kbf_localization.core.arrays import Array
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.global_localization.track_alignment import VAGUE_HEADING, TrackAlignment
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.absolute.base import BRIEF_DWELL
from kbf_localization.sensors.absolute.offset import FROZEN, PLANAR_AXES, OffsetSensor
from kbf_localization.sensors.base import NOT_FINITE, OUTLIER
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.global_localization.search_state import FOUND, SEARCHING
    from kbf_localization.models.measurement.pose import LAG
    from kbf_localization.process.base import AXES, YAW_AXIS
    from kbf_localization.records.measurement import ORIENTATION, POSITION
    from kbf_localization.sensors.absolute.base import ANY_ANGLE, ANYWHERE

Move = Callable[[Array, Array, None], None]


class Pose(OffsetSensor):
    """`move` gives the filter a new x, y and yaw.

    While the heading is vague the sensor's arm is an unknown offset, and `track_alignment` looks for the heading in the
    motion.
    """

    placed_from: float
    heading_doubt: float

    def __init__(
        self,
        settings: SensorSettings,
        motion: ProcessModel,
        relocalizer: Relocalizer,
        move: Move,
        dwell: float = BRIEF_DWELL,
    ) -> None:
        super().__init__(settings, motion, dwell, relocalizer.odometry)
        self.relocalizer, self.move = relocalizer, move
        self.track_alignment = TrackAlignment()
        # A spatial filter grows sure of a wrong heading from its own speeds, so only the fit may narrow it.
        self.waits_for_fit = self.relocalizer.odometry and not self.relocalizer.compass and self.motion.spatial
        self.vague = VAGUE_HEADING / (6.0 if self.waits_for_fit else 1.0)
        if self.relocalizer.odometry:
            stddev, walk = (0.01, 0.0) if settings.delay else (0.1, 1e-3)
            self.model.index[LAG] = self.terms.add("lag", 0.0, stddev, walk)
        if settings.ties_to_map:
            self.state.reset(self.motion.pose_index[YAW_AXIS], 0.0, UNKNOWN_ANGLE)
        if self.used[2] and not self.motion.tied_to_map:
            self.motion.lift(0.0, ANYWHERE)
        elif settings.ties_to_map and not self.used[2] and not len(self.relocalizer.landmarks):
            self.motion.lift(0.0, self.motion.height()[1])  # the usual height is that of a tag among landmarks

    def fuse(self, measurement: Measurement) -> str | None:
        for axis in range(3):
            self.take(axis, measurement.values[POSITION + axis], measurement.variances[POSITION + axis])
        self.take_orientation(
            cython.address(measurement.values[ORIENTATION]), cython.address(measurement.variances[ORIENTATION])
        )
        return self.fuse_heard(measurement)

    def fuse_heard(self, measurement: Measurement) -> str | None:
        if self.heard[0] != self.heard[1] and self.used[0] and self.used[1]:
            return NOT_FINITE
        heard = used = 0
        for axis in range(AXES):
            heard, used = heard + self.heard[axis], used + self.used[axis]
        if not heard:
            return NOT_FINITE if used else None
        self.motion.advance(measurement.stamp)
        interval = self.hear(measurement.stamp)
        self.age(interval)
        if self.is_stale():
            return FROZEN if self.faults[0].stuck else None
        self.motion.rates(self.model.rates)
        fused = self.fuse_alone(3) & self.fuse_alone(4)
        if self.heard[0] or self.heard[1] or self.heard[YAW_AXIS]:
            fused = self.fuse_planar(measurement, interval) and fused
        return None if self.fuse_alone(2) and fused else OUTLIER

    def age(self, interval: float) -> None:
        """Carry any errors that last over the time since the last reading, or renew them if that is infinite."""

    def wander(self) -> float:
        """The variance that such errors add to x or y in a second."""
        return 0.0

    def fuse_planar(self, measurement: Measurement, interval: float) -> bool:
        relocalizer, yaw = self.relocalizer, self.motion.pose_index[YAW_AXIS]
        positioned, was_ignored = self.heard[0] or self.heard[1], self.lever_arm_ignored
        if was_ignored and self.waits_for_fit:
            self.state.add_variance(yaw, max(self.heading_doubt - self.state.variance(yaw), 0.0))
        self.lever_arm_ignored = not self.heard[YAW_AXIS] and self.state.variance(yaw) > self.vague
        if was_ignored != self.lever_arm_ignored:
            self.track_alignment = TrackAlignment()
            self.end_offset(self.offset[0] ** 2 + self.offset[1] ** 2)
        if positioned and relocalizer.phase == SEARCHING:
            self.track_alignment = TrackAlignment()
            self.place(self.motion.guess()[0][2], UNKNOWN_ANGLE if relocalizer.ever_found else self.state.variance(yaw))
        elif not self.judge(measurement, interval):
            return False
        elif self.lever_arm_ignored and self.odometry and self.heard[0] and self.heard[1] and not self.stepped:
            self.align()
        before = self.state.mean[yaw]
        for axis in PLANAR_AXES:
            if self.heard[axis]:
                self.fits(axis)
                self.update(axis)
        if self.stepped:  # it has shown how the base moves, but not where it is
            return False
        self.fused_at[0] = self.motion.time
        if not self.motion.tied_to_map:  # the smooth pose is then the only one
            self.motion.correct_increment(YAW_AXIS, self.state.mean[yaw] - before, 0.0)
        if positioned:
            self.motion.fixed_at = self.motion.time
            if relocalizer.phase == SEARCHING or (relocalizer.phase != FOUND and not relocalizer.window):
                relocalizer.enter(FOUND)
                relocalizer.ever_found = True
        return True

    def jump(self) -> None:
        self.track_alignment = TrackAlignment()
        if self.heard[YAW_AXIS] or self.lever_arm_ignored:
            pose, covariance = self.motion.guess()
            self.place(pose[2], covariance[2, 2])
            return
        self.end_offset(0.0)
        self.age(INFINITY)
        for axis in range(2):
            if self.heard[axis]:
                self.fits(axis)
                self.open_to(axis)

    def align(self) -> None:
        """A filter that travels on a vague heading would learn nonsense, so it is placed afresh as it goes."""
        x, y, yaw = self.motion.local_pose()
        local = complex(x, y) + complex(self.offset[0], self.offset[1]) * cmath.exp(1j * yaw)
        self.track_alignment = self.track_alignment.added(
            self.motion.time, local, complex(self.reading[0], self.reading[1])
        )
        white = max(self.white_variance(0), self.white_variance(1))
        if (self.motion.distance - self.placed_from) ** 2 > 0.1 * white:
            pose, covariance = self.motion.guess()
            fitted, variance = self.track_alignment.heading(yaw, white, self.wander())
            self.place(fitted if variance < covariance[2, 2] else pose[2], min(variance, covariance[2, 2]))

    def place(self, heading: float, variance: float) -> None:
        """Open the filter to the reading, which is fused next. The heading is for a reading that has none."""
        pose, covariance = self.motion.guess()
        self.stepped = False
        if self.heard[YAW_AXIS]:
            self.fits(YAW_AXIS)
            heading, variance = pose[2] + self.innovation, ANY_ANGLE
        variances = np.array([covariance[0, 0], covariance[1, 1], variance])
        pose[2], self.lever_arm_ignored = heading, variance > self.vague and not self.heard[YAW_AXIS]
        for axis in range(2):
            if self.heard[axis]:
                pose[axis], variances[axis] = self.reading[axis], ANYWHERE
        self.move(pose, np.diag(variances), None)
        self.placed_from, self.heading_doubt = self.motion.distance, variance
        self.end_offset(0.0)
        self.age(INFINITY)
        self.motion.rates(self.model.rates)

    def findings(self) -> list[Diagnostic]:
        findings = OffsetSensor.findings(self)
        if self.lever_arm_ignored:
            case = "unknown_heading.fixes" if self.relocalizer.needs_heading else "unknown_heading.no_odometry"
            findings.append(diagnose(case, self.settings.name, topic=self.settings.topic))
        return findings

    def save_or_restore(self, snapshot: Snapshot) -> None:
        OffsetSensor.save_or_restore(self, snapshot)
        self.track_alignment = snapshot.constant(self.track_alignment)
        self.placed_from = snapshot.number(self.placed_from)
        self.heading_doubt = snapshot.number(self.heading_doubt)
