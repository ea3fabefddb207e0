"""Lays out a nested study: which fits are needed, and which of them each choice may look at."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from foldwise.selection.splits import Split, Splitter

INNER_FOLDS = 5
INNER_FORWARD_FOLDS = 3
MOST_SHARED_FOLDS = 11  # K(K − 1)/2 shared fits cost more than 5K fresh ones from here on.
MOST_ROWS_CHECKED = 5000
NO_ROWS = np.empty(0, dtype=int)


@dataclass(frozen=True)
class Fit:
    """Trains on `train` and predicts `test`; with `one_by_one`, each row from all the others."""

    train: np.ndarray
    test: np.ndarray
    one_by_one: bool = False


@dataclass(frozen=True)
class Part:
    """A stretch of one fit's predictions."""

    fit: int
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Jury:
    """All that one choice may see: predictions of rows in `rows`, by models trained within `rows`."""

    rows: np.ndarray
    parts: tuple[Part, ...]

    @property
    def first_look(self) -> tuple[Part, ...]:
        return self.parts[: -(-len(self.parts) // INNER_FOLDS)]


@dataclass(frozen=True)
class Outer:
    """Rows that score a choice which never saw them."""

    part: Part
    jury: Jury
    repeat: int
    fold: int


@dataclass
class Nest:
    fits: list[Fit] = field(default_factory=list)
    outers: list[Outer] = field(default_factory=list)
    # Outer folds of several rows, for the metrics that compare rows, where `outers` have one row each.
    ranking_outers: list[Outer] = field(default_factory=list)
    final: Jury = Jury(NO_ROWS, ())
    # Training rows of the final jury's fits, for each candidate's training score.
    training: tuple[Part, ...] = ()

    def rows(self, parts: tuple[Part, ...]) -> np.ndarray:
        return np.concatenate([self.fits[part.fit].test[part.start : part.stop] for part in parts])

    def juries(self) -> list[Jury]:
        """Those that choose for an outer fold."""
        return [outer.jury for outer in self.outers + self.ranking_outers]

    def add(self, split: Split, one_by_one: bool = False) -> Part:
        self.fits.append(Fit(split.train, split.test, one_by_one))
        return Part(len(self.fits) - 1, 0, len(split.test))

    def one_by_one(self, rows: np.ndarray) -> Jury:
        return Jury(rows, (self.add(Split(rows, rows), one_by_one=True),))

    def choose_by(self, jury: Jury, seed: int) -> None:
        self.final = jury
        parts = jury.parts[:INNER_FOLDS]
        if self.fits[parts[0].fit].one_by_one:
            parts = (self.add(Split(jury.rows, NO_ROWS)),)
        random = np.random.default_rng(seed)
        training = []
        for part in parts:
            fit = self.fits[part.fit]
            checked = random.permutation(fit.train)[: MOST_ROWS_CHECKED // len(parts)]
            self.fits[part.fit] = Fit(fit.train, np.concatenate([fit.test, checked]))
            training.append(Part(part.fit, len(fit.test), len(fit.test) + len(checked)))
        self.training = tuple(training)


def holdout(nest: Nest, splitter: Splitter, rows: np.ndarray, share: float) -> list[Outer]:
    outer = splitter.holdout(rows, share)
    jury = Jury(outer.train, (nest.add(splitter.holdout(outer.train, share)),))
    return [Outer(nest.add(outer), jury, 0, 0)]


def folds(nest: Nest, splitter: Splitter, rows: np.ndarray, count: int, repeat: int = 0) -> list[Outer]:
    splits = splitter.folds(rows, count)
    if splitter.times is None and 2 < len(splits) <= MOST_SHARED_FOLDS:
        juries = _shared_juries(nest, splits)
    else:
        inner = min(count, INNER_FOLDS) if splitter.times is None else INNER_FORWARD_FOLDS
        juries = [_fresh_jury(nest, splitter, split.train, inner) for split in splits]
    return [Outer(nest.add(split), juries[fold], repeat, fold) for fold, split in enumerate(splits)]


def folds_choosing_one_by_one(nest: Nest, splitter: Splitter, rows: np.ndarray, count: int) -> list[Outer]:
    splits = splitter.folds(rows, count)
    return [Outer(nest.add(split), nest.one_by_one(split.train), 0, k) for k, split in enumerate(splits)]


def _fresh_jury(nest: Nest, splitter: Splitter, rows: np.ndarray, count: int) -> Jury:
    # Reversed, so that in time order the first look is at the fit with the most rows.
    return Jury(rows, tuple(nest.add(split) for split in reversed(splitter.folds(rows, count))))


def _shared_juries(nest: Nest, splits: list[Split]) -> list[Jury]:
    """A model trained without folds i and j judges for i by its predictions of j, and for j by those of i."""
    judging = {}
    for i, j in combinations(range(len(splits)), 2):
        train = np.setdiff1d(splits[i].train, splits[j].test, assume_unique=True)
        both = nest.add(Split(train, np.concatenate([splits[i].test, splits[j].test])))
        middle = len(splits[i].test)
        judging[j, i], judging[i, j] = Part(both.fit, 0, middle), Part(both.fit, middle, both.stop)
    juries = []
    for i, split in enumerate(splits):
        # Folds 0 and 1, 2 and 3, ... look at each other first, so one fit gives two first looks.
        others = sorted(set(range(len(splits))) - {i}, key=lambda j: j != i ^ 1)
        juries.append(Jury(split.train, tuple(judging[i, j] for j in others)))
    return juries
