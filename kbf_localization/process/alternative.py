"""Another story that would explain the measurements, for the bank of hypotheses to try."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from kbf_localization.records.diagnostics import Diagnostic

LIVE = 0.01  # probability from which a story is within three standard deviations of what is published


def covering_share(weight: float) -> float:
    """How much of its squared distance a rival of this probability adds to the published covariance."""
    return max(weight, min(weight / LIVE, 1.0) / 3.0**2)


class Alternative(NamedTuple):
    """`assume(estimator)` makes a copy of the estimator believe it. It must depend on nothing else, since a rewind or
    the smoother may call it again. `log_odds` are against the present story, given all that has been measured.

    A leader starts no second rival with the same `label` while one is alive. It is dropped after `lifetime` seconds if
    nothing has settled it. `doubt` is reported for as long as both stories are likely. One that `places` the base
    gives it a new pose, and does not change how the sensors are treated.
    """

    label: str
    log_odds: float
    assume: Callable[[Any], None]
    lifetime: float = math.inf
    doubt: Diagnostic | None = None
    places: bool = False


class Choice(NamedTuple):
    """An alternative that was assumed just after the measurement at `stamp`."""

    stamp: float
    alternative: Alternative
