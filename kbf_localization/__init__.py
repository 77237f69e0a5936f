"""Tells a robot where it is. The names here are the Python API: see docs/python.md.

Each is imported when first used, so that importing the package costs nothing.
"""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would take longer than all the rest
if TYPE_CHECKING:
    from kbf_localization.api.estimates import PoseEstimate, Trajectory
    from kbf_localization.api.localizer import Localizer
    from kbf_localization.errors import InputError

__all__ = ["InputError", "Localizer", "PoseEstimate", "Trajectory"]
_HOMES = {
    "InputError": "errors",
    "Localizer": "api.localizer",
    "PoseEstimate": "api.estimates",
    "Trajectory": "api.estimates",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
