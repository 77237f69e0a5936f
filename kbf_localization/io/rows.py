"""The lines of `estimate.csv` and `trajectory.tum`. Python's own number formatting would cost more than the filter."""

from typing import Any, BinaryIO

import cython
from cython.cimports.libc.math import fabs, floor, log10, pow

from kbf_localization.fusion.estimate import Estimate

if not cython.compiled:  # declared in the .pxd
    uint64_t = Any

COLUMNS = "t,x,y,z,roll,pitch,yaw,var_x,var_y,var_yaw,cov_x_y,cov_x_yaw,cov_y_yaw,status,vx,vy,vyaw"


class Line:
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
        if number >= 10 or width > 1:
            self.digits(number // 10, width - 1)
        self.put(ord("0") + number % 10)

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
        unit = 1
        for _ in range(decimals):
            unit *= 10
        whole = cython.cast(uint64_t, size)
        fraction = cython.cast(uint64_t, (size - whole) * unit + 0.5)
        if value < 0 and (whole or fraction):
            self.put(ord("-"))
        self.digits(whole + fraction // unit, 1)
        self.put(ord("."))
        self.digits(fraction % unit, decimals)
        self.put(self.separator)

    def scientific(self, value: float) -> None:
        """Ten significant digits, so that a narrow covariance stays positive definite."""
        if not 1e-300 < fabs(value) < 1e300:
            self.word(repr(value))
            return
        exponent = cython.cast(cython.int, floor(log10(fabs(value))))
        self.fixed(value / pow(10.0, exponent), 9)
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

    def __init__(self, csv: BinaryIO, tum: BinaryIO) -> None:
        self.write_csv, self.write_tum = csv.write, tum.write
        self.csv, self.tum = Line(","), Line(" ")
        self.write_csv(f"{COLUMNS}\n".encode())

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
        self.write_csv(self.csv.finish())
        self.write_tum(self.tum.finish())
