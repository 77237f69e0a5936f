"""What a fit shows of each landmark: whether it stands still, whether it has a mirror image, and how sure it is."""

from collections.abc import Iterator, Sequence

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.diagnostics.map_checks import SOURCE
from kbf_localization.mapping.survey.initialization import place
from kbf_localization.mapping.survey.problem import Problem
from kbf_localization.records.diagnostics import Diagnostic

ASTRAY = 4.0  # standard deviations
MOVING_SIGHTED, MOVING_RANGED = 0.35, 0.15  # shares of sightings astray; of bare ranges, only the short ones count
GLIMPSE = 10.0  # s in which a slow robot may pass for a landmark
JUMP = 0.5  # m
VAGUE = 0.1  # standard deviation of a place within the map, as a share of its distance


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def spot(where: complex) -> str:
    return f"({where.real:.2f}, {where.imag:.2f})"


def covariance(problem: Problem, unknowns: np.ndarray) -> Array:
    """Of these shared unknowns in the last step. Those that it held fixed have none."""
    shared = problem.free[problem.solver.chain :]
    number = np.full(len(problem.values), -1)
    number[shared] = np.arange(len(shared))
    rows = number[unknowns.ravel()]
    return np.pad(problem.solver.shared_covariance(), (0, 1))[np.ix_(rows, rows)]


def longest_axes(joint: Array) -> Array:
    """Each point's standard deviation in its worst direction, from the covariance of all their x and y."""
    xx, yy, xy = joint.diagonal()[::2], joint.diagonal()[1::2], joint.diagonal(1)[::2]
    return np.sqrt(np.maximum((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy), 0.0))


def moving(problem: Problem) -> np.ndarray:
    """The landmarks that no one place explains."""
    readings, rows = problem.readings, problem.rows_until(len(problem.poses))
    misfits = np.zeros(len(readings.value))
    misfits[rows] = problem.misfits(rows)
    found = np.zeros(len(readings.ids), bool)
    for landmark, own in enumerate(readings.of):
        bearings = own[readings.angular[own]]
        if len(bearings):
            found[landmark] = np.mean(np.hypot(misfits[bearings], misfits[bearings - 1]) > ASTRAY) > MOVING_SIGHTED
        else:
            found[landmark] = np.mean(misfits[own] < -ASTRAY) > MOVING_RANGED
    return found


def jumps(problem: Problem) -> Iterator[Diagnostic]:
    track = problem.track
    excess = np.abs(np.hypot(*np.diff(problem.poses[:, :2], axis=0).T) - np.diff(track.travel)) * (track.blind == 0)
    if excess.max() > JUMP + np.diff(track.travel).max() / 2:
        yield diagnose("path_jumps", SOURCE, time=track.times[excess.argmax()] - track.times[0])


class LandmarkQuality:
    """`mirrors` holds a landmark's other possible place, or else its only one. `shape_stddevs` leaves out the
    uncertainty of the whole map's place, heading and scale.
    """

    def __init__(self, problem: Problem, unsteady: np.ndarray) -> None:
        self.problem, self.moving = problem, unsteady
        self.mirrors, self.mirrored = problem.places, np.zeros_like(unsteady)
        for landmark in np.flatnonzero(problem.placed).tolist():
            found = place(problem, landmark, len(problem.poses))
            if found is not None and found.mirror is not None:
                self.mirrors[landmark] = max(found[:2], key=lambda each: abs(each - self.mirrors[landmark]))
                self.mirrored[landmark] = True
        joint = covariance(problem, problem.landmarks[:, :2])
        self.shape_stddevs = longest_axes(self._within_map(joint))
        distances = np.array([np.median(problem.readings.range[rows]) for rows in problem.readings.of])
        self.vague = problem.placed & (self.shape_stddevs > VAGUE * distances)

    @property
    def fixed(self) -> np.ndarray:
        return self.problem.placed & ~self.mirrored & ~self.vague

    def findings(self, known: np.ndarray) -> Iterator[Diagnostic]:
        """About the landmarks that are not fixed, and not `known` either."""
        readings, places = self.problem.readings, self.problem.places
        ids = np.array(readings.ids)
        if self.moving.any():
            spans = np.array([np.ptp(readings.stamp[rows]) for rows in readings.of])
            glimpsed = ids[self.fixed & ~known & (spans < GLIMPSE)].tolist()
            name = "moving_landmark.glimpsed" if glimpsed else "moving_landmark"
            yield diagnose(name, SOURCE, ids=listed(ids[self.moving].tolist()), glimpsed=listed(glimpsed))
        for landmark in np.flatnonzero(self.mirrored & ~known):
            place, mirror = spot(places[landmark]), spot(self.mirrors[landmark])
            yield diagnose("mirror_ambiguous", SOURCE, id=ids[landmark], place=place, mirror=mirror)
        if (unfixed := ~(self.fixed | self.moving | self.mirrored | known)).any():
            yield diagnose("landmark_unfixed", SOURCE, ids=listed(ids[unfixed].tolist()))

    def _within_map(self, joint: Array) -> Array:
        """Less what a shift, a turn and a stretch of the sharper landmarks would explain: Baarda's S-transformation."""
        places, placed = self.problem.places, self.problem.placed
        if placed.sum() < 3:
            return joint
        moves = np.array([np.ones_like(places), 1j * np.ones_like(places), places, 1j * places]).view(float).T
        weights = (placed / (longest_axes(joint) + 1e-3)).repeat(2)
        rest = np.eye(len(joint)) - moves @ (np.linalg.pinv(moves * weights[:, None]) * weights)
        return rest @ joint @ rest.T
