"""A pose in the map frame, or part of one. It needs no search: where the filter has no pose, a reading gives it."""

import cmath
from collections.abc import Callable

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI

from kbf_localization.core.angles import UNKNOWN_ANGLE
from kbf_localization.core.arrays import Array
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.global_localization.track_alignment import VAGUE_HEADING, TrackAlignment, better_heading
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.absolute.base import AbsolutePoseSensor
from kbf_localization.sensors.base import FROZEN, NOT_FINITE, OUTLIER
from kbf_localization.sensors.faults import FaultModel
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.global_localization.search_state import FOUND, SEARCHING
    from kbf_localization.models.measurement.pose import LAG
    from kbf_localization.process.base import AXES, YAW_AXIS
    from kbf_localization.records.measurement import ORIENTATION, POSITION

Move = Callable[[Array, Array, None], None]

ANYWHERE = 1e4  # m²
SETTLED = 10  # readings; a jump that comes sooner after the last shows that the noise is understated
FUSING_ORDER = (5, 0, 1)  # yaw, x, y: the heading goes first, since it swings the sensor's arm


class Pose(AbsolutePoseSensor):
    """x, y and yaw stand or fall together, and `move` gives the filter new ones.

    While the heading is vague the sensor's arm is left out, and `track_alignment` looks for the heading in the motion.
    """

    placed_from: float
    heading_doubt: float

    def __init__(self, settings: SensorSettings, motion: ProcessModel, relocalizer: Relocalizer, move: Move) -> None:
        super().__init__(settings, motion)
        self.relocalizer, self.move = relocalizer, move
        self.track_alignment = TrackAlignment()
        # A spatial filter grows sure of a wrong heading from its own speeds, so only the fit may narrow it.
        self.waits_for_fit = self.relocalizer.odometry and not self.relocalizer.compass and self.motion.spatial
        self.vague = VAGUE_HEADING / (6.0 if self.waits_for_fit else 1.0)
        self.jumped_at, self.streak = -INFINITY, SETTLED
        self.along_x, self.along_y = FaultModel([]), FaultModel([])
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
        return self.fuse_heard(measurement.stamp)

    def fuse_heard(self, stamp: float) -> str | None:
        if self.heard[0] != self.heard[1] and self.used[0] and self.used[1]:
            return NOT_FINITE
        heard = used = 0
        for axis in range(AXES):
            heard, used = heard + self.heard[axis], used + self.used[axis]
        if not heard:
            return NOT_FINITE if used else None
        self.motion.advance(stamp)
        if self.relocalizer.odometry and self.heard[0] and self.heard[1] and self.is_frozen():
            return FROZEN
        self.age(self.hear(stamp))
        self.motion.rates(self.model.rates)
        fused = self.fuse_alone(3) & self.fuse_alone(4)
        if self.heard[0] or self.heard[1] or self.heard[YAW_AXIS]:
            fused = self.fuse_planar() and fused
        return None if self.fuse_alone(2) and fused else OUTLIER

    def is_frozen(self) -> bool:
        """Whether the position has stayed exactly the same, while the odometry has moved by more than its noise."""
        reading, variance = self.reading[0] + M_PI * self.reading[1], self.unit[0]
        x, y, _ = self.motion.local_pose()
        return self.along_x.is_stuck(reading, x, variance) | self.along_y.is_stuck(reading, y, variance)

    def age(self, interval: float) -> None:
        """Carry any errors that last over the time since the last reading, or renew them if that is infinite."""

    def wander(self) -> float:
        """The variance that such errors add to x or y in a second."""
        return 0.0

    def fuse_planar(self) -> bool:
        relocalizer, yaw = self.relocalizer, self.motion.pose_index[YAW_AXIS]
        positioned, was_ignored = self.heard[0] or self.heard[1], self.lever_arm_ignored
        if was_ignored and self.waits_for_fit:
            self.state.add_variance(yaw, max(self.heading_doubt - self.state.variance(yaw), 0.0))
        self.lever_arm_ignored = not self.heard[YAW_AXIS] and self.state.variance(yaw) > self.vague
        if was_ignored and not self.lever_arm_ignored:
            for axis in range(2):
                self.state.add_variance(self.motion.pose_index[axis], self.offset[0] ** 2 + self.offset[1] ** 2)
        if positioned and relocalizer.phase == SEARCHING:
            self.track_alignment = TrackAlignment()
            self.place(self.motion.guess()[0][2], UNKNOWN_ANGLE if relocalizer.ever_found else self.state.variance(yaw))
        elif not self.planar_fits():
            if not self.outlasts(0, self.motion.fixed_at if positioned else -INFINITY):
                self.refuse()
                return False
            self.jump()
        elif self.lever_arm_ignored and relocalizer.odometry and self.heard[0] and self.heard[1]:
            self.align()
        if not self.lever_arm_ignored and was_ignored:
            self.track_alignment = TrackAlignment()
        before = self.state.mean[yaw]
        for axis in FUSING_ORDER:
            if self.heard[axis]:
                self.fits(axis)
                self.update(axis)
        self.misfit_since[0] = INFINITY
        self.streak += 1
        if not self.motion.tied_to_map:  # the smooth pose is then the only one
            self.motion.correct_increment(YAW_AXIS, self.state.mean[yaw] - before, 0.0)
        if positioned:
            self.motion.fixed_at = self.motion.time
            if relocalizer.phase == SEARCHING or (relocalizer.phase != FOUND and not relocalizer.window):
                relocalizer.enter(FOUND)
                relocalizer.ever_found = True
        return True

    def planar_fits(self) -> bool:
        for axis in FUSING_ORDER:
            if self.heard[axis] and not self.fits(axis):
                return False
        return True

    def jump(self) -> None:
        if self.streak < SETTLED and self.learn:
            self.position_noise.start_at(10.0 * self.position_noise.level)
            self.angle_noise.start_at(10.0 * self.angle_noise.level)
        if self.misfit_since[0] > -INFINITY:
            self.jumped_at, self.streak = self.motion.time, 0
        self.track_alignment = TrackAlignment()
        self.place(self.motion.guess()[0][2], UNKNOWN_ANGLE)

    def align(self) -> None:
        """A filter that travels on a vague heading would learn nonsense, so it is placed afresh as it goes."""
        x, y, yaw = self.motion.local_pose()
        local = complex(x, y) + complex(self.offset[0], self.offset[1]) * cmath.exp(1j * yaw)
        self.track_alignment = self.track_alignment.added(
            self.motion.time, local, complex(self.reading[0], self.reading[1])
        )
        white = self.position_noise.level * max(self.unit[0], self.unit[1])
        if (self.motion.distance - self.placed_from) ** 2 > 0.1 * white:
            pose, covariance = self.motion.guess()
            fitted, variance = self.track_alignment.heading(yaw, white, self.wander())
            heading, variance = better_heading(pose[2], covariance[2, 2], fitted, variance, self.jumped_at > -INFINITY)
            self.place(heading, variance)

    def place(self, heading: float, variance: float) -> None:
        """Open the filter to the reading, which is fused next. The heading is for a reading that has none."""
        pose, covariance = self.motion.guess()
        if self.heard[YAW_AXIS]:
            self.fits(YAW_AXIS)
            heading, variance = pose[2] + self.innovation, 0.25  # a spatial base would hold on to a vaguer one
        variances = np.array([covariance[0, 0], covariance[1, 1], variance])
        pose[2], self.lever_arm_ignored = heading, variance > self.vague and not self.heard[YAW_AXIS]
        for axis in range(2):
            if self.heard[axis]:
                pose[axis], variances[axis] = self.reading[axis], ANYWHERE
        self.move(pose, np.diag(variances), None)
        self.placed_from, self.heading_doubt = self.motion.distance, variance
        self.age(INFINITY)
        self.motion.rates(self.model.rates)

    def add_consider_covariance(self, estimate: Estimate) -> None:
        if self.lever_arm_ignored:
            for axis in range(2):
                estimate.covariance[(AXES + 1) * axis] += 0.5 * (self.offset[0] ** 2 + self.offset[1] ** 2)

    def findings(self) -> list[Diagnostic]:
        name, topic, findings = self.settings.name, self.settings.topic, []
        if self.motion.time - self.jumped_at < 5.0:
            findings.append(diagnose("pose_jumped", name, topic=topic))
        if self.along_x.stuck or self.along_y.stuck:
            findings.append(diagnose("frozen_pose", name, topic=topic))
        if self.lever_arm_ignored:
            case = "unknown_heading.fixes" if self.relocalizer.odometry else "unknown_heading.no_odometry"
            findings.append(diagnose(case, name, topic=topic))
        return findings

    def save_or_restore(self, snapshot: Snapshot) -> None:
        AbsolutePoseSensor.save_or_restore(self, snapshot)
        self.along_x.save_or_restore(snapshot)
        self.along_y.save_or_restore(snapshot)
        self.track_alignment = snapshot.constant(self.track_alignment)
        self.placed_from = snapshot.number(self.placed_from)
        self.heading_doubt = snapshot.number(self.heading_doubt)
        self.jumped_at = snapshot.number(self.jumped_at)
        self.streak = snapshot.count(self.streak)
