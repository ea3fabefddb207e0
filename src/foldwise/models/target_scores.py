"""Encodes many-level categories and free text by what they say about the target.

A training row is encoded by a fit that left its unit out, so its own target never reaches its encoding.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.models.columns import level_codes, repeated_levels
from foldwise.models.text import TermWeights

PARTS = 5
SMOOTHING = 5.0  # A level's mean is pulled toward the overall mean as if by this many rows.
MOST_TERMS = 30_000
TEXT_PENALTY = 1.0
TEXT_STEPS = 20


def cross_fitting_parts(units: np.ndarray) -> np.ndarray:
    """Scatters units over the parts, by a multiplicative hash so that periodic tables are no risk."""
    return ((units.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % PARTS).astype(int)


def target_columns(y: np.ndarray, n_classes: int) -> np.ndarray:
    """The target as columns: itself, or a 0/1 column for each class (one, with two), commonest first."""
    if not n_classes:
        return y[:, None].astype(float)
    classes = np.argsort(-np.bincount(y, minlength=n_classes), kind="stable")
    return (y[:, None] == classes[n_classes == 2 :]).astype(float)


def _standardise(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = scores.std(axis=0)
    scales = np.where(spread > 0, spread, 1.0)
    return scores / scales, scales


def _centred_on(targets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The given rows' targets about their own mean, and zero for the others."""
    mean = targets[rows].sum(axis=0) / max(rows.sum(), 1)
    return (targets - mean) * rows[:, None]


@dataclass(frozen=True)
class LevelScores:
    """Each level's smoothed mean target, as a distance from the overall mean. Unknown levels score 0."""

    kind: ClassVar[str] = "level-scores"
    column: str
    levels: tuple[str | None, ...]
    scores: np.ndarray  # (levels, target columns)

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, column: str, targets: np.ndarray, parts: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        levels = repeated_levels(frame[column])
        codes = level_codes(frame[column], levels)
        known = np.flatnonzero(codes >= 0)
        member = sparse.csr_array((np.ones(len(known)), (known, codes[known])), (len(frame), len(levels)))

        def means(rows: np.ndarray) -> np.ndarray:
            return (member.T @ _centred_on(targets, rows)) / (member.T @ rows + SMOOTHING)[:, None]

        encoded = np.empty_like(targets)
        for part in range(PARTS):
            encoded[parts == part] = (member @ means(parts != part))[parts == part]
        encoded, scales = _standardise(encoded)
        return cls(column, levels, means(parts >= 0) / scales), encoded

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        codes = level_codes(frame[self.column], self.levels)
        return np.where(codes[:, None] >= 0, self.scores[codes], 0.0)

    def origins(self) -> list[tuple[str, str]]:
        return [(self.column, "")] * self.scores.shape[1]


@dataclass(frozen=True)
class TextScores:
    """A ridge regression of the target columns on a text's TF-IDF weights."""

    kind: ClassVar[str] = "text-scores"
    column: str
    terms: TermWeights
    weights: np.ndarray  # (terms, target columns)
    offsets: np.ndarray

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, column: str, targets: np.ndarray, parts: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        terms, matrix = TermWeights.fit(frame[column], most_terms=MOST_TERMS)
        encoded = np.empty_like(targets)
        for part in range(PARTS):
            weights, offsets = _ridge(matrix, targets, parts != part)
            encoded[parts == part] = matrix[parts == part] @ weights + offsets
        encoded, scales = _standardise(encoded)
        weights, offsets = _ridge(matrix, targets, parts >= 0)
        return cls(column, terms, weights / scales, offsets / scales), encoded

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        return self.terms.transform(frame[self.column]) @ self.weights + self.offsets

    def origins(self) -> list[tuple[str, str]]:
        return [(self.column, "")] * self.weights.shape[1]


def _ridge(matrix: sparse.csr_array, targets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Conjugate gradients on (XᵀX + αI)W = XᵀY for the centred rows, all target columns at once."""
    X, Y = matrix[rows], _centred_on(targets, rows)[rows]
    mean = np.asarray(X.sum(axis=0)).ravel() / max(X.shape[0], 1)
    residual = X.T @ Y
    weights, direction = np.zeros_like(residual), residual.copy()
    size = np.einsum("ij,ij->j", residual, residual)
    tiny = np.finfo(float).tiny
    for _ in range(TEXT_STEPS):
        image = X.T @ (X @ direction - mean @ direction) + TEXT_PENALTY * direction
        step = size / (np.einsum("ij,ij->j", direction, image) + tiny)
        weights += step * direction
        residual -= step * image
        previous, size = size, np.einsum("ij,ij->j", residual, residual)
        direction = residual + size / (previous + tiny) * direction
    return weights, -mean @ weights
