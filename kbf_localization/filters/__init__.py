"""Estimation maths that knows nothing of robots. The names here are the public toolbox: see docs/toolbox.md.

Each is imported when first used, so that the nodes load only what they run.
"""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "batch": ["Run"],
    "bayes": ["DiscreteBayes", "gaussian_product"],
    ".core.consistency": ["chi_square_band"],
    "discretize": ["integrate", "kinematic", "van_loan"],
    "fit_model": ["fit"],
    "gates": ["ellipsoidal_gate", "gate_size", "manoeuvre_gate", "rectangular_gate", "two_stage_gate"],
    "gh": ["GHFilter", "GHKFilter", "benedict_bordner"],
    "kalman": ["KalmanFilter"],
    "nonlinear": ["ExtendedKalmanFilter", "LinearizedKalmanFilter", "UnscentedKalmanFilter"],
    "particle": ["ParticleFilter"],
    "scores": ["likelihood", "log_likelihood", "nees", "nis", "residual_test"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
