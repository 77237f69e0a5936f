"""The estimator that is shown, and the hypotheses that run beside it while there is a question."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cython
from cython.cimports.libc.math import INFINITY

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.estimator.gaussian_sum import GaussianSum, Hypothesis
from kbf_localization.estimator.heading import LABEL, LIFETIME, headings
from kbf_localization.estimator.mirror_test import MirrorTest
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.alternative import Alternative, Choice
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import Settings

if not cython.compiled:
    from kbf_localization.global_localization.search_state import SEARCHING

INTERVAL = 0.1  # s between weighings, which cost more than a measurement
MOST_HYPOTHESES = 10  # bounds the CPU: every heading either way up, and two more


class Bank:
    """All that it decides follows from the measurements in time order, and is undone by a rewind. So neither the order
    of arrival nor the output rate leaves a trace.

    The z axis is doubted until `tried_up`, the way that it was thought to point, wins a trial before `oriented_until`.
    So a map that has been turned over is tried once more.
    """

    def __init__(self, new_estimator: Callable[..., Estimator], settings: Settings, landmarks: Landmarks) -> None:
        self.new_estimator, self.settings, self.landmarks = new_estimator, settings, landmarks
        self.estimator = new_estimator(settings)
        self.estimators: tuple[Estimator, ...] = (self.estimator,)
        self.gaussian_sum = GaussianSum((Hypothesis(self.estimator),))
        self.trial: MirrorTest | None = None
        self.inertial, self.could_be_mirrored = settings.aligns_in_motion, settings.could_be_mirrored
        self.doubts_z_axis, self.tried_up = settings.doubts_z_axis, 1.0
        self.weighed_at = self.oriented_until = -INFINITY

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
        tried = (self.estimator, alternative.label) in [asked for each in hypotheses[1:] for asked in each.answers]
        if len(hypotheses) < MOST_HYPOTHESES and not tried:
            self.gaussian_sum = self.gaussian_sum.with_rival(self.new_estimator(self.settings), alternative, now)
            self.gather()

    def weigh(self, now: float) -> None:
        estimator, trial = self.estimator, self.trial
        if trial is not None and trial.estimators:
            self.trial = trial.weighed(now)
        elif trial is None and self.could_be_mirrored and estimator.relocalizer.doubts:
            new_estimator = partial(self.new_estimator, replace(self.settings, filter="ekf", initial_pose=None))
            self.trial = MirrorTest.begin(new_estimator, self.landmarks, now)
        if self.inertial:
            self.ask_orientation(now)
        if len(self.estimators) > 1 and len(self.gaussian_sum.hypotheses) > 1:
            self.gaussian_sum = self.gaussian_sum.weighed(now)
            self.gather()
            if self.doubts_z_axis and now < self.oriented_until:
                self.doubts_z_axis = {each.motion.up for each in self.estimators} != {self.tried_up}
        if self.trial is not trial:
            self.gather()

    def ask_orientation(self, now: float) -> None:
        estimator, alone = self.estimator, len(self.estimators) == 1
        if estimator.relocalizer.phase == SEARCHING and not alone:  # the first to be found again would win by that
            self.collapse(now)
        elif estimator.is_shaken() and (estimator.motion.lacks_heading() or (self.doubts_z_axis and alone)):
            self.orient(now)
        elif not alone:  # vibration, turned this way or that, fits the path by luck alone
            self.gaussian_sum = self.gaussian_sum.discounted(LABEL, estimator.motion.excitation())

    def collapse(self, now: float) -> None:
        self.gaussian_sum = self.gaussian_sum.collapsed(now)
        self.drop_rivals()

    def orient(self, now: float) -> None:
        """Split the leader among the headings if it has none, and try each of them upside down if z is in doubt."""
        self.collapse(now)
        motion = self.estimator.motion
        self.tried_up, self.oriented_until = motion.up, now + LIFETIME
        upright = headings(motion, motion.up) if motion.lacks_heading() else []
        for alternative in upright[1:] + (headings(motion, -motion.up) if self.doubts_z_axis else []):
            self.start(alternative, now)
        if upright:
            self.gaussian_sum = self.gaussian_sum.with_leader(upright[0], now)

    def gather(self) -> None:
        shown = [each.estimator for each in self.gaussian_sum.hypotheses]
        self.estimator, self.estimators = shown[0], (*shown, *(self.trial.estimators if self.trial else ()))

    def drop_rivals(self) -> None:
        self.gaussian_sum = GaussianSum(self.gaussian_sum.hypotheses[:1])
        self.estimator.heading_spread, self.oriented_until = 0.0, -INFINITY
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
        self.oriented_until = snapshot.number(self.oriented_until)
        self.doubts_z_axis = snapshot.flag(self.doubts_z_axis)
        self.tried_up = snapshot.number(self.tried_up)
        self.weighed_at = snapshot.number(self.weighed_at)
        for estimator in self.estimators:
            estimator.save_or_restore(snapshot)
