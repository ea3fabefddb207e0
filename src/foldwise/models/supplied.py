"""An estimator that the user supplied. It cannot become plain numbers, so it is stored through skops."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from foldwise.messages import InputError

LONGEST_ERROR = 400


def in_brief(error: str) -> str:
    """An estimator's error, on one line that fits a message."""
    return " ".join(error.split())[:LONGEST_ERROR]


class SuppliedFailed(InputError):
    """The user's estimator raised. Its own exception is the cause."""


@contextmanager
def _running(estimator: Any, code: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = in_brief(f"{type(error).__name__}: {error}")
        raise SuppliedFailed(code, name=type(estimator).__name__, reason=reason) from error


def probabilities(classifier: Any, X: Any, n_classes: int) -> np.ndarray:
    """Where it has none, its scores through a softmax: they rank rows rightly, though uncalibrated."""
    if hasattr(classifier, "predict_proba"):
        return np.asarray(classifier.predict_proba(X), dtype=float)
    if hasattr(classifier, "decision_function"):
        scores = np.asarray(classifier.decision_function(X), dtype=float).reshape(len(X), -1)
        scores = np.c_[np.zeros(len(X)), scores] if scores.shape[1] == 1 else scores
        if scores.shape[1] == n_classes:
            return softmax(scores, axis=1)
    return (
        np.asarray(classifier.predict(X))[:, None] == getattr(classifier, "classes_", range(n_classes))
    ) * 1.0


class WithProbabilities(ClassifierMixin, BaseEstimator):
    """Gives the engine the same `probabilities` of a classifier as the delivered model will have."""

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.fitted_, self.classes_ = clone(self.classifier).fit(X, y), np.unique(y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return probabilities(self.fitted_, X, len(self.classes_))


@dataclass(frozen=True)
class Supplied:
    """Holds `estimator` while in use, and `dump` while stored."""

    kind: ClassVar[str] = "supplied"
    n_classes: int
    estimator: Any = None
    dump: bytes = b""

    @classmethod
    def fit(cls, estimator: Any, X: Any, y: np.ndarray, n_classes: int) -> Self:
        with _running(estimator, "select.own-cannot-fit"):
            return cls(n_classes, estimator=estimator.fit(X.copy(), y))

    def outputs(self, X: Any) -> np.ndarray:
        with _running(self.estimator, "select.own-cannot-predict"):
            if not self.n_classes:
                return np.asarray(self.estimator.predict(X), dtype=float).reshape(len(X), 1)
            return probabilities(self.estimator, X, self.n_classes)

    def packed(self) -> Self:
        from skops import io

        try:
            return replace(self, estimator=None, dump=io.dumps(self.estimator))
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError("select.cannot-store-own", reason=str(error)) from error

    def types_to_trust(self) -> list[str]:
        from skops import io

        return io.get_untrusted_types(data=self.dump)

    def unpacked(self) -> Self:
        """Runs code that the stored folder names."""
        from skops import io

        try:
            return replace(self, estimator=io.loads(self.dump, trusted=self.types_to_trust()), dump=b"")
        except (ImportError, AttributeError, TypeError, ValueError, KeyError) as error:
            raise InputError("predict.cannot-open-own", reason=str(error)) from error
