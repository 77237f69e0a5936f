"""How much of a heading the motion can show.

An error of heading acts only through a level vector: the base's velocity or its acceleration. Where that is lost in
its own noise, a filter that linearises about it learns a heading from nothing. So the Jacobian keeps only what can be
observed, as in Huang, Mourikis and Roumeliotis, Observability-Based Rules for Designing Consistent EKF SLAM Estimators
(2010).
"""

import math

import cython

from kbf_localization.core.ekf import Ekf
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import Model

if not cython.compiled:
    from kbf_localization.core.model import FIXED

SIGNIFICANT = 3.0**2  # squared standard deviations, beyond which a velocity is not noise
VAGUE_HEADING = (math.pi / 4.0) ** 2  # rad²; beyond it two standard deviations pass a right angle, and no tangent holds


def signal_share(state: Gaussian, first: int) -> float:
    """How much of the level vector in two states stands out from their doubt: the non-negative garrote."""
    square = state.mean[first] ** 2 + state.mean[first + 1] ** 2
    noise = SIGNIFICANT * 0.5 * (state.variance(first) + state.variance(first + 1))
    return 1.0 - noise / square if square > noise else 0.0


def linearize_with_heading(kalman: Ekf, model: Model, share: float) -> None:
    """Linearize a transition in which only this share of the heading's error acts on the other states."""
    heading, index = model.heading, model.index[model.heading]
    kalman.gather(model)
    model.index[heading] = index if share else FIXED
    kalman.linearize(model)
    model.index[heading] = index
    for output in range(model.outputs):
        model.jacobian[output * model.arity + heading] *= share
    model.jacobian[heading * model.arity + heading] += 1.0 - share
