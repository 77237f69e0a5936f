"""Where a planar base's x, y and yaw stand among the six axes: x, y, z, roll, pitch and yaw."""

import numpy as np

PLANAR_AXES = np.array([0, 1, 5])
PLANAR_BLOCK = np.ix_(PLANAR_AXES, PLANAR_AXES)  # of a 6 × 6 covariance
HELD_VARIANCE = 1e-6  # reported on the other three, which a planar base cannot move along
