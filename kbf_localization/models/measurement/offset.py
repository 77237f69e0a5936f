"""A state that is read directly."""

from kbf_localization.core.model import Model


class OffsetModel(Model):
    """reading = state + offset"""

    def __init__(self, angular: bool = False) -> None:
        super().__init__(2, 1)
        self.angular = angular

    def evaluate(self) -> None:
        self.value[0] = self.argument[0] + self.argument[1]

    def differentiate(self) -> None:
        self.jacobian[0] = self.jacobian[1] = 1.0
