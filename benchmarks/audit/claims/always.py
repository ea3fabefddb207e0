"""What must be true of every study, and takes no second one to judge. tests/claims runs these too."""

import numpy as np

from benchmarks.audit.claims.claim import claim
from benchmarks.audit.truth import SHARES

SLACK = 1e-9


def _estimates(trial):
    """Every interval of a score: where it is given, its metric, and its three figures."""
    said, monitored = trial.said, trial.monitored
    found = [("select", trial.metric, said["estimate"]), ("test", trial.metric, said["test"])]
    found += [("select", *one) for one in said["metrics"].items()]
    found += [("weak spot", spot["metric"], spot["estimate"]) for spot in said["weak_spots"]]
    found += [("monitor", monitored["metric"], monitored[key]) for key in ("estimate", "promised")]
    found += [("score", *one) for one in trial.scored["metrics"].items()]
    for where, metric, estimate in found:
        if estimate and estimate["value"] is not None:
            low, high = estimate["low"], estimate["high"]
            yield where, metric, estimate["value"], *np.array([low, high], float)


def _all_of(faults):
    faults = list(faults)
    return "", not faults, "; ".join(faults)


@claim(at_least=1)
def interval_holds_value(trial):
    """An interval holds the value that it stands beside."""
    yield _all_of(
        f"{where}: {metric} {value:.4g} ({low:.4g} to {high:.4g})"
        for where, metric, value, low, high in _estimates(trial)
        if value < low - SLACK or value > high + SLACK
    )


def _possible(trial, metric):
    if metric in SHARES or metric == "coverage":
        return 0, 1
    if metric == "brier":
        return 0, 1 if len(trial.classes) == 2 else 2
    if metric == "cost":
        return 0, trial.truth.costs.max()
    return {"r2": (-np.inf, 1), "calibration_slope": (-np.inf, np.inf)}.get(metric, (0, np.inf))


@claim(at_least=1)
def interval_is_possible(trial):
    """An interval lies within what its metric can be."""
    yield _all_of(
        f"{where}: {metric} {low:.4g} to {high:.4g}"
        for where, metric, _, low, high in _estimates(trial)
        if low < _possible(trial, metric)[0] - SLACK or high > _possible(trial, metric)[1] + SLACK
    )


@claim(at_least=1)
def range_holds_prediction(trial):
    """A range or a set holds its row's prediction."""
    if (ranges := trial.ranges) is None:
        return
    predicted = trial.truth.predicted[: len(ranges)]
    if trial.is_number:
        is_held = (ranges.low <= predicted + SLACK) & (predicted - SLACK <= ranges.high)
    else:
        is_held = [one in labels for one, labels in zip(trial.classes[predicted], ranges.set, strict=True)]
    yield "", np.all(is_held), f"{1 - np.mean(is_held):.1%} do not"


@claim(at_least=1)
def stops_at_ceiling(trial):
    """No prediction or range passes a ceiling at which many of the targets sit."""
    if trial.setting.dirt == "ceiling":
        highs = [] if trial.ranges is None else trial.ranges.high
        highest, ceiling = np.max([*trial.truth.predicted, *highs]), trial.sample.seen.y.max()
        yield "", highest <= ceiling + SLACK, f"{highest:.4g} passes {ceiling:.4g}"


@claim(at_least=1)
def finishes(trial):
    """The study, and every claim's use of it, ends without an error."""
    yield "", bool(trial.said)
