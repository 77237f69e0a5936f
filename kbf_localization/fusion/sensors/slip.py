"""Wheel slip, as the ranges show it: they agree that the base is behind, or ahead of, where the wheels put it."""

from cython.cimports.libc.math import INFINITY, sqrt

from kbf_localization.filters.tape import Tape

MEMORY = 0.9  # share of the evidence kept from one range to the next
THRESHOLD = 3.8  # standard deviations
REPEAT, NOTABLE = 3.0, 0.5  # s, m
CLIP = 2.5  # standard deviations, so that no one range can raise the alarm


class SlipWatch:
    """Regresses recent residuals on how each would change were the base further along its way."""

    def __init__(self) -> None:
        self.slipped_at = self.alarmed_at = -INFINITY
        self.pull = self.information = self.chance_pull = 0.0

    def slip(self, residual: float, variance: float, per_metre: float, now: float) -> float:
        """How far the base is from where it should be, once that is beyond doubt; else 0."""
        limit = CLIP * sqrt(variance)
        self.pull = MEMORY * self.pull + per_metre * min(max(residual, -limit), limit) / variance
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

    def remember(self, tape: Tape) -> None:
        self.pull = tape.number(self.pull)
        self.information = tape.number(self.information)
        self.chance_pull = tape.number(self.chance_pull)
        self.alarmed_at = tape.number(self.alarmed_at)
        self.slipped_at = tape.number(self.slipped_at)
