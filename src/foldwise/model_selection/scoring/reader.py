"""Scores all the models of a shortcut at once, where a formula allows, and otherwise by the scorer itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics

from foldwise.engine import Data, Fitted, Plain, Readings, compat, private, rows_of
from foldwise.model_selection.scoring.answers import Answers
from foldwise.model_selection.scoring.by_formula import by_formula, left_out_by_formula
from foldwise.model_selection.scoring.influences import Influences
from foldwise.model_selection.scoring.scorer import Scorer

PARTS = ("test", "train")
PREDICTIONS = "predictions"


@dataclass(frozen=True)
class Scores:
    """Reads `(part, metric name)` from fitted models. `takes` names each scorer's share of the metadata."""

    original: Any
    scorers: dict[str, Scorer]
    takes: dict[str, tuple[str, ...]]
    reads_training: bool
    error_score: Any
    keeps_predictions: bool = False
    influences: Influences | None = None

    def read(self, fitted: Fitted, parts: Sequence[tuple[Any, np.ndarray]], data: Data) -> Readings:
        readings: Readings = {}
        for part, (X, rows) in zip(PARTS, parts, strict=False):
            answers = Answers(fitted, X, rows_of(data.y, rows))
            params = compat.params_for_rows(data.X, data.score_params, rows) if data.score_params else {}
            readings |= {(part, name): scores for name, scores in self._scores(answers, params).items()}
            if part == "test" and self.influences is not None:
                readings |= self.influences.read(answers, rows, params)
            if part == "test" and self.keeps_predictions and "predict" in answers.known:
                readings[PREDICTIONS] = answers["predict"]
        return readings

    def _scores(self, answers: Answers, params: dict[str, Any]) -> dict[str, np.ndarray]:
        if isinstance(answers.fitted, Plain):
            arguments = answers.fitted.estimator, answers.X, answers.y, self.original, params
            scores = compat.score_fitted(*arguments, self.error_score)
            scores = scores if isinstance(scores, dict) else {"score": scores}
            return {name: np.array([score], dtype=float) for name, score in scores.items()}
        return {
            name: self._fold(scorer, answers, {key: params[key] for key in self.takes[name]})
            for name, scorer in self.scorers.items()
        }

    def _fold(self, scorer: Scorer, answers: Answers, params: dict[str, Any]) -> np.ndarray:
        scores = by_formula(scorer, answers, params)
        for point in np.flatnonzero(np.isnan(scores)).tolist():
            if point not in answers.fitted.declined:
                scores[point] = self._by_scorer(scorer, answers.stand_in(point), answers.y, params)
        return scores

    def read_left_out(self, fitted: Fitted, data: Data) -> Readings:
        answers, readings = Answers(fitted, None, data.y), {}
        for name, scorer in self.scorers.items():
            params = {key: data.score_params[key] for key in self.takes[name]}
            readings["test", name] = self._each_row(scorer, answers, params)
        if self.keeps_predictions and "predict" in answers.known:
            return readings | {PREDICTIONS: answers["predict"]}
        return readings

    def _each_row(self, scorer: Scorer, answers: Answers, params: dict[str, Any]) -> np.ndarray:
        """Scores (models, rows) of one-row folds."""

        def one(point: int, row: int) -> float:
            rows = np.array([row])
            own = compat.params_for_rows(answers.truth, params, rows) if params else {}
            stand_in = answers.stand_in(point, slice(row, row + 1))
            return self._by_scorer(scorer, stand_in, rows_of(answers.y, rows), own)

        fitted, rows = answers.fitted, len(answers.truth)
        if scorer.metric_for(fitted.classes is not None) is metrics.r2_score:  # Undefined on any one row.
            return np.full((fitted.count, rows), one(0, 0))
        scores = None if params else left_out_by_formula(scorer, answers)
        if scores is not None:
            return scores
        pairs = np.arange(fitted.count * rows)
        if fitted.classes is not None and scorer.methods == ("predict",) and not params:
            # The score depends only on the true and the predicted class.
            pairs = (answers.truth_codes * len(fitted.classes) + answers.codes(answers["predict"])).ravel()
        _, firsts, kinds = np.unique(pairs, return_index=True, return_inverse=True)
        distinct = np.array([one(*divmod(first, rows)) for first in firsts.tolist()])
        return distinct[kinds].reshape(-1, rows)

    def _by_scorer(self, scorer: Scorer, stand_in: Any, y: Any, params: dict[str, Any]) -> float:
        # The next model needs the same y, and a user's metric might write into it.
        return compat.score_fitted(stand_in, None, private(y), scorer.original, params, self.error_score)
