"""Gathers the evidence on whether the chosen model under- or overfits."""

from dataclasses import replace

import numpy as np

from foldwise.checks import probe
from foldwise.diagnosis.curves import Curve, ModelDiagnosis, diagnose_model
from foldwise.metrics import Cause, Metric, Predictions, get_metric
from foldwise.metrics.formulas import mean, weights_of
from foldwise.metrics.uncertainty.intervals import loss_ratio
from foldwise.search.dataset import Dataset
from foldwise.search.resampling.splits import Splitter
from foldwise.search.search import Search
from foldwise.study.explain.curves import Traced


def diagnose_fit(
    search: Search, complexity: Traced | None, learning: Traced | None, why_not_better: Cause | None
) -> ModelDiagnosis:
    data = search.cache.data
    metric = data.target.metric
    found_nothing = why_not_better in ("no-signal", "too-few-rows")
    return diagnose_model(
        _judged(complexity, metric),
        complexity.shown.chosen if complexity else 0,
        _judged(learning, metric),
        rows=len(data),
        why_not_better=why_not_better,
        trees_do_better=found_nothing and _trees_beat_guessing(data, search.seed),
        needs_rows=any(
            one.status == "warn" and one.code in ("few-rows", "rare-class") for one in data.checks
        ),
    )


def _judged(curve: Traced | None, metric: Metric) -> Curve | None:
    if curve is None:
        return None
    scores = np.array(curve.shown.validation)
    return replace(curve.judged, shown=1 - scores if metric.higher_is_better else scores)


def _trees_beat_guessing(data: Dataset, seed: int) -> bool:
    """Curves cannot tell noise from a pattern that is out of the candidates' reach. A flexible model can."""
    rows = probe.Rows(data.features, data.y, data.target.n_classes, seed, data.weights)
    sample = np.sort(rows.rng().permutation(len(data))[: probe.PROBE_ROWS])
    groups, times = (None if column is None else column[sample] for column in (data.groups, data.times))
    splitter, everyone = Splitter(None, 0, seed, groups, times), np.arange(len(sample))
    if len(sample) < probe.LEAST_ROWS or splitter.most_folds(everyone) < probe.FOLDS:
        return False
    if groups is not None and times is not None:  # A sample may have no split that respects both.
        return False
    rows = rows.take(sample)
    predicted = probe.predict(rows, [(train, test) for train, test in splitter.folds(everyone, probe.FOLDS)])
    scored = np.flatnonzero(~np.isnan(predicted[:, 0]))
    if times is not None:
        scored = scored[np.argsort(times[scored], kind="stable")]
    outputs = rows.outputs()
    errors, guessed = (
        np.linalg.norm(outputs - guess, axis=1)[scored]
        for guess in (predicted, mean(outputs.T, rows.weights))
    )
    # As predictions of 0, so that the squared error is the sum over the outputs.
    units = None if groups is None else groups[scored]
    trees = Predictions(
        0 * errors,
        errors,
        units=units,
        ordered=times is not None,
        widened=True,
        weights=weights_of(rows.weights, scored),
    )
    return bool(loss_ratio(get_metric("mse", 0), trees, replace(trees, predicted=guessed)).high < 1)
