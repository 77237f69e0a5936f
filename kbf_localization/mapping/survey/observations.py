"""A drive's sightings as columns, with one row for each range and one for each bearing."""

from collections.abc import Mapping, Sequence

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.models.measurement.range_bearing import RangeBearingModel
from kbf_localization.records.measurement import BEARING, POSITION, RANGE, Measurement
from kbf_localization.settings.schema import Settings

FARTHEST = 1e4  # m


class Observations:
    """Rows are in time order, and a bearing follows its range. `channel` is twice the `sensor`, plus 1 for a bearing.

    `sensor` counts into `owners`: topics that each range to one landmark from the same mount are one sensor.
    `usable` says which of the measurements became rows, and `source` is each row's sensor in the settings.
    A landmark that is seen as a point has its height in `heights`, and ranges along the ground.
    """

    def __init__(self, measurements: Sequence[Measurement], settings: Settings, mounts: Mapping[int, Array]) -> None:
        source = np.array([each.sensor for each in measurements])
        values = np.array([each.values[: POSITION + 3] for each in measurements])
        ranges, bearings, heights = values[:, RANGE], values[:, BEARING], np.full(len(values), np.nan)
        off_axis = np.nan_to_num(1.0 - np.cos(bearings))
        self.owners: list[int] = []
        self.models: list[RangeBearingModel] = []
        sensor, tags = np.zeros_like(source), dict[object, int]()
        for number in np.unique(source).tolist():
            own, mount, rows = settings.sensors[number], mounts[number], source == number
            tag = (mount.tobytes(), own.has_bearings) if own.landmark else number
            if tag not in tags:
                tags[tag] = len(self.owners)
                self.owners.append(number)
                self.models += [_mounted(angular, mount, not own.position) for angular in (False, True)]
            sensor[rows] = tags[tag]
            if own.position:
                x, y, z = mount[:3, :3] @ values[rows, POSITION:].T
                ranges[rows], bearings[rows], heights[rows] = np.hypot(x, y), np.arctan2(y, x), z + mount[2, 3]
        self.usable = (ranges > 0) & (ranges < FARTHEST)
        taken, angular = np.nonzero(np.column_stack([self.usable, self.usable & np.isfinite(bearings)]))
        names, self.landmark = np.unique(
            [measurements[row].landmark or "" for row in taken.tolist()], return_inverse=True
        )
        self.ids: list[str] = names.tolist()
        self.stamp = np.array([each.stamp for each in measurements])[taken]
        self.source, self.sensor, self.angular = source[taken], sensor[taken], angular.astype(bool)
        self.channel = 2 * self.sensor + angular
        self.range, self.off_axis = ranges[taken], off_axis[taken]
        self.value = np.where(self.angular, bearings[taken], self.range)
        self.offset = np.array([model.offset for model in self.models])[self.channel]
        order = np.argsort(self.landmark, kind="stable")
        self.of = np.split(order, np.cumsum(np.bincount(self.landmark))[:-1])  # each landmark's rows
        self.heights = np.array([np.median(heights[taken[rows]]) for rows in self.of if len(rows)])


def _mounted(angular: bool, base_T_sensor: Array, turned: bool) -> RangeBearingModel:
    model = RangeBearingModel(angular)
    model.offset = base_T_sensor[:3, 3].tolist()
    if turned:
        model.facing = base_T_sensor[:3, :3].ravel().tolist()
    return model
