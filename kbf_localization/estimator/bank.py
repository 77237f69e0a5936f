"""The estimator that is shown, and the hypotheses that run beside it while there is a question."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cython.cimports.libc.math import INFINITY

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.estimator.gaussian_sum import GaussianSum, Hypothesis
from kbf_localization.estimator.heading import LIFETIME, orientations
from kbf_localization.estimator.mirror_test import MirrorTest
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.alternative import Alternative, Choice
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import Settings

INTERVAL = 0.1  # s between weighings
Z_TRIALS = 3  # times that the landmarks' z axis is doubted, unless one of them settles it
MOST_HYPOTHESES = 10


class Bank:
    """All that it decides follows from the measurements in time order, and is undone by a rewind. So neither the order
    of arrival nor the output rate leaves a trace.
    """

    def __init__(self, new_estimator: Callable[..., Estimator], settings: Settings, landmarks: Landmarks) -> None:
        self.new_estimator, self.settings, self.landmarks = new_estimator, settings, landmarks
        self.estimator = new_estimator(settings)
        self.estimators: tuple[Estimator, ...] = (self.estimator,)
        self.gaussian_sum = GaussianSum((Hypothesis(self.estimator),))
        self.trial: MirrorTest | None = None
        self.inertial, self.could_be_mirrored = settings.is_inertial, settings.could_be_mirrored
        self.z_trials = Z_TRIALS * settings.doubts_z_axis
        self.weighed_at = self.oriented_at = -INFINITY

    def fuse(self, measurement: Measurement) -> str | None:
        reason, now = self.estimator.fuse(measurement), measurement.stamp
        for k in range(1, len(self.estimators)):
            other = self.estimators[k]
            other.fuse(measurement)
        for alternative in self.estimator.motion.alternatives:
            self.start(alternative, now)
        if now >= self.weighed_at + INTERVAL:
            self.weighed_at = now
            self.weigh(now)
        return reason

    def start(self, alternative: Alternative, now: float) -> None:
        hypotheses = self.gaussian_sum.hypotheses
        if len(hypotheses) < MOST_HYPOTHESES and alternative.label not in [each.label for each in hypotheses[1:]]:
            self.gaussian_sum = self.gaussian_sum.with_rival(self.new_estimator(self.settings), alternative, now)
            self.gather()

    def weigh(self, now: float) -> None:
        estimator, trial = self.estimator, self.trial
        if trial is not None and trial.estimators:
            self.trial = trial.weighed(now)
        elif trial is None and self.could_be_mirrored and estimator.relocalizer.doubts:
            new_estimator = partial(self.new_estimator, replace(self.settings, filter="ekf", initial_pose=None))
            self.trial = MirrorTest.begin(new_estimator, self.landmarks, now)
        if len(self.estimators) > 1 and len(self.gaussian_sum.hypotheses) > 1:
            self.gaussian_sum = self.gaussian_sum.weighed(now)
            self.z_trials *= len(self.gaussian_sum.hypotheses) > 1 or now >= self.oriented_at + LIFETIME
            self.gather()
        elif self.inertial and estimator.is_shaken() and (self.z_trials or estimator.motion.lacks_heading()):
            for alternative in list(orientations(estimator, self.z_trials > 0)):
                self.start(alternative, now)
            self.z_trials, self.oriented_at = max(self.z_trials - 1, 0), now
        if self.trial is not trial:
            self.gather()

    def gather(self) -> None:
        shown = [each.estimator for each in self.gaussian_sum.hypotheses]
        self.estimator, self.estimators = shown[0], (*shown, *(self.trial.estimators if self.trial else ()))

    def drop_rivals(self) -> None:
        self.gaussian_sum = GaussianSum(self.gaussian_sum.hypotheses[:1])
        self.gather()

    @property
    def choices(self) -> tuple[Choice, ...]:
        """What the leader has assumed, and when."""
        return self.gaussian_sum.hypotheses[0].choices

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.estimators = snapshot.constant(self.estimators)
        self.estimator = self.estimators[0]
        self.gaussian_sum = snapshot.constant(self.gaussian_sum)
        self.trial = snapshot.constant(self.trial)
        self.oriented_at = snapshot.number(self.oriented_at)
        self.z_trials = snapshot.count(self.z_trials)
        self.weighed_at = snapshot.number(self.weighed_at)
        for estimator in self.estimators:
            estimator.save_or_restore(snapshot)
