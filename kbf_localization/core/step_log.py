"""A log of the linear steps that a Kalman filter took, to be read backwards."""

import cython
from cython.cimports.libc.string import memcpy, memmove

from kbf_localization.core.arrays import Buffer, Doubles
from kbf_localization.core.model import SparseJacobian

if not cython.compiled:
    TRANSITION, SCALING, UPDATE, STATE_NOISE, MEASUREMENT_NOISE = range(5)


class StepLog(Buffer):
    """Each record ends with its length and its kind. A row is its entry count, then column and weight in turn.

    TRANSITION          number of rows, then each row's target and the row
    SCALING             state, factor
    UPDATE              innovation, its variance, the share of that which it should show, size, P Hᵀ, the row H
    STATE_NOISE         source, variance, state
    MEASUREMENT_NOISE   source, variance: a part of the noise of the UPDATE that follows

    Positions count from the first record ever written, so that they outlast `discard_before`.
    """

    discarded: int

    def end(self) -> int:
        return self.discarded + self.length

    def discard_before(self, position: int) -> None:
        stale = position - self.discarded
        if stale > self.length // 4:
            self.length -= stale
            memmove(self.data, cython.address(self.data[stale]), self.length * cython.sizeof(cython.double))
            self.discarded = position

    def append(self, kind: int, length: int) -> Doubles:
        """Add a record and return its body, to be filled."""
        if self.length + length + 2 > self.capacity:
            self.reserve(length + 2)
        body = cython.address(self.data[self.length])
        body[length] = length
        body[length + 1] = kind
        self.length += length + 2
        return body

    def transition(self, rows: SparseJacobian) -> None:
        body = self.append(TRANSITION, 1 + 2 * rows.count + 2 * rows.start[rows.count])
        body[0] = rows.count
        at = 1
        for row in range(rows.count):
            body[at] = rows.target[row]
            at = write_row(body, at + 1, rows, row)

    def scaling(self, state: int, factor: float) -> None:
        body = self.append(SCALING, 2)
        body[0] = state
        body[1] = factor

    def update(
        self, rows: SparseJacobian, cross: Doubles, size: int, innovation: float, variance: float, evidence: float
    ) -> None:
        body = self.append(UPDATE, 5 + size + 2 * rows.start[1])
        body[0] = innovation
        body[1] = variance
        body[2] = evidence
        body[3] = size
        memcpy(cython.address(body[4]), cross, size * cython.sizeof(cython.double))
        write_row(body, 4 + size, rows, 0)

    def noise(self, kind: int, source: int, variance: float, state: int) -> None:
        body = self.append(kind, 3)
        body[0] = source
        body[1] = variance
        body[2] = state


def write_row(body: Doubles, at: int, rows: SparseJacobian, row: int) -> int:
    body[at] = rows.start[row + 1] - rows.start[row]
    for entry in range(rows.start[row], rows.start[row + 1]):
        body[at + 1] = rows.column[entry]
        body[at + 2] = rows.weight[entry]
        at += 2
    return at + 1
