"""Each column's share in a prediction: its Shapley value against the typical rows, by sampled orders.

A walk starts at a typical row and takes over the explained row's cells, one column at a time. Each column is
credited with the change that its step makes, so the credits add up to the whole difference. The mean over
many walks, in different orders and from different rows, estimates the Shapley value. That is linear in the
model, so a member that averages several fits shares its walks out among them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals
from scipy import sparse

from foldwise.program.batches import batches
from foldwise.program.delivered import DeliveredModel
from foldwise.program.program import Program

# A walk holds about so many arrays of rows by columns by outputs at once.
ARRAYS_OF_A_WALK = 8

# For a typical row, by its number, and an order of the columns: the outputs at that row, (outputs,), and
# what each column's step adds to them, (rows, columns, outputs).
_Walk = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]


def reasons(
    model: DeliveredModel, typical: pd.DataFrame, frame: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """A base for each typed row, and (rows, columns) shares that add up from it to the explained output."""
    bases, shares = np.zeros(len(frame)), np.zeros(frame.shape)
    fits = list(_fits(model.program, len(typical)))
    width = ARRAYS_OF_A_WALK * frame.shape[1] * model.task.n_outputs
    for batch in batches(len(frame), max(width, model.most_cells)):
        bases[batch], shares[batch] = _of_batch(model, fits, typical, frame.iloc[batch])
    return bases, shares


def explained_outputs(model: DeliveredModel, outputs: np.ndarray) -> np.ndarray:
    """Each row's, by its place: the number; of two classes, the positive one; of more, the predicted one."""
    if model.decision.positive is not None:
        return np.full(len(outputs), model.decision.positive)
    return model.decision.predicted(outputs) if model.classes else np.zeros(len(outputs), dtype=int)


