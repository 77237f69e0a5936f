"""The hypotheses of a base that has only an IMU and positions or ranges: its heading, and whether z points down.

Both show only in how the IMU's accelerations fit the path, and a linear filter that starts far off settles on whatever
half fits. So once the base is shaken, each answer is tried, as in PX4's EKF-GSF yaw estimator.
"""

import math
from functools import partial

from kbf_localization.estimator.estimator import Estimator
from kbf_localization.process.alternative import Alternative
from kbf_localization.process.base import ProcessModel

LABEL = "heading"
HEADINGS = 4  # the fewest that leave each within the reach of a tangent
LIFETIME = 90.0  # s, which bounds the CPU of a base that is bumped and then stays parked
UPSIDE_DOWN = math.log(1e-3)  # log odds that a map's z points the other way than was thought


def headings(motion: ProcessModel, up: float) -> list[Alternative]:
    """Evenly spaced guesses, the first of which is the present one."""
    yaw, log_odds = motion.guess()[0][2], UPSIDE_DOWN * (up != motion.up)
    return [
        Alternative(f"{LABEL} {k} {up}", log_odds, partial(face, yaw + math.tau * k / HEADINGS, up), LIFETIME)
        for k in range(HEADINGS)
    ]


def face(yaw: float, up: float, estimator: Estimator) -> None:
    """The smoother, which assumes this again, may have been given the z axis and the heading from the start."""
    motion = estimator.motion
    if estimator.doubts_z_axis or (motion.lacks_heading() and motion.up == up):
        motion.face(yaw, (math.tau / HEADINGS) ** 2 / 12.0, up)  # the variance of an even spread over its sector
