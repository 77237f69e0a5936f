"""Wheel slip, as the ranges show it: they agree that the base is behind, or ahead of, where the wheels put it."""

from cython.cimports.libc.math import INFINITY, sqrt

from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.settings.schema import SensorSettings

MEMORY = 0.9  # share of the evidence kept from one range to the next
THRESHOLD = 3.8  # standard deviations
REPEAT, NOTABLE = 3.0, 0.5  # s, m; an alarm is reported if it comes this soon after another, or is this large
REPORTED_FOR = 3.0  # s
CLIP = 2.5  # standard deviations, so that no one range can raise the alarm


class SlipWatch:
    """Regresses recent residuals on how each would change were the base further along its way."""

    def __init__(self) -> None:
        self.slipped_at = self.alarmed_at = -INFINITY
        self.pull = self.information = self.chance_pull = 0.0

    def slip(self, innovation: float, variance: float, per_metre: float, now: float) -> float:
        """How far the base is from where it should be, once that is beyond doubt; else 0."""
        limit = CLIP * sqrt(variance)
        self.pull = MEMORY * self.pull + per_metre * min(max(innovation, -limit), limit) / variance
        self.information = MEMORY * self.information + per_metre * per_metre / variance
        self.chance_pull = MEMORY * MEMORY * self.chance_pull + per_metre * per_metre / variance
        if self.pull * self.pull <= THRESHOLD * THRESHOLD * self.chance_pull:
            return 0.0
        distance = self.pull / self.information
        self.pull = self.information = self.chance_pull = 0.0
        if now - self.alarmed_at < REPEAT or abs(distance) > NOTABLE:  # a lone small alarm may be chance
            self.slipped_at = now
        self.alarmed_at = now
        return distance

    def findings(self, settings: SensorSettings, now: float) -> list[Diagnostic]:
        return [diagnose("wheel_slip.ranges", settings.name)] if now - self.slipped_at < REPORTED_FOR else []

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.pull = snapshot.number(self.pull)
        self.information = snapshot.number(self.information)
        self.chance_pull = snapshot.number(self.chance_pull)
        self.alarmed_at = snapshot.number(self.alarmed_at)
        self.slipped_at = snapshot.number(self.slipped_at)


def widen_along(state: Gaussian, x: int, y: int, slip: float, east: float, north: float) -> None:
    """Leave the states x and y open by `slip` in the direction of a unit vector."""
    state.add_variance(x, (slip * east) ** 2)
    state.add_variance(y, (slip * north) ** 2)
    state.covariance[x * state.size + y] += slip * slip * east * north
    state.covariance[y * state.size + x] += slip * slip * east * north
