"""The best estimate at every tick of a finished run, from the measurements both before and after it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kbf_localization.filters.smoothing import Adjoint
from kbf_localization.filters.tape import Tape
from kbf_localization.fusion.estimate import Estimate
from kbf_localization.fusion.localizer import Localizer
from kbf_localization.fusion.offline import Offline
from kbf_localization.fusion.rehearsal import Placement, Rehearsal
from kbf_localization.models.measurement import Measurement


class Levels(NamedTuple):
    stamp: float
    levels: list[float]


class Tick(NamedTuple):
    stamp: float
    number: int


Event = Placement | Levels | Measurement | Tick


@dataclass
class Epoch:
    """What the Localizer saw after so many `resets`, as when time jumps back, and the `z_axis` that it ended with.

    `seeds` are the Localizer's.
    """

    resets: int
    seeds: dict[float, float]
    z_axis: str = "up"
    measurements: list[Measurement] = field(default_factory=list)
    ticks: list[Tick] = field(default_factory=list)


class Smoother:
    """Listens to a Localizer. Call `tick` after each of its estimates, and `estimates` at the end."""

    def __init__(self, localizer: Localizer) -> None:
        self.localizer = localizer
        self.epochs: list[Epoch] = []
        self.ticks = 0
        localizer.witness = lambda measurement: self._epoch().measurements.append(measurement)

    def tick(self) -> None:
        epoch, stamp = self._epoch(), self.localizer.latest
        epoch.z_axis = self.localizer.z_axis
        if stamp > (epoch.ticks[-1].stamp if epoch.ticks else -math.inf):  # as live, stamps strictly increase
            epoch.ticks.append(Tick(stamp, self.ticks))
        self.ticks += 1

    def estimates(self) -> list[Estimate | None]:
        """One for each tick."""
        estimates: list[Estimate | None] = [None] * self.ticks
        for epoch in self.epochs:
            if epoch.measurements:
                for tick, estimate in self._smooth(epoch):
                    estimates[tick.number] = estimate
        return estimates

    def _epoch(self) -> Epoch:
        if not self.epochs or self.epochs[-1].resets != self.localizer.resets:
            self.epochs.append(Epoch(self.localizer.resets, self.localizer.seeds))
        return self.epochs[-1]

    def _start(self, epoch: Epoch) -> Offline:
        settings = replace(self.localizer.settings, z_axis=epoch.z_axis)
        if settings.filter == "particle":  # the cloud only follows the Gaussian, and that is what is smoothed
            settings = replace(settings, filter="ekf")
        return Offline(self.localizer.new_engine(settings))

    def _smooth(self, epoch: Epoch) -> Iterator[tuple[Tick, Estimate | None]]:
        ranks = self.localizer.engine.ranks
        measurements = sorted(epoch.measurements, key=lambda each: (each.stamp, ranks[each.sensor]))
        rehearsal, offline = Rehearsal(self._start(epoch), measurements, epoch.seeds), self._start(epoch)
        rehearsal.brief(offline)
        levels = map(Levels, rehearsal.stamps, rehearsal.levels.tolist())
        events: list[Event] = [*rehearsal.placements, *levels, *measurements, *epoch.ticks]
        events.sort(key=lambda each: each.stamp)  # stable, so a tick follows all else at its stamp
        return _sweep(offline, events)


def _sweep(offline: Offline, events: list[Event]) -> Iterator[tuple[Tick, Estimate | None]]:
    """The smoothed estimates, last first.

    Only the start of each stretch is saved on the way forward. A stretch is run again just before it is walked back,
    so the saved states and the journal take memory as the square root of the number of events.
    """
    engine, length = offline.engine, 2 * math.isqrt(len(events))
    starts = []
    for first in range(0, len(events), length):
        starts.append((first, offline.save()))
        _run(offline, events[first : first + length], keep=False)
    adjoint = Adjoint(engine.state.size)
    while starts:
        first, start = starts.pop()
        offline.restore(start)
        for tick, position, tape in reversed(_run(offline, events[first : first + length], keep=True)):
            adjoint.undo(engine.journal, position)
            offline.restore(tape)
            adjoint.smooth(engine.state, offline.motion_states)
            yield tick, offline.estimate(tick.stamp)
        adjoint.undo(engine.journal, 0)


def _run(offline: Offline, events: list[Event], keep: bool) -> list[tuple[Tick, int, Tape]]:
    """Run a stretch on an empty journal. Can `keep` each tick's place in the journal, and the engine as it was."""
    engine, kept = offline.engine, []
    engine.clear_journal()
    for event in events:
        if isinstance(event, Measurement):
            engine.fuse(event)
        elif isinstance(event, Levels):
            offline.hold(event.levels)
        else:
            offline.advance(event.stamp)
            if isinstance(event, Placement):
                engine.place(event.pose, event.covariance)
                engine.motion.lift(*event.height)
            elif keep:
                kept.append((event, engine.journal.length, offline.save()))
    return kept
