"""Texts as points, near each other when they are on one topic. Each is the weighted sum of its terms."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from foldwise.clustering.assignment import in_chunks
from foldwise.program.terms import TermWeights


@dataclass(frozen=True, eq=False)
class TextSpace:
    kind: ClassVar[str] = "text"
    column: str
    weights: TermWeights
    term_places: np.ndarray  # (terms, dimensions)

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def place(self, frame: pd.DataFrame) -> np.ndarray:
        """A text with no known term lands on the origin, and every other at distance 1 from it."""
        texts = frame[self.column]
        chunks = (self.weights.transform(texts.iloc[rows]) for rows in in_chunks(len(texts), 40))
        return np.concatenate([unit_rows(matrix @ self.term_places) for matrix in chunks])


def unit_rows(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
