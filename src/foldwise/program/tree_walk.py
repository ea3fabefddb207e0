"""Walks rows down trees of any depth, a level at a time."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from foldwise.program.trees import Forest

AT_ONCE = 2**15


class Walk:
    def __init__(self, forest: "Forest") -> None:
        self.n_outputs, self.leaves = forest.n_outputs, forest.leaves
        self.first_outputs = forest.first_outputs.astype(np.intp)
        self.roots, children = forest.links()
        self.children = children[:, ::-1].ravel()
        self.columns, places = np.unique(forest.columns, return_inverse=True)
        self.places = places + len(self.columns) * forest.missing_left
        has_set = forest.set_sizes > 0
        self.thresholds = np.where(has_set, np.nan, forest.thresholds)
        self.no_code = int(forest.codes.max(initial=0)) + 1
        self.sets = np.cumsum(has_set) * has_set * (self.no_code + 1)
        self.members = np.zeros((has_set.sum() + 1) * (self.no_code + 1), dtype=bool)
        self.members[np.repeat(self.sets, forest.set_sizes) + forest.codes] = True

    def sums(self, X: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(X), self.n_outputs))
        step = max(1, AT_ONCE // max(1, len(self.roots)))
        for start in range(0, len(X), step):
            cells = X[start : start + step, self.columns].astype(float)
            cells = np.hstack([cells, np.where(np.isnan(cells), -np.inf, cells)])
            codes = np.where((cells > -1) & (cells < self.no_code), cells, self.no_code).astype(np.intp)
            reached = np.repeat(self.roots, len(cells))
            rows = np.tile(np.arange(len(cells)), len(self.roots))
            while len(walking := np.flatnonzero(reached < len(self.places))):
                nodes = reached[walking]
                at = rows[walking], self.places[nodes]
                goes_left = (cells[at] <= self.thresholds[nodes]) | self.members[self.sets[nodes] + codes[at]]
                reached[walking] = self.children[2 * nodes + goes_left]
            outputs = np.repeat(self.first_outputs, len(cells))[:, None] + np.arange(self.leaves.shape[1])
            np.add.at(sums, (start + rows[:, None], outputs), self.leaves[reached - len(self.places)])
        return sums
