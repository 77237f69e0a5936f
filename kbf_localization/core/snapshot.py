"""Saves and restores an estimator, so that it can be rewound."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy

from kbf_localization.core.arrays import Buffer, Doubles


class Snapshot(Buffer):
    """Whatever changes over time lists itself once, as `self.x = snapshot.number(self.x)`.

    The same line saves while the snapshot records and restores while it plays, so the two cannot drift apart.
    """

    playing: bool

    def __init__(self) -> None:
        super().__init__()
        self.constants: list[Any] = []

    def record(self) -> None:
        if self.constants:
            self.constants = []
        self.playing = False
        self.length = 0

    def play(self) -> None:
        self.playing = True
        self.length = 0

    def number(self, value: float) -> float:
        if not self.playing:
            if self.length == self.capacity:
                self.reserve(1)
            self.data[self.length] = value
        self.length += 1
        return self.data[self.length - 1]

    def count(self, value: int) -> int:
        return cython.cast(cython.Py_ssize_t, self.number(value))

    def flag(self, value: bool) -> bool:
        return self.number(value) != 0.0

    def constant(self, value: Any) -> Any:
        """An object that is never changed, only replaced."""
        position = self.count(len(self.constants))
        if not self.playing:
            self.constants.append(value)
        return self.constants[position]

    def numbers(self, values: Doubles, count: int) -> None:
        size = count * cython.sizeof(cython.double)
        if self.playing:
            memcpy(values, cython.address(self.data[self.length]), size)
        else:
            self.reserve(count)
            memcpy(cython.address(self.data[self.length]), values, size)
        self.length += count
