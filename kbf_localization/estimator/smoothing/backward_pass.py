"""The best estimate at every tick of a finished run, from the measurements both before and after it."""

import math
from array import array
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.smoother import BrysonFrazierSmoother
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.estimator.smoothing.batch_runner import BatchRunner, fusion_order
from kbf_localization.estimator.smoothing.forward_pass import ForwardPass, Restart
from kbf_localization.estimator.smoothing.spool import Selection, Spool
from kbf_localization.process.alternative import Choice
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement


class Levels(NamedTuple):
    stamp: float
    levels: list[float]


class Tick(NamedTuple):
    stamp: float
    number: int


Event = Restart | Levels | Measurement | Choice | Tick


@dataclass
class Epoch:
    """What the Localizer saw after so many `resets`, as when time jumps back, and the `z_axis` that it ended with.

    `choices` are the winning hypothesis's. Its measurements follow one another in the spool from the row `first`. One
    that began with a pose being set has that `start`: its stamp, the pose and its covariance.
    """

    resets: int
    first: int
    start: tuple[float, Array, Array] | None = None
    z_axis: str = "up"
    choices: tuple[Choice, ...] = ()
    stamps: array = field(default_factory=lambda: array("d"))
    sensors: array = field(default_factory=lambda: array("l"))
    tick_stamps: array = field(default_factory=lambda: array("d"))
    tick_numbers: array = field(default_factory=lambda: array("l"))


class Smoother:
    """Listens to a Localizer. Call `tick` after each of its estimates, and `estimates` at the end."""

    def __init__(self, localizer: OnlineLocalizer) -> None:
        self.localizer = localizer
        self.measurements = Spool(Measurement)
        self.epochs: list[Epoch] = []
        self.ticks = 0
        localizer.on_measurement = self._witness

    def tick(self) -> None:
        epoch, stamp = self._epoch(), self.localizer.latest
        epoch.z_axis, epoch.choices = self.localizer.z_axis, self.localizer.bank.choices
        if stamp > (epoch.tick_stamps[-1] if epoch.tick_stamps else -math.inf):  # as live, stamps strictly increase
            epoch.tick_stamps.append(stamp)
            epoch.tick_numbers.append(self.ticks)
        self.ticks += 1

    def restart_at(self, pose: Array, covariance: Array) -> None:
        """The pose has been set, so what came before says nothing of what follows."""
        start = self.localizer.latest, pose, covariance
        self.epochs.append(Epoch(self.localizer.resets, len(self.measurements), start))

    def estimates(self) -> Iterator[Estimate | None]:
        """One for each tick."""
        estimates, rows, limits = Spool(Estimate), np.full(self.ticks, -1), copy(self.localizer.limits)
        for epoch in self.epochs:
            for tick, estimate in self._smooth(epoch) if epoch.stamps else ():
                if estimate is not None:
                    limits.apply(estimate)
                    rows[tick.number] = len(estimates)
                    estimates.append(estimate)
        return (None if row < 0 else estimates[row] for row in rows)

    def _witness(self, measurement: Measurement) -> None:
        epoch = self._epoch()
        epoch.stamps.append(measurement.stamp)
        epoch.sensors.append(measurement.sensor)
        self.measurements.append(measurement)

    def _epoch(self) -> Epoch:
        if not self.epochs or self.epochs[-1].resets != self.localizer.resets:
            self.epochs.append(Epoch(self.localizer.resets, len(self.measurements)))
        return self.epochs[-1]

    def _start(self, epoch: Epoch) -> BatchRunner:
        settings = replace(self.localizer.settings, z_axis=epoch.z_axis)
        if settings.filter == "particle":  # the cloud only follows the Gaussian, and that is what is smoothed
            settings = replace(settings, filter="ekf")
        estimator = self.localizer.new_estimator(settings)
        if epoch.start is not None:
            estimator.start_at(*epoch.start[1:])
        return BatchRunner(estimator)

    def _smooth(self, epoch: Epoch) -> Iterator[tuple[Tick, Estimate | None]]:
        order = fusion_order(self.localizer.settings, epoch.sensors, epoch.stamps)
        measurements = Selection(self.measurements, epoch.first + order, np.take(epoch.stamps, order))
        choices = [each for each in epoch.choices if epoch.start is None or each.stamp > epoch.start[0]]
        forward_pass, offline = ForwardPass(self._start(epoch), measurements, choices), self._start(epoch)
        forward_pass.pass_on_nlos_share(offline)
        placements = sorted(forward_pass.placements, key=lambda each: each.stamp)
        stamps = [each.stamp for each in placements], forward_pass.stamps, measurements.stamps, epoch.tick_stamps
        columns = [np.asarray(each) for each in stamps]

        def between(start: float, end: float) -> list[Event]:
            placed, levelled, measured, ticked = (slice(*np.searchsorted(each, (start, end))) for each in columns)
            events: list[Event] = [
                *placements[placed],
                *map(Levels, forward_pass.stamps[levelled], forward_pass.levels[levelled].tolist()),
                *measurements.take(measured),
                *(each for each in choices if start <= each.stamp < end and not each.alternative.places),
                *map(Tick, epoch.tick_stamps[ticked], epoch.tick_numbers[ticked]),
            ]
            return sorted(events, key=attrgetter("stamp"))  # stable, so a tick follows all else at its stamp

        every = np.sort(np.concatenate(columns))
        return _sweep(offline, between, [*every[:: 2 * math.isqrt(len(every))].tolist(), math.inf])


def _sweep(
    offline: BatchRunner, between: Callable[[float, float], list[Event]], edges: list[float]
) -> Iterator[tuple[Tick, Estimate | None]]:
    """The smoothed estimates, last first. A stretch has the events `between` one of the `edges` and the next.

    Only the start of each stretch is saved on the way forward. A stretch is run again just before it is walked back,
    so the saved states and the step log take memory as the square root of the number of events.
    """
    estimator, starts = offline.estimator, []
    for span in pairwise(edges):
        starts.append((span, offline.save()))
        _run(offline, between(*span), keep=False)
    adjoint = BrysonFrazierSmoother(estimator.state.size)
    while starts:
        span, start = starts.pop()
        offline.restore(start)
        for tick, position, snapshot in reversed(_run(offline, between(*span), keep=True)):
            adjoint.undo(estimator.step_log, position)
            offline.restore(snapshot)
            adjoint.smooth(estimator.state, offline.motion_states)
            yield tick, offline.estimate(tick.stamp)
        adjoint.undo(estimator.step_log, 0)


def _run(offline: BatchRunner, events: list[Event], keep: bool) -> list[tuple[Tick, int, Snapshot]]:
    """Run a stretch on an empty step log. Can `keep` each tick's place in the step log, and the estimator as it was."""
    estimator, kept = offline.estimator, []
    estimator.clear_log()
    for event in events:
        if isinstance(event, Measurement):
            offline.fuse_again(event)
        elif isinstance(event, Choice):
            event.alternative.assume(estimator)
        elif isinstance(event, Levels):
            offline.hold(event.levels)
        else:
            offline.advance(event.stamp)
            if isinstance(event, Restart):
                estimator.place(event.pose, event.covariance)
                estimator.motion.lift(*event.height)
            elif keep:
                kept.append((event, estimator.step_log.length, offline.save()))
    return kept
