"""A satellite receiver's fixes: a position whose error changes slowly."""

import cython
from cython.cimports.libc.math import INFINITY, NAN, exp, sqrt

from kbf_localization.core.model import SparseJacobian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.maps.geodetic import Earth, on_earth
from kbf_localization.process.base import ProcessModel
from kbf_localization.records.measurement import FIX_STATUS, Measurement
from kbf_localization.sensors.absolute.pose import Move, Pose
from kbf_localization.sensors.base import IMPOSSIBLE
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.models.measurement.pose import FAST_DRIFT, SLOW_DRIFT
    from kbf_localization.records.measurement import POSITION
    from kbf_localization.sensors.base import UNMEASURED, stated

NO_FIX = "no fix"
STATUS_NO_FIX = -1.0  # as in sensor_msgs/NavSatStatus
FAST_TIME, SLOW_TIME = 30.0, 1000.0  # s: reflections, and the atmosphere and the satellites in view
MULTIPATH_DWELL = 10.0  # s for which a reflection holds the fixes off
PHASE_NOISE = 0.01**2  # m² of white noise that does not grow or shrink with what the receiver states
NEW_SOLUTION = 3.0**2  # times by which the stated variance changes when the errors are new, as from RTK float to fix
HEIGHT_FACTOR = 4.0  # of a vertical variance over a horizontal one, where the receiver states neither
LEAST_STATED_DRIFT = 0.3  # of a stated variance; the receiver knows of errors too slow for a drive to show


class Gnss(Pose):
    """Each axis has white noise, a fast drift and a slow one. The drifts are states, so reading the same error again
    does not shrink the covariance. They share one learned level, as only the fast one shows in the innovations, and are
    in units of the stated deviation, so that they shrink at once when an RTK receiver gets its fix.
    It is `alone` if nothing else ties the base to the map.
    """

    drifts: list[int]
    drift_level: float
    renewed: bool

    def __init__(
        self,
        settings: SensorSettings,
        motion: ProcessModel,
        relocalizer: Relocalizer,
        move: Move,
        earth: Earth,
        alone: bool,
    ) -> None:
        super().__init__(settings, motion, relocalizer, move, MULTIPATH_DWELL)
        self.earth, self.alone = earth, alone
        self.usual[0] = 1.5**2
        self.position_noise.level = 0.2
        self.floor = self.noise_estimator.noise(PHASE_NOISE, 0.1 * PHASE_NOISE, 100.0 * PHASE_NOISE, self.learn)
        self.drift = self.noise_estimator.noise(0.4, 1e-4, 1e4, self.learn)
        self.drift_level, self.rows = self.drift.level, SparseJacobian(3, 5)
        for axis in range(3):
            self.drifts[axis] = self.state.size if self.used[axis] else FIXED
            for _ in range(2 * self.used[axis]):
                self.state.add(0.0, 0.0)
        self.configure(settings)

    def fuse(self, measurement: Measurement) -> str | None:
        fix, variances = cython.address(measurement.values[POSITION]), cython.address(measurement.variances[POSITION])
        blank = fix[0] == 0.0 and fix[1] == 0.0
        if measurement.values[FIX_STATUS] == STATUS_NO_FIX or blank or variances[0] >= UNMEASURED:
            return NO_FIX
        if not on_earth(fix[0], fix[1]):
            return IMPOSSIBLE
        x, y, z = self.earth.to_map(fix[0], fix[1], fix[2] if abs(fix[2]) < 1e6 else NAN)
        east, north, up = variances[0], variances[1], variances[2]
        if self.earth.datum.yaw:  # type: ignore[union-attr]
            east = north = max(east, north)
        before = self.unit[0]
        self.take(0, x, east)
        self.take(1, y, north)
        self.take(2, z, up)
        if self.heard[2] and (self.given[0] or not stated(up)):
            self.unit[2] *= HEIGHT_FACTOR
        self.drift.lowest = LEAST_STATED_DRIFT if stated(east) else 1e-4
        self.renewed = max(before / self.unit[0], self.unit[0] / before) > NEW_SOLUTION
        if self.renewed:
            self.age(INFINITY)
        return self.fuse_heard(measurement)

    def is_renewed(self) -> bool:
        return self.renewed

    def aim(self, axis: int) -> None:
        Pose.aim(self, axis)
        self.model.index[FAST_DRIFT], self.model.index[SLOW_DRIFT] = self.drifts[axis], self.drifts[axis] + 1
        self.model.gain = sqrt(self.unit[axis])

    def age(self, interval: float) -> None:
        factor, self.drift_level = sqrt(self.drift.level / self.drift_level), self.drift.level
        for axis in range(3):
            if factor != 1.0 and self.alone and self.used[axis]:
                self.rescale(axis, factor)
            for slow in range(2 * self.used[axis]):
                kept = exp(-interval / (SLOW_TIME if slow else FAST_TIME))
                self.state.scale(self.drifts[axis] + slow, kept)
                self.noise_estimator.add_process_noise(self.drifts[axis] + slow, self.drift, 1.0 - kept * kept)

    def white_variance(self, axis: int) -> float:
        return Pose.white_variance(self, axis) + self.floor.level * self.learn

    def attribute(self, axis: int) -> None:
        Pose.attribute(self, axis)
        self.noise_estimator.attribute(self.floor, 1.0)

    def rescale(self, axis: int, factor: float) -> None:
        """A new level of drift changes how the fixes so far divide into position and drift, but not their sum."""
        rows, mean, place, fast = self.rows, self.state.mean, self.motion.pose_index[axis], self.drifts[axis]
        share = (1.0 - factor) * sqrt(self.unit[axis])
        rows.count = 0
        rows.begin(place, mean[place] + share * (mean[fast] + mean[fast + 1]))
        rows.put(place, 1.0)
        rows.put(fast, share)
        rows.put(fast + 1, share)
        for drift in range(fast, fast + 2):
            rows.begin(drift, factor * mean[drift])
            rows.put(drift, factor)
        self.state.propagate(rows)

    def wander(self) -> float:
        return 2.0 * self.drift.level * max(self.unit[0], self.unit[1]) / FAST_TIME

    def noise(self) -> dict[str, float]:
        return Pose.noise(self) | {"drift": sqrt(self.drift.level * self.unit[0])}

    def save_or_restore(self, snapshot: Snapshot) -> None:
        Pose.save_or_restore(self, snapshot)
        self.renewed = snapshot.flag(self.renewed)
        self.drift_level = snapshot.number(self.drift_level)
