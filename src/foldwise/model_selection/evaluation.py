"""Scores every candidate on every split: by the engine where it can, by scikit-learn for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import numpy as np
from sklearn.base import clone

from foldwise.engine.data import Data, LeftOut, Split
from foldwise.engine.tasks import EVERY_SPLIT, Outcome
from foldwise.engine.workers import Workers
from foldwise.messages import Message, say
from foldwise.model_selection.metadata import Params, by_scorer
from foldwise.model_selection.scoring import PARTS, PREDICTIONS, Scorer, Scores, named
from foldwise.model_selection.sharing import Sharing
from foldwise.models import compat

# Predictions that the scorer needed anyway are kept, up to this many cells, for `oof_predictions_`.
MOST_CELLS_KEPT = 4_000_000


@dataclass(frozen=True)
class Request:
    estimator: Any
    candidates: list[Params]
    data: Data
    splits: Sequence[Split]
    scorer: Any
    error_score: Any
    train_scores: bool = False
    estimators: bool = False
    predictions: bool = False
    verbose: int = 0
    # A search fits candidate after candidate and numbers them in its log; the functions go split by split.
    is_search: bool = False
    refusal: Message | None = None


@dataclass
class Evaluation:
    """`scores[part, metric]` and both times have shape (candidates, splits).

    For a search under leave-one-out the times have one column, their mean, to spare memory.
    """

    sharing: Sharing
    fit_time: np.ndarray
    score_time: np.ndarray
    multimetric: bool
    scores: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)
    estimators: list[Any] = field(default_factory=list)
    predicted: list[Outcome] = field(default_factory=list)

    fit_errors: list[str] = field(default_factory=list)

    @property
    def metrics(self) -> list[str]:
        return [name for part, name in self.scores if part == "test"]

    def report_failures(self, error_score: Any) -> None:
        """Warns of failed fits as scikit-learn does, or raises if there were no others."""
        if self.fit_errors:
            fine = [{"fit_error": None}] * (self.sharing.left.size - len(self.fit_errors))
            compat.report_fit_failures(fine + [{"fit_error": text} for text in self.fit_errors], error_score)

    def put(self, key: tuple[str, str], candidates: Any, split: int, values: Any) -> None:
        shape = self.sharing.left.shape[::-1]
        if split == EVERY_SPLIT and values.shape == shape and key not in self.scores:
            self.scores[key] = values
            return
        if key not in self.scores:
            self.scores[key] = np.full(shape, np.nan)
        self.scores[key][candidates, slice(None) if split == EVERY_SPLIT else split] = values

    def put_times(self, candidates: Any, split: int, fit: float, score: float) -> None:
        splits = len(self.sharing.splits)
        for times, seconds in ((self.fit_time, fit), (self.score_time, score)):
            if split == EVERY_SPLIT or times.shape[1] < splits:
                times[candidates] += seconds / splits
            else:
                times[candidates, split] += seconds


def evaluate(request: Request, n_jobs: int | None, **options: Any) -> Evaluation:
    """`options` are joblib's."""
    reader, refusal = _reader(request)
    sharing = Sharing.of(request.estimator, request.candidates, request.data, request.splits, refusal)
    in_brief = request.is_search and isinstance(request.splits, LeftOut)
    shape = len(request.candidates), 1 if in_brief else len(request.splits)
    several = compat.named_scorers(request.scorer) is not None
    evaluation = Evaluation(sharing, np.zeros(shape), np.zeros(shape), several)
    with Workers(request.data, n_jobs, **options).ready() as workers:
        for outcome in sharing.outcomes(reader, workers) if reader else ():
            _record(evaluation, outcome)
        _fit_the_rest(evaluation, request, workers)
    return evaluation


def _reader(request: Request) -> tuple[Scores | None, Message | None]:
    if request.refusal or request.estimators:
        return None, request.refusal or say("engine.estimators-wanted")
    scorers = {name: scorer for name, one in named(request.scorer).items() if (scorer := Scorer.of(one))}
    if len(scorers) < len(named(request.scorer)):
        return None, say("engine.own-scorer")
    takes = by_scorer(request.estimator, request.scorer, request.data.score_params)
    if takes is None:
        return None, say("engine.routed")
    keeps = (
        request.predictions and len(request.candidates) * compat.count_rows(request.data.X) <= MOST_CELLS_KEPT
    )
    return Scores(request.scorer, scorers, takes, request.train_scores, request.error_score, keeps), None


def _record(evaluation: Evaluation, outcome: Outcome) -> None:
    for key, values in outcome.readings.items():
        if key == PREDICTIONS:
            evaluation.predicted.append(outcome)
        else:
            evaluation.put(key, outcome.candidates, outcome.split, values)
    share = 1 / len(outcome.candidates)
    evaluation.put_times(
        outcome.candidates, outcome.split, outcome.fit_seconds * share, outcome.read_seconds * share
    )


def _fit_the_rest(evaluation: Evaluation, request: Request, workers: Workers) -> None:
    left = evaluation.sharing.left
    if not left.any():
        return
    pairs = (np.argwhere(left.T) if request.is_search else np.argwhere(left)[:, ::-1]).tolist()
    settings = {
        "scorer": request.scorer,
        "verbose": request.verbose,
        "error_score": request.error_score,
        "return_train_score": request.train_scores,
        "return_estimator": request.estimators,
        "return_times": True,
    }

    def task(number: int, candidate: int, split: int) -> tuple[Any, ...]:
        own: dict[str, Any] = {
            "parameters": request.candidates[candidate] or ({} if request.is_search else None)
        }
        if request.is_search:
            own |= {"split_progress": (split, len(left)), "candidate_progress": (candidate, left.shape[1])}
        return number, clone(request.estimator), request.splits[split], settings | own

    finished = dict(workers.run(_fit_and_score, (task(number, *pair) for number, pair in enumerate(pairs))))
    results = [finished[number] for number in range(len(pairs))]
    compat.insert_error_scores(results, request.error_score)
    for (candidate, split), result in zip(pairs, results, strict=True):
        _record_plain(evaluation, candidate, split, result)


def _fit_and_score(
    data: Data, number: int, estimator: Any, split: Split, settings: Params
) -> tuple[int, Any]:
    metadata = {"fit_params": data.fit_params, "score_params": data.score_params}
    train, test = split
    return number, compat.fit_and_score(
        estimator, data.X, data.y, train=train, test=test, **metadata, **settings
    )


def _record_plain(evaluation: Evaluation, candidate: int, split: int, result: Params) -> None:
    for part in PARTS:
        scores = result.get(f"{part}_scores", {})
        evaluation.multimetric |= part == "test" and isinstance(scores, dict)
        for name, score in ({"score": scores} if isinstance(scores, Number) else scores).items():
            evaluation.put((part, name), candidate, split, score)
    evaluation.put_times(candidate, split, result["fit_time"], result["score_time"])
    if result["fit_error"] is not None:
        evaluation.fit_errors.append(result["fit_error"])
    if "estimator" in result:
        evaluation.estimators.append(result["estimator"])
