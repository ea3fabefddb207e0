"""Scores by algebra and scikit-learn, so that foldwise is not its own judge."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit, xlogy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

SHARES = {"accuracy", "balanced_accuracy", "precision", "recall", "specificity", "f1", "f2"}
SHARES |= {"roc_auc", "average_precision"}
HIGHER_IS_BETTER = SHARES | {"r2"}
TINY = np.finfo(float).eps


@dataclass(frozen=True)
class Outcomes:
    """True and predicted values. Classes are numbered, and `costs` is by true and then predicted class."""

    y: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray
    proba: np.ndarray | None = None
    positive: int | None = None
    costs: np.ndarray | None = None

    def __getitem__(self, rows):
        proba = None if self.proba is None else self.proba[rows]
        return replace(
            self, y=self.y[rows], predicted=self.predicted[rows], weights=self.weights[rows], proba=proba
        )

    def mean(self, values):
        return float(self.weights @ values / self.weights.sum())

    def score(self, metric):
        """NaN where it is undefined."""
        if not len(self.y):
            return np.nan
        with np.errstate(all="ignore"):
            return float(self._of_numbers(metric) if self.proba is None else self._of_classes(metric))

    def loss(self, metric):
        """How far the score is from perfect."""
        return 1 - self.score(metric) if metric in HIGHER_IS_BETTER else self.score(metric)

    def constant_loss(self, metric):
        """That of the best constant guess."""
        if self.proba is None:
            means = self.mean(self.y), np.expm1(self.mean(np.log1p(np.abs(self.y))))
            guesses, rows = [*means, *np.quantile(self.y, np.linspace(0.01, 0.99, 50))], self
        else:
            shares = np.bincount(self.y, self.weights, self.proba.shape[1]) / self.weights.sum()
            guesses, rows = range(len(shares)), replace(self, proba=np.tile(shares, (len(self.y), 1)))
        return np.nanmin([replace(rows, predicted=np.full(len(self.y), one)).loss(metric) for one in guesses])

    def _of_numbers(self, metric):
        y, predicted, errors = self.y, self.predicted, self.y - self.predicted
        match metric.split(":"):
            case ["mse"]:
                return self.mean(errors**2)
            case ["rmse"]:
                return np.sqrt(self.mean(errors**2))
            case ["mae"]:
                return self.mean(np.abs(errors))
            case ["r2"]:
                return 1 - np.divide(self.mean(errors**2), self.mean((y - self.mean(y)) ** 2))
            case ["mape"]:
                return self.mean(np.abs(errors / y))
            case ["rmsle"]:
                return np.sqrt(self.mean((np.log1p(y) - np.log1p(predicted)) ** 2))
            case ["poisson"]:
                return 2 * self.mean(xlogy(y, y) - xlogy(y, predicted) - errors)
            case ["quantile", level]:
                return self.mean(np.maximum(float(level) * errors, (float(level) - 1) * errors))
            case ["coverage"]:
                return self.mean(errors <= 0)
        raise KeyError(f"The audit has no truth for the metric {metric}.")

    def _of_classes(self, metric):
        is_class = self.y[:, None] == np.arange(self.proba.shape[1])
        is_called = self.predicted[:, None] == np.arange(self.proba.shape[1])
        true, called, hits = (self.weights @ one for one in (is_class, is_called, is_class & is_called))
        judged = np.flatnonzero(true) if self.positive is None else [self.positive]

        def averaged(ratios):
            return np.nan_to_num(ratios)[judged].mean() if self.positive is None else ratios[self.positive]

        match metric:
            case "accuracy":
                return hits.sum() / true.sum()
            case "balanced_accuracy":
                return np.nanmean(hits / true)
            case "precision":
                return averaged(hits / called)
            case "recall":
                return averaged(hits / true)
            case "specificity":
                return (hits / true)[1 - self.positive]
            case "f1" | "f2":
                squared = float(metric[1:]) ** 2
                return averaged((1 + squared) * hits / (squared * true + called))
            case "cost":
                return self.mean(self.costs[self.y, self.predicted])
            case "log_loss":
                return self.mean(-np.log(self.proba[is_class].clip(TINY)))
            case "brier":
                return self.mean(((self.proba - is_class) ** 2).sum(axis=1)) / (1 + (len(true) == 2))
            case "roc_auc" | "average_precision" | "calibration_slope" if np.count_nonzero(true) < 2:
                return np.nan
            case "roc_auc" | "average_precision":
                ranking = roc_auc_score if metric == "roc_auc" else average_precision_score
                each = [ranking(is_class[:, k], self.proba[:, k], sample_weight=self.weights) for k in judged]
                return np.mean(each)
            case "calibration_slope":
                odds = logit(self.proba[:, [self.positive]].clip(TINY, 1 - TINY))
                if odds.std() < 1e-9:
                    return np.nan
                fit = LogisticRegression(C=1e9).fit(
                    (odds - odds.mean()) / odds.std(), is_class[:, self.positive], self.weights
                )
                return fit.coef_.item() / odds.std()
        raise KeyError(f"The audit has no truth for the metric {metric}.")
