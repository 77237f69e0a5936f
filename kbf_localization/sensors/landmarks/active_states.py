"""States for the landmarks recently seen, so that the filter's cost does not grow with the map."""

from collections import deque

import cython
from cython.cimports.libc.math import INFINITY, NAN, log

from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.sensors.landmarks.health import LandmarkHealth

if not cython.compiled:
    from kbf_localization.core.model import FIXED

USUAL_SLOTS = 8
MOST_SLOTS = 32
CHANCE_FIT = log(0.2)  # log chance that a range fits a wrong pose
MOVED = 0.005  # chance that a landmark has moved
STALE_AFTER = 20.0  # s


class Slot:
    """One landmark's own error: from state `first` on, a bias and a drift for range, then for bearing.

    Its x and y follow, in a map whose landmarks have a `stddev`.
    """

    landmark: int
    first: int
    seen_at: float
    seen_from: float
    innovation: float

    def __init__(self) -> None:
        self.health = LandmarkHealth()

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.health.save_or_restore(snapshot)
        self.landmark = snapshot.count(self.landmark)
        self.first = snapshot.count(self.first)
        self.seen_at = snapshot.number(self.seen_at)
        self.innovation = snapshot.number(self.innovation)
        self.seen_from = snapshot.number(self.seen_from)


class ActiveLandmarkStates:
    """A landmark that gives up its slot leaves its bias in the `archive`, and finds it there when it returns."""

    count: int
    filed: int

    def __init__(self, state: Gaussian, width: int, located: bool, bias_variance: float) -> None:
        self.state = state
        self.width, self.located = width, located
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
            slot.first = self.state.size if self.width or self.located else FIXED
            self.state.resize(self.state.size + self.width + 2 * self.located)
        slot.landmark, slot.seen_at, slot.innovation = landmark, -INFINITY, NAN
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

    def odds_against_pose(self, since: float, nlos_share: float, within: float) -> float:
        """Log odds that the pose is wrong, rather than each landmark that was seen lately and has not fitted it for
        an exposure `within` this.
        """
        odds = 0.0
        for slots in self.peers:
            for k in range(slots.count):
                slot = slots.slots[k]
                if slot.seen_at >= since and slot.health.faulty_for < within:
                    health = slot.health
                    rarity = -log(nlos_share if health.offset() > 0.0 else MOVED) * (health.faulty_for > 0.0)
                    odds += health.healthy * CHANCE_FIT + (1.0 - health.healthy) * rarity
        return odds

    def healthy_beside(self, suspect: Slot, since: float) -> float:
        """How many other landmarks were seen lately, and fit the pose."""
        return sum([slot.health.healthy for slot in self.seen_since(since) if slot is not suspect])

    def forget(self) -> None:
        for k in range(self.count if self.width else 0):
            slot = self.slots[k]
            self.state.reset(slot.first, 0.0, self.bias_variance)

    def reset(self) -> None:
        """What was held against the landmarks was the fault of the pose."""
        for slot in self.slots:
            slot.health.clear()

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
