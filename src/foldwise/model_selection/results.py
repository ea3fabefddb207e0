"""A search's `cv_results_`, with scikit-learn's keys in scikit-learn's order."""

import warnings
from typing import Any

import numpy as np
from scipy.stats import rankdata

from foldwise.messages import say
from foldwise.model_selection.evaluation import Evaluation, Request
from foldwise.models.compat import parameter_columns

MOST_CELLS_AT_ONCE = 2**20


def summary(request: Request, evaluation: Evaluation) -> dict[str, Any]:
    """Everything but the columns for each split."""
    results = _spread("fit_time", evaluation.fit_time) | _spread("score_time", evaluation.score_time)
    results |= dict(parameter_columns(request.candidates)) | {"params": request.candidates}
    for name in evaluation.metrics:
        for part in ("test", "train") if request.train_scores else ("test",):
            results |= _spread(f"{part}_{name}", evaluation.scores[part, name])
            means = results[f"mean_{part}_{name}"]
            if not np.isfinite(means).all():
                warning = say("model_selection.non-finite", part=part, means=str(means))
                warnings.warn(warning.text(), UserWarning, stacklevel=2)
            if part == "test":
                results[f"rank_test_{name}"] = _ranks(means)
    return results


def split_columns(results: dict[str, Any], evaluation: Evaluation) -> dict[str, Any]:
    """The results with each split's scores before their mean."""
    tables = {f"mean_{part}_{name}": scores for (part, name), scores in evaluation.scores.items()}
    complete: dict[str, Any] = {}
    for key, values in results.items():
        if key in tables:
            name = key.removeprefix("mean_")
            complete.update((f"split{split}_{name}", column) for split, column in enumerate(tables[key].T))
        complete[key] = values
    return complete


def _spread(name: str, table: np.ndarray) -> dict[str, Any]:
    means = table.mean(axis=1)
    if table.size > MOST_CELLS_AT_ONCE:
        return {f"mean_{name}": means, f"std_{name}": np.array([row.std() for row in table])}
    return {f"mean_{name}": means, f"std_{name}": table.std(axis=1)}


def _ranks(means: np.ndarray) -> np.ndarray:
    """Ties share the lowest rank, and NaN comes last."""
    if np.isnan(means).all():
        return np.ones(len(means), dtype=np.int32)
    filled = np.where(np.isnan(means), np.nanmin(means) - 1, means)
    return rankdata(-filled, method="min").astype(np.int32)
