"""What the plots need of a run, in memory that does not grow with its length."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.thinning import Thinned, at_most
from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import SensorDiagnostics
from kbf_localization.records.estimate import Estimate

AXES = ("x", "y", "z", "tilt_x", "tilt_y", "yaw")  # along the map's axes, and about them
ESTIMATE_COLUMNS = ("t", "x", "y", "z", "cov_x_y", *(f"var_{axis}" for axis in AXES))
TRUTH_COLUMNS = ("t", "x", "y", "z", *(f"error_{axis}" for axis in AXES), "nees")
CLOUD_GAPS = (0.0, 0.5, 1.0, 1.5, 3.0, 6.0)  # s from one snapshot of the particles to the next, at least
CLOUD_SIZE = 300


class Totals(NamedTuple):
    """A sensor's running totals. The difference of any two covers all that happened between them."""

    t: float
    fused: int
    dropped: int
    residuals: int
    squares: float


class History:
    """Times are the estimate's stamps, less the first; after a jump back in time they carry on from where they were."""

    def __init__(self, landmarks: Landmarks, spatial: bool = False) -> None:
        self.spatial = spatial
        self.landmarks = landmarks
        self.statuses: list[tuple[float, str]] = []  # when each began
        self.clouds: list[tuple[float, Array]] = []
        self.now = 0.0
        self._origin: float | None = None
        self._compared = 0
        self._estimates: Thinned[tuple[float, ...]] = Thinned(4096)
        self._truths: Thinned[tuple[float | None, ...]] = Thinned(4096)
        self._totals: Thinned[dict[str, Totals]] = Thinned(256)
        self._last_totals: dict[str, Totals] = {}

    def add(self, estimate: Estimate, truth: GroundTruthEvaluator | None) -> None:
        if self._origin is None or estimate.stamp - self._origin < self.now:
            self._origin = estimate.stamp - self.now
        self.now = estimate.stamp - self._origin
        if self._estimates.due():
            covariance = estimate.covariance
            self._estimates.keep((self.now, *estimate.pose[:3], covariance[1], *covariance[::7]))
            if not self.statuses or self.statuses[-1][1] != estimate.status:
                self.statuses.append((self.now, estimate.status))
        if truth is not None and truth.samples != self._compared:
            self._compared = truth.samples
            if self._truths.due():
                self._truths.keep((truth.stamp - self._origin, *truth.true_pose[:3], *truth.error, truth.nees))

    def add_particles(self, particles: Callable[[], Array | None]) -> None:
        """They are asked for only when a snapshot is due."""
        taken = len(self.clouds)
        if taken == len(CLOUD_GAPS) or (taken and self.now - self.clouds[-1][0] < CLOUD_GAPS[taken]):
            return
        if (cloud := particles()) is not None:
            self.clouds.append((self.now, at_most(CLOUD_SIZE, cloud)))

    def add_sensors(self, sensors: list[SensorDiagnostics]) -> None:
        """They are placed at the newest estimate."""
        self._last_totals = {
            s.name: Totals(self.now, s.fused, sum(s.dropped.values()), s.residuals, s.residuals * (s.nis or 0.0))
            for s in sensors
        }
        if self._totals.due():
            self._totals.keep(self._last_totals)

    def estimates(self) -> np.recarray:
        return _table(self._estimates.items, ESTIMATE_COLUMNS)

    def truths(self) -> np.recarray:
        return _table(self._truths.items, TRUTH_COLUMNS)

    def intervals(self) -> dict[str, tuple[Array, np.recarray]]:
        """For each sensor, the edges of consecutive intervals, and what its totals grew by in each."""
        result = {}
        for name, last in self._last_totals.items():
            snapshots = [Totals(0.0, 0, 0, 0, 0.0), *(totals[name] for totals in self._totals.items), last]
            rows = np.array(list({totals.t: totals for totals in snapshots}.values()), dtype=float)
            result[name] = rows[:, 0], _table(np.diff(rows, axis=0).clip(min=0), Totals._fields)
        return result


def _table(rows: list | Array, columns: Sequence[str]) -> np.recarray:
    return np.array(rows, dtype=float).ravel().view([(name, float) for name in columns]).view(np.recarray)
