"""Calibration terms, which are states with names."""

from collections.abc import Container, Iterator
from math import sqrt

from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import FIXED
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.models.priors import PRIORS, Prior
from kbf_localization.records.diagnostics import Diagnostic, Term
from kbf_localization.settings.schema import SensorSettings

LEARNED_SHARE = 0.8  # of the prior's standard deviation
# The usual value, and how far from it is odd.
ODD = {"speed_scale": (1.0, 0.2), "range_scale": (1.0, 0.2), "lag": (0.0, 0.3)}


class CalibrationStates:
    """One sensor's calibration. A `given` value takes the place of a term's neutral one.

    With `learn` off, a given term is a state with no variance. The others get no state, and stay neutral.
    """

    def __init__(self, state: Gaussian, learn: bool, given: dict[str, float]) -> None:
        self.state = state
        self.learn = learn
        self.given = given
        self.priors: dict[str, tuple[int, float, float]] = {}
        self.borrowed: dict[str, tuple[int, float, float]] = {}  # terms that are another sensor's too
        self.walks: list[tuple[int, float]] = []

    def add(self, name: str, mean: float, stddev: float, walk: float) -> int:
        """The state of a new term, which wanders by `walk` per √s."""
        if name in self.borrowed:
            self.priors[name] = self.borrowed[name]
            return self.borrowed[name][0]
        mean, stddev = self.given.get(name, mean), stddev * self.learn
        index = self.state.add(mean, stddev * stddev) if self.learn or name in self.given else FIXED
        self.priors[name] = (index, mean, stddev)
        if self.learn and walk:
            self.walks.append((index, walk * walk))
        return index

    def add_named(self, name: str, prior: Prior | None = None) -> int:
        """The same, with the usual prior of that name unless another is given."""
        mean, stddev, walk = prior or PRIORS[name]
        return self.add(name, mean, stddev, walk)

    def hold(self, name: str) -> None:
        """Stop learning a term, if there is one of this name."""
        index, mean, _ = self.priors.get(name, (FIXED, 0.0, 0.0))
        if index != FIXED:
            self.state.reset(index, mean, 0.0)
            self.priors[name] = (index, mean, 0.0)
            self.walks = [walk for walk in self.walks if walk[0] != index]

    def wander(self, seconds: float) -> None:
        for index, variance in self.walks:
            self.state.add_variance(index, variance * seconds)

    def forget(self, states: Container[int] | None = None) -> None:
        """Go back to the priors of these states, or of all."""
        for index, mean, stddev in self.priors.values():
            if index != FIXED and (states is None or index in states):
                self.state.reset(index, mean, stddev * stddev)

    def report(self) -> dict[str, Term]:
        return {
            name: Term(mean, 0.0, False)
            if index == FIXED
            else term(float(self.state.x[index]), self.state.variance(index), stddev)
            for name, (index, mean, stddev) in self.priors.items()
        }


def oddities(settings: SensorSettings, calibration: dict[str, Term]) -> Iterator[Diagnostic]:
    """Terms that have been learned to be so far out that something is set up wrong."""
    for name, (usual, limit) in ODD.items():
        found = calibration.get(name)
        if found and name not in dict(settings.calibration) and abs(found.value - usual) > limit + 2.0 * found.stddev:
            yield diagnose(f"odd_calibration.{name}", settings.name, term=name, value=found.value, usual=usual)


def term(mean: float, variance: float, prior_stddev: float) -> Term:
    stddev = sqrt(max(variance, 0.0))
    return Term(mean, stddev, stddev < LEARNED_SHARE * prior_stddev)
