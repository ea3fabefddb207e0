"""What the delivered model is said to do: give true probabilities, meet a floor, withstand a slip."""

import numpy as np
from sklearn.linear_model import LinearRegression

from benchmarks.audit.claims.claim import claim
from benchmarks.audit.habit import encoded
from benchmarks.audit.populations import TWO

LEAST_SIGNAL = 0.65  # A true ROC AUC.


@claim(at_least=0.85, at_most=1.15, sentences="predictions.calibration-caption", events=False)
def calibration(trial):
    """The calibration slope on new rows, from 1,000 rows with a signal."""
    is_long = trial.setting.task == TWO and trial.setting.size >= 1000
    if is_long and trial.truth.score("roc_auc") >= LEAST_SIGNAL:
        yield "", trial.truth.score("calibration_slope")


@claim(at_least=-0.02, flags="select:at_least", events=False)
def floor(trial):
    """The recall or precision on new rows, less the floor, unless the study says that it cannot keep it."""
    for metric, least in trial.flags.get("at_least", {}).items():
        if "ask for less" not in trial.text.lower():
            yield metric, trial.truth.score(metric) - least


@claim(at_least=-0.03, at_most=0.03, sentences="predictions.means-coverage", events=False)
def quantile(trial):
    """The share of new values below a predicted quantile, less its level."""
    if trial.setting.goal == "quantile":
        truth, level = trial.truth, float(trial.metric.split(":")[1])
        below, at_or_below = truth.mean(truth.y < truth.predicted), truth.score("coverage")
        yield "", np.clip(level, below, at_or_below) - level


@claim(at_most=1.1, sentences="checks.wild-in-*", events=False)
def wild_value(trial):
    """One wild value: the error on clean new rows, over that of the clean table's model."""
    if trial.setting.dirt in ("wild-target", "wild-cell"):
        metric = "rmse" if trial.metric in ("mse", "r2") else trial.metric
        yield trial.setting.dirt, trial.truth.loss(metric) / trial.clean_truth.loss(metric)


@claim(at_most=1.05, only_in_cases=True, events=False)
def skewed_target(trial):
    """A skewed target: the RMSE over that of least squares on it or on its logarithm, whichever is better."""
    (x, new_x), y = encoded(trial.sample), trial.sample.seen.y.to_numpy()
    of_logarithm = LinearRegression().fit(x, np.log(y))
    smearing = np.mean(y / np.exp(of_logarithm.predict(x)))
    peers = LinearRegression().fit(x, y).predict(new_x), smearing * np.exp(of_logarithm.predict(new_x))
    best = min(np.sqrt(trial.truth.mean((trial.truth.y - predicted) ** 2)) for predicted in peers)
    yield "", trial.truth.score("rmse") / best
