"""Optimal assignment over just the pairs that pass a gate, by shortest augmenting paths.

Prices u and v keep every reduced cost c(i, j) − u(i) − v(j) from going negative, so Dijkstra's search finds each path
(Jonker and Volgenant, "A Shortest Augmenting Path Algorithm for Dense and Sparse Linear Assignment Problems", 1987).
Importing SciPy's solver would take longer than `kbf track` does.
"""

import cython
from cython.cimports.libc.math import INFINITY

from kbf_localization.core.arrays import Arena, Buffer

if not cython.compiled:
    NOBODY = -1


class Assignment(Arena):
    """Pairs rows with columns at the least total cost, where staying single costs nothing.

    After `clear`, `offer` each row its columns and call `end_row`. There may be `capacity` of either.
    """

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self.capacity = capacity
        self.rows = self.reached = self.settled = 0
        self.pairs = Buffer()
        self.start = self.new_indices(capacity + 1)
        self.column_of, self.row_of = self.new_indices(capacity), self.new_indices(capacity)
        self.came_from, self.frontier = self.new_indices(capacity), self.new_indices(capacity)
        self.row_price, self.column_price = self.new_doubles(capacity), self.new_doubles(capacity)
        self.distance = self.new_doubles(capacity)

    def clear(self, columns: int) -> None:
        self.rows = self.pairs.length = 0
        for column in range(columns):
            self.row_of[column] = NOBODY
            self.column_price[column] = 0.0
            self.distance[column] = INFINITY

    def offer(self, column: int, cost: float) -> None:
        self.pairs.reserve(2)
        self.pairs.data[self.pairs.length] = column
        self.pairs.data[self.pairs.length + 1] = cost
        self.pairs.length += 2

    def end_row(self) -> None:
        self.column_of[self.rows] = NOBODY
        self.row_price[self.rows] = 0.0
        self.rows += 1
        self.start[self.rows] = self.pairs.length // 2
        self.place(self.rows - 1)

    def partner(self, row: int) -> int:
        """The row's column, or -1. A later row can still change it."""
        return self.column_of[row]

    def place(self, root: int) -> None:
        """Dijkstra's search from a new row, to a free column or to the row that is cheapest to leave single."""
        self.reached = self.settled = 0
        row = leaver = root
        column = NOBODY
        length = leaving = 0.0
        while row != NOBODY:
            if length - self.row_price[row] < leaving:
                leaver, leaving = row, length - self.row_price[row]
            self.relax(row, length)
            column = self.settle_nearest(leaving)
            length = leaving if column == NOBODY else self.distance[column]
            row = NOBODY if column == NOBODY else self.row_of[column]
        self.reprice(root, length)
        if column == NOBODY:
            column, self.column_of[leaver] = self.column_of[leaver], NOBODY
        while column != NOBODY:
            row = self.row_of[column] = self.came_from[column]
            column, self.column_of[row] = self.column_of[row], column

    def relax(self, row: int, length: float) -> None:
        for entry in range(self.start[row], self.start[row + 1]):
            column = cython.cast(cython.Py_ssize_t, self.pairs.data[2 * entry])
            distance = length + self.pairs.data[2 * entry + 1] - self.row_price[row] - self.column_price[column]
            if self.settled:  # rounding must not reopen a settled column
                distance = max(distance, length)
            if self.distance[column] == INFINITY:
                self.frontier[self.reached] = column
                self.reached += 1
            if distance < self.distance[column]:
                self.distance[column], self.came_from[column] = distance, row

    def settle_nearest(self, limit: float) -> int:
        nearest = self.settled
        column = NOBODY
        for k in range(self.settled, self.reached):
            if self.distance[self.frontier[k]] < limit:
                nearest, column = k, self.frontier[k]
                limit = self.distance[column]
        if column != NOBODY:
            self.frontier[nearest] = self.frontier[self.settled]
            self.frontier[self.settled] = column
            self.settled += 1
        return column

    def reprice(self, root: int, length: float) -> None:
        """Keep every reduced cost from going negative, and forget the search."""
        self.row_price[root] += length
        for k in range(self.settled):
            column = self.frontier[k]
            slack = length - self.distance[column]
            self.column_price[column] -= slack
            if self.row_of[column] != NOBODY:
                self.row_price[self.row_of[column]] += slack
        for k in range(self.reached):
            self.distance[self.frontier[k]] = INFINITY
