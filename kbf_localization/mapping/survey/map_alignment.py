"""Lays a finished survey on the landmarks of a file, and names those that do not fit.

The fit is a similarity, file = factor × survey + shift, in complex numbers. Pairs of landmarks propose one, and the
least truncated squared error chooses, as in MSAC (Torr and Zisserman, 2000). Least squares on the inliers then refines
it.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.mapping.survey.initialization import evenly
from kbf_localization.mapping.survey.problem import EXACT, Problem
from kbf_localization.mapping.survey.quality import SOURCE, LandmarkQuality, listed, spot
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.models.priors import PRIORS
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.settings.schema import Settings

MISFIT = 4.0  # standard deviations
TAPE = 0.03  # m; how well an exact landmark is taken to be measured, when it is checked
STRETCH = PRIORS["range_scale"].stddev  # how far the survey's scale may be out
MOST_PAIRS = 300


class MapAlignment:
    """The arrays go by the survey's landmarks. Those that `hold` agree with the file, and are tied to it."""

    def __init__(self, problem: Problem, file: Landmarks, quality: LandmarkQuality, settings: Settings) -> None:
        self.problem, self.ids, self.start = problem, problem.readings.ids, settings.initial_pose
        self.start_stddevs = np.maximum(np.array(settings.initial_pose_stddev)[[0, 1, -1]], EXACT)
        numbers = {name: number for number, name in enumerate(file.ids)}
        rows = np.vstack([np.column_stack([file.positions, file.stddevs]), np.full(4, np.nan)])
        x, y, self.heights, self.stddevs = rows[[numbers.get(name, -1) for name in self.ids]].T
        self.places, self.listed = x + 1j * y, np.isfinite(x)
        self.checked = self.listed & problem.placed
        self.hold = self.listed & ~problem.placed & ~quality.moving
        self.unheard = sorted(numbers.keys() - set(self.ids))
        if not self.checked.any():
            self.hold[:] = False
            return
        self.images = np.array([problem.places, quality.mirrors])
        self.tolerances = np.sqrt(quality.shape_stddevs**2 + self.stddevs**2 + TAPE**2)
        self.factor, self.shift = min(self._similarities(), key=lambda each: self._cost(*each))
        for _ in range(2):
            self._refine()
        self.hold |= self.checked & (self._misfits(self.factor, self.shift).min(axis=0) < MISFIT)
        if (self.hold & self.checked).sum() < min(self.checked.sum(), 2) and not self._starts_right():
            self.hold[:] = False  # any one landmark can be made to fit

    @property
    def fix_scale(self) -> bool:
        """Whether those that hold are sharp enough, and far enough apart, to say more of the scale than the sensors."""
        sharp = self.hold & self.checked
        if sharp.sum() < 2:
            return False
        weights = self.tolerances[sharp] ** -2.0
        offsets = self.places[sharp] - np.average(self.places[sharp], weights=weights)
        return bool(weights @ np.abs(offsets) ** 2 > (2 / STRETCH) ** 2)

    def tie(self) -> None:
        """Move the survey into the file's frame, and let the landmarks that hold fix it from now on."""
        problem, values = self.problem, self.problem.values
        if self.fix_scale:
            problem.transform(self.factor, self.shift)
            problem.stddevs[problem.gauge] = STRETCH
        else:
            turn, middle = self.factor / abs(self.factor), self.places[self.hold].mean()
            problem.transform(turn, middle - turn * (middle - self.shift) / self.factor)
        for landmark in np.flatnonzero(self.hold).tolist():
            problem.put(landmark, self.places[landmark])
        tied, start = problem.landmarks[self.hold, :2], problem.path[0]
        problem.means[tied], problem.stddevs[tied] = values[tied], np.maximum(self.stddevs[self.hold, None], EXACT)
        given = self.hold & np.isfinite(self.heights) & problem.lifted
        problem.heights[given], problem.lifted[given] = self.heights[given], False
        if self._starts_right():
            problem.stddevs[start] = self.start_stddevs
            problem.means[start[2]] += 2 * np.pi * round((values[start[2]] - problem.means[start[2]]) / (2 * np.pi))
        else:
            problem.means[start] = values[start]
            problem.stddevs[start] = 1e3, 1e3, 1.0 if self.hold.sum() > 1 else EXACT

    def findings(self) -> Iterator[Diagnostic]:
        """Once the survey is in the file's frame."""
        found, strays = self.problem.places, np.flatnonzero(self.checked & ~self.hold).tolist()
        for stray in strays:
            name, here = self.ids[stray], found[stray]
            other = min(strays, key=lambda each: abs(self.places[each] - here))
            if other != stray and abs(self.places[other] - here) < 2 * MISFIT * self.tolerances[stray]:
                yield diagnose("swapped_landmarks.survey", SOURCE, id=name, other=self.ids[other])
            else:
                distance = abs(here - self.places[stray])
                yield diagnose("moved_landmark.survey", SOURCE, id=name, distance=distance, place=spot(here))
        agreeing = int((self.checked & self.hold).sum())
        if strays and agreeing < 3:
            yield diagnose("few_agree", SOURCE)
        elif agreeing >= 3:
            yield diagnose("landmarks_agree", SOURCE, count=agreeing)
        if self.unheard:
            yield diagnose("landmarks_unseen", SOURCE, ids=listed(self.unheard))

    def _similarities(self) -> Iterator[tuple[complex, complex]]:
        """Each way, place → factor × place + shift, that the start pose or a pair of landmarks suggests."""
        checked = np.flatnonzero(self.checked)
        for one in checked:
            yield from ((1.0, self.places[one] - image) for image in self.images[:, one])
        for a, b in evenly(np.array(list(combinations(checked, 2))), MOST_PAIRS):
            for first, second in product(set(self.images[:, a]), set(self.images[:, b])):
                if first != second and self.places[a] != self.places[b]:
                    factor = (self.places[b] - self.places[a]) / (second - first)
                    yield factor, self.places[a] - factor * first

    def _misfits(self, factor: complex, shift: complex) -> Array:
        return np.abs(factor * self.images + shift - self.places) / self.tolerances

    def _starts_right(self) -> bool:
        return self.start is not None and self._start_misfit(self.factor, self.shift) < MISFIT**2

    def _start_misfit(self, factor: complex, shift: complex) -> float:
        start = complex(*self.problem.means[self.problem.path[0, :2]])
        miss = factor * start + shift - start
        return float(np.sum((np.array([miss.real, miss.imag, np.angle(factor)]) / (self.start_stddevs + TAPE)) ** 2))

    def _cost(self, factor: complex, shift: complex) -> float:
        misfits = self._misfits(factor, shift).min(axis=0)[self.checked]
        start = 0.0 if self.start is None else min(self._start_misfit(factor, shift), MISFIT**2 / 2)
        return np.sum(np.minimum(misfits, MISFIT) ** 2) + (np.log(abs(factor)) / STRETCH) ** 2 + start

    def _refine(self) -> None:
        misfits = self._misfits(self.factor, self.shift)
        near = np.flatnonzero(self.checked & (misfits.min(axis=0) < MISFIT))
        if len(near) > 2:
            images = self.images[misfits[:, near].argmin(axis=0), near]
            rows = np.column_stack([images, np.ones(len(near)), self.places[near]]) / self.tolerances[near, None]
            self.factor, self.shift = np.linalg.lstsq(rows[:, :2], rows[:, 2], rcond=None)[0]
