"""How a particle cloud rides along with the Gaussian."""

from kbf_localization.core.arrays import Array
from kbf_localization.core.model import Model
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.records.estimate import Estimate


class Follower:
    """The Kalman filters need none, so this one does nothing."""

    def start(self, particles: Array | None) -> None:
        """The Gaussian has been given a new pose: by a search that ended with these rows of x y yaw, or by hand."""

    def observe(self, model: Model, reading: float, noise: float, blocked: float) -> None:
        """A reading of the pose. `model` has just been through `kalman.predict_measurement`, and the Gaussian is yet to
        be updated.

        `noise` is the reading's own variance, and `blocked` the prior chance that it reads long.
        """

    def settle(self) -> None:
        """The Gaussian has taken, or refused, the readings that were observed, and has not moved on."""

    def read(self, estimate: Estimate) -> None:
        """Replace the Gaussian's pose, which stands at the estimate's time. Changes nothing."""

    def particles(self) -> Array | None:
        return None

    def save_or_restore(self, snapshot: Snapshot) -> None:
        pass
