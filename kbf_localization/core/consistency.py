"""Does a filter's covariance match its error? NEES, and the band that chance alone would keep it in."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.thinning import Thinned

ELLIPSE_95 = 5.991464547107979  # the squared Mahalanobis radius that holds 95% of a 2D Gaussian: -2 ln 0.05


def chi_square_band(degrees: float, confidence: float = 0.95) -> tuple[float, float]:
    """The central interval of χ²(k) / k, by Wilson and Hilferty: its cube root is close to N(1 − 2/9k, 2/9k)."""
    variance = 2.0 / (9.0 * degrees)
    reach = NormalDist().inv_cdf(0.5 + confidence / 2) * sqrt(variance)
    return max(0.0, 1.0 - variance - reach) ** 3, (1.0 - variance + reach) ** 3


def effective_samples(errors: Array) -> float:
    """How many independent rows would give a mean square as steady as these correlated ones do.

    n / (1 + 2 Σ (1 − lag/n) ρ²), since a Gaussian's squares correlate as ρ². The sum stops where ρ first falls
    to zero. No mean is taken out: an error that never changes is one sample, however often it is read.
    """
    count = len(errors)
    power = np.abs(np.fft.rfft(errors[:, errors.any(axis=0)], 2 * count, axis=0)) ** 2
    if not power.size:
        return float(count)
    products = np.fft.irfft(power, axis=0)[:count]
    tapered = products[1:] / products[0]  # (1 − lag/n) ρ
    terms = np.cumprod(tapered > 0, axis=0) * tapered**2 / (1 - np.arange(1, count) / count)[:, None]
    return float(count / (1 + 2 * terms.sum(axis=0).mean()))


class NeesSeries:
    """The mean NEES per degree of freedom of one run, in constant memory.

    The correlation is judged on a thinned copy, so a very long run gets a band a little wider than it needs.
    """

    def __init__(self, width: int) -> None:
        self.width = width
        self.squares = 0.0
        self.degrees = 0
        self._errors: Thinned[Sequence[float]] = Thinned(1024)

    def add(self, whitened: Sequence[float]) -> float:
        """Take an error L⁻¹e, where LLᵀ is its covariance, of up to `width` entries, and return its own NEES."""
        square = sum([entry * entry for entry in whitened])
        self.squares += square
        self.degrees += len(whitened)
        if self._errors.due():
            self._errors.keep((*whitened, *[0.0] * (self.width - len(whitened))))
        return square / len(whitened)

    @property
    def mean(self) -> float:
        return self.squares / self.degrees

    def effective_samples(self) -> float:
        return effective_samples(np.array(self._errors.items))

    def band(self, confidence: float = 0.95) -> tuple[float, float]:
        """Where `mean` lies if the filter is consistent."""
        return chi_square_band(self.effective_samples() * self.degrees / self._errors.count, confidence)
