"""Puts measurements in time order, rewinding the estimator for those that come late."""

from cython.cimports.libc.math import INFINITY

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.estimator.bank import Bank
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.sensor_stats import SensorStats

LONGEST_HISTORY = 100_000  # measurements, which the window does not bound while the clock stands still
SPACING, CALM_SPACING = 6, 32  # measurements between checkpoints, while some come late and while none do
CALM = 500  # measurements since the last rewind
NUMBERS_PER_MEASUREMENT = 250  # larger checkpoints are taken further apart
LOG_ROOM = 3 << 20  # numbers; they take no memory until they are written


class Checkpoint:
    """The `estimators` as they were before the measurement at `position`, when they had reached `stamp`."""

    position: int
    estimators: tuple
    log_starts: list[int]
    stamp: float

    def __init__(self) -> None:
        self.snapshot = Snapshot()


class MeasurementBuffer:
    """Measurements wait in `history` until `process`, so that a batch of late ones costs one rewind.

    The estimator has fused the first `done`, unless one has since been slipped in at `earliest_new`.
    """

    done: int
    earliest_new: int

    def __init__(self, bank: Bank, health: list[SensorStats], window: float) -> None:
        self.bank = bank
        self.bank.estimator.step_log.reserve(LOG_ROOM)  # at 1 kHz, moving it to grow would hold up several ticks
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
            return self.bank.estimator.ranks[first.sensor] < self.bank.estimator.ranks[second.sensor]
        if first.landmark != second.landmark:
            return (first.landmark or "") < (second.landmark or "")
        return first.landmark is None and first.values[0] < second.values[0]

    def process(self) -> None:
        if self.earliest_new < self.done:
            self.rewind(self.earliest_new)
        while self.done < len(self.history):
            measurement = self.history[self.done]
            estimator = self.bank.estimator
            rounds, learned_at = estimator.relocalizer.rounds, estimator.learned_at
            reason = self.bank.fuse(measurement)
            if not measurement.judged:
                measurement.judged = True
                health = self.health[measurement.sensor]
                health.judge(reason)
            self.done += 1
            last = self.checkpoints[len(self.checkpoints) - 1]
            self.in_order += 1
            spacing = SPACING if self.in_order < CALM else CALM_SPACING
            # A search or a step of noise estimation is not to be repeated for every late message.
            costly = estimator.relocalizer.rounds != rounds or estimator.learned_at != learned_at
            if costly or self.done - last.position >= max(spacing, last.snapshot.length // NUMBERS_PER_MEASUREMENT):
                self.save(measurement.stamp)
        self.earliest_new = self.done
        self.expire()

    def rewind(self, position: int) -> None:
        checkpoint = self.checkpoints[len(self.checkpoints) - 1]
        while checkpoint.position > position:
            self.spares.append(self.checkpoints.pop())
            checkpoint = self.checkpoints[len(self.checkpoints) - 1]
        checkpoint.snapshot.play()
        self.bank.save_or_restore(checkpoint.snapshot)
        self.done, self.in_order = checkpoint.position, 0

    def save(self, stamp: float) -> None:
        checkpoint = self.spares.pop() if self.spares else Checkpoint()
        checkpoint.position, checkpoint.stamp = self.done, stamp
        checkpoint.estimators, checkpoint.log_starts = self.bank.estimators, []
        for estimator in checkpoint.estimators:
            checkpoint.log_starts.append(estimator.noise_estimator.block_start)
        checkpoint.snapshot.record()
        self.bank.save_or_restore(checkpoint.snapshot)
        self.checkpoints.append(checkpoint)

    def expire(self) -> None:
        """Drop what no rewind can reach any more."""
        while len(self.checkpoints) > 1:
            checkpoint = self.checkpoints[1]
            if checkpoint.stamp >= self.newest - self.window and self.done - checkpoint.position < LONGEST_HISTORY:
                break
            self.spares.append(self.checkpoints.pop(0))
            for k, estimator in enumerate(checkpoint.estimators):
                estimator.step_log.discard_before(checkpoint.log_starts[k])
        checkpoint = self.checkpoints[0]
        stale = checkpoint.position
        if stale > 64 + len(self.history) // 4:
            del self.history[:stale]
            self.done = self.earliest_new = self.done - stale
            for checkpoint in self.checkpoints:
                checkpoint.position -= stale

    def estimators(self) -> set:
        """All that a rewind could bring back."""
        return set(self.bank.estimators).union(*[checkpoint.estimators for checkpoint in self.checkpoints])

    def forget(self) -> None:
        """Start the history here: the estimator has been changed from outside, and a rewind would undo that."""
        self.spares += self.checkpoints
        self.checkpoints, self.history = [], []
        self.done = self.earliest_new = 0
        self.save(self.newest)
