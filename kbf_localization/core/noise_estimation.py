"""Estimates the process and measurement noise while a Kalman filter runs, by maximum likelihood.

The score comes from the disturbance smoother (Durbin and Koopman, Time Series Analysis by State Space Methods, 2012,
chapter 7), and its trace term from random probes (Hutchinson, 1989).
"""

import cython
from cython.cimports.libc.math import sqrt

from kbf_localization.core.arrays import Buffer, Doubles
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.core.step_log import StepLog

if not cython.compiled:
    from kbf_localization.core.step_log import MEASUREMENT_NOISE, SCALING, STATE_NOISE, TRANSITION, UPDATE

    PROBES = 4


PRIOR_WEIGHT = 0.35  # degrees of freedom that a level is worth before any evidence
MEMORY = 0.9  # share of the evidence that is kept from one block to the next
LEAST_INFORMATION = 0.05  # as a share of the degrees of freedom, since three probes estimate it poorly
SURPRISE = 3.0
CLIPPED_SQUARE = 0.9  # mean square of a standard normal innovation, once robust updates have discounted its tails


class Noise:
    """A variance, or a variance per metre or second, that is learned between bounds."""

    weight: float
    seen: list[float]
    diagonal: float

    def __init__(self, source: int, level: float, lowest: float, highest: float, learn: bool) -> None:
        self.source = source
        self.level = level
        self.lowest = min(lowest, level)
        self.highest = max(highest, level)
        self.learn = learn

    def start_at(self, level: float) -> None:
        self.level = min(max(level, self.lowest), self.highest)

    def step(self, may_fall: bool) -> None:
        """A step of Fisher scoring. `seen` is the smoothed noise in the real probe, and its expectation in the rest."""
        expected = scatter = 0.0
        for probe in range(1, PROBES):
            expected += self.seen[probe] / (PROBES - 1)
        for probe in range(1, PROBES):
            scatter += (self.seen[probe] - expected) ** 2 / (PROBES - 2)
        information = min(max(0.5 * scatter + self.diagonal, LEAST_INFORMATION * expected), expected)
        self.weight = MEMORY * self.weight + information
        excess = self.seen[0] - expected
        change = excess / (PRIOR_WEIGHT + self.weight)
        if excess > SURPRISE * (expected + sqrt(2.0 * information)) > 0.0:  # too low, whatever was learned before
            change = max(change, 0.5 * excess / expected)
        elif not may_fall and excess < 2.0 * sqrt(2.0 * information):
            change, self.weight = 0.0, (self.weight - information) / MEMORY
        level = min(max(self.level * min(max(1.0 + change, 0.4), 4.0), self.lowest), self.highest)
        self.weight *= min(level / self.level, self.level / level)
        self.level = level
        self.diagonal = 0.0
        for probe in range(PROBES):
            self.seen[probe] = 0.0


