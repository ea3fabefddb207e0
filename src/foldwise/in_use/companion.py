"""What is stored beside a model for its ranges, its reasons and `monitor`."""

from dataclasses import dataclass

from foldwise.in_use.monitoring.summaries import Summary
from foldwise.in_use.ranges.conformal import Ranges, Sets
from foldwise.table.stored_rows import StoredRows


@dataclass(frozen=True)
class Companion:
    ranges: Ranges | Sets
    typical: StoredRows
    summaries: tuple[Summary, ...]
    usual_predictions: tuple[float, ...]  # The held-out predictions' mean, or each class's share of them.
    time: str | None = None  # The column that put the rows in order. It always moves on, so is not watched.
    # The places of the classes that only one row has. None from a release that kept single rows' values.
    rare_classes: tuple[int, ...] | None = None
