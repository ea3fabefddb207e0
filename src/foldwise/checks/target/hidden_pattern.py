"""Whether a table in which no candidate found a signal has one all the same."""

from dataclasses import replace

import numpy as np

from foldwise.checks import probe
from foldwise.metrics import Predictions, get_metric
from foldwise.metrics.formulas import mean, weights_of
from foldwise.metrics.uncertainty.intervals import loss_ratio
from foldwise.splits import Splitter


def trees_beat_guessing(rows: probe.Rows, groups: np.ndarray | None, times: np.ndarray | None) -> bool:
    """Curves cannot tell noise from a pattern that is out of the candidates' reach. A flexible model can."""
    sample = np.sort(rows.rng().permutation(len(rows))[: probe.PROBE_ROWS])
    groups, times = (None if column is None else column[sample] for column in (groups, times))
    splitter, everyone = Splitter(None, 0, rows.seed, groups, times), np.arange(len(sample))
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
        groups=units,
        ordered=times is not None,
        widened=True,
        weights=weights_of(rows.weights, scored),
    )
    return bool(loss_ratio(get_metric("mse", 0), trees, replace(trees, predicted=guessed)).high < 1)
