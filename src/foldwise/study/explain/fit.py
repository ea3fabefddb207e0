"""Gathers the evidence on whether the chosen model under- or overfits."""

from dataclasses import replace

import numpy as np

from foldwise.checks import probe
from foldwise.checks.target.hidden_pattern import trees_beat_guessing
from foldwise.diagnosis.curves import Curve, ModelDiagnosis, diagnose_model
from foldwise.metrics import Cause
from foldwise.search.dataset import Dataset
from foldwise.search.outcome import SearchOutcome, Traced


def diagnose_fit(
    data: Dataset, outcome: SearchOutcome, why_not_better: Cause | None, seed: int
) -> ModelDiagnosis:
    complexity, learning = outcome.complexity, outcome.learning
    rows = probe.Rows(data.features, data.y, data.target.n_classes, seed, data.weights)
    found_nothing = why_not_better in ("no-signal", "too-few-rows")
    return diagnose_model(
        _judged(complexity, data),
        complexity.shown.chosen if complexity else 0,
        _judged(learning, data),
        rows=len(data),
        why_not_better=why_not_better,
        trees_do_better=found_nothing and trees_beat_guessing(rows, data.groups, data.times),
        needs_rows=any(
            one.status == "warn" and one.code in ("few-rows", "rare-class") for one in data.checks
        ),
    )


def _judged(curve: Traced | None, data: Dataset) -> Curve | None:
    if curve is None:
        return None
    scores = np.array(curve.shown.validation)
    errors = 1 - scores if data.target.metric.higher_is_better else scores
    return replace(curve.judged, shown=errors, ordered=data.times is not None)
