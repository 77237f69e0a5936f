"""The survey from end to end: grow the problem, weed it, lay it on what is known, and settle heights and doubts."""

from collections.abc import Iterator

import numpy as np

from kbf_localization.fusion.diagnostics import OK, WARNING, Finding
from kbf_localization.mapping.growth import fit, grow
from kbf_localization.mapping.known import Known
from kbf_localization.mapping.problem import DEPTH, EXACT, RISE, SCALE, Problem
from kbf_localization.mapping.readings import Readings
from kbf_localization.mapping.track import Track
from kbf_localization.mapping.verdicts import SOURCE, Verdicts, covariance, listed, longest_axes, moving
from kbf_localization.models.landmarks import Landmarks
from kbf_localization.models.settings import Settings

TRUE_TO_SCALE, OFF_SCALE, ANY_SCALE = 0.01, 0.05, 0.5  # doubts of a range's scale
ROUGH_SPEED, FREE_ANGLE = 0.1, 0.05  # priors of the speed scale and the travel angle, where bearings show them
ANY_RISE = 50.0  # m²
LOWEST, HEIGHT_SHOWN = 0.5, 2.5  # m above the sensors, and the standard deviations by which its square must show
MARGIN = 1.25  # on the stated doubts, for the errors that the models leave out


class Surveyor:
    """Does all its work when it is made. `landmarks` is the new map, and `problem` holds the path and calibration."""

    def __init__(self, track: Track, readings: Readings, settings: Settings, file: Landmarks) -> None:
        self.settings, self.findings = settings, list[Finding]()
        self.problem = problem = Problem(track, readings)
        self._set_priors()
        grow(problem)
        restless = self._weed()
        problem.stddevs[problem.landmarks[:, RISE]] = ANY_RISE
        self._choose_scale()
        self._settle()
        self.verdicts = Verdicts(problem, restless)
        self.known = Known(problem, file, self.verdicts, settings)
        if self.known.hold.any():
            self.known.tie()
            self._settle()
            self.verdicts = Verdicts(problem, restless)
        self.kept = self.verdicts.fixed | self.known.hold
        stddevs = self._settle_heights()
        self.findings += [*self.known.findings(), *self.verdicts.findings(self.known.hold), *self._scale_findings()]
        self.landmarks = self._map(file, MARGIN * stddevs)

    def _set_priors(self) -> None:
        problem, start = self.problem, self.settings.initial_pose or (0.0, 0.0, 0.0)
        problem.poses[0] = problem.means[problem.path[0]] = start[0], start[1], start[-1]
        for terms, owner in zip(problem.sensors, problem.readings.owners, strict=True):
            sensor = self.settings.sensors[owner]
            given = dict(sensor.calibration)
            if sensor.has_bearings:
                problem.stddevs[[terms[SCALE], *problem.motion[[0, 2]]]] = TRUE_TO_SCALE, ROUGH_SPEED, FREE_ANGLE
            if not sensor.bearing:
                problem.stddevs[terms[DEPTH]] = EXACT
            problem.preset(terms, given, sensor.learn)

    def _weed(self) -> np.ndarray:
        """Take out the landmarks that move. Each fit without some of them shows the others better."""
        problem, restless = self.problem, np.zeros_like(self.problem.placed)
        for _ in range(3):
            found = moving(problem)
            restless |= found
            problem.placed &= ~found
            fit(problem, len(problem.poses), 3, learn=True)
            if not found.any():
                break
        return restless

    def _choose_scale(self) -> None:
        """Ranges are mostly truer to scale than wheels. A radio that is far from the wheels is not believed at all."""
        problem = self.problem
        scales = problem.sensors[problem.stddevs[problem.sensors[:, SCALE]] > TRUE_TO_SCALE, SCALE]
        apart = np.abs(problem.values[scales] / problem.means[scales] - problem.values[problem.motion[0]])
        problem.stddevs[scales] = np.where(apart > OFF_SCALE, ANY_SCALE, TRUE_TO_SCALE)

    def _settle(self) -> None:
        """Fit to the end, with a last step that is not damped, for its covariance."""
        problem, count = self.problem, len(self.problem.poses)
        fit(problem, count, 10)
        values = problem.values.copy()
        problem.improve(0, count, problem.rows_until(count), damped=False)
        problem.values[:] = values

    def _settle_heights(self) -> np.ndarray:
        """Make level the landmarks whose height does not show. Their doubts, which are returned, allow for that."""
        problem, places = self.problem, self.problem.places
        stddevs = longest_axes(covariance(problem, problem.landmarks[:, :2]))
        rises = problem.values[problem.landmarks[:, RISE]]
        doubts = np.sqrt(covariance(problem, problem.landmarks[:, RISE]).diagonal())
        hidden = problem.lifted & (rises < np.maximum(LOWEST**2, HEIGHT_SHOWN * doubts))
        problem.lifted &= ~hidden
        names = np.array(problem.readings.ids)
        if (unsure := hidden & self.kept & ~self.known.hold).any():
            highest = np.sqrt(max(np.max((rises + 2 * doubts)[unsure]), LOWEST**2))
            message = (
                f"The drive cannot show the height of {listed(names[unsure].tolist())}, so they are written as level "
                f"with the sensor. They may be up to {highest:.1f} m above or below it. Driving close by shows a height."
            )
            self.findings.append(Finding(WARNING if highest > 1.0 else OK, SOURCE, "height_unknown", message))
        if (problem.lifted & self.kept).any():
            message = "Ranges cannot tell up from down: heights are written as above the sensor. Correct any below it."
            self.findings.append(Finding(OK, SOURCE, "height_above", message))
        if hidden.any():
            self._settle()
        return np.hypot(stddevs, np.abs(problem.places - places))

    def _scale_findings(self) -> Iterator[Finding]:
        problem = self.problem
        for scale, owner in zip(problem.sensors[:, SCALE], problem.readings.owners, strict=True):
            if problem.stddevs[scale] == ANY_SCALE and self.known.hold.sum() < 2:
                message = (
                    f"Its ranges are {problem.values[scale]:.3f} times what the odometry gives, and the map has the "
                    "odometry's scale. To be sure, list two landmarks that you have measured, and survey again."
                )
                yield Finding(WARNING, self.settings.sensors[owner].name, "scales_disagree", message)

    def _map(self, file: Landmarks, stddevs: np.ndarray) -> Landmarks:
        """The file's landmarks in their order, then the new ones. An exact one that holds is left as it is."""
        problem, known = self.problem, self.known
        rows = dict(zip(file.ids, np.column_stack([file.positions, file.stddevs]).tolist(), strict=True))
        above = np.sqrt(problem.values[problem.landmarks[:, RISE]].clip(min=0.0))
        heights = np.where(problem.lifted, problem.top + above, np.fmax(problem.heights, problem.readings.heights))
        found = np.column_stack([problem.places.real, problem.places.imag, heights, stddevs.clip(min=1e-3)]).round(4)
        for landmark, name in enumerate(problem.readings.ids):
            if self.kept[landmark] and not (known.hold[landmark] and known.stddevs[landmark] == 0.0):
                rows[name] = found[landmark].tolist()
            elif self.verdicts.moving[landmark] or (known.checked[landmark] and not known.hold[landmark]):
                rows.pop(name, None)
        table = np.array(list(rows.values())).reshape(-1, 4)
        return Landmarks(tuple(rows), table[:, :3], file.datum, table[:, 3])
