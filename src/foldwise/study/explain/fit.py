"""Gathers the evidence on whether the chosen model under- or overfits."""

from dataclasses import replace

import numpy as np

from foldwise.checks import probe
from foldwise.checks.target.hidden_pattern import trees_beat_guessing
from foldwise.diagnosis.curves import Curve, ModelDiagnosis, diagnose_model
from foldwise.metrics import Cause, Metric
from foldwise.search.dataset import Dataset
from foldwise.search.outcome import SearchOutcome, Traced


def diagnose_fit(
    data: Dataset, outcome: SearchOutcome, why_not_better: Cause | None, seed: int
) -> ModelDiagnosis:
    metric, complexity, learning = data.target.metric, outcome.complexity, outcome.learning
    rows = probe.Rows(data.features, data.y, data.target.n_classes, seed, data.weights)
    found_nothing = why_not_better in ("no-signal", "too-few-rows")
    return diagnose_model(
        _judged(complexity, metric),
        complexity.shown.chosen if complexity else 0,
        _judged(learning, metric),
        rows=len(data),
        why_not_better=why_not_better,
        trees_do_better=found_nothing and trees_beat_guessing(rows, data.groups, data.times),
        needs_rows=any(
            one.status == "warn" and one.code in ("few-rows", "rare-class") for one in data.checks
        ),
    )


def _judged(curve: Traced | None, metric: Metric) -> Curve | None:
    if curve is None:
        return None
    scores = np.array(curve.shown.validation)
    return replace(curve.judged, shown=1 - scores if metric.higher_is_better else scores)