class NoiseEstimator:
    """Adds noise to a filter, and reads its step log backwards now and then to see how much there really was.

    The adjoint λ of the Bryson-Frazier smoother gives the slope of the log-likelihood in a noise of variance v that
    enters along g, as Σ v (gᵀλ)² less its expectation. The expectation would take a matrix recursion. Instead, spare
    probes carry λ for innovations of the right size and random sign, so a pass costs O(n) a step, not O(n²).
    """

    block_start: int
    error: list[float]

    def __init__(self, state: Gaussian, step_log: StepLog) -> None:
        self.state = state
        self.step_log = step_log
        self.noises: list[Noise] = []
        self.adjoint = Buffer()
        self.signs = 1

    def noise(self, level: float, lowest: float, highest: float, learn: bool) -> Noise:
        noise = Noise(len(self.noises), level, lowest, highest, learn)
        self.noises.append(noise)
        return noise

    def add_process_noise(self, state: int, noise: Noise, amount: float) -> None:
        """Add `amount` times the noise to a state."""
        self.state.add_variance(state, noise.level * amount)
        if noise.learn:
            self.step_log.noise(STATE_NOISE, noise.source, noise.level * amount, state)

    def attribute(self, noise: Noise, amount: float) -> None:
        """Note that the next update's variance holds `amount` times the noise."""
        if noise.learn and amount > 0.0:
            self.step_log.noise(MEASUREMENT_NOISE, noise.source, noise.level * amount, 0)

    def learn(self, may_fall: bool) -> None:
        """Take one step on every level, from what has happened since the last call.

        Unless levels `may_fall`, only those that are clearly too low change.
        """
        size = self.state.size
        self.adjoint.reserve(2 * size * PROBES)
        adjoint = self.adjoint.data
        for i in range(size * PROBES):
            adjoint[i] = 0.0
        data, at = self.step_log.data, self.step_log.length
        while at > self.block_start - self.step_log.discarded:
            kind = whole(data[at - 1])
            at -= whole(data[at - 2]) + 2
            record = cython.address(data[at])
            if kind == UPDATE:
                self.undo_update(record)
            elif kind == TRANSITION:
                undo_transition(record, adjoint, cython.address(adjoint[size * PROBES]), PROBES)
            elif kind == SCALING:
                for probe in range(PROBES):
                    adjoint[whole(record[0]) * PROBES + probe] *= record[1]
            elif kind == STATE_NOISE:
                self.tally(record, cython.address(adjoint[whole(record[2]) * PROBES]))
            elif kind == MEASUREMENT_NOISE:
                self.tally(record, self.error)
        for noise in self.noises:
            if noise.learn:
                noise.step(may_fall)
        self.block_start = self.step_log.end()

    def undo_update(self, record: Doubles) -> None:
        """u = ν / S − Kᵀλ, λ += Hᵀu"""
        variance, size, adjoint = record[1], whole(record[3]), self.adjoint.data
        error = cython.declare(cython.double[4])
        for probe in range(PROBES):
            error[probe] = 0.0
        if record[2]:
            self.signs = self.signs * 48271 % 2147483647
            typical = sqrt(CLIPPED_SQUARE * variance * record[2])
            error[0] = record[0]
            for probe in range(1, PROBES):
                error[probe] = typical if (self.signs >> (7 * probe)) & 1 else -typical
        for i in range(size):
            for probe in range(PROBES):
                error[probe] -= record[4 + i] * adjoint[i * PROBES + probe]
        for probe in range(PROBES):
            self.error[probe] = error[probe] / variance
        add_row(cython.address(record[4 + size]), self.error, adjoint, PROBES)

    def tally(self, record: Doubles, error: Doubles) -> None:
        noise = self.noises[whole(record[0])]
        for probe in range(PROBES):
            noise.seen[probe] += record[1] * error[probe] * error[probe]
        noise.diagonal += (record[1] * error[1] * error[2]) ** 2

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.block_start = snapshot.count(self.block_start)
        self.signs = snapshot.count(self.signs)
        for noise in self.noises:
            noise.level = snapshot.number(noise.level)
            noise.weight = snapshot.number(noise.weight)


def whole(number: float) -> int:
    return cython.cast(cython.Py_ssize_t, number)


def add_row(row: Doubles, probes: Doubles, adjoint: Doubles, width: int) -> None:
    for entry in range(whole(row[0])):
        column = whole(row[1 + 2 * entry])
        for probe in range(width):
            adjoint[column * width + probe] += row[2 + 2 * entry] * probes[probe]


def undo_transition(record: Doubles, adjoint: Doubles, held: Doubles, width: int) -> None:
    """λ = Fᵀλ, for `width` probes of λ side by side."""
    at = 1
    for row in range(whole(record[0])):
        for probe in range(width):
            held[row * width + probe] = adjoint[whole(record[at]) * width + probe]
            adjoint[whole(record[at]) * width + probe] = 0.0
        at += 2 + 2 * whole(record[at + 1])
    at = 1
    for row in range(whole(record[0])):
        add_row(cython.address(record[at + 1]), cython.address(held[row * width]), adjoint, width)
        at += 2 + 2 * whole(record[at + 1])
