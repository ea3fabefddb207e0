"""`HalvingGridSearchCV` and `HalvingRandomSearchCV`: scikit-learn's rounds, each scored by the engine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from foldwise.engine import Split, compat, generators_in, rewinding, seeded_global
from foldwise.model_selection.evaluation import Evaluation, Request, evaluate
from foldwise.model_selection.metadata import Params
from foldwise.model_selection.results import ScoreTable
from foldwise.model_selection.search import SearchCV
from foldwise.model_selection.sharing import make_splits


class _HalvingSearch(SearchCV):
    def _fit(self, X: Any, y: Any, params: Params) -> Self:
        super()._fit(X, y, params)
        compat.finish_halving(self)
        return self

    def _splitter(self, X: Any, y: Any, split_params: Params) -> Any:
        cv = super()._splitter(X, y, split_params)
        compat.prepare_halving(self, X, y, cv, split_params)
        return cv

    def _candidates(self) -> list[Params]:
        """Each round brings its own."""
        return []

    def _splits(self, cv: Any, X: Any, y: Any, split_params: Params) -> Sequence[Split]:
        """The folds of all rows, which scikit-learn never draws on their own."""
        with rewinding([*generators_in(cv), *seeded_global()]):
            return super()._splits(cv, X, y, split_params)

    def _search(self, request: Request, split_params: Params) -> tuple[ScoreTable, Evaluation]:
        """The table of all rounds, and the first round, which had every candidate."""
        rounds: list[Evaluation] = []
        tables: list[ScoreTable] = []

        def run_round(candidates: Any, splitter: Any, more_results: Params, **_: Any) -> dict[str, Any]:
            splits = make_splits(splitter, request.data.X, request.data.y, split_params)
            entered = replace(request, splits=splits, candidates=list(candidates))
            self._announce(entered)
            rounds.append(evaluate(entered, self.n_jobs, pre_dispatch=self.pre_dispatch))
            rounds[-1].report_failures()
            tables.append(replace(rounds[-1].table, leading=more_results))
            so_far = _stacked(tables)
            means = so_far.scores["test", "score"].mean(axis=1)
            return {"iter": so_far.leading["iter"], "mean_test_score": means, "params": so_far.candidates}

        compat.run_halving(self, run_round)
        return _stacked(tables), rounds[0]

    def _pieces(self, evaluation: Evaluation) -> list[tuple[int, Any]]:
        """A round's predictions are for part of the rows only."""
        return []


def _stacked(tables: list[ScoreTable]) -> ScoreTable:
    return ScoreTable(
        [candidate for table in tables for candidate in table.candidates],
        {key: np.vstack([table.scores[key] for table in tables]) for key in tables[0].scores},
        np.vstack([table.fit_time for table in tables]),
        np.vstack([table.score_time for table in tables]),
        {name: np.concatenate([table.leading[name] for table in tables]) for name in tables[0].leading},
    )


class HalvingGridSearchCV(_HalvingSearch, compat.HalvingGridSearchCV):
    """As scikit-learn's, with each round's candidates sharing their work. `plan_` is the first round's."""


class HalvingRandomSearchCV(_HalvingSearch, compat.HalvingRandomSearchCV):
    """As scikit-learn's, with each round's candidates sharing their work. `plan_` is the first round's."""
