"""The engine that is shown, and those that try other answers beside it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cython.cimports.libc.math import INFINITY

from kbf_localization.core.snapshot import Tape
from kbf_localization.estimator.estimator import Engine
from kbf_localization.estimator.gaussian_sum import Contest
from kbf_localization.estimator.mirror_test import MirrorTrial
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import Settings

INTERVAL = 0.1  # s between weighings
Z_TRIALS = 3  # contests in which the landmarks' z axis is doubted, unless one settles it


class Bank:
    """All that it decides follows from the measurements in time order, and is undone by a rewind. So neither the order
    of arrival nor the output rate leaves a trace. `seeds` has the heading that won each contest, by when that began.
    """

    def __init__(self, new_engine: Callable[..., Engine], settings: Settings, landmarks: Landmarks) -> None:
        self.new_engine, self.settings, self.landmarks = new_engine, settings, landmarks
        self.engine = new_engine(settings)
        self.engines: tuple[Engine, ...] = (self.engine,)
        self.contest: Contest | None = None
        self.trial: MirrorTrial | None = None
        self.seeds: dict[float, float] = {}
        self.inertial, self.could_be_mirrored = settings.is_inertial, settings.could_be_mirrored
        self.z_trials = Z_TRIALS * settings.doubts_z_axis
        self.weighed_at = -INFINITY

    def fuse(self, measurement: Measurement) -> str | None:
        reason, now = self.engine.fuse(measurement), measurement.stamp
        for k in range(1, len(self.engines)):
            other = self.engines[k]
            other.fuse(measurement)
        if now >= self.weighed_at + INTERVAL:
            self.weighed_at = now
            self.weigh(now)
        return reason

    def weigh(self, now: float) -> None:
        engine, contest, trial = self.engine, self.contest, self.trial
        if trial is not None and trial.engines:
            self.trial = trial.weighed(now)
        elif trial is None and self.could_be_mirrored and engine.finder.doubts:
            new_engine = partial(self.new_engine, replace(self.settings, filter="ekf", initial_pose=None))
            self.trial = MirrorTrial.begin(new_engine, self.landmarks, now)
        if contest is not None:
            self.contest = weighed = contest.weighed(now)
            self.engine, seed = weighed.entrants[0][:2]
            if seed is not None:
                self.seeds = self.seeds | {weighed.began_at: seed}
            if len(weighed.entrants) == 1:
                self.contest, self.z_trials = None, max(self.z_trials - 1, 0) * weighed.undecided
        elif self.inertial and engine.is_shaken() and (self.z_trials or engine.motion.lacks_heading()):
            self.contest = Contest.begin(engine, partial(self.new_engine, self.settings), self.z_trials > 0, now)
        if self.contest is not contest or self.trial is not trial:
            self.gather()

    def gather(self) -> None:
        rivals = [each.engine for each in self.contest.entrants[1:]] if self.contest else []
        self.engines = (self.engine, *rivals, *(self.trial.engines if self.trial else ()))

    def end_contest(self) -> None:
        self.contest = None
        self.gather()

    def remember(self, tape: Tape) -> None:
        self.engines = tape.constant(self.engines)
        self.engine = self.engines[0]
        self.contest = tape.constant(self.contest)
        self.trial = tape.constant(self.trial)
        self.seeds = tape.constant(self.seeds)
        self.z_trials = tape.count(self.z_trials)
        self.weighed_at = tape.number(self.weighed_at)
        for engine in self.engines:
            engine.remember(tape)
