"""Grows the problem along the path, so that drift never gets ahead of the map.

A sliding window of keyframes is fitted at each step, and the whole problem whenever it has grown by a constant factor.
"""

import numpy as np

from kbf_localization.mapping.survey.initialization import evenly, place
from kbf_localization.mapping.survey.problem import Problem

STRETCH = 16  # keyframes added at a time
WINDOW = 3 * STRETCH  # and fitted with them
REVIEW = 1.5  # growth after which all is fitted again; a constant factor keeps the total time linear
MEMORY = 80  # earlier readings of a landmark that hold it in a window
SETTLED = 2e-3  # m
MOST_STEPS = 10  # of a fit that goes on until it has settled


def grow(problem: Problem) -> None:
    count, reviewed = len(problem.poses), STRETCH
    for start in range(0, count - 1, STRETCH):
        end = min(start + STRETCH + 1, count)
        problem.reckon(start, end)
        steps = problem.moments.step
        seen = np.unique(problem.readings.landmark[(steps >= start) & (steps < end - 1)])
        _fit_window(problem, max(end - WINDOW, 1), end, seen[problem.placed[seen]])
        _place(problem, seen[~problem.placed[seen]], end)
        if end >= REVIEW * reviewed and problem.placed.any():
            reviewed = end
            fit(problem, end, 3, learn=True)
            _place(problem, np.flatnonzero(problem.placed), end)
    for firm in True, False:
        _place(problem, np.arange(len(problem.placed)), count, firm)
        fit(problem, count, 3 if firm else MOST_STEPS, learn=True)


def fit(problem: Problem, end: int, iterations: int, learn: bool = False) -> None:
    """All unknowns, to the first `end` keyframes. Noise is learned only once the first step has been taken."""
    for iteration in range(iterations):
        problem.retime()
        moved = problem.improve(0, end, problem.rows_until(end), learn=learn and iteration > 0)
        if moved < SETTLED and (iteration > 1 or not learn):
            break


def _fit_window(problem: Problem, first: int, end: int, landmarks: np.ndarray) -> None:
    chosen = []
    for landmark in landmarks:
        rows = problem.readings.of[landmark]
        steps = problem.moments.step[rows]
        chosen += [evenly(rows[steps < first], MEMORY), rows[(steps >= first) & (steps < end - 1)]]
    if chosen:
        rows = np.concatenate(chosen)
        for inflation in 8.0, 3.0, 1.0:
            problem.improve(first, end, rows, inflation)
        problem.noise.penalize(rows, problem.misfits(rows))


def _place(problem: Problem, landmarks: np.ndarray, end: int, firm: bool = True) -> None:
    """A landmark that has a place keeps it, unless the readings now put it somewhere else altogether."""
    for landmark in landmarks.tolist():
        found = place(problem, landmark, end)
        if found is not None and (found.firm or not firm):
            distance = np.median(problem.readings.range[problem.readings.of[landmark]])
            if not problem.placed[landmark] or abs(found.place - problem.places[landmark]) > 0.2 * distance:
                problem.put(landmark, found.place)
