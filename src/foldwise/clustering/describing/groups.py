"""What there is to look at: each group's marks, its typical and borderline rows, and a map."""

import numpy as np
import pandas as pd
from sklearn.metrics import euclidean_distances

from foldwise.clustering.assignment import NOISE
from foldwise.clustering.describing.phrases import marking_phrases
from foldwise.clustering.describing.traits import marking_traits
from foldwise.clustering.result import Example, Group, RowMap
from foldwise.clustering.sampling import random_stream, sample_rows
from foldwise.clustering.space.table import TableSpace
from foldwise.clustering.space.text import TextSpace
from foldwise.table.cells import cell_text

ROWS_SHOWN = 2000
LEAST_SHOWN_A_GROUP = 30
TRAIT_COLUMNS = 500
TYPICAL, BORDERLINE = 5, 3
NEIGHBOURS = 3
LONGEST_CELL = 300


def rows_to_show(groups: np.ndarray, placed: np.ndarray, seed: int) -> np.ndarray:
    """A sample in which no group is missing."""
    share = ROWS_SHOWN / len(groups)
    members = (np.flatnonzero((groups == group) & placed) for group in range(NOISE, groups.max() + 1))
    drawn = [sample_rows(rows, max(LEAST_SHOWN_A_GROUP, round(share * len(rows))), seed) for rows in members]
    return np.sort(np.concatenate(drawn))


def describe_groups(
    frame: pd.DataFrame,
    space: TableSpace | TextSpace,
    points: np.ndarray,
    groups: np.ndarray,
    shown: np.ndarray,
    columns: tuple[str, ...],
    row_numbers: np.ndarray,
) -> tuple[Group, ...]:
    """`shown` are the rows to go by, and `columns` those that an example gives."""
    sizes = np.bincount(groups[groups != NOISE])
    shown = shown[groups[shown] != NOISE]
    rows, labels, k = frame.iloc[shown], groups[shown], len(sizes)
    is_text = isinstance(space, TextSpace)
    traits = [()] * k if is_text else marking_traits(rows[list(space.columns[:TRAIT_COLUMNS])], labels, k)
    phrases = marking_phrases(rows[space.columns[0]].tolist(), labels, k) if is_text else [()] * k
    cells = frame[list(columns)]

    def example(index: int, near: int | None = None) -> Example:
        values = tuple(_cell(cells[name].iloc[shown[index]]) for name in columns)
        return Example(int(shown[index]) + 1, values, near, int(row_numbers[shown[index]]))

    described = []
    for group, size in enumerate(sizes.tolist()):
        typical, borderline = _telling_rows(points[shown], labels, group)
        examples = tuple(map(example, typical)), tuple(example(*pair) for pair in borderline)
        described.append(Group(size, traits[group], phrases[group], *examples))
    return tuple(described)


def _telling_rows(
    points: np.ndarray, labels: np.ndarray, group: int
) -> tuple[list[int], list[tuple[int, int]]]:
    """Typical rows are those in the thick of the group, which holds for a ring too; its mean is no guide.

    Borderline rows are those most nearly as close to another group, each given with that group.
    """
    members, others = np.flatnonzero(labels == group), np.flatnonzero(labels != group)
    if not (len(members) and points.shape[1]):
        return members[:1].tolist(), []
    within = np.sort(euclidean_distances(points[members]), axis=1)
    distinct = np.sort(np.unique(points[members], axis=0, return_index=True)[1])
    spread = within[distinct, : len(members) // 3 + 2].mean(axis=1)
    typical = distinct[np.argsort(spread, kind="stable")[:TYPICAL]]
    rest = np.setdiff1d(distinct, typical)
    if not (len(others) and len(rest)):
        return members[typical].tolist(), []
    across = euclidean_distances(points[members[rest]], points[others])
    to_others = np.sort(across, axis=1)[:, :NEIGHBOURS].mean(axis=1)
    to_own = within[rest, 1 : NEIGHBOURS + 1].mean(axis=1)
    closest = np.argsort(to_others - to_own, kind="stable")[:BORDERLINE]
    near = labels[others[across[closest].argmin(axis=1)]]
    return members[typical].tolist(), list(zip(members[rest[closest]].tolist(), near.tolist(), strict=True))


def _cell(value: object) -> float | str | None:
    if pd.isna(value):
        return None
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else float(value)
    return cell_text(value)[:LONGEST_CELL]


def draw_map(
    frame: pd.DataFrame,
    space: TableSpace | TextSpace,
    points: np.ndarray,
    groups: np.ndarray,
    shown: np.ndarray,
    row_numbers: np.ndarray,
) -> RowMap | None:
    """One or two number columns are drawn as they are; anything else along its two widest directions."""
    if not points.shape[1]:
        return None
    axes: tuple[str, ...] = ()
    if isinstance(space, TableSpace) and space.numbers == space.columns and len(space.columns) <= 2:
        axes, places = space.columns, frame[list(space.columns)].iloc[shown].to_numpy()
    else:
        centred = points[shown] - points[shown].mean(axis=0)
        places = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    flat = places.shape[1] == 1
    if flat:
        places = np.column_stack([places, random_stream("map").random(len(shown))])
    texts = frame[space.column].iloc[shown].str[:60].tolist() if isinstance(space, TextSpace) else []
    return RowMap(row_numbers[shown], places, groups[shown], axes, flat, tuple(texts))
