"""Tells a mirrored map from the many faults that it looks like.

Ranges fit a mirror image of the landmarks as well as the real ones, but every left turn is then a right turn.
"""

from collections.abc import Callable
from typing import NamedTuple

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.diagnostics.map_checks import SOURCE
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import Diagnostic

CLEARED, CONVICTED = -50.0, 200.0  # tempered log-likelihood by which the mirror image leads
LEAST_DOUBTS = 3  # about the pose among the real landmarks, since one bad start can cost as much
LONGEST = 600.0  # s


class MirrorTest(NamedTuple):
    """Two new estimators fuse the measurements, one among the landmarks and one among their mirror image."""

    estimators: tuple[Estimator, ...]
    began_at: float
    findings: tuple[Diagnostic, ...] = ()

    @classmethod
    def begin(cls, new_estimator: Callable[[Landmarks], Estimator], landmarks: Landmarks, now: float) -> "MirrorTest":
        mirrored = Landmarks(landmarks.ids, landmarks.positions * [1.0, -1.0, 1.0])
        return cls((new_estimator(landmarks), new_estimator(mirrored)), now)

    def weighed(self, now: float) -> "MirrorTest":
        """One that has reached its verdict has no estimators."""
        straight, mirrored = self.estimators
        lead = mirrored.evidence - straight.evidence
        if lead > CONVICTED and straight.relocalizer.doubts >= LEAST_DOUBTS and not mirrored.relocalizer.doubts:
            return MirrorTest((), self.began_at, (diagnose("landmarks_mirrored", SOURCE),))
        over = mirrored.relocalizer.doubts or lead < CLEARED or now > self.began_at + LONGEST
        return MirrorTest((), self.began_at) if over else self
