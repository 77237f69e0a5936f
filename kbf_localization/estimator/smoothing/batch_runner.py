"""The controls of an estimator that is run over sorted measurements, and so needs no measurement buffer."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from numpy.typing import ArrayLike

from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.building import ranks
from kbf_localization.settings.schema import Settings

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.global_localization.search_state import FOUND, SEARCHING
    from kbf_localization.process.base import AXES


def fusion_order(settings: Settings, sensors: ArrayLike, stamps: ArrayLike) -> np.ndarray:
    """The indices that sort measurements as the live filter fuses them: by stamp, and then by their sensor's rank."""
    return np.lexsort((np.array(ranks(settings))[np.asarray(sensors, int)], np.asarray(stamps)))


class BatchRunner:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.learned: list[Noise] = [noise for noise in estimator.noise_estimator.noises if noise.learn]
        self.motion_states: list[int] = []
        for axis in range(AXES):
            if self.estimator.motion.pose_index[axis] != FIXED:
                self.motion_states.append(self.estimator.motion.pose_index[axis])
            if self.estimator.motion.velocity_index[axis] != FIXED:
                self.motion_states.append(self.estimator.motion.velocity_index[axis])

    def found(self) -> bool:
        return self.estimator.relocalizer.phase == FOUND

    def searching(self) -> bool:
        return self.estimator.relocalizer.phase == SEARCHING

    def fuse(self, measurement: Measurement) -> str | None:
        """In a pass that is never walked back, so the step log need not grow with it."""
        self.trim_log()
        return self.estimator.fuse(measurement)

    def fuse_again(self, measurement: Measurement) -> str | None:
        """One that the live filter has already counted."""
        measurement.judged = True
        return self.estimator.fuse(measurement)

    def advance(self, time: float) -> None:
        if self.estimator.motion.time > -INFINITY:
            self.estimator.motion.advance(time)

    def estimate(self, time: float) -> Estimate | None:
        """The filter's own pose, even with no map. Live, the dead-reckoned pose is shown then, since it never jumps."""
        estimate, motion = self.estimator.estimate(time), self.estimator.motion
        if estimate is not None and not motion.tied_to_map:
            pose, covariance = motion.guess()
            motion.show(estimate, pose, covariance)
        return estimate

    def hold(self, levels: list[float]) -> None:
        """Set the levels of the `learned` noises, and stop learning them."""
        for noise, level in zip(self.learned, levels):  # noqa: B905
            noise.level, noise.learn = level, False

    def trim_log(self) -> None:
        """Drop what the noise levels have already been learned from."""
        self.estimator.step_log.discard_before(self.estimator.noise_estimator.block_start)

    def save(self) -> Snapshot:
        snapshot = Snapshot()
        self.estimator.save_or_restore(snapshot)
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        snapshot.play()
        self.estimator.save_or_restore(snapshot)
