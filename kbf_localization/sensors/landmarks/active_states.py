"""States for the landmarks recently seen, so that the filter's cost does not grow with the map."""

from collections import deque

import cython
from cython.cimports.libc.math import INFINITY

from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.sensors.landmarks.health import LandmarkHealth

if not cython.compiled:
    from kbf_localization.core.model import FIXED

USUAL_SLOTS = 8
MOST_SLOTS = 32
USUAL_BURST = 3.0  # s; now and then every path is blocked at once, but seldom for longer than this
STALE_AFTER = 20.0  # s


class Slot:
    """One landmark's own error: from state `first` on, a bias and a drift for range, and then for bearing."""

    landmark: int
    first: int
    seen_at: float
    seen_from: float
    p_nlos: float

    def __init__(self) -> None:
        self.health = LandmarkHealth()

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.health.save_or_restore(snapshot)
        self.landmark = snapshot.count(self.landmark)
        self.first = snapshot.count(self.first)
        self.seen_at = snapshot.number(self.seen_at)
        self.seen_from = snapshot.number(self.seen_from)
        self.p_nlos = snapshot.number(self.p_nlos)


class ActiveLandmarkStates:
    """A landmark that gives up its slot leaves its bias in the `archive`, and finds it there when it returns."""

    count: int
    filed: int

    def __init__(self, state: Gaussian, width: int, bias_variance: float) -> None:
        self.state = state
        self.width = width
        self.peers = [self]
        self.bias_variance = bias_variance
        self.slots = [Slot() for _ in range(MOST_SLOTS)]
        self.archive: dict[int, tuple[float, float]] = {}
        self.overwritten: deque[tuple[int, tuple[float, float]]] = deque(maxlen=1 << 14)  # for a rewind to put back

    def find(self, landmark: int) -> Slot | None:
        for k in range(self.count):
            slot = self.slots[k]
            if slot.landmark == landmark:
                return slot
        return None

    def admit(self, landmark: int, now: float) -> Slot:
        stalest = self.slots[0]
        for k in range(self.count):
            slot = self.slots[k]
            if slot.seen_at < stalest.seen_at:
                stalest = slot
        if self.count == MOST_SLOTS or (self.count >= USUAL_SLOTS and now - stalest.seen_at > STALE_AFTER):
            slot = stalest
            self.file_away(slot)
        else:
            slot = self.slots[self.count]
            self.count += 1
            slot.first = self.state.size if self.width else FIXED
            self.state.resize(self.state.size + self.width)
        slot.landmark, slot.seen_at, slot.p_nlos = landmark, -INFINITY, 0.0
        slot.health.clear()
        if self.width:
            mean, variance = self.archived(landmark)
            self.state.reset(slot.first, mean, variance)
        return slot

    def seen_since(self, since: float) -> list[Slot]:
        """Those of all the range sensors in the `peers`."""
        seen = []
        for slots in self.peers:
            for k in range(slots.count):
                slot = slots.slots[k]
                if slot.seen_at >= since:
                    seen.append(slot)
        return seen

    def share(self) -> float:
        """An equal one among the range sensors that have seen a landmark."""
        seeing = 0
        for slots in self.peers:
            seeing += slots.count > 0
        return (self.count > 0) / cython.cast(cython.double, seeing) if seeing else 1.0 / len(self.peers)

    def at_odds(self, since: float, now: float) -> bool:
        """Whether more of the landmarks seen lately disagree with the pose than blocked paths would explain."""
        seen = off = too_short = outlasting = lasting = 0
        for slot in self.seen_since(since):
            seen += 1
            if slot.health.misfits >= 2:
                off += 1
                outlasting += now - slot.health.fitted_at > USUAL_BURST
                lasting += slot.health.lasting(now)
                too_short += slot.health.too_short
        return too_short >= 2 or (
            off >= 2 and 2 * off > seen and (too_short > 0 or outlasting == seen or 2 * lasting > seen)
        )

    def consensus(self, suspect: Slot, since: float, share: float) -> bool:
        """Whether at least two other landmarks, and this share of those seen lately, fit the pose."""
        others = fitting = 0
        for slot in self.seen_since(since):
            if slot is not suspect:
                others += 1
                fitting += slot.health.misfits == 0
        return fitting >= 2 and fitting >= share * others

    def forget(self) -> None:
        for k in range(self.count if self.width else 0):
            slot = self.slots[k]
            self.state.reset(slot.first, 0.0, self.bias_variance)

    def reset(self) -> None:
        """What was held against the landmarks was the fault of the pose."""
        for slot in self.slots:
            slot.p_nlos = 0.0
            slot.health.reset()

    def bias(self, landmark: int) -> tuple[float, float]:
        """The mean and variance of a landmark's range bias."""
        slot = self.find(landmark)
        if slot is None or not self.width:
            return self.archived(landmark)
        return self.state.mean[slot.first], self.state.variance(slot.first)

    def archived(self, landmark: int) -> tuple[float, float]:
        return self.archive.get(landmark) or (0.0, self.bias_variance)

    def file_away(self, slot: Slot) -> None:
        if self.width:
            self.overwritten.append((slot.landmark, self.archived(slot.landmark)))
            self.archive[slot.landmark] = self.bias(slot.landmark)
            self.filed += 1

    def biases(self) -> dict[int, tuple[float, float]]:
        """The mean and variance of the bias of each landmark seen so far."""
        biases = dict(self.archive)
        for k in range(self.count if self.width else 0):
            slot = self.slots[k]
            biases[slot.landmark] = self.bias(slot.landmark)
        return biases

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.count = snapshot.count(self.count)
        for k in range(self.count):
            slot = self.slots[k]
            slot.save_or_restore(snapshot)
        filed = snapshot.count(self.filed)
        while self.filed > filed and self.overwritten:
            landmark, bias = self.overwritten.pop()
            self.archive[landmark] = bias
            self.filed -= 1
        self.filed = filed
