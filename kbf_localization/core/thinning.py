"""An evenly spaced sample of a stream of any length, in bounded memory."""

from typing import Generic, TypeVar

import numpy as np

from kbf_localization.core.arrays import Array

T = TypeVar("T")


def at_most(count: int, rows: Array) -> Array:
    """A copy of so many rows, evenly spaced."""
    return rows[np.linspace(0, len(rows), min(count, len(rows)), endpoint=False, dtype=int)]


class Thinned(Generic[T]):
    """Keeps every `stride`-th item, and doubles the stride when it holds `capacity` (an even number) of them.

    Ask `due()` once for each item of the stream, and `keep` the item if so: the others need never be built.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.items: list[T] = []
        self.stride = 1
        self.count = 0

    def due(self) -> bool:
        self.count += 1
        return (self.count - 1) % self.stride == 0

    def keep(self, item: T) -> None:
        self.items.append(item)
        if len(self.items) == self.capacity:
            del self.items[1::2]
            self.stride *= 2
