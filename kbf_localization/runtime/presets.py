"""Checks each sensor's `calibration` and `noise`, whose names depend on the sensors beside it."""

from kbf_localization.errors import InputError
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.estimator.saved_state import calibration_names, noise_names
from kbf_localization.io.files.text import nearest, shown

MOST_LISTED = 16
SCALES = (0.1, 10.0)
OWN_KEYS = ("vx", "vyaw", "range", "bearing")


def check_presets(estimator: Estimator) -> None:
    for sensor in estimator.sensors:
        own = sensor.settings
        for name, value in own.calibration:
            key = f"sensors.{own.name}.calibration"
            _check_name(key, name, calibration_names(sensor))
            if name.endswith("_scale") and not SCALES[0] <= value <= SCALES[1]:
                raise InputError(f"{key}: {name} is {value:g}. Give the reading over the true value, which is near 1.")
        for name, _ in own.noise:
            key = f"sensors.{own.name}.noise"
            if not own.learn:
                raise InputError(f"{key}: has no effect with `learn: false`. Remove one of the two.")
            if name in OWN_KEYS and not own.traits.model:
                raise InputError(
                    f"{key}: {name} has its own key. Give `stddev`, `yaw_rate_stddev` or `bearing_stddev`."
                )
            _check_name(key, name, noise_names(sensor))


def _check_name(key: str, name: str, known: list[str]) -> None:
    if name not in known:
        guess = nearest(name, known)
        advice = f"Did you mean {guess}?" if guess else f"It takes {', '.join(known[:MOST_LISTED]) or 'nothing'}."
        raise InputError(f"{key}: unknown name {shown(name)}. {advice}")
