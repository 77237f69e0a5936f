"""Finds the heading of a base that has only an IMU and ranges, and whether the landmarks' z axis points down.

Both show only in how the IMU's accelerations fit the path, and a linear filter that starts far off settles on whatever
half fits. So once the base is shaken, copies of the engine try each answer, and the ranges choose.
"""

from collections.abc import Callable

import cython
import numpy as np
from cython.cimports.libc.math import M_PI

from kbf_localization.filters.angles import UNKNOWN_ANGLE, wrapped
from kbf_localization.fusion.engine import Engine
from kbf_localization.fusion.estimate import Estimate
from kbf_localization.fusion.health import Health
from kbf_localization.fusion.rewinder import Rewinder
from kbf_localization.fusion.sensors.ranging import Ranging
from kbf_localization.models.measurement import Measurement

if not cython.compiled:
    from kbf_localization.filters.angles import wrap
    from kbf_localization.fusion.motion import AXES, YAW_AXIS

HEADINGS = 4
INTERVAL, LONGEST = 0.1, 90.0  # s
ALIKE, UNSETTLED = 0.15, 0.5**2  # rad, rad²
# In log-likelihood. The model is not exact, so a lead counts for far less than it would in theory.
TEMPER, CHALLENGE, UPSIDE_DOWN, HOPELESS = 15.0, 10.0, 110.0, 130.0
USUAL_BLOCKED = 0.07  # share of the ranges; with more, luck in telling which are blocked gives larger leads


class Entrant:
    """It started from the heading `seed`, or from where it was if that is None."""

    def __init__(self, rewinder: Rewinder, seed: float | None, handicap: float) -> None:
        self.rewinder = rewinder
        self.engine = self.rewinder.engine
        self.seed, self.handicap = seed, handicap
        self.before = self.engine.evidence()
        self.weigh()

    def weigh(self) -> None:
        self.rewinder.settle()
        self.score, self.yaw = self.engine.evidence() - self.before, self.engine.motion.guess()[0][2]
        self.position = self.engine.state.x[:3].copy()
        shares = [sensor.blocking.share for sensor in self.engine.sensors if isinstance(sensor, Ranging)]
        self.caution = max(1.0, max(shares) / USUAL_BLOCKED)

    def merit(self) -> float:
        return self.score - self.handicap * self.caution

    def repeats(self, other: "Entrant") -> bool:
        return self.handicap == other.handicap and abs(wrap(self.yaw - other.yaw)) < ALIKE


class Contest:
    """The `leader` is the entrant that is shown. It has the Localizer's own `health`, and the `rivals` have spares.

    It is over when no rival is left, and then `undecided` if time ran out with both z axes still in the running.
    """

    shift: list[float]
    spread: list[float]
    undecided: bool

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
            others = kept[self.leader.seed is None :]  # one with no seed has not really found its heading
            if entrant.score > self.leader.merit() - HOPELESS and not any(map(entrant.repeats, others)):
                kept.append(entrant)
        self.rivals = kept[1:]
        self.take_consensus(kept)
        if now > self.began_at + LONGEST:
            self.undecided, self.rivals = len({each.handicap for each in kept}) > 1, []
            if self.spread[YAW_AXIS] > UNSETTLED:
                self.leader.engine.face(self.leader.yaw, UNKNOWN_ANGLE)
                self.leader.rewinder.forget()

    def promote(self, rival: Entrant) -> None:
        leader = self.leader
        rival.engine.motion.carry_on(leader.engine.motion)
        rival.rewinder.forget()
        rival.rewinder.health, leader.rewinder.health = leader.rewinder.health, rival.rewinder.health
        self.rivals[self.rivals.index(rival)], self.leader = leader, rival

    def take_consensus(self, entrants: list[Entrant]) -> None:
        """The `shift` from the leader to the entrants' mean position, and the `spread` of their positions and headings.

        A position is the same whichever way z points, so it can be had from an entrant that may not lead yet.
        """
        scores = np.array([each.score for each in entrants])
        weights = np.exp((scores - scores.max()) / TEMPER)
        weights /= weights.sum()
        offsets = np.array([each.position for each in entrants]) - self.leader.position
        shift, turns = weights @ offsets, wrapped(np.array([each.yaw for each in entrants]) - self.leader.yaw)
        self.shift, self.spread = shift.tolist(), [*weights @ (offsets - shift) ** 2, 0.0, 0.0, weights @ turns**2]

    def blend(self, estimate: Estimate) -> None:
        for axis in range(3):
            estimate.pose[axis] += self.shift[axis]
        for axis in range(AXES):
            estimate.covariance[(AXES + 1) * axis] += self.spread[axis]
