"""Tells a mirrored map from the many faults that it looks like.

Ranges fit a mirror image of the landmarks as well as the real ones, but every left turn is then a right turn. So each
turn is one vote, however many readings it has, and the votes are counted as in Wald's sequential test (1945).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.diagnostics.map_checks import SOURCE
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.estimator.gaussian_sum import HOPELESS
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import Diagnostic

CLEARED, CONVICTED = -2, 4  # votes for the mirror image, less those against; a bad start can cost one or two
LONGEST = 600.0  # s, after which landmarks in a line, or a parked base, are given up on


class MirrorTest(NamedTuple):
    """Two new estimators fuse the measurements, one among the landmarks and one among their mirror image.

    At the last vote, the base had the heading `yaw` and the mirror image had the `lead` in evidence.
    """

    estimators: tuple[Estimator, ...]
    began_at: float
    votes: int = 0
    yaw: float = 0.0
    lead: float = 0.0
    findings: tuple[Diagnostic, ...] = ()

    @classmethod
    def begin(cls, new_estimator: Callable[[Landmarks], Estimator], landmarks: Landmarks, now: float) -> "MirrorTest":
        mirrored = Landmarks(landmarks.ids, landmarks.positions * [1.0, -1.0, 1.0])
        return cls((new_estimator(landmarks), new_estimator(mirrored)), now)

    def weighed(self, now: float) -> "MirrorTest":
        """One that has reached its verdict has no estimators."""
        straight, mirrored = self.estimators
        if self.votes >= CONVICTED:
            return MirrorTest((), self.began_at, findings=(diagnose("landmarks_mirrored", SOURCE),))
        if self.votes <= CLEARED or now > self.began_at + LONGEST:
            return MirrorTest((), self.began_at)
        yaw, lead = straight.motion.local_pose()[2], mirrored.evidence - straight.evidence
        if math.cos(yaw - self.yaw) > 0.0 or abs(lead - self.lead) < HOPELESS:  # not yet a right angle, or no winner
            return self
        return self._replace(votes=self.votes + (1 if lead > self.lead else -1), yaw=yaw, lead=lead)
