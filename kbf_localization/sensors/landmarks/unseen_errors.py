"""What a range sensor adds to the published covariance, for the errors that no innovation shows."""

import cython

from kbf_localization.records.estimate import Estimate
from kbf_localization.sensors.landmarks.base import RangeBearingSensor

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.models.measurement.range_bearing import LAG, SCALE
    from kbf_localization.process.base import AXES

ONE_SCAN = 0.01  # s
# How much of each learned error is taken to have a twin that no residual shows. Set for honest ellipses on real logs.
UNSEEN_DRIFT, UNSEEN_BEARING_DRIFT, UNSEEN_LAG, UNSEEN_SCALE = 0.1, 0.5, 0.15, 2e-3
USUAL_SCALE_ERROR = 0.02  # a larger one suggests that the ranges are not quite linear either


def add_unseen_errors(sensor: RangeBearingSensor, typical_square: float, estimate: Estimate) -> None:
    """Errors that move all landmarks alike leave no residual. They are taken to be in step with those that do.

    There is one such allowance, however many range sensors there are, and each has its share in it.
    """
    share = sensor.slots.share()
    factor = max(1.0, sensor.misfit_factor - 0.1) ** share  # tails that are heavier than the model's
    for i in range(AXES - sensor.heading_is_vague()):
        for j in range(AXES):
            estimate.covariance[AXES * i + j] *= factor
            estimate.covariance[AXES * j + i] *= factor
    variance = 0.0
    if sensor.learn:
        variance = UNSEEN_DRIFT * sensor.ranges.drift.level
        scale_error = max(abs(sensor.state.mean[sensor.ranges.model.index[SCALE]] - 1.0) - USUAL_SCALE_ERROR, 0.0)
        variance += UNSEEN_SCALE * scale_error**2 * typical_square
    if sensor.learn and sensor.has_bearings:  # one landmark can fix the pose, and only the rest of its scan check it
        relative = UNSEEN_BEARING_DRIFT * sensor.bearings.drift.level + sensor.proportional.level
        variance += relative * typical_square / max(len(sensor.slots.seen_since(sensor.heard_at - ONE_SCAN)), 1)
    if not sensor.has_bearings and sensor.heading_is_vague():
        variance += 0.5 * (sensor.offset[0] ** 2 + sensor.offset[1] ** 2)
    remoteness = max(typical_square / sensor.extent**2 - 2.0, 0.0)  # far from the map, the biases are held
    variance += 0.5 * sensor.ranges.bias_variance * remoteness
    estimate.covariance[0] += share * variance
    estimate.covariance[AXES + 1] += share * variance
    lag = sensor.ranges.model.index[LAG]
    if lag != FIXED:  # two clocks disagree, and either could be the wrong one
        rates = cython.address(sensor.ranges.model.rates[0])
        variance = share * UNSEEN_LAG * sensor.state.mean[lag] ** 2
        for i in range(AXES):
            for j in range(AXES):
                estimate.covariance[AXES * i + j] += variance * rates[i] * rates[j]
