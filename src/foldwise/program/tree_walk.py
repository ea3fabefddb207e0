"""Walks rows down trees of any depth, a level at a time. Its work grows with the trees' depth."""

from typing import TYPE_CHECKING

import numpy as np

from foldwise.program.compiled import Kernel

if TYPE_CHECKING:
    from foldwise.program.trees import Forest

# These are the quickest in benchmarks/tree_step.py.
ROWS_AT_ONCE, CELLS_AT_ONCE = 4096, 2**19
WALKS_AT_ONCE, COMPILED_WALKS_AT_ONCE = 2**14, 512  # A walk is one row's in one tree.
LEVELS_AT_ONCE = 4  # Between two looks at which walks have ended.
FEW_SUMS = 128  # Up to here, a call for each tree costs more than its additions.
# What NumPy takes there, in seconds.
FOR_A_CALL, FOR_A_WALK = 1e-4, 8e-8


class Walk:
    """Each split becomes one comparison, `cell <= threshold`, on a row that is written out for that.

    The row holds the columns as they are, then those whose missing cells go left, then a cell for each set.
    """

    def __init__(self, forest: "Forest") -> None:
        self._n_outputs, self._leaves = forest.n_outputs, np.require(forest.leaves, float, "CAW")
        self._first_outputs = forest.first_outputs.astype(np.intp)
        self._roots, children = forest.links()
        # Right, then left, so that a comparison is an index. A leaf is its own child.
        leaves = len(children) + np.arange(len(self._leaves))
        self._children = np.concatenate([children[:, ::-1].ravel(), np.repeat(leaves, 2)])

        columns, has_set = forest.columns.astype(np.intp), forest.set_sizes > 0
        self._places = np.empty(len(columns), dtype=np.intp)
        plain, filled = ~has_set & ~forest.missing_left, forest.missing_left
        plain_columns, self._places[plain] = distinct(columns[plain])
        filled_columns, places = distinct(columns[filled])
        self._places[filled] = len(plain_columns) + places
        self._columns, self._n_plain = np.concatenate([plain_columns, filled_columns]), len(plain_columns)
        self._width = len(self._columns) + int(has_set.sum())
        self._places[has_set] = np.arange(len(self._columns), self._width)
        self._thresholds = np.where(has_set, 0.0, forest.thresholds).astype(float)

        # Every set's codes in order of column and code, which is how complex numbers sort.
        code_columns = np.repeat(columns, forest.set_sizes)
        order = np.lexsort((forest.codes, forest.columns.repeat(forest.set_sizes)))
        self._keys = (code_columns + 1j * forest.codes.astype(float))[order]
        self._key_places = np.repeat(self._places, forest.set_sizes)[order]
        self._set_columns = distinct(code_columns)[0]

    def sums(self, X: np.ndarray) -> np.ndarray:
        is_compiled = _add_compiled.repays(FOR_A_CALL + FOR_A_WALK * len(X) * len(self._roots))
        sums = np.zeros((len(X), self._n_outputs))
        step = max(1, min(ROWS_AT_ONCE, CELLS_AT_ONCE // max(self._width, self._n_outputs)))
        for start in range(0, len(X), step):
            cells, part = self._written_out(X[start : start + step]), sums[start : start + step]
            if is_compiled:
                splits = self._places, self._thresholds, self._children
                _add_compiled(cells, self._roots, *splits, self._leaves, self._first_outputs, part)
            else:
                self._add(cells, part)
        return sums

    def _written_out(self, X: np.ndarray) -> np.ndarray:
        cells = np.empty((len(X), self._width))
        cells[:, : len(self._columns)] = X[:, self._columns]
        filled = cells[:, self._n_plain : len(self._columns)]
        np.fmax(filled, -np.inf, out=filled)
        if len(self._keys):
            cells[:, len(self._columns) :] = 1.0
            keys = np.empty((len(X), len(self._set_columns)), dtype=complex)
            keys.real, keys.imag = self._set_columns, X[:, self._set_columns]
            keys.imag = np.trunc(keys.imag)
            starts, ends = (self._keys.searchsorted(keys.ravel(), side) for side in ("left", "right"))
            counts = ends - starts
            found = np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)
            rows = np.arange(0, cells.size, self._width).repeat(keys.shape[1]).repeat(counts)
            cells.ravel()[rows + self._key_places[found]] = 0.0
        return cells

    def _add(self, cells: np.ndarray, sums: np.ndarray) -> None:
        width, step = self._leaves.shape[1], max(1, WALKS_AT_ONCE // len(cells))
        for start in range(0, len(self._roots), step):
            reached = self._reached(cells, self._roots[start : start + step])
            first_outputs = self._first_outputs[start : start + step]
            if len(cells) * width <= FEW_SUMS:
                places = np.arange(sums.size).reshape(sums.shape)[:, :width] + first_outputs[:, None, None]
                np.add.at(sums.ravel(), places.ravel(), self._leaves.take(reached, axis=0).ravel())
            else:
                for leaves, first in zip(reached, first_outputs.tolist(), strict=True):
                    sums[:, first : first + width] += self._leaves.take(leaves, axis=0)

    def _reached(self, cells: np.ndarray, roots: np.ndarray) -> np.ndarray:
        """(trees, rows): the leaves."""
        n_splits, reached = len(self._places), roots.repeat(len(cells))
        walks = (reached < n_splits).nonzero()[0]
        nodes, rows = reached[walks], walks % len(cells) * self._width
        while len(walks):
            for _ in range(LEVELS_AT_ONCE):  # A leaf borrows the last split's test, which changes nothing.
                places = self._places.take(nodes, mode="clip")
                if len(cells) > 1:
                    places += rows
                goes_left = cells.take(places, mode="clip") <= self._thresholds.take(nodes, mode="clip")
                nodes += nodes
                nodes += goes_left
                nodes = self._children.take(nodes, mode="clip")
            reached[walks] = nodes
            going_on = (nodes < n_splits).nonzero()[0]
            walks, nodes, rows = walks[going_on], nodes[going_on], rows[going_on]
        return reached.reshape(len(roots), len(cells)) - n_splits


def distinct(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns in use, and each item's place among them. Unlike `np.unique`, it sorts nothing."""
    is_used = np.bincount(columns) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[columns]


@Kernel
def _add_compiled(
    cells: np.ndarray,
    roots: np.ndarray,
    places: np.ndarray,
    thresholds: np.ndarray,
    children: np.ndarray,
    leaves: np.ndarray,
    first_outputs: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Many walks take turns, so that none waits for memory, and no branch depends on a cell."""
    index = np.uintp  # Numba tests a signed index for counting from the end.
    n_rows, n_splits = len(cells), len(places)
    step = max(1, COMPILED_WALKS_AT_ONCE // n_rows)
    reached = np.empty(step * n_rows, np.uint32)
    walks = np.empty(step * n_rows, np.uint32)
    rows = np.empty(step * n_rows, np.uint32)
    for start in range(0, len(roots), step):
        trees = range(start, min(start + step, len(roots)))
        count = 0
        for tree in trees:
            for row in range(n_rows):
                walk = index((tree - start) * n_rows + row)
                reached[walk], rows[walk], walks[index(count)] = roots[tree], row, walk
                count += roots[tree] < n_splits
        while count:
            going_on = 0
            for turn in range(count):
                walk = walks[index(turn)]
                node = reached[walk]
                goes_left = cells[rows[walk], index(places[node])] <= thresholds[node]
                child = children[index(2 * node + goes_left)]
                reached[walk], walks[index(going_on)] = child, walk
                going_on += child < n_splits
            count = going_on
        for tree in trees:
            first = first_outputs[tree]
            for row in range(n_rows):
                leaf = index(reached[index((tree - start) * n_rows + row)] - n_splits)
                for output in range(leaves.shape[1]):
                    sums[row, index(first + output)] += leaves[leaf, output]
