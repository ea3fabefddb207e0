"""A scikit-learn scorer, taken apart."""

from dataclasses import dataclass
from typing import Any

from sklearn import metrics
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

from foldwise.engine import Fitted, compat

# The metrics that `foldwise.metrics` also knows, by its name for each.
METRIC_NAMES = {
    metrics.accuracy_score: "accuracy",
    metrics.average_precision_score: "average_precision",
    metrics.balanced_accuracy_score: "balanced_accuracy",
    metrics.f1_score: "f1",
    metrics.log_loss: "log_loss",
    metrics.mean_absolute_error: "mae",
    metrics.mean_squared_error: "mse",
    metrics.precision_score: "precision",
    metrics.r2_score: "r2",
    metrics.recall_score: "recall",
    metrics.roc_auc_score: "roc_auc",
    metrics.root_mean_squared_error: "rmse",
}


@dataclass(frozen=True)
class Scorer:
    """Without a `metric`, it calls the estimator's own `score`."""

    original: Any
    metric: Any = None
    sign: int = 1
    keywords: Any = None
    methods: tuple[str, ...] = ("predict",)

    @classmethod
    def of(cls, scorer: Any) -> "Scorer | None":
        """None for a scorer that needs more of an estimator than its predictions."""
        if compat.is_own_score(scorer):
            return cls(scorer)
        parts = compat.scorer_parts(scorer)
        return None if parts is None else cls(scorer, *parts)

    def metric_for(self, is_classifier: bool) -> Any:
        return self.metric or (metrics.accuracy_score if is_classifier else metrics.r2_score)

    def method_for(self, fitted: Fitted) -> str | None:
        return next((method for method in self.methods if fitted.has(method)), None)


def named(scorer: Any) -> dict[str, Any]:
    return compat.named_scorers(scorer) or {"score": scorer}


def scores_as_usual(model: Any) -> bool:
    """Whether the model's own `score` is accuracy or R²."""
    while isinstance(model, Pipeline):
        model = model.steps[-1][1]
    score = getattr(type(model), "score", None)
    return score in (ClassifierMixin.score, RegressorMixin.score, KNeighborsClassifier.score)
