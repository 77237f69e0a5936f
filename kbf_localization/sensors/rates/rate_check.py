"""Tells the ways in which a driver spoils a rate from a fault of the reference that it is compared with."""

import cython
from cython.cimports.libc.math import hypot

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.sensors.faults import FaultMode, FaultModel

if not cython.compiled:
    REVERSED, TOO_LARGE, TOO_SMALL, UNSIGNED, OUTER_FRAME, FROZEN, UNEXPLAINED, SOUND = range(8)

LEAST_RATE = 3.0  # times the floor; slower rates are mostly noise, which would pass for wrong units
SHARE = 0.1  # of themselves, by which two healthy means may differ
FASTEST = 30.0  # m/s or rad/s; a reference that is faster has the wrong units itself
FROM_THE_START = 3e-3  # probability of each fault, which is a driver's bug
ONSET, RECOVERY = 1e-7, 1e-4  # per s, since such a bug seldom comes or goes
UPSET_ONSET, UPSET_RECOVERY = 0.01, 0.5  # per s, of a disagreement that is none of them
UNIT_ERROR = (0.86, 0.1)  # 1 − 1/k with its spread, for factors k from 3.6 (km/h) to 1000 (mm/s)
SURE = 0.9  # probability at which a fault is declared, or withdrawn


class RateCheck(FaultModel):
    """Weighs the first `kinds` of fault, each by its signature, against a disagreement that is `UNEXPLAINED`.

    `fault` is the one that has been declared, or `SOUND`. `gap` is the travel by which the two have parted since the
    fault began to look likely. A reference that is `unsteady`, as when it jumps, is a poor witness.
    """

    before: list[float]

    def __init__(self, kinds: int) -> None:
        sizes = [(2.0, 0.0), UNIT_ERROR, UNIT_ERROR, (1.0, 0.0), (1.0, 0.0), (1.0, 0.0)][:kinds]
        modes = [FaultMode(ONSET, RECOVERY, size, spread, 0.0) for size, spread in sizes]
        super().__init__([*modes, FaultMode(UPSET_ONSET, UPSET_RECOVERY, 0.0, 1.0, 0.0)])
        for mode in modes:
            mode.chance = FROM_THE_START
        self.kinds, self.fault = kinds, SOUND
        self.unsteady, self.gap, self.chance = 0.0, 0.0, kinds * FROM_THE_START

    def compare(
        self, reported: Doubles, reference: Doubles, outer: Doubles, span: float, floor: float, repeated: bool
    ) -> bool:
        """Takes the means over `span` of three axes. `outer` is the reference in the frame that the base moves in, and
        a `repeated` rate never changed. Healthy ones differ by the `floor`. True if a fault has just been declared.
        """
        signatures = cython.declare(cython.double[6])
        change = size = told_size = gap = 0.0
        for i in range(3):
            change += (reference[i] - self.before[i]) ** 2
            size += reference[i] ** 2
            told_size += reported[i] ** 2
            gap += (reported[i] - reference[i]) ** 2
            self.before[i] = reference[i]
        self.unsteady = 0.5 * (self.unsteady + min(change, FASTEST * FASTEST))
        moving = max(size, told_size) > (LEAST_RATE * floor) ** 2
        upset = self.modes[self.kinds]
        credible = upset.chance * upset.age * UPSET_RECOVERY < 1.0  # one that is always wrong fits a fault by chance
        for k in range(self.kinds):
            mode = self.modes[k]
            mode.onset, mode.chance = ONSET * credible, mode.chance * (repeated or k != FROZEN)
        self.predict(min(span, 1.0 / UPSET_RECOVERY))
        for i in range(3):
            told, true = reported[i], reference[i]
            if moving and (told != 0.0 or true != 0.0):
                signatures[REVERSED], signatures[TOO_LARGE] = -true, told
                signatures[TOO_SMALL], signatures[UNSIGNED] = -true * (size < FASTEST * FASTEST), abs(true) - true
                signatures[OUTER_FRAME], signatures[FROZEN] = outer[i] - true, (told - true) * repeated
                for k in range(self.kinds + 1):
                    mode = self.modes[k]
                    mode.mean, mode.variance = mode.size, mode.spread**2  # if learned, it would shrink to no fault
                    mode.signature = signatures[k] if k < self.kinds else hypot(told, true)
                self.weigh(told - true, floor * floor + SHARE * SHARE * size + self.unsteady)
        return self.decide(gap**0.5 * span)

    def decide(self, gap: float) -> bool:
        chance, most, likeliest, sound = 0.0, 0.0, SOUND, self.fault == SOUND
        for k in range(self.kinds):
            mode = self.modes[k]
            chance += mode.chance
            if mode.chance > most:
                most, likeliest = mode.chance, k
        self.gap, self.chance = gap + self.gap * (chance > self.chance), chance
        if chance > SURE:
            self.fault = likeliest
        elif chance < 1.0 - SURE:
            self.fault = SOUND
        return sound and self.fault != SOUND

    def save_or_restore(self, snapshot: Snapshot) -> None:
        FaultModel.save_or_restore(self, snapshot)
        snapshot.numbers(self.before, 3)
        self.unsteady = snapshot.number(self.unsteady)
        self.gap = snapshot.number(self.gap)
        self.chance = snapshot.number(self.chance)
        self.fault = snapshot.count(self.fault)
