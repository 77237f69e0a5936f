"""The range-error model as a loss for least squares."""

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.robust import student_weight
from kbf_localization.maps.multilateration import Loss
from kbf_localization.models.measurement.nlos_density import USUAL_SHARE, densities

BLOCKED_SPREAD = 10.0  # m; a blocked range is about 1 m long, but a hundred in a row are so alike


def nlos_loss(blocked: Array | float = 0.0) -> Loss:
    """The range-error model, where each path is known to be `blocked` with some chance, and any other may be too.

    A likely excess counts as noise, since a fit would bend to a stretch of doubtful ranges at any fair weight.
    """

    def cost(residuals: Array, variances: Array) -> Array:
        clear, excess = densities(residuals, variances)
        rough = densities(residuals, BLOCKED_SPREAD**2)[0]
        return -(1.0 - blocked) * np.log(clear + USUAL_SHARE * excess) - blocked * np.log(rough)

    def weight(residuals: Array, variances: Array) -> Array:
        widened = variances + (blocked**2 * BLOCKED_SPREAD) ** 2
        clear, excess = densities(residuals, widened)
        return clear / (clear + USUAL_SHARE * excess) * student_weight(residuals**2 / widened) * variances / widened

    return Loss(cost, weight)
