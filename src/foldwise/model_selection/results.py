"""A search's `cv_results_`, with scikit-learn's keys in scikit-learn's order."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import rankdata

from foldwise.engine.compat import parameter_columns
from foldwise.messages import say
from foldwise.model_selection.metadata import Params

MOST_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True)
class ScoreTable:
    """`scores[part, metric]` and both times have a row for each candidate and a column for each split.

    After a race, `scored` marks the cells that were run, and `finished` the candidates that may win.
    """

    candidates: list[Params]
    scores: dict[tuple[str, str], np.ndarray]
    fit_time: np.ndarray
    score_time: np.ndarray
    # Columns that come before all others.
    leading: dict[str, Any] = field(default_factory=dict)
    scored: np.ndarray | None = None
    finished: np.ndarray | None = None

    @property
    def metrics(self) -> list[str]:
        return [name for part, name in self.scores if part == "test"]

    def summary(self) -> dict[str, Any]:
        """Everything but the columns for each split."""
        results: dict[str, Any] = dict(self.leading)
        results |= self._spread("fit_time", self.fit_time) | self._spread("score_time", self.score_time)
        results |= dict(parameter_columns(self.candidates)) | {"params": self.candidates}
        for name in self.metrics:
            for part in ("test", "train"):
                if (part, name) in self.scores:
                    results |= self._scores(part, name)
        if self.scored is not None:
            results["n_splits_scored"] = self.scored.sum(axis=1)
        return results

    def with_splits(self, results: dict[str, Any]) -> dict[str, Any]:
        """The summary with each split's scores before their mean."""
        tables = {f"mean_{part}_{name}": scores for (part, name), scores in self.scores.items()}
        complete: dict[str, Any] = {}
        for key, values in results.items():
            if key in tables:
                name = key.removeprefix("mean_")
                complete.update(
                    (f"split{split}_{name}", column) for split, column in enumerate(tables[key].T)
                )
            complete[key] = values
        return complete

    def _scores(self, part: str, name: str) -> dict[str, np.ndarray]:
        columns = self._spread(f"{part}_{name}", self.scores[part, name])
        means = columns[f"mean_{part}_{name}"]
        were_run = means if self.scored is None else means[self.scored.any(axis=1)]
        if not np.isfinite(were_run).all():
            warning = say("model_selection.non-finite", part=part, means=str(means))
            warnings.warn(warning.text(), UserWarning, stacklevel=2)
        if part == "test":
            columns[f"rank_test_{name}"] = self._ranks(means)
        return columns

    def _spread(self, name: str, table: np.ndarray) -> dict[str, np.ndarray]:
        if self.scored is not None and not self.scored.all():
            rows = [
                row[cells] if cells.any() else [np.nan] for row, cells in zip(table, self.scored, strict=True)
            ]
            means, deviations = np.array([(np.mean(row), np.std(row)) for row in rows]).T
        elif table.size > MOST_CELLS_AT_ONCE:
            means, deviations = table.mean(axis=1), np.array([row.std() for row in table])
        else:
            means, deviations = table.mean(axis=1), table.std(axis=1)
        return {f"mean_{name}": means, f"std_{name}": deviations}

    def _ranks(self, means: np.ndarray) -> np.ndarray:
        """Ties share the lowest rank, and NaN comes last. In a race, getting further counts first."""
        if np.isnan(means).all():
            return np.ones(len(means), dtype=np.int32)
        # As in scikit-learn, -inf is above NaN, and a mean too large to feel the 1 ties with it.
        ranks = rankdata(-np.nan_to_num(means, nan=np.nanmin(means) - 1), method="min")
        if self.scored is not None and self.finished is not None:
            progress = np.where(np.isnan(means), 0, self.scored.sum(axis=1) + self.finished)
            ranks = rankdata(ranks - progress * len(means), method="min")
        return ranks.astype(np.int32)
