"""The modified Bryson-Frazier smoother: x += P λ and P −= P Λ P, with the adjoints λ and Λ carried backwards.

It inverts nothing, so resets and singular covariances need no care. Bierman, Factorization Methods for Discrete
Sequential Estimation (1977).
"""

import cython
import numpy as np

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.step_log import StepLog

if not cython.compiled:
    from kbf_localization.core.arrays import doubles
    from kbf_localization.core.gaussian import add_scaled
    from kbf_localization.core.noise_estimation import add_row, undo_transition, whole
    from kbf_localization.core.step_log import SCALING, TRANSITION, UPDATE


class BrysonFrazierSmoother:
    """What the later steps of a filter of at most `size` states say about an earlier state: a vector λ and a matrix Λ.

    `table` holds the rows of Λ and then λ, so that one operation on every row serves both.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.table, self.work = np.zeros((size + 1, size)), np.zeros((size + 1, size))
        self.rows, self.scratch = doubles(self.table), doubles(self.work)

    def undo(self, step_log: StepLog, length: int) -> None:
        """Take in the step log's last steps, and remove them, until it has this length."""
        data = step_log.data
        while step_log.length > length:
            kind = whole(data[step_log.length - 1])
            step_log.length -= whole(data[step_log.length - 2]) + 2
            record = cython.address(data[step_log.length])
            if kind == UPDATE:
                self.undo_update(record)
            elif kind == TRANSITION:
                self.undo_rows(record)
            elif kind == SCALING:
                self.undo_scaling(whole(record[0]), record[1])

    def undo_update(self, record: Doubles) -> None:
        """With C = I − K H: λ = Cᵀλ + Hᵀν / S, and Λ = CᵀΛ C + HᵀH / S = Λ + Hᵀwᵀ + w H."""
        n, rows, w = self.size, self.rows, self.scratch
        variance, size, cross = record[1], whole(record[3]), cython.address(record[4])
        row = cython.address(record[4 + size])
        for i in range(n):
            w[i] = 0.0
        for i in range(size):
            add_scaled(w, cython.address(rows[i * n]), -cross[i] / variance, n)
        error, information = record[0], 1.0
        for i in range(size):
            error -= cross[i] * rows[n * n + i]
            information -= cross[i] * w[i]
        information *= 0.5 / variance
        add_row(row, cython.address(information), w, 1)
        w[n] = error / variance
        add_row(row, w, rows, n)
        for i in range(n + 1):
            add_row(row, cython.address(w[i]), cython.address(rows[i * n]), 1)

    def undo_rows(self, record: Doubles) -> None:
        """λ = Fᵀλ, Λ = FᵀΛ F"""
        n = self.size
        undo_transition(record, self.rows, self.scratch, n)
        for i in range(n + 1):
            undo_transition(record, cython.address(self.rows[i * n]), self.scratch, 1)

    def undo_scaling(self, state: int, factor: float) -> None:
        n = self.size
        for j in range(n):
            self.rows[state * n + j] *= factor
        for i in range(n + 1):
            self.rows[i * n + state] *= factor

    def smooth(self, state: Gaussian, wanted: list[int]) -> None:
        """x += P λ and P −= P Λ P, for the filter's state as it was where the step log now ends.

        Of P, only the entries among the `wanted` states are revised, which takes O(n²) for each and not O(n³) in all.
        """
        n, size, P, count = self.size, state.size, state.covariance, len(wanted)
        for i in range(size):
            add_scaled(state.mean, cython.address(P[i * size]), self.rows[n * n + i], size)
        gains = cython.address(self.scratch[n])
        for k, first in enumerate(wanted):
            for i in range(size):
                self.scratch[i] = 0.0
            for i in range(size):
                add_scaled(self.scratch, cython.address(self.rows[i * n]), P[first * size + i], size)
            for j, second in enumerate(wanted):
                gains[k * count + j] = 0.0
                for i in range(size):
                    gains[k * count + j] += self.scratch[i] * P[second * size + i]
        for k, first in enumerate(wanted):
            for j, second in enumerate(wanted):
                P[first * size + second] -= 0.5 * (gains[k * count + j] + gains[j * count + k])
