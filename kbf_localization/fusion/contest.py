"""Finds the heading of a base that has only an IMU and ranges, and whether the landmarks' z axis points down.

Both show only in how the IMU's accelerations fit the path, and a linear filter that starts far off settles on whatever
half fits. So once the base is shaken, copies of the engine try each answer, and the ranges choose.
"""

from collections.abc import Callable

import cython
from cython.cimports.libc.math import M_PI, exp

from kbf_localization.fusion.engine import Engine
from kbf_localization.fusion.estimate import Estimate
from kbf_localization.fusion.health import Health
from kbf_localization.fusion.rewinder import Rewinder
from kbf_localization.models.measurement import Measurement

if not cython.compiled:
    from kbf_localization.filters.angles import wrap

HEADINGS = 4
INTERVAL, LONGEST = 0.1, 90.0  # s
ALIKE = 0.15  # rad
# In log-likelihood. The model is not exact, so a lead counts for far less than it would in theory.
TEMPER, CHALLENGE, UPSIDE_DOWN, HOPELESS = 5.0, 10.0, 60.0, 100.0


class Entrant:
    """It started from the heading `seed`, or from where it was if that is None."""

    def __init__(self, rewinder: Rewinder, seed: float | None, handicap: float) -> None:
        self.rewinder = rewinder
        self.engine = self.rewinder.engine
        self.seed, self.handicap = seed, handicap
        self.before = self.engine.evidence()
        self.score = self.yaw = 0.0

    def weigh(self) -> None:
        self.rewinder.settle()
        self.score, self.yaw = self.engine.evidence() - self.before, self.engine.motion.guess()[0][2]

    def merit(self) -> float:
        return self.score - self.handicap

    def repeats(self, other: "Entrant") -> bool:
        return self.handicap == other.handicap and abs(wrap(self.yaw - other.yaw)) < ALIKE


class Contest:
    """The `leader` is the entrant that is shown. It has the Localizer's own `health`, and the `rivals` have spares.

    It is over when no rival is left, and then `undecided` if time ran out with both z axes still in the running.
    """

    def __init__(self, shown: Rewinder, new_engine: Callable[[], Engine], doubts_z_axis: bool) -> None:
        self.leader, self.rivals = Entrant(shown, None, 0.0), list[Entrant]()
        self.began_at = self.weighed_at = self.leader.rewinder.newest
        for turned_over in range(1 + doubts_z_axis):
            for k in range(HEADINGS if self.leader.engine.motion.lacks_heading() else turned_over):
                self.enter(new_engine(), 2.0 * M_PI * k / HEADINGS, turned_over == 1)

    def enter(self, engine: Engine, turn: float, turned_over: bool) -> None:
        shown = self.leader.rewinder
        seed = shown.engine.motion.guess()[0][2] + turn
        engine.copy(shown.engine)
        if turned_over:
            engine.motion.turn_over()
        engine.face(seed)
        rewinder = Rewinder(engine, [Health(0.0) for _ in shown.health], shown.window)
        rewinder.newest = shown.newest
        rewinder.forget()
        self.rivals.append(Entrant(rewinder, seed, UPSIDE_DOWN * turned_over))

    def insert(self, measurement: Measurement) -> None:
        for rival in self.rivals:
            rival.rewinder.insert(measurement.copy())

    def weigh(self) -> None:
        """Choose the leader, and drop the rivals that have fallen behind or come round to a better one's heading."""
        now = self.leader.rewinder.newest
        if now < self.weighed_at + INTERVAL:
            return
        self.weighed_at = now
        for entrant in (self.leader, *self.rivals):
            entrant.weigh()
        best = max(self.rivals, key=Entrant.merit)
        if best.merit() > self.leader.merit() + CHALLENGE:
            self.promote(best)
        kept = [self.leader]
        for entrant in sorted(self.rivals, key=Entrant.merit, reverse=True):
            hopeful = entrant.score > self.leader.merit() - HOPELESS and now < self.began_at + LONGEST
            if hopeful and not any(map(entrant.repeats, kept[self.leader.seed is None :])):
                kept.append(entrant)
        self.undecided = now >= self.began_at + LONGEST and len({each.handicap for each in self.rivals + kept}) > 1
        self.rivals = kept[1:]

    def promote(self, rival: Entrant) -> None:
        leader = self.leader
        rival.engine.motion.carry_on(leader.engine.motion)
        rival.rewinder.forget()
        rival.rewinder.health, leader.rewinder.health = leader.rewinder.health, rival.rewinder.health
        self.rivals[self.rivals.index(rival)], self.leader = leader, rival

    def add_doubt(self, estimate: Estimate) -> None:
        """Widen the heading's variance to cover the rivals."""
        weights, squares = 1.0, 0.0
        for rival in self.rivals:
            weight = exp((rival.merit() - self.leader.merit()) / TEMPER)
            weights, squares = weights + weight, squares + weight * wrap(rival.yaw - self.leader.yaw) ** 2
        estimate.covariance[35] += squares / weights
