"""The lines of `estimate.csv` and `trajectory.tum`. Python's own number formatting would cost more than the filter."""

from typing import Any, BinaryIO

import cython
from cython.cimports.libc.math import fabs, floor, log10, pow
from cython.cimports.libc.string import memcpy

from kbf_localization.records.estimate import Estimate

if not cython.compiled:  # declared in the .pxd
    uint64_t = Any

COLUMNS = "t,x,y,z,roll,pitch,yaw,var_x,var_y,var_yaw,cov_x_y,cov_x_yaw,cov_y_yaw,status,vx,vy,vyaw"
SPATIAL_COLUMNS = ",var_z,var_roll,var_pitch"
PAIRS = "".join([f"{pair:02}" for pair in range(100)]).encode()
UNITS = [10**power for power in range(16)]
WIDEST = 301  # the largest exponent that is looked up
TENS = [pow(10.0, power) for power in range(-WIDEST, WIDEST + 1)]


class LineBuffer:
    """Each value is followed by the separator. None takes more than 32 of the line's 2048 bytes."""

    text: Any
    length: int

    def __init__(self, separator: str) -> None:
        self.separator = ord(separator)

    def put(self, character: int) -> None:
        self.text[self.length] = character
        self.length += 1

    def digits(self, number: int, width: int) -> None:
        """At least `width` digits."""
        while number >= UNITS[width]:
            width += 1
        start = cython.address(self.text[self.length])
        self.length += width
        while width > 1:
            width -= 2
            memcpy(start + width, cython.cast(cython.p_char, PAIRS) + 2 * (number % 100), 2)
            number //= 100
        if width:
            start[0] = ord("0") + number

    def word(self, word: str) -> None:
        encoded = word.encode()[:31]
        for character in encoded:
            self.put(character)
        self.put(self.separator)

    def fixed(self, value: float, decimals: int) -> None:
        size = fabs(value)
        if not size < 1e15:
            self.word(repr(value))
            return
        whole = cython.cast(uint64_t, size)
        fraction = cython.cast(uint64_t, (size - whole) * UNITS[decimals] + 0.5)
        if fraction == UNITS[decimals]:
            whole, fraction = whole + 1, 0
        if value < 0 and (whole or fraction):
            self.put(ord("-"))
        self.digits(whole, 1)
        self.put(ord("."))
        self.digits(fraction, decimals)
        self.put(self.separator)

    def scientific(self, value: float) -> None:
        """Ten significant digits, so that a narrow covariance stays positive definite."""
        if not 1e-300 < fabs(value) < 1e300:
            self.word(repr(value))
            return
        exponent = cython.cast(cython.int, floor(log10(fabs(value))))
        self.fixed(value / TENS[WIDEST + exponent], 9)
        self.text[self.length - 1] = ord("e")
        if exponent < 0:
            self.put(ord("-"))
        self.digits(abs(exponent), 2)
        self.put(self.separator)

    def finish(self) -> bytes:
        self.text[self.length - 1] = ord("\n")
        line = self.text[: self.length]
        self.length = 0
        return line


class RowWriter:
    """Times are written to the microsecond, lengths to the micrometre and angles to the nanoradian."""

    def __init__(self, csv: BinaryIO, tum: BinaryIO, spatial: bool = False) -> None:
        self.spatial = spatial
        self.write_csv, self.write_tum = csv.write, tum.write
        self.csv, self.tum = LineBuffer(","), LineBuffer(" ")
        self.write_csv(f"{COLUMNS}{SPATIAL_COLUMNS * spatial}\n".encode())

    def write(self, estimate: Estimate) -> None:
        self.csv.fixed(estimate.stamp, 6)
        self.tum.fixed(estimate.stamp, 6)
        for axis in range(3):
            self.csv.fixed(estimate.pose[axis], 6)
            self.tum.fixed(estimate.pose[axis], 6)
        for axis in range(3):
            self.csv.fixed(estimate.angles[axis], 9)
        for axis in range(3, 7):
            self.tum.fixed(estimate.pose[axis], 9)
        self.csv.scientific(estimate.covariance[0 * 6 + 0])
        self.csv.scientific(estimate.covariance[1 * 6 + 1])
        self.csv.scientific(estimate.covariance[5 * 6 + 5])
        self.csv.scientific(estimate.covariance[0 * 6 + 1])
        self.csv.scientific(estimate.covariance[0 * 6 + 5])
        self.csv.scientific(estimate.covariance[1 * 6 + 5])
        self.csv.word(estimate.status)
        self.csv.fixed(estimate.twist[0], 6)
        self.csv.fixed(estimate.twist[1], 6)
        self.csv.fixed(estimate.twist[5], 6)
        if self.spatial:
            for axis in range(2, 5):
                self.csv.scientific(estimate.covariance[axis * 6 + axis])
        self.write_csv(self.csv.finish())
        self.write_tum(self.tum.finish())
