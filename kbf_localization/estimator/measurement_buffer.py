"""Puts measurements in time order, rewinding the engine for those that come late."""

from cython.cimports.libc.math import INFINITY

from kbf_localization.core.snapshot import Tape
from kbf_localization.diagnostics.sensor_stats import Health
from kbf_localization.estimator.bank import Bank
from kbf_localization.records.measurement import Measurement

LONGEST_HISTORY = 100_000  # measurements, which the window does not bound while the clock stands still
SPACING, CALM_SPACING = 6, 32  # measurements between checkpoints, while some come late and while none do
CALM = 500  # measurements since the last rewind
NUMBERS_PER_MEASUREMENT = 250  # larger checkpoints are taken further apart
JOURNAL_ROOM = 3 << 20  # numbers; they take no memory until they are written


class Checkpoint:
    """The `engines` as they were before the measurement at `position`, when they had reached `stamp`."""

    position: int
    engines: tuple
    journal_starts: list[int]
    stamp: float

    def __init__(self) -> None:
        self.tape = Tape()


class Rewinder:
    """Measurements wait in `history` until `settle`, so that a batch of late ones costs one rewind.

    The engine has fused the first `done`, unless one has since been slipped in at `earliest_new`.
    """

    done: int
    earliest_new: int

    def __init__(self, bank: Bank, health: list[Health], window: float) -> None:
        self.bank = bank
        self.bank.engine.journal.reserve(JOURNAL_ROOM)  # at 1 kHz, moving it to grow would hold up several ticks
        self.health = health
        self.window = window
        self.history: list[Measurement] = []
        self.checkpoints: list[Checkpoint] = []
        self.spares: list[Checkpoint] = []
        self.newest = -INFINITY
        self.in_order = CALM
        self.forget()

    def insert(self, measurement: Measurement) -> bool:
        """False if it is too old to fuse."""
        oldest = self.checkpoints[0]
        if measurement.stamp < max(self.newest - self.window, oldest.stamp):
            return False
        position = len(self.history)
        while position > oldest.position and self.precedes(measurement, self.history[position - 1]):
            position -= 1
        self.history.insert(position, measurement)
        self.earliest_new = min(self.earliest_new, position)
        self.newest = max(self.newest, measurement.stamp)
        return True

    def precedes(self, first: Measurement, second: Measurement) -> bool:
        """Ties are broken by content, so that the order of arrival leaves no trace."""
        if first.stamp != second.stamp:
            return first.stamp < second.stamp
        if first.sensor != second.sensor:
            return self.bank.engine.ranks[first.sensor] < self.bank.engine.ranks[second.sensor]
        if first.landmark != second.landmark:
            return (first.landmark or "") < (second.landmark or "")
        return first.landmark is None and first.values[0] < second.values[0]

    def settle(self) -> None:
        if self.earliest_new < self.done:
            self.rewind(self.earliest_new)
        while self.done < len(self.history):
            measurement = self.history[self.done]
            engine = self.bank.engine
            rounds, lesson_at = engine.finder.rounds, engine.lesson_at
            reason = self.bank.fuse(measurement)
            if not measurement.judged:
                measurement.judged = True
                health = self.health[measurement.sensor]
                health.judge(reason)
            self.done += 1
            last = self.checkpoints[len(self.checkpoints) - 1]
            self.in_order += 1
            spacing = SPACING if self.in_order < CALM else CALM_SPACING
            # A search or a lesson is not to be repeated for every late message.
            costly = engine.finder.rounds != rounds or engine.lesson_at != lesson_at
            if costly or self.done - last.position >= max(spacing, last.tape.length // NUMBERS_PER_MEASUREMENT):
                self.save(measurement.stamp)
        self.earliest_new = self.done
        self.expire()

    def rewind(self, position: int) -> None:
        checkpoint = self.checkpoints[len(self.checkpoints) - 1]
        while checkpoint.position > position:
            self.spares.append(self.checkpoints.pop())
            checkpoint = self.checkpoints[len(self.checkpoints) - 1]
        checkpoint.tape.play()
        self.bank.remember(checkpoint.tape)
        self.done, self.in_order = checkpoint.position, 0

    def save(self, stamp: float) -> None:
        checkpoint = self.spares.pop() if self.spares else Checkpoint()
        checkpoint.position, checkpoint.stamp = self.done, stamp
        checkpoint.engines, checkpoint.journal_starts = self.bank.engines, []
        for engine in checkpoint.engines:
            checkpoint.journal_starts.append(engine.learner.block_start)
        checkpoint.tape.record()
        self.bank.remember(checkpoint.tape)
        self.checkpoints.append(checkpoint)

    def expire(self) -> None:
        """Drop what no rewind can reach any more."""
        while len(self.checkpoints) > 1:
            checkpoint = self.checkpoints[1]
            if checkpoint.stamp >= self.newest - self.window and self.done - checkpoint.position < LONGEST_HISTORY:
                break
            self.spares.append(self.checkpoints.pop(0))
            for k, engine in enumerate(checkpoint.engines):
                engine.journal.discard_before(checkpoint.journal_starts[k])
        checkpoint = self.checkpoints[0]
        stale = checkpoint.position
        if stale > 64 + len(self.history) // 4:
            del self.history[:stale]
            self.done = self.earliest_new = self.done - stale
            for checkpoint in self.checkpoints:
                checkpoint.position -= stale

    def engines(self) -> set:
        """All that a rewind could bring back."""
        return set(self.bank.engines).union(*[checkpoint.engines for checkpoint in self.checkpoints])

    def forget(self) -> None:
        """Start the history here: the engine has been changed from outside, and a rewind would undo that."""
        self.spares += self.checkpoints
        self.checkpoints, self.history = [], []
        self.done = self.earliest_new = 0
        self.save(self.newest)
