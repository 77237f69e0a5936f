"""A survey of one drive: measurements in; the map, the path and what was learned out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.errors import InputError
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.estimator.smoothing.batch_runner import fusion_order
from kbf_localization.mapping.survey.fixes import Fixes
from kbf_localization.mapping.survey.keyframes import Keyframes, reckon
from kbf_localization.mapping.survey.noise import CLIP
from kbf_localization.mapping.survey.observations import Observations
from kbf_localization.mapping.survey.problem import MOTION_TERMS, SENSOR_TERMS
from kbf_localization.mapping.survey.quality import ASTRAY, covariance
from kbf_localization.mapping.survey.surveyor import Surveyor
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.calibration import term
from kbf_localization.records.diagnostics import Diagnostic, Diagnostics, SensorDiagnostics
from kbf_localization.records.estimate import TRACKING
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import Settings

SHORTEST_DRIVE = 0.2  # m
MOST_LANDMARKS = 1000
NO_ID, UNUSABLE, UNTRACKED = "has no id", "not a usable range", "outside the odometry's time"
LEFT_OUT, ASTRAY_OR_BLOCKED, UNUSED = "of a landmark that is left out", "blocked or astray", "not used in a survey"


class Survey(Surveyor):
    """`measurements` are stamped on one clock. `mounts` holds base_T_sensor for the sensors that have one."""

    def __init__(
        self, measurements: Sequence[Measurement], settings: Settings, mounts: Mapping[int, Array], file: Landmarks
    ) -> None:
        self.movers = [number for number, sensor in enumerate(settings.sensors) if not sensor.ties_to_map]
        self.speedometers = [number for number in self.movers if "vx" in settings.sensors[number].axes]
        self.received = Counter(each.sensor for each in measurements)
        self.dropped = [Counter[str]() for _ in settings.sensors]
        _check(settings, self.speedometers)
        order = fusion_order(settings, [each.sensor for each in measurements], [each.stamp for each in measurements])
        measurements = [measurements[row] for row in order.tolist()]
        mounts = {number: mounts.get(number, np.eye(4)) for number in range(len(settings.sensors))}
        track = self._track(measurements, settings, mounts)
        during = [each for each in measurements if track.times[0] <= each.stamp <= track.times[-1]]
        self.fixes = Fixes(during, settings, mounts)
        super().__init__(track, self._readings(measurements, settings, mounts, track), self.fixes, settings, file)
        if not self.kept.any():
            raise InputError("\n  ".join(["no landmark could be fixed.", *(each.message for each in self.findings)]))

    def diagnostics(self) -> Diagnostics:
        problem = self.problem
        misfits, rows = np.full(len(problem.readings.value), np.nan), problem.rows_until(len(problem.poses))
        misfits[rows] = problem.misfits(rows)
        sensors = [self._describe(number, misfits) for number in range(len(self.settings.sensors))]
        return Diagnostics(TRACKING, sensors, [*self.findings, *self._remarks()])

    def localizing(self) -> Settings:
        """The settings to localize on the new map with. They lack any sensor whose frame may not be the map's."""
        sensors = tuple(each for number, each in enumerate(self.settings.sensors) if self._shares_frame(number))
        datum = self.datum and self.datum.parameter()
        return replace(self.settings, sensors=sensors, datum=datum, map_landmarks=False, initial_pose=None)

    def _shares_frame(self, number: int) -> bool:
        sensor = self.settings.sensors[number]
        if not sensor.ties_to_map or sensor.traits.sees_landmarks or number in self.fixes.sensors:
            return True
        given = self.settings.initial_pose is not None or self.alignment.hold.any()
        return given and (self.datum is not None or not sensor.traits.geodetic)

    def _track(self, measurements: list[Measurement], settings: Settings, mounts: dict[int, Array]) -> Keyframes:
        sensors = tuple(settings.sensors[number] for number in self.movers)
        alone = OnlineLocalizer(Settings(sensors=sensors), Landmarks())
        for place, number in enumerate(self.movers):
            alone.set_mount(place, mounts[number])
        moves = [each.copy() for each in measurements if each.sensor in self.movers]
        heard = np.array([each.stamp for each in moves if each.sensor in self.speedometers])
        for each in moves:
            each.sensor = self.movers.index(each.sensor)
        samples, reasons = reckon(alone.estimator, moves) if len(heard) > 1 else (np.empty((0, 4)), [])
        if len(samples) < 2:
            raise InputError("has no odometry to survey with. Check the topics with `kbf check`.")
        for each, reason in zip(moves, reasons, strict=True):
            if reason is not None:
                self.dropped[self.movers[each.sensor]][reason] += 1
        track = Keyframes(samples, heard)
        if track.travel[-1] < SHORTEST_DRIVE:
            raise InputError("the robot does not move. Record a drive that loops among the landmarks.")
        return track

    def _readings(
        self, measurements: list[Measurement], settings: Settings, mounts: dict[int, Array], track: Keyframes
    ) -> Observations:
        sightings, (first, last) = [], track.times[[0, -1]].tolist()
        for each in measurements:
            if each.sensor in self.movers:
                continue
            if not settings.sensors[each.sensor].traits.sees_landmarks:
                self.dropped[each.sensor][UNUSED] += 1
            elif each.landmark and first <= each.stamp <= last:
                sightings.append(each)
            else:
                self.dropped[each.sensor][UNTRACKED if each.landmark else NO_ID] += 1
        if not sightings and any(dropped[NO_ID] for dropped in self.dropped):
            raise InputError(
                "its sightings have no ids, which a survey needs. Set the sensor's `id` to the field that names "
                "the landmark. If there is none, map them with `map_landmarks: true`."
            )
        readings = Observations(sightings, settings, mounts) if sightings else None
        if readings is None or not readings.ids:
            raise InputError("has no usable ranges during its odometry. Check the topics and stamps with `kbf check`.")
        if len(readings.ids) > MOST_LANDMARKS:
            raise InputError(f"names more than {MOST_LANDMARKS} landmarks. Check the sensor's `id`, or split the site.")
        for row in np.flatnonzero(~readings.usable):
            self.dropped[sightings[row].sensor][UNUSABLE] += 1
        return readings

    def _describe(self, number: int, misfits: Array) -> SensorDiagnostics:
        problem, readings, sensor = self.problem, self.problem.readings, self.settings.sensors[number]
        diagnostics = SensorDiagnostics(sensor.name, sensor.kind, sensor.topic, received=self.received[number])
        diagnostics.rate = diagnostics.received / np.ptp(problem.track.times)
        dropped, own = self.dropped[number].copy(), readings.source == number
        if own.any():
            ranges, fitted = misfits[own & ~readings.angular], misfits[own & (np.abs(misfits) < ASTRAY)]
            dropped.update(
                {LEFT_OUT: int(np.isnan(ranges).sum()), ASTRAY_OR_BLOCKED: int((abs(ranges) >= ASTRAY).sum())}
            )
            if len(fitted):
                diagnostics.residuals, diagnostics.nis = len(fitted), float(np.mean(fitted**2))
                diagnostics.within_3_sigma = float(np.mean(np.abs(misfits[own & np.isfinite(misfits)]) < CLIP))
            for name, rows in ("range", own & ~readings.angular), ("bearing", own & readings.angular):
                if rows.any():
                    diagnostics.noise[name] = float(np.median(problem.noise.of_readings(np.flatnonzero(rows))))
            diagnostics.calibration = self._terms(SENSOR_TERMS, problem.sensors[readings.sensor[own][0]])
        elif number == self.speedometers[0]:
            diagnostics.calibration = self._terms(MOTION_TERMS, problem.motion)
        diagnostics.dropped = dict(+dropped)
        diagnostics.fused = diagnostics.received - dropped.total()
        return diagnostics

    def _terms(self, names: Mapping[str, object], unknowns: np.ndarray) -> dict:
        problem = self.problem
        columns = problem.values[unknowns], covariance(problem, unknowns).diagonal(), problem.stddevs[unknowns]
        return dict(zip(names, (term(*row) for row in np.transpose(columns).tolist()), strict=True))

    def _remarks(self) -> Iterator[Diagnostic]:
        for number, sensor in enumerate(self.settings.sensors):
            if not self._shares_frame(number):
                yield diagnose("frame_unknown", sensor.name)
            elif self.dropped[number][UNUSED]:
                yield diagnose("not_surveyed", sensor.name)


def _check(settings: Settings, speedometers: list[int]) -> None:
    if settings.motion != "planar":
        raise InputError("a survey needs a robot on level ground. Set `motion: planar`, if it is one.")
    if not settings.sees_landmarks:
        raise InputError("a survey needs sightings of landmarks. Add a sensor of `kind: range` to the parameters.")
    if not speedometers:
        raise InputError("a survey needs odometry. Add a sensor of kind odometry, twist or command to the parameters.")
