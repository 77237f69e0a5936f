"""A model in plain Python, as a function of the filter's states."""

from types import SimpleNamespace
from typing import Any

import cython
import numpy as np

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.model import Model
from kbf_localization.registry import POSE_AXES, TWIST_AXES, Kind

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED

    MOTION = 12

STEP = 1e-5  # of central differences


class CustomModel(Model):
    """One `output` of h(s(x)), where h is the `predict` of a kind's model, and its Jacobian is ∂h/∂s ∂s/∂x.

    The arguments x are MOTION states of the process model, and then the calibration terms. `locate` turns them into s:
    the sensor's pose in the map, its twist in its own frame, and the same terms. ∂s/∂x is taken by central differences,
    and so is ∂h/∂s unless the model has a `jacobian`.
    """

    output: int

    def __init__(self, kind: Kind, own: Any) -> None:
        super().__init__(MOTION + len(kind.calibration), 1)
        self.kind, self.own = kind, own
        self.names = (*POSE_AXES, *TWIST_AXES, *kind.calibration)
        self.here, self.there = self.new_doubles(self.arity), self.new_doubles(self.arity)

    def locate(self, s: Doubles) -> None:
        """Set the first MOTION numbers of s from the arguments."""
        raise NotImplementedError

    def select(self, output: int) -> None:
        self.output, self.angular = output, self.kind.values[output] in self.kind.angles

    def pick(self, result: Any) -> Any:
        """This output's part of what a method gave."""
        count = len(self.kind.values)
        results = result if isinstance(result, (tuple, list, np.ndarray)) and np.ndim(result) else (result,)
        if len(results) != count:
            raise TypeError(f"it gave {len(results)} results for {count} values")
        return results[self.output]

    def evaluate(self) -> None:
        self.locate(self.here)
        self.state = SimpleNamespace()
        for k in range(self.arity):
            setattr(self.state, self.names[k], self.here[k] if k < MOTION else self.argument[k])
        self.value[0] = self.pick(self.own.predict(self.state))

    def slope(self, name: str) -> float:
        centre = getattr(self.state, name)
        setattr(self.state, name, centre + STEP)
        rise = self.pick(self.own.predict(self.state))
        setattr(self.state, name, centre - STEP)
        rise -= self.pick(self.own.predict(self.state))
        setattr(self.state, name, centre)
        return (wrap(rise) if self.angular else rise) / (2.0 * STEP)

    def slopes(self) -> list[float]:
        """∂h/∂s."""
        if not hasattr(self.own, "jacobian"):
            return [self.slope(name) for name in self.names]
        given = self.pick(self.own.jacobian(self.state))
        if unknown := given.keys() - self.names:
            raise TypeError(f"`jacobian` names {min(unknown)}, which the state does not have")
        return [given.get(name, 0.0) for name in self.names]

    def differentiate(self) -> None:
        slopes = self.slopes()
        for k in range(self.arity):
            self.jacobian[k] = slopes[k] if k >= MOTION else 0.0
            if k < MOTION and self.index[k] != FIXED:
                centre = self.argument[k]
                self.argument[k] = centre + STEP
                self.locate(self.there)
                self.argument[k] = centre - STEP
                self.locate(self.here)
                self.argument[k] = centre
                for j in range(MOTION):
                    slope = slopes[j]
                    self.jacobian[k] += slope * wrap(self.there[j] - self.here[j]) / (2.0 * STEP)
