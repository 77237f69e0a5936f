"""Finds how late each sensor's stamps are. Only the differences between delays leave a trace.

Each is a maximum-likelihood estimate, from a scan of the log-likelihood and a parabola through its peak.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.settings.schema import Settings
from kbf_localization.tools.tune.passes import Pass, Stretch
from kbf_localization.tools.tune.turning import turn_score

Score = Callable[[float], Array]  # from a delay to the log-likelihood of each block of time

REACH, STEP = 0.5, 0.1  # s either way from the given delay, and between the first trials
CLOSER = (0.05, 0.025)  # s between the trials of each later round
CONTRAST = 3.0  # standard errors by which the best delay must beat those two steps away
VAGUEST_LAG = 0.02  # s; a vaguer one counts only if it is plainly not zero
MOST_LEFT = 1 / 3  # of a lag, once the delay has been changed by it
SETTLED = 0.001  # s
MOST_ROUNDS = 5
PLAINLY_EARLIER = 0.02  # s
MOST_SCANNED = 50_000  # measurements


def with_delays(settings: Settings, delays: dict[int, float]) -> Settings:
    sensors = (replace(each, delay=delays.get(number, each.delay)) for number, each in enumerate(settings.sensors))
    return replace(settings, sensors=tuple(sensors))


def find_delays(stretch: Stretch, first: Pass, settings: Settings, pivot: int) -> dict[int, float]:
    """The delays that the drive reveals, taking that of `pivot` as right. The pivot is not among them."""
    heard = [number for number in np.flatnonzero(first.fused.sum(axis=0)).tolist() if number != pivot]
    lagging = [number for number in heard if "lag" in first.checkpoints[-1].calibration[number]]
    delays: dict[int, float] = {}
    for number in (each for each in heard if each not in lagging):
        if all("vyaw" in settings.sensors[each].axes for each in (pivot, number)):
            score = turn_score(stretch, pivot, number)
        else:
            score = _filter_score(_busiest(stretch, first), with_delays(settings, delays), number)
        if (delay := _peak(score, settings.sensors[number].delay)) is not None:
            delays[number] = delay
    return delays | _follow_lags(stretch, with_delays(settings, delays), lagging)


def choose_reference(settings: Settings, delays: dict[int, float], pivot: int) -> int:
    """Stamps are far more often late than early, so a sensor that is plainly ahead of the pivot has the right time."""
    change = {number: delay - min(settings.sensors[number].delay, 0.0) for number, delay in delays.items()}
    earliest = min(change, key=change.__getitem__, default=pivot)
    return earliest if change.get(earliest, 0.0) < -PLAINLY_EARLIER else pivot


def _follow_lags(stretch: Stretch, settings: Settings, numbers: list[int]) -> dict[int, float]:
    """A range sensor's `lag` is a linear estimate of what its delay still lacks, so this is Gauss-Newton."""
    delays = {number: settings.sensors[number].delay for number in numbers}
    for _ in range(MOST_ROUNDS if numbers else 0):
        checkpoints = stretch.run(with_delays(settings, delays)).checkpoints
        steps = {}
        for number, delay in delays.items():
            lags = [checkpoint.calibration[number]["lag"] for checkpoint in checkpoints]
            step = np.average([lag.value for lag in lags], weights=[lag.stddev**-2 for lag in lags])
            taken, stddev = delay - settings.sensors[number].delay, min(lag.stddev for lag in lags)
            # A lag that outlasts its removal has some other cause, and is left to the filter.
            outlasts = taken != 0.0 and abs(step) > max(MOST_LEFT * abs(taken), CONTRAST * stddev)
            if not outlasts and (stddev < VAGUEST_LAG or abs(taken + step) > CONTRAST * stddev):
                steps[number] = step
        delays = {number: delays[number] + float(step) for number, step in steps.items()}
        if all(abs(step) < SETTLED for step in steps.values()):
            break
    return delays


def _busiest(stretch: Stretch, first: Pass) -> Stretch:
    """As much of the stretch as a scan can afford, from where the base travels furthest."""
    checkpoints = first.checkpoints
    blocks = max(len(checkpoints) * MOST_SCANNED // len(stretch.stamps), 1)
    spans = [(a, b, a.pose) for a, b in zip(checkpoints, checkpoints[blocks:], strict=False) if a.pose]
    if not spans:
        return stretch
    start, end, pose = max(spans, key=lambda span: span[1].distance - span[0].distance)
    return stretch.within(start.time, end.time, pose)


def _filter_score(stretch: Stretch, settings: Settings, number: int) -> Score:
    baseline = stretch.run(settings)
    return lambda delay: stretch.run(with_delays(settings, {number: delay})).score(baseline)


def _peak(score: Score, given: float) -> float | None:
    """The delay of greatest likelihood, or None if the likelihood has no clear peak within reach."""
    trials = given + np.arange(-REACH, REACH + STEP / 2, STEP)
    best = max(trials.tolist(), key=lambda delay: score(delay).sum())
    for spacing in CLOSER:
        best = _parabola_peak(score, best, spacing)
    peak = score(best)
    return best if all(_plainly_positive(peak - score(best + side)) for side in (-2 * STEP, 2 * STEP)) else None


def _plainly_positive(gains: Array) -> bool:
    """Blocks are nearly independent, so their scatter shows what chance can do."""
    return bool(gains.sum() > CONTRAST * max(gains.std() * np.sqrt(len(gains)), 1.0))


def _parabola_peak(score: Score, centre: float, spacing: float) -> float:
    """The top of a parabola through five trials, which evens out the ripple that the order of messages makes."""
    offsets = spacing * np.arange(-2, 3)
    totals = [score(centre + offset).sum() for offset in offsets.tolist()]
    bend, slope, _ = np.polyfit(offsets, totals, 2)
    top = -slope / (2 * bend) if bend < 0.0 else offsets[np.argmax(totals)]
    return centre + float(np.clip(top, offsets[0], offsets[-1]))
