"""The engine that is shown, and those that try other answers beside it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cython.cimports.libc.math import INFINITY

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.estimator.gaussian_sum import GaussianSum
from kbf_localization.estimator.mirror_test import MirrorTest
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import Settings

INTERVAL = 0.1  # s between weighings
Z_TRIALS = 3  # contests in which the landmarks' z axis is doubted, unless one settles it


class Bank:
    """All that it decides follows from the measurements in time order, and is undone by a rewind. So neither the order
    of arrival nor the output rate leaves a trace. `seeds` has the heading that won each contest, by when that began.
    """

    def __init__(self, new_estimator: Callable[..., Estimator], settings: Settings, landmarks: Landmarks) -> None:
        self.new_estimator, self.settings, self.landmarks = new_estimator, settings, landmarks
        self.estimator = new_estimator(settings)
        self.estimators: tuple[Estimator, ...] = (self.estimator,)
        self.gaussian_sum: GaussianSum | None = None
        self.trial: MirrorTest | None = None
        self.seeds: dict[float, float] = {}
        self.inertial, self.could_be_mirrored = settings.is_inertial, settings.could_be_mirrored
        self.z_trials = Z_TRIALS * settings.doubts_z_axis
        self.weighed_at = -INFINITY

    def fuse(self, measurement: Measurement) -> str | None:
        reason, now = self.estimator.fuse(measurement), measurement.stamp
        for k in range(1, len(self.estimators)):
            other = self.estimators[k]
            other.fuse(measurement)
        if now >= self.weighed_at + INTERVAL:
            self.weighed_at = now
            self.weigh(now)
        return reason

    def weigh(self, now: float) -> None:
        estimator, gaussian_sum, trial = self.estimator, self.gaussian_sum, self.trial
        if trial is not None and trial.estimators:
            self.trial = trial.weighed(now)
        elif trial is None and self.could_be_mirrored and estimator.relocalizer.doubts:
            new_estimator = partial(self.new_estimator, replace(self.settings, filter="ekf", initial_pose=None))
            self.trial = MirrorTest.begin(new_estimator, self.landmarks, now)
        if gaussian_sum is not None:
            self.gaussian_sum = weighed = gaussian_sum.weighed(now)
            self.estimator, seed = weighed.hypotheses[0][:2]
            if seed is not None:
                self.seeds = self.seeds | {weighed.began_at: seed}
            if len(weighed.hypotheses) == 1:
                self.gaussian_sum, self.z_trials = None, max(self.z_trials - 1, 0) * weighed.undecided
        elif self.inertial and estimator.is_shaken() and (self.z_trials or estimator.motion.lacks_heading()):
            self.gaussian_sum = GaussianSum.begin(
                estimator, partial(self.new_estimator, self.settings), self.z_trials > 0, now
            )
        if self.gaussian_sum is not gaussian_sum or self.trial is not trial:
            self.gather()

    def gather(self) -> None:
        rivals = [each.estimator for each in self.gaussian_sum.hypotheses[1:]] if self.gaussian_sum else []
        self.estimators = (self.estimator, *rivals, *(self.trial.estimators if self.trial else ()))

    def end_gaussian_sum(self) -> None:
        self.gaussian_sum = None
        self.gather()

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.estimators = snapshot.constant(self.estimators)
        self.estimator = self.estimators[0]
        self.gaussian_sum = snapshot.constant(self.gaussian_sum)
        self.trial = snapshot.constant(self.trial)
        self.seeds = snapshot.constant(self.seeds)
        self.z_trials = snapshot.count(self.z_trials)
        self.weighed_at = snapshot.number(self.weighed_at)
        for estimator in self.estimators:
            estimator.save_or_restore(snapshot)
