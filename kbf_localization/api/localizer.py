"""The Localizer: the estimator of the nodes and of `kbf replay`, fed from Python."""

import math
import warnings
from collections import deque
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kbf_localization.api.configuration import Source, configure
from kbf_localization.api.estimates import PoseEstimate, Trajectory
from kbf_localization.api.readings import SensorInput, finite, unknown
from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.estimator.smoothing.backward_pass import Smoother
from kbf_localization.records.diagnostics import Diagnostics
from kbf_localization.records.measurement import Measurement
from kbf_localization.runtime.presets import check_presets
from kbf_localization.runtime.ticker import MAX_SILENCE
from kbf_localization.slam.map import MapEstimate

STALE = (
    "A reading is more than `rewind_window` older than one before it, so it cannot be fused at its stamp. "
    "Add the readings of all sensors in the order of their arrival, or give whole logs to `add_many`."
)


class Localizer:
    """Takes a parameter file's path, or its contents as a dict, and `overrides` of any parameter.

    `node` picks a section of a file that configures several. `smooth` keeps the readings for `smooth()`.
    Times are in seconds, on any clock that all the readings share.
    """

    def __init__(self, source: Source, *, node: str | None = None, smooth: bool = False, **overrides: Any) -> None:
        self.settings, self.landmarks = configure(source, node, overrides)
        self._online = OnlineLocalizer(self.settings, self.landmarks)
        check_presets(self._online.estimator)
        self._inputs = {each.name: SensorInput(number, each) for number, each in enumerate(self.settings.sensors)}
        self._smoother = Smoother(self._online) if smooth else None
        self._queue: deque[tuple[float, Measurement]] = deque()  # by time of arrival
        self._now = self._asked = -math.inf  # the last arrival, and the last estimate

    @classmethod
    def from_file(cls, source: Source, **options: Any) -> "Localizer":
        """The same as `Localizer(source, **options)`."""
        return cls(source, **options)

    from_dict = from_file

    def add(self, sensor: str, t: float, *, received: float | None = None, landmark: Any = None, **values: Any) -> None:
        """One reading stamped `t`, with values by axis in the sensor's frame, and variances as in `vx_variance`.

        Add readings in the order in which they arrive. `received` is when this one did, if that is known.
        """
        measurement = self._input(sensor).measure(t, received, landmark, values)
        if self._queue:
            self._deliver_until(_arrival(measurement))
        self._deliver(measurement)

    def add_many(self, sensor: str, t: ArrayLike, **columns: ArrayLike) -> None:
        """As `add`, with an array in place of any argument. A single value holds for every row.

        The readings wait until time reaches them, so whole logs can be given one sensor after another.
        """
        arrivals = [(_arrival(each), each) for each in self._input(sensor).measure_many({"t": t, **columns})]
        self._queue = deque(sorted([*self._queue, *arrivals], key=itemgetter(0)))

    def estimate(self, t: float) -> PoseEstimate | None:
        """The pose at `t`, or at the newest reading if that is later. None until there is one."""
        self._deliver_until(t := finite("t", t))
        self._asked, estimate = t, self._online.estimate(t)
        if self._smoother is not None:
            self._smoother.tick()
        return None if estimate is None else PoseEstimate.of(estimate)

    def trajectory(self, times: Iterable[float] | None = None) -> Trajectory:
        """The estimates at these times. By default, at `rate` over the readings that `add_many` left waiting."""
        times = self._ticks() if times is None else [finite("times", each) for each in times]
        if (np.diff(times) < 0.0).any():
            raise InputError("times: must not go back, since the filter runs forwards. Sort them.")
        return Trajectory.of(map(self.estimate, times))

    def smooth(self) -> Trajectory:
        """Each estimate so far again, from the readings both before and after it. Runs `trajectory()` first."""
        if self._smoother is None:
            raise InputError("the readings were not kept. Make the Localizer with `smooth=True`.")
        self.trajectory()
        self._deliver_until(math.inf)
        if not self._smoother.ticks:
            raise InputError("there are no estimates to smooth. Call `estimate` at each time wanted, as readings come.")
        return Trajectory.of(PoseEstimate.of(each) for each in self._smoother.estimates() if each is not None)

    def set_pose(
        self,
        x: float,
        y: float,
        yaw: float,
        *,
        z: float | None = None,
        roll: float = 0.0,
        pitch: float = 0.0,
        stddev: ArrayLike | None = None,
    ) -> None:
        """Put the base here, now. `roll` and `pitch` go with `z`. `stddev` is as `initial_pose_stddev`, its default."""
        if z is None and (roll or pitch):
            raise InputError("roll and pitch are set together with z. Give that too.")
        axes = {"x": x, "y": y} | ({} if z is None else {"z": z, "roll": roll, "pitch": pitch}) | {"yaw": yaw}
        pose = np.array([finite(*each) for each in axes.items()])
        given = np.ravel(self.settings.initial_pose_stddev if stddev is None else stddev)
        spread = np.array([finite("stddev", each) for each in given.tolist()])
        if len(spread) not in (3, 6) or spread.min() < 0.0:
            raise InputError("stddev: give 3 values (x y yaw) or 6 (x y z roll pitch yaw), and none below zero.")
        covariance = np.diag((spread[[0, 1, 1, 2, 2, 2]] if len(spread) < len(pose) else spread) ** 2)
        self._online.set_pose(pose, covariance)
        if self._smoother is not None:
            self._smoother.restart_at(pose, covariance)

    def diagnostics(self) -> Diagnostics:
        """The status, each sensor's counts, noise and calibration, and what is wrong, as of the latest time seen."""
        return self._online.diagnostics(max(self._now, self._asked))

    def chart(self) -> MapEstimate:
        """The landmarks as they now stand, with their covariances. Only `map_landmarks` changes them."""
        return self._online.map_estimate()

    def _input(self, sensor: str) -> SensorInput:
        try:
            return self._inputs[sensor]
        except (KeyError, TypeError):
            raise unknown("sensor", sensor, self._inputs) from None

    def _deliver(self, measurement: Measurement) -> None:
        if math.isnan(measurement.received):  # it came no sooner than the reading before it
            measurement.received = max(measurement.stamp, self._now)
            if measurement.received - measurement.stamp > self.settings.rewind_window:
                warnings.warn(STALE, stacklevel=3)
        self._now = measurement.received
        self._online.add(measurement)

    def _deliver_until(self, time: float) -> None:
        while self._queue and self._queue[0][0] <= time:
            self._deliver(self._queue.popleft()[1])

    def _ticks(self) -> Array:
        """Whole multiples of 1 / rate, as in a replay, where a long silence gets none."""
        arrivals, rate = np.array([time for time, _ in self._queue]), self.settings.rate
        spans = np.split(arrivals * rate, np.flatnonzero(np.diff(arrivals) > MAX_SILENCE) + 1)
        return np.concatenate(
            [[], *(np.arange(np.ceil(each[0]), np.floor(each[-1]) + 1) / rate for each in spans if len(each))]
        )


def _arrival(measurement: Measurement) -> float:
    return measurement.stamp if math.isnan(measurement.received) else measurement.received
