"""A drive held in memory, simulated or read from a public log."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import SensorSettings, Settings

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

# No standard message holds a bearing, so recordings bring their own. Bags carry the definition.
SIGHTING_TYPE = "kbf_msgs/msg/Sighting"
SIGHTING_DEFINITION = "std_msgs/Header header\nstring id\nfloat64 range\nfloat64 bearing\n"


@dataclass
class Recording:
    """`measurements` are in arrival order. `truth` has rows of t x y z roll pitch yaw, with NaN angles where only
    the position is known. `calibration` holds a simulation's true sensor errors, named as in `simulator`.
    """

    settings: Settings
    landmarks: Landmarks
    measurements: list[Measurement]
    truth: Array
    calibration: dict[str, float] = field(default_factory=dict)

    def with_settings(self, **changes: Any) -> "Recording":
        """The same drive under other settings, as in `with_settings(filter="ukf", initial_pose=None)`."""
        return replace(self, settings=replace(self.settings, **changes))


def sighting_sensor(**settings: Any) -> SensorSettings:
    """A range sensor that reads range and bearing from `SIGHTING_TYPE`."""
    mapping: dict[str, Any] = {"type": SIGHTING_TYPE, "id": "id", "range": "range", "bearing": "bearing"}
    return SensorSettings(kind="range", **(mapping | settings))


def to_measurements(
    sensor: int,
    stamps: Array,
    received: Array,
    values: Array,
    variances: Sequence[float],
    landmarks: Iterable[str | None] | None = None,
) -> list[Measurement]:
    """One measurement for each row of `values`, which fills the entries from the first on."""
    seen = [None] * len(stamps) if landmarks is None else landmarks
    return [
        Measurement(sensor, stamp, arrival, landmark).put(0, row.tolist(), variances)
        for stamp, arrival, landmark, row in zip(stamps.tolist(), received.tolist(), seen, values, strict=True)
    ]


def in_arrival_order(*streams: list[Measurement]) -> list[Measurement]:
    return sorted((measurement for stream in streams for measurement in stream), key=attrgetter("received"))


def planar_truth(stamps: Array, poses: Array) -> Array:
    """Truth rows from rows of x y yaw, or of x y alone."""
    truth = np.zeros((len(stamps), 7))
    truth[:, 0], truth[:, 1:3] = stamps, poses[:, :2]
    if poses.shape[1] == 3:
        truth[:, 6] = wrapped(poses[:, 2])
    else:
        truth[:, 4:] = np.nan
    return truth


def rotations(angles: Array) -> "Rotation":
    """From rows of roll, pitch and yaw."""
    from scipy.spatial.transform import Rotation

    return Rotation.from_euler("xyz", angles)


def truth_at(truth: Array, stamps: Array) -> tuple[Array, "Rotation"]:
    """Positions and orientations between the truth's rows. Roll and yaw jump at ±90° of pitch; a rotation does not."""
    from scipy.spatial.transform import Slerp

    return positions_at(stamps, truth), Slerp(truth[:, 0], rotations(truth[:, 4:]))(stamps.clip(*truth[[0, -1], 0]))


def positions_at(stamps: Array, track: Array) -> Array:
    """Rows of x y z, between those of t x y z."""
    return np.column_stack([np.interp(stamps, track[:, 0], column) for column in track[:, 1:4].T])


def wrapped(angles: Array) -> Array:
    return (angles + np.pi) % (2 * np.pi) - np.pi
