"""The survey from end to end: grow the problem, weed it, lay it on what is known, and settle heights and errors."""

import numpy as np

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.mapping.survey.fixes import Fixes
from kbf_localization.mapping.survey.incremental import MOST_STEPS, fit, grow
from kbf_localization.mapping.survey.keyframes import Keyframes
from kbf_localization.mapping.survey.map_alignment import MapAlignment
from kbf_localization.mapping.survey.observations import Observations
from kbf_localization.mapping.survey.problem import DEPTH, EXACT, RISE, TRAVEL_ANGLE, Problem
from kbf_localization.mapping.survey.quality import (
    SOURCE,
    LandmarkQuality,
    covariance,
    jumps,
    listed,
    longest_axes,
    moving,
)
from kbf_localization.mapping.survey.scale import choose_scale
from kbf_localization.maps.geodetic import Datum
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.models.priors import SIGHTED_TRAVEL_ANGLE
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.settings.schema import Settings

ANY_RISE = 50.0  # m²
LOWEST, HEIGHT_SHOWN = 0.5, 2.0  # m above the sensors, and the standard deviations by which its square must show
MARGIN = 1.25  # on the stated standard deviations, for the errors that the models leave out


class Surveyor:
    """Does all its work when it is made. `landmarks` is the new map, and `problem` holds the path and calibration.

    `datum` is the map's place on the Earth: the one that was given, or else the one that the GNSS fixes show.
    """

    def __init__(
        self, track: Keyframes, readings: Observations, fixes: Fixes, settings: Settings, file: Landmarks
    ) -> None:
        self.settings, self.findings = settings, list[Diagnostic]()
        self.problem = problem = Problem(track, readings)
        self._set_priors()
        grow(problem)
        unsteady = self._weed()
        problem.stddevs[problem.landmarks[:, RISE]] = ANY_RISE
        if (problem.values[problem.sensors[:, DEPTH]] > 0.5).all():  # a camera's depth does not grow with height
            problem.lifted[:] = False
        fit(problem, len(problem.poses), 2)
        self._rescale()
        datum = Datum(*settings.datum) if settings.datum else file.datum
        if settings.initial_pose is None and (alignment := fixes.alignment(problem, datum)):
            problem.transform(*alignment)
            problem.means[problem.path[0]] = problem.poses[0]
            self._settle()
        self.quality = LandmarkQuality(problem, unsteady)
        self.alignment = MapAlignment(problem, file, self.quality, settings)
        if self.alignment.hold.any():
            self.alignment.tie()
            self._settle()
            self.quality = LandmarkQuality(problem, unsteady)
        self.kept = self.quality.fixed | self.alignment.hold
        stddevs = self._settle_heights()
        self.findings += [*self.alignment.findings(), *self.quality.findings(self.alignment.hold), *jumps(problem)]
        if self.scale.warning and not self.alignment.fix_scale:
            self.findings.append(self.scale.warning)
        self.datum = datum or fixes.datum(problem)
        self.landmarks = self._map(file, np.hypot(MARGIN * stddevs, np.abs(self.scale_errors(problem.places))))

    def _set_priors(self) -> None:
        problem, start = self.problem, self.settings.initial_pose or (0.0, 0.0, 0.0)
        problem.poses[0] = problem.means[problem.path[0]] = start[0], start[1], start[-1]
        for terms, owner in zip(problem.sensors, problem.readings.owners, strict=True):
            sensor = self.settings.sensors[owner]
            given = dict(sensor.calibration)
            if sensor.has_bearings:
                problem.stddevs[problem.motion[TRAVEL_ANGLE]] = SIGHTED_TRAVEL_ANGLE.stddev
            if not sensor.bearing:
                problem.stddevs[terms[DEPTH]] = EXACT
            problem.preset(terms, given, sensor.learn)

    def _weed(self) -> np.ndarray:
        """Take out the landmarks that move. Each fit without some of them shows the others better."""
        problem, unsteady = self.problem, np.zeros_like(self.problem.placed)
        for _ in range(3):
            found = moving(problem)
            unsteady |= found
            problem.placed &= ~found
            fit(problem, len(problem.poses), 3, learn=True)
            if not found.any():
                break
        return unsteady

    def _rescale(self) -> None:
        problem = self.problem
        self.scale = choose_scale(problem, self.settings)
        problem.transform(self.scale.factor, (1 - self.scale.factor) * complex(*problem.poses[0, :2]))
        self._settle()

    def _settle(self) -> None:
        """Fit to the end, with a last step that is not damped, for its covariance."""
        problem, count = self.problem, len(self.problem.poses)
        fit(problem, count, MOST_STEPS)
        values = problem.values.copy()
        problem.improve(0, count, problem.rows_until(count), damped=False)
        problem.values[:] = values

    def _settle_heights(self) -> np.ndarray:
        """Make level the landmarks whose height does not show. Returns standard deviations that allow for it."""
        problem, places = self.problem, self.problem.places
        stddevs = longest_axes(covariance(problem, problem.landmarks[:, :2]))
        rises = problem.values[problem.landmarks[:, RISE]]
        rise_stddevs = np.sqrt(covariance(problem, problem.landmarks[:, RISE]).diagonal())
        hidden = problem.lifted & (rises < np.maximum(LOWEST**2, HEIGHT_SHOWN * rise_stddevs))
        problem.lifted &= ~hidden
        names = np.array(problem.readings.ids)
        if (unsure := hidden & self.kept & ~self.alignment.hold).any():
            highest = np.sqrt(max(np.max((rises + 2 * rise_stddevs)[unsure]), LOWEST**2))
            name = "height_unknown.far" if highest > 1.0 else "height_unknown"
            self.findings.append(diagnose(name, SOURCE, ids=listed(names[unsure].tolist()), highest=highest))
        if (problem.lifted & self.kept & ~self.alignment.hold).any():
            self.findings.append(diagnose("height_above", SOURCE))
        if hidden.any():
            self._settle()
            if not self.alignment.hold.any():  # the heights had taken up some of the ranges' scale
                self._rescale()
        return np.hypot(stddevs, np.abs(problem.places - places))

    def scale_errors(self, places: np.ndarray) -> np.ndarray:
        """How far each place would move if the scale were one standard deviation out, which the fit leaves out."""
        known = self.alignment
        origin = known.places[known.hold].mean() if known.hold.any() else complex(*self.problem.poses[0, :2])
        return (places - origin) * (0.0 if known.fix_scale else self.scale.stddev)

    def _map(self, file: Landmarks, stddevs: np.ndarray) -> Landmarks:
        """The file's landmarks in their order, then the new ones. An exact one that holds is left as it is."""
        problem, known = self.problem, self.alignment
        rows = dict(zip(file.ids, np.column_stack([file.positions, file.stddevs]).tolist(), strict=True))
        above = np.sqrt(problem.values[problem.landmarks[:, RISE]].clip(min=0.0))
        heights = np.where(problem.lifted, problem.top + above, np.fmax(problem.heights, problem.readings.heights))
        found = np.column_stack([problem.places.real, problem.places.imag, heights, stddevs.clip(min=1e-3)]).round(4)
        for landmark, name in enumerate(problem.readings.ids):
            if self.kept[landmark] and not (known.hold[landmark] and known.stddevs[landmark] == 0.0):
                rows[name] = found[landmark].tolist()
            elif self.quality.moving[landmark] or (known.checked[landmark] and not known.hold[landmark]):
                rows.pop(name, None)
        table = np.array(list(rows.values())).reshape(-1, 4)
        return Landmarks(tuple(rows), table[:, :3], file.datum, table[:, 3])
