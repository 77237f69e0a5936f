"""Says when the pose is too uncertain to drive by."""

import math

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.estimate import DEAD_RECKONING, TRACKING, UNCERTAIN, Estimate
from kbf_localization.settings.schema import Settings

INDOORS = 1.0  # m; the robot may then be in the next aisle or doorway
OUTDOORS = 5.0  # m; a plain receiver under open sky is better than that
HEADING = 0.5  # rad; a path that is planned by it misses by half its length


class StddevLimits:
    """With no map the pose drifts by design, so only the limits that are given hold. Nor is there a default for the
    heading of a base that need not have one.
    """

    def __init__(self, settings: Settings, needs_heading: bool) -> None:
        usual = OUTDOORS if any(each.traits.geodetic for each in settings.sensors) else INDOORS
        mapped = settings.tied_to_map
        self.position = settings.max_position_stddev or (usual if mapped else math.inf)
        self.heading = settings.max_heading_stddev or (HEADING if mapped and needs_heading else math.inf)
        self.exceeded: tuple[str, float, float] | None = None  # by the last estimate

    def apply(self, estimate: Estimate) -> None:
        """The position's standard deviation is the largest along any level direction."""
        self.exceeded = None
        if estimate.status in (TRACKING, DEAD_RECKONING):
            covariance = estimate.covariance
            xx, xy, yy = covariance[0], covariance[1], covariance[7]
            position = 0.5 * (xx + yy) + math.hypot(0.5 * (xx - yy), xy)
            if position > self.position**2:
                self.exceeded, estimate.status = ("position", position**0.5, self.position), UNCERTAIN
            elif covariance[35] > self.heading**2:
                self.exceeded, estimate.status = ("heading", covariance[35] ** 0.5, self.heading), UNCERTAIN

    def findings(self) -> list[Diagnostic]:
        if self.exceeded is None:
            return []
        part, stddev, limit = self.exceeded
        return [diagnose(f"uncertain.{part}", "filter", stddev=stddev, limit=limit)]
