"""What a sensor reported at one moment, in its own frame and in SI units.

Every kind shares one layout, so that the decoder is a table. An entry that was not given is NaN.

    kind       LINEAR (3)      ANGULAR (3)   POSITION (3)       ORIENTATION (x y z w)
    imu        acceleration    rates                            orientation
    odometry   velocity        rates         position           orientation
    range      RANGE, BEARING                or the point seen
    twist      velocity        rates                            (and a command likewise)
    pose                                     position           orientation
    gnss       FIX_STATUS                    latitude and longitude in degrees, altitude
    truth                                    position           orientation

`variances` has the same layout, with roll, pitch and yaw at ORIENTATION, and holds the message's own
figures as they came: the sensor models decide what zero, negative and huge entries mean.
"""

from collections.abc import Sequence

import cython
from cython.cimports.libc.math import NAN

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
        for entry in range(ENTRIES):
            self.values[entry] = NAN
            self.variances[entry] = NAN

    def copy(self) -> "Measurement":
        twin = Measurement.__new__(Measurement)
        twin.sensor, twin.stamp, twin.received, twin.landmark = self.sensor, self.stamp, self.received, self.landmark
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