def _of_batch(
    model: DeliveredModel, fits: list["_Fit"], typical: pd.DataFrame, frame: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    outputs, rows = model.outputs(frame), np.arange(len(frame))
    explained = explained_outputs(model, outputs)
    orders = _orders(len(typical), frame.shape[1])
    bases, shares = np.zeros(len(frame)), np.zeros(frame.shape)
    for fit in fits:
        walk = fit.walker(model, typical.iloc[fit.starts], frame)
        for number, order in enumerate(orders[fit.starts]):
            at_start, steps = walk(number, order)
            bases += fit.weight / len(fit.starts) * at_start[explained]
            shares += fit.weight / len(fit.starts) * steps[rows, :, explained]
    # Fits that are averaged before a floor or an exponential add up only nearly. The rest goes by size.
    rest = outputs[rows, explained] - bases - shares.sum(axis=1)
    sizes = np.abs(shares).sum(axis=1)
    shares += np.abs(shares) / np.where(sizes > 0, sizes, 1.0)[:, None] * rest[:, None]
    return bases + rest * (sizes == 0), shares


def _orders(walks: int, columns: int) -> np.ndarray:
    """Neighbouring typical rows are alike, and go in opposite orders: that settles each pair of columns."""
    random = np.random.default_rng(0)
    orders = random.permuted(np.tile(np.arange(columns), (walks, 1)), axis=1)
    orders[1::2] = orders[: walks - 1 : 2, ::-1]
    return orders


@dataclass(frozen=True)
class _Fit:
    weight: float  # In the whole model.
    program: Program  # What the model would be, were it this one fit.
    starts: np.ndarray  # The typical rows that it walks from.

    def walker(self, model: DeliveredModel, typical: pd.DataFrame, frame: pd.DataFrame) -> _Walk:
        if self.program.takes_frame:
            return _walk_in_frames(replace(model, program=self.program), typical, frame)
        # Each encoded column depends on one column of the table, so rows can be mixed once encoded.
        encode, names, rest = self._parted
        starts, ends, owners = encode(typical), encode(frame), frame.columns.get_indexer(names)
        linear = rest.after_affine()
        if linear is None or len(linear[0].offsets) > model.task.n_outputs:
            return _walk_in_matrices(rest, starts, ends, owners)
        affine, link = linear
        weights = _by_owner(affine.weights, owners, frame.shape[1])
        starts, ends = (np.reshape(one @ weights, (len(one), frame.shape[1], -1)) for one in (starts, ends))
        return _walk_in_scores(lambda scores: link(scores + affine.offsets), starts, ends)

    @cached_property
    def _parted(self) -> tuple[Program, np.ndarray, Program]:
        return self.program.at_first_mixing()


def _fits(program: Program, walks: int) -> Iterator[_Fit]:
    pairs = np.random.default_rng(0).permutation(walks // 2 + 1)
    mixed = np.argsort(pairs[np.arange(walks) // 2], kind="stable")
    for weight, member in program.alternatives():
        fits = member.alternatives()
        ends = np.rint(np.cumsum([0.0, *(share for share, _ in fits)]) * walks).astype(int)
        for (share, fit), start, end in zip(fits, ends[:-1], ends[1:], strict=True):
            yield _Fit(weight * share, fit, mixed[np.arange(start, max(end, start + 1)) % walks])


def _by_owner(weights: np.ndarray, owners: np.ndarray, columns: int) -> sparse.csr_array:
    """The weights, with scores of its own for each of the table's columns."""
    scores = weights.shape[1]
    places = owners[:, None] * scores + np.arange(scores)
    starts = np.arange(len(owners) + 1) * scores
    return sparse.csr_array((weights.ravel(), places.ravel(), starts), (len(owners), columns * scores))


def _ownership(owners: np.ndarray, columns: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(owners)), (np.arange(len(owners)), owners)), (len(owners), columns))


def _walk_in_scores(
    outputs_of: Callable[[np.ndarray], np.ndarray], starts: np.ndarray, ends: np.ndarray
) -> _Walk:
    """For a model whose scores are sums over the columns. `starts` and `ends` are (rows, columns, scores)."""

    def walk(number: int, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moves = np.pad((ends - starts[number])[:, order], [(0, 0), (1, 0), (0, 0)])
        scores = starts[number].sum(axis=0) + moves.cumsum(axis=1)
        path = outputs_of(scores.reshape(-1, scores.shape[2])).reshape(*scores.shape[:2], -1)
        return path[0, 0], np.diff(path, axis=1)[:, np.argsort(order)]

    return walk


def _walk_in_matrices(outputs_of: Program, starts: np.ndarray, ends: np.ndarray, owners: np.ndarray) -> _Walk:
    at_starts, width = outputs_of(starts), outputs_of.most_cells(len(owners))

    def walk(number: int, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        start = starts[number]
        differs = (ends != start) & ~(np.isnan(ends) & np.isnan(start))
        # Only the steps that change a cell need a prediction.
        rows, turns = np.nonzero((differs @ _ownership(owners, len(order)))[:, order])
        turn_of_owner = np.argsort(order)[owners]
        path = np.empty((len(rows), at_starts.shape[1]))
        for part in batches(len(rows), width):
            path[part] = outputs_of(np.where(turn_of_owner <= turns[part, None], ends[rows[part]], start))
        before = np.roll(path, 1, axis=0)
        before[np.diff(rows, prepend=-1) > 0] = at_starts[number]
        steps = np.zeros((len(ends), len(order), path.shape[1]))
        steps[rows, order[turns]] = path - before
        return at_starts[number], steps

    return walk


def _walk_in_frames(model: DeliveredModel, typical: pd.DataFrame, frame: pd.DataFrame) -> _Walk:
    """For an estimator of the user's that encodes the table itself."""

    def joined(name: str) -> pd.api.extensions.ExtensionArray:
        both = [frame[name], typical[name]]
        if model.schema[name].kind == "category":
            return union_categoricals(
                [one.cat.set_categories(one.cat.categories.astype("str")) for one in both]
            )
        return pd.concat(both).array

    cells = {name: joined(name) for name in frame.columns}

    def walk(number: int, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, taken = np.divmod(np.arange(len(frame) * (len(order) + 1)), len(order) + 1)
        turns = np.argsort(order)
        mixed = {
            name: cells[name].take(np.where(turn < taken, rows, len(frame) + number))
            for name, turn in zip(frame.columns, turns, strict=True)
        }
        path = model.outputs(pd.DataFrame(mixed)).reshape(len(frame), len(order) + 1, -1)
        return path[0, 0], np.diff(path, axis=1)[:, turns]

    return walk
