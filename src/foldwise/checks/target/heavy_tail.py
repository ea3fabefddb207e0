"""Errors so uneven that a few rows decide the score, and a sample may well lack the worst of them."""

import numpy as np

from foldwise.checks.check import Check, passed, skipped, warned
from foldwise.messages import say
from foldwise.metrics import Predictions
from foldwise.metrics.formulas import Weights, effective_rows
from foldwise.metrics.kinds.losses import MeanLoss
from foldwise.metrics.target import Target

CODE = "heavy-tail"
LEAST_ROWS = 30
# The losses' mean square over their squared mean. For squared errors it is the errors' kurtosis: 3 for
# normal errors and 9 for exponential ones.
LEAST_UNEVENNESS = 9.0  # 6 adds 10 warnings; 13 loses 9.
# The rows over the unevenness: how many equal losses would give as sure a mean. More are enough.
MOST_EFFECTIVE_ROWS = 35  # 20 loses 7 warnings; 70 adds 13.
WORST_SHARE = 0.01
LEAST_WORST_ROWS = 3


def check_heavy_tail(
    target: Target,
    truth: np.ndarray,
    predicted: np.ndarray,
    weights: Weights = None,
    row_numbers: np.ndarray | None = None,
) -> Check:
    """Takes one held-out prediction for each scored row."""
    if target.n_classes:
        return skipped(CODE, say("checks.not-a-quantity"))
    if len(truth) < LEAST_ROWS:
        return skipped(CODE, say("checks.too-few-to-tell", least=LEAST_ROWS))
    assert isinstance(target.metric, MeanLoss)
    losses = np.abs(target.metric.losses(Predictions(truth, predicted))) * (1 if weights is None else weights)
    if not np.isfinite(losses).all() or not losses.any():
        return skipped(CODE, say("checks.no-errors"))
    shares = np.sort(losses / losses.sum())
    worst = max(LEAST_WORST_ROWS, round(WORST_SHARE * len(shares)))
    evidence = {"worst": worst, "rows": len(shares), "share": float(shares[-worst:].sum())}
    if effective_rows(shares) > min(MOST_EFFECTIVE_ROWS, len(shares) / LEAST_UNEVENNESS):
        return passed(CODE, say("checks.no-heavy-tail", **evidence))
    row = losses.argmax() + 1 if row_numbers is None else row_numbers[losses.argmax()]
    message = say("checks.heavy-tail", row=str(row), **evidence)
    return warned(CODE, "look", message, [target.name])
