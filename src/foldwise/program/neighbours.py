"""The step for nearest neighbours. It chooses among equally near points as scikit-learn does."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from foldwise.program.batches import batches
from foldwise.program.compiled import Kernel
from foldwise.program.step import Step

TO_OFFER = 2e-7  # Seconds, to offer one point to a heap in plain Python.
CACHE_SHARE = 8  # Distances are passed over five times, so only this part of a batch is made at once.


@dataclass(frozen=True, eq=False)
class Nearest(Step):
    """The mean target of the `count` nearest points, or each class's share of them.

    A point's weight is 1 / its distance. Where some are at no distance, only those count.
    """

    kind: ClassVar[str] = "nearest"
    points: np.ndarray
    targets: np.ndarray  # Integers for classes, every one of which occurs.
    count: int

    def __call__(self, X: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(X), self.width(X.shape[1])))
        for batch in batches(len(X), CACHE_SHARE * len(self.points)):
            outputs[batch] = self._mean_of_nearest(np.ascontiguousarray(X[batch]))
        return outputs

    def width(self, given: int) -> int:
        return 1 if self.targets.dtype.kind == "f" else int(self.targets.max()) + 1

    def _mean_of_nearest(self, X: np.ndarray) -> np.ndarray:
        doubled, lengths = self._expanded
        squares = X @ doubled.T
        squares += _squared_lengths(X)[:, None]
        squares += lengths
        nearest = _nearest(squares, self.count)
        distances = np.sqrt(np.maximum(np.take_along_axis(squares, nearest, axis=1), 0))
        with np.errstate(divide="ignore"):
            weights = np.where(distances.all(axis=1, keepdims=True), 1 / distances, distances == 0)
        if self.targets.dtype.kind == "f":
            sums = (weights * self.targets[nearest]).sum(axis=1, keepdims=True)
        else:
            sums = np.zeros((len(X), self.width(X.shape[1])))
            np.add.at(sums, (np.arange(len(X))[:, None], self.targets[nearest]), weights)
        return sums / weights.sum(axis=1, keepdims=True)

    @cached_property
    def _expanded(self) -> tuple[np.ndarray, np.ndarray]:
        points = np.ascontiguousarray(self.points)
        return -2 * points, _squared_lengths(points)


def _squared_lengths(rows: np.ndarray) -> np.ndarray:
    """By the same dot products as scikit-learn, since rounding settles which of two points is nearer."""
    return (rows[:, None, :] @ rows[:, :, None]).ravel()


def _nearest(squares: np.ndarray, count: int) -> np.ndarray:
    """(rows, count): the places of each row's least squares, in rising order of place."""
    farthest = np.partition(squares, count - 1)[:, count - 1 : count]
    rows, places = np.divmod(np.flatnonzero(squares <= np.maximum(farthest, 0)), squares.shape[1])
    are_tied = np.bincount(rows, minlength=len(squares)) != count
    nearest = np.empty((len(squares), count), dtype=np.intp)
    nearest[~are_tied] = places[~are_tied[rows]].reshape(-1, count)
    if are_tied.any():
        tied = np.maximum(squares[are_tied], 0)
        heaps = _compiled_heaps if _compiled_heaps.repays(TO_OFFER * tied.size) else _heaps
        nearest[are_tied] = np.sort(heaps(tied, count))
    return nearest


def _heaps(squares: np.ndarray, count: int) -> np.ndarray:
    """Offers each point in turn to a heap with its farthest on top, which only a nearer one displaces."""
    heaps = np.zeros((len(squares), count), dtype=np.intp)
    for row in range(len(squares)):
        heap, held = heaps[row], np.full(count, np.inf)
        for point, square in enumerate(squares[row]):
            if square >= held[0]:
                continue
            gap, child = 0, 1
            while child < count:
                if child + 1 < count and held[child + 1] > held[child]:
                    child += 1
                if held[child] <= square:
                    break
                heap[gap], held[gap] = heap[child], held[child]
                gap, child = child, 2 * child + 1
            heap[gap], held[gap] = point, square
    return heaps


_compiled_heaps = Kernel(_heaps)
