"""The hypotheses of a base that has only an IMU and ranges: its heading, and whether the landmarks' z points down.

Both show only in how the IMU's accelerations fit the path, and a linear filter that starts far off settles on whatever
half fits. So once the base is shaken, each answer is tried, as in PX4's EKF-GSF yaw estimator.
"""

import math
from collections.abc import Iterator
from functools import partial

from kbf_localization.estimator.estimator import Estimator
from kbf_localization.process.alternative import Alternative

HEADINGS = 4
LIFETIME = 90.0  # s
UPSIDE_DOWN = math.log(1e-3)  # log odds that a map's z points down


def orientations(estimator: Estimator, doubts_z_axis: bool) -> Iterator[Alternative]:
    yaw, lacks_heading = estimator.motion.guess()[0][2], estimator.motion.lacks_heading()
    for turned_over in range(1 + doubts_z_axis):
        for k in range(HEADINGS if lacks_heading else turned_over):
            up = estimator.motion.up * (-1.0 if turned_over else 1.0)
            assume = partial(orient, yaw + math.tau * k / HEADINGS, up)
            yield Alternative(f"heading {k} {up}", UPSIDE_DOWN * turned_over, assume, LIFETIME, places=True)


def orient(yaw: float, up: float, estimator: Estimator) -> None:
    if estimator.doubts_z_axis and estimator.motion.up != up:
        estimator.motion.turn_over()
    estimator.face(yaw)
