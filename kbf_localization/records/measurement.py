"""What a sensor reported at one moment, in its own frame and in SI units.

Every kind shares one layout, so that the decoder is a table; the registry names each kind's entries. One that was not
given is NaN. LINEAR has a velocity or an acceleration, ANGULAR rates, and ORIENTATION a quaternion x y z w.

`variances` has the same layout, with roll, pitch and yaw at ORIENTATION, and holds the message's own
figures as they came: the sensor models decide what zero, negative and huge entries mean.
"""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.math import NAN
from numpy.typing import ArrayLike

if not cython.compiled:  # compiled, these are the C constants of the .pxd
    LINEAR, ANGULAR, POSITION, ORIENTATION, ENTRIES = 0, 3, 6, 9, 13
    RANGE, BEARING = 0, 1

FIX_STATUS = 0


class Measurement:
    """`sensor` counts into `Settings.sensors`. `stamp` is the header's, NaN where there is none.

    `received` is on the driver's clock: the node's, or the bag's. `landmark` is None for a sighting that
    does not say which landmark it is of.
    """

    values: list[float]
    variances: list[float]
    judged: bool

    def __init__(self, sensor: int, stamp: float, received: float, landmark: str | None = None) -> None:
        self.sensor = sensor
        self.stamp = stamp
        self.received = received
        self.landmark = landmark
        self.packed: bytes | None = None  # the array; as bytes it is shared by copies, and needs no garbage collector
        for entry in range(ENTRIES):
            self.values[entry] = NAN
            self.variances[entry] = NAN

    @property
    def array(self) -> np.ndarray | None:
        """Any count of further numbers, such as a scan's. They can be replaced, but not changed."""
        return None if self.packed is None else np.frombuffer(self.packed)

    @array.setter
    def array(self, numbers: ArrayLike | None) -> None:
        self.packed = None if numbers is None else np.asarray(numbers, np.float64).tobytes()

    def copy(self) -> "Measurement":
        twin = Measurement.__new__(Measurement)
        twin.sensor, twin.stamp, twin.received, twin.landmark = self.sensor, self.stamp, self.received, self.landmark
        twin.packed = self.packed
        twin.values = self.values
        twin.variances = self.variances
        return twin

    def put(self, first: int, values: Sequence[float], variances: Sequence[float] = ()) -> "Measurement":
        """Fill entries from `first` on. Python sees `values` as a copy, so it writes through this."""
        if first < 0 or first + max(len(values), len(variances)) > ENTRIES:
            raise IndexError(f"a measurement has {ENTRIES} entries")
        for offset, value in enumerate(values):
            self.values[first + offset] = value
        for offset, variance in enumerate(variances):
            self.variances[first + offset] = variance
        return self
