"""What a model family sees of the encoded matrix: its best columns, and their expansion."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.models.splines import Splines, curved_columns

BOUND = 4.0  # In standard deviations: past it, one wild cell would decide a whole distance.
JITTER = 1e-9

Shape = Literal["plain", "splines", "bounded", "kernel"]


def relevance(X: np.ndarray, y: np.ndarray, n_classes: int) -> np.ndarray:
    """Each column's share of variance that the target explains; it ranks columns as the F test does."""
    mean = X.mean(axis=0)
    total = np.einsum("ij,ij->j", X, X) - len(X) * mean**2
    if n_classes:
        member = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
        counts = member.sum(axis=1)[:, None]
        explained = ((member @ X - counts * mean) ** 2 / np.maximum(counts, 1)).sum(axis=0)
    else:
        centred = y - y.mean()
        explained = (centred @ X) ** 2 / (centred @ centred or 1.0)
    return np.divide(explained, total, out=np.zeros_like(total), where=total > 0)


@dataclass(frozen=True)
class Bounded:
    kind: ClassVar[str] = "bounded"
    bound: float = BOUND

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.clip(X, -self.bound, self.bound)


@dataclass(frozen=True)
class Kernel:
    """Nyström features: their inner products are the kernel exp(−γ‖a − b‖²), seen through the centres."""

    kind: ClassVar[str] = "kernel"
    bounded: Bounded
    centres: np.ndarray
    gamma: float
    whitening: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, sharpness: float, count: int, seed: int) -> Self:
        bounded = Bounded()
        X = bounded.transform(X)
        centres = np.unique(X[np.random.default_rng(seed).permutation(len(X))[:count]], axis=0)
        gamma = sharpness / (float(X.var(axis=0).sum()) or 1.0)
        gram = _gaussian(centres, centres, gamma) + JITTER * np.eye(len(centres))
        whitening = solve_triangular(cholesky(gram), np.eye(len(centres)))
        return cls(bounded, centres, gamma, whitening)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return _gaussian(self.bounded.transform(X), self.centres, self.gamma) @ self.whitening


def _gaussian(rows: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    exponent = rows @ (2 * gamma * centres.T)
    exponent -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
    exponent -= gamma * np.einsum("ij,ij->i", centres, centres)
    return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class View:
    columns: np.ndarray | None = None
    expansion: Splines | Bounded | Kernel | None = None
    divisor: float = 1.0

    def transform(self, X: np.ndarray) -> np.ndarray:
        if self.columns is not None:
            X = X[:, self.columns]
        if self.expansion is not None:
            X = self.expansion.transform(X)
        is_fresh = self.expansion is not None
        return X if self.divisor == 1.0 else np.divide(X, self.divisor, out=X if is_fresh else None)


class ViewStep(TransformerMixin, BaseEstimator):
    """`View` as a pipeline step. It keeps the `keep` most relevant columns, and gives them `shape`.

    Columns are divided by the training target's deviation to the `target_power`. At (2 − p)/p, a penalty
    α‖w‖ᵖ acts as it would on a standardised target, so one grid suits targets of any size.
    """

    never_writes_input = True  # So the engine need not copy it.

    def __init__(
        self,
        shape: Shape = "plain",
        keep: int | None = None,
        sharpness: float = 1.0,
        centres: int = 0,
        target_power: float = 0.0,
        n_classes: int = 0,
        seed: int = 0,
    ) -> None:
        self.shape = shape
        self.keep = keep
        self.sharpness = sharpness
        self.centres = centres
        self.target_power = target_power
        self.n_classes = n_classes
        self.seed = seed

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        columns = None
        if self.keep is not None and self.keep < X.shape[1]:
            columns = np.sort(np.argsort(-relevance(X, y, self.n_classes), kind="stable")[: self.keep])
            X = X[:, columns]
        divisor = (float(y.std()) or 1.0) ** self.target_power
        self.view_ = View(columns, self._expansion(X, y), divisor)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.view_.transform(X)

    def _expansion(self, X: np.ndarray, y: np.ndarray) -> Splines | Bounded | Kernel | None:
        if self.shape == "splines":
            return Splines.fit(X, curved_columns(X, y, self.n_classes))
        if self.shape == "kernel":
            return Kernel.fit(X, self.sharpness, self.centres, self.seed)
        return Bounded() if self.shape == "bounded" else None
