"""Tells a mirrored map from the many faults that it looks like.

Ranges fit a mirror image of the landmarks as well as the real ones, but every left turn is then a right turn.
"""

from collections.abc import Callable

from kbf_localization.fusion.diagnostics import ERROR, Finding
from kbf_localization.fusion.engine import Engine
from kbf_localization.fusion.geometry import SOURCE
from kbf_localization.fusion.offline import Offline
from kbf_localization.models.landmarks import Landmarks
from kbf_localization.models.measurement import Measurement

CLEARED, CONVICTED = -100.0, 400.0  # log-likelihood by which the mirror image leads
LEAST_DOUBTS = 3  # about the pose among the real landmarks, since one bad start can cost as much
LONGEST = 600.0  # s


class MirrorTrial:
    """Two new engines fuse the measurements as they come, one among the landmarks and one among their mirror image."""

    def __init__(self, new_engine: Callable[[Landmarks], Engine], landmarks: Landmarks, now: float) -> None:
        mirrored = Landmarks(landmarks.ids, landmarks.positions * [1.0, -1.0, 1.0])
        self.runs = [Offline(new_engine(landmarks)), Offline(new_engine(mirrored))]
        self.findings: list[Finding] = []
        self._end = now + LONGEST

    def add(self, measurement: Measurement) -> None:
        for run in self.runs:
            run.engine.fuse(measurement)
            run.trim_journal()
        straight, mirrored = (run.engine.evidence() for run in self.runs)
        doubts, mirrored_doubts = (run.engine.finder.doubts for run in self.runs)
        if mirrored - straight > CONVICTED and doubts >= LEAST_DOUBTS and not mirrored_doubts:
            message = (
                "The drive fits their mirror image far better. In the landmark file, x and y are swapped, one is "
                "negated or ids are exchanged. Or the turn rates have the wrong sign: a left turn must be positive."
            )
            self.findings = [Finding(ERROR, SOURCE, "landmarks_mirrored", message)]
        if self.findings or mirrored_doubts or mirrored - straight < CLEARED or measurement.stamp > self._end:
            self.runs = []
