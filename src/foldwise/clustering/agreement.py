"""How well groups agree with known labels, whatever either is called."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import entr

from foldwise.clustering.chance import stream
from foldwise.clustering.rules import NOISE
from foldwise.metrics import Estimate

MEASURES = ("accuracy", "nmi", "ari")
DRAWS = 400
# Added to the table before resampling, so that a few rows which all agree do not prove perfection.
UNSEEN_ROWS = 1.0


@dataclass(frozen=True, eq=False)
class Agreement:
    """`chance` is each measure's mean when the same labels are shuffled. `counts` is labels × groups."""

    source: str
    rows: int
    estimates: dict[str, Estimate]
    chance: dict[str, float]
    labels: tuple[str, ...]
    counts: np.ndarray  # The last column is noise.

    def to_dict(self) -> dict[str, Any]:
        estimates = {name: estimate.to_dict() for name, estimate in self.estimates.items()}
        return {"rows": self.rows, **estimates, "chance": dict(self.chance)}


def cross_table(labels: np.ndarray, groups: np.ndarray, k: int) -> np.ndarray:
    """Counts as floats: products of pair counts overflow 64-bit integers. Noise is the last column."""
    cells = labels * (k + 1) + np.where(groups == NOISE, k, groups)
    return np.bincount(cells, minlength=(labels.max() + 1) * (k + 1)).reshape(-1, k + 1).astype(float)


def accuracy(counts: np.ndarray) -> float:
    """Under the best one-to-one matching of groups to labels. A row that is noise is wrong."""
    matched = linear_sum_assignment(counts[:, :-1], maximize=True)
    return float(counts[matched].sum() / counts.sum())


def nmi(counts: np.ndarray) -> float:
    shares = counts / counts.sum()
    apart = entr(shares.sum(axis=0)).sum() + entr(shares.sum(axis=1)).sum()
    return float(np.clip(2 - 2 * entr(shares).sum() / apart, 0, 1).round(12)) if apart > 1e-12 else 1.0


def ari(counts: np.ndarray) -> float:
    together, by_label, by_group, pairs = (
        np.sum(part * (part - 1)) for part in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    )
    expected = by_label * by_group / max(pairs, 1)
    room = (by_label + by_group) / 2 - expected
    return float((together - expected) / room) if room > 0 else 1.0


def _measures(counts: np.ndarray) -> tuple[float, float, float]:
    return accuracy(counts), nmi(counts), ari(counts)


def agreement(source: str, labels: np.ndarray, groups: np.ndarray, k: int, seed: int) -> Agreement:
    """`labels` are the labelled rows' labels as text, and `groups` the same rows' groups."""
    codes, names = pd.factorize(labels, sort=True)
    counts = cross_table(codes, groups, k)
    random = stream("labels", seed)
    values = np.array(_measures(counts))
    open_cells = np.broadcast_to(np.arange(k + 1) < k, counts.shape)
    smoothed = (counts + UNSEEN_ROWS * open_cells / open_cells.sum()).ravel()
    tables = (random.multinomial(len(labels), smoothed / smoothed.sum()) for _ in range(DRAWS))
    drawn = np.array([_measures(table.reshape(counts.shape).astype(float)) for table in tables])
    # Few rows inflate a measure, and resampling them inflates it again: the low end allows for that.
    inflation = np.maximum(drawn.mean(axis=0) - values, 0)
    low, high = np.quantile(drawn, [0.025, 0.975], axis=0)
    low, high = np.clip(low - 2.5 * inflation, [0, 0, -1], values), np.maximum(high - inflation, values)
    chance = np.mean([_measures(_shuffled(counts, random)) for _ in range(DRAWS // 4)], axis=0)
    # With fewer labels than cells, most of NMI's inflation is out of the resampling's sight.
    low[1] = np.clip((values[1] - 2 * drawn[:, 1].std() - chance[1]) / max(1 - chance[1], 1e-9), 0, low[1])
    return Agreement(
        source=source,
        rows=len(labels),
        estimates={
            name: Estimate(*map(float, ends)) for name, *ends in zip(MEASURES, values, low, high, strict=True)
        },
        chance=dict(zip(MEASURES, [*chance[:2].tolist(), 0.0], strict=True)),
        labels=tuple(names.tolist()),
        counts=counts.astype(np.int64),
    )


def _shuffled(counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The table that shuffling the labels would give, drawn without touching the rows."""
    left = counts.sum(axis=1).astype(np.int64)
    columns = []
    for size in counts.sum(axis=0):
        columns.append(random.multivariate_hypergeometric(left, int(size)))
        left = left - columns[-1]
    return np.column_stack(columns).astype(float)
