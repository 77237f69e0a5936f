"""The TF tree as it stood at a moment in the last few seconds."""

import math
from bisect import bisect_left, insort
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from kbf_localization.core.poses import interpolate
from kbf_localization.core.se3 import Transform
from kbf_localization.io.tf.static_tree import StaticTree

STATIC = math.inf  # the stamp of a link that always holds
MEMORY = 10.0  # s, as in tf2
MAX_SAMPLES = 10_000
EXACT = 1e-6  # s

by_stamp = attrgetter("stamp")


class Sample(NamedTuple):
    stamp: float
    parent: str
    pose: Sequence[float]  # x y z qx qy qz qw


class MovingTree:
    def __init__(self) -> None:
        self._links: dict[str, list[Sample]] = {}

    def add(self, child: str, sample: Sample) -> None:
        history = self._links.setdefault(child.lstrip("/"), [])
        if history and not abs(sample.stamp - history[-1].stamp) < MEMORY:  # static, or the clock has jumped
            history.clear()
        insort(history, sample, key=by_stamp)
        del history[: max(bisect_left(history, sample.stamp - MEMORY, key=by_stamp), len(history) - MAX_SAMPLES)]

    def lookup(self, target: str, source: str, stamp: float) -> Transform | None:
        """target_T_source, or None unless every moving link between them is known on both sides of the stamp."""
        tree, visited = StaticTree(), set()
        for frame in target.lstrip("/"), source.lstrip("/"):
            while frame not in visited and (link := _sample_at(self._links.get(frame, []), stamp)):
                visited.add(frame)
                tree.add(link.parent, frame, link.pose)
                frame = link.parent.lstrip("/")
        return tree.lookup(target, source)


def _sample_at(history: list[Sample], stamp: float) -> Sample | None:
    index = bisect_left(history, stamp - EXACT, key=by_stamp)
    if index == len(history):
        return None
    after = history[index]
    if after.stamp == STATIC or after.stamp <= stamp + EXACT:
        return after
    if index == 0 or (before := history[index - 1]).parent != after.parent:
        return None
    share = (stamp - before.stamp) / (after.stamp - before.stamp)
    return Sample(stamp, after.parent, interpolate(before.pose, after.pose, share))
