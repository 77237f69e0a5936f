"""What is believed of a calibration term before a drive. The filters and the survey both start from these."""

from typing import NamedTuple


class Prior(NamedTuple):
    """A Gaussian, whose value then takes a random `walk` of so much per √s."""

    mean: float
    stddev: float
    walk: float = 0.0


# Of the odometry that drives a planar base, in the order of `ConstantTwist2D`'s arguments.
MOTION_PRIORS = {
    "speed_scale": Prior(1.0, 0.05, 1e-4),
    "yaw_rate_scale": Prior(1.0, 0.05, 1e-4),
    "travel_angle": Prior(0.0, 0.01, 1e-5),
    "veer": Prior(0.0, 0.01, 1e-5),
    "yaw_rate_bias": Prior(0.0, 0.005, 1e-5),
    "speed_bias": Prior(0.0, 0.01),
}
# Only bearings can tell the travel angle from the heading. Without them the wheels are what defines forward.
SIGHTED_TRAVEL_ANGLE = MOTION_PRIORS["travel_angle"]._replace(stddev=0.05)
# Of a sensor of ranges and bearings, in the order of `RangeBearingModel`'s arguments.
RANGE_PRIORS = {
    "lag": Prior(0.0, 0.05, 1e-3),
    "range_scale": Prior(1.0, 0.04),
    "depth": Prior(0.0, 0.5),
    "range_bias": Prior(0.0, 0.15, 1e-4),
    "bearing_bias": Prior(0.0, 0.007),
}
# Of a camera that was calibrated once: the errors of its focal length and of its principal point.
LENS_PRIORS = {"bearing_scale": Prior(1.0, 0.015), "bearing_skew": Prior(0.0, 0.05)}
PRIORS = MOTION_PRIORS | RANGE_PRIORS | LENS_PRIORS
USUAL_HEIGHT = 0.5  # m above the floor, of a spatial base that has yet to find its own
