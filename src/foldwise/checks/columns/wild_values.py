"""Cells that lie so far from the rest of their column that they are likely slips, or codes for no value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.checks.cells import as_numbers
from foldwise.checks.check import Check, passed, skipped, warned
from foldwise.messages import Message, format_number, say
from foldwise.messages.shell import quote
from foldwise.models.encoders.bounds import fit_bounds
from foldwise.table import as_flag

CODE = "wild-values"
MOST_COLUMNS_SHOWN = 5
MOST_CELLS_SHOWN = 3


@dataclass(frozen=True)
class _WildCells:
    name: str
    cells: pd.Series  # By their rows' numbers.
    others: pd.Series

    def shown(self, rest: Message | str) -> Message:
        """One sentence, followed by the `rest`."""
        cells = [
            say("checks.wild-cell", value=_written(value), row=str(row))
            for row, value in self.cells.head(MOST_CELLS_SHOWN).items()
        ]
        more = len(self.cells) - len(cells)
        return say(
            "checks.wild-column",
            column=self.name,
            cells=say("common.and-more", items=say("checks.list", items=cells), count=more)
            if more
            else cells,
            low=_written(self.others.min()),
            high=_written(self.others.max()),
            rest=rest,
        )


def check_wild_values(
    features: pd.DataFrame, target: pd.Series | None, left_out: np.ndarray, row_numbers: np.ndarray
) -> Check:
    """`target` is None for classes. The models do not learn from the rows `left_out`, for their targets."""
    quantities = features.select_dtypes(["number", "datetime"])
    if target is None and not quantities.shape[1]:
        return skipped(CODE, say("checks.no-quantities"))
    in_target = [] if target is None else _find(target.to_frame(), row_numbers)
    if target is not None and len(left_out):
        column, is_wild = target.set_axis(row_numbers), np.isin(np.arange(len(target)), left_out)
        in_target = [_WildCells(str(target.name), column[is_wild], column[~is_wild])]
    in_features = _find(quantities, row_numbers)
    found = in_target + in_features
    if not found:
        return passed(CODE, say("checks.no-wild"))
    hidden = len(found) - MOST_COLUMNS_SHOWN
    findings: Message | str = say("checks.wild-more", columns=hidden) if hidden > 0 else ""
    for one in reversed(found[:MOST_COLUMNS_SHOWN]):
        findings = one.shown(findings)
    message = say(
        "checks.wild",
        findings=findings,
        # Spelled out, since the flag would take a value copied as "9,999" for two.
        example=quote(as_flag({found[0].name: found[0].cells.iloc[0]})),
        in_target=say("checks.wild-in-target" if len(left_out) else "checks.wild-target-kept")
        if in_target
        else "",
        in_features=say("checks.wild-in-features") if in_features else "",
    )
    return warned(CODE, "look", message, [one.name for one in found])


def _find(frame: pd.DataFrame, row_numbers: np.ndarray) -> list[_WildCells]:
    dates = frame.select_dtypes("datetime")
    instants = pd.DataFrame({name: as_numbers(column) for name, column in dates.items()})
    found = []
    for part in (frame.drop(columns=dates.columns), instants):
        if not part.shape[1]:
            continue
        values = part.to_numpy(dtype=np.float64)
        are_wild = fit_bounds(values).are_wild(values)
        for place in np.flatnonzero(are_wild.any(axis=0)):
            name, is_wild = part.columns[place], are_wild[:, place]
            column = frame[name].set_axis(row_numbers)
            found.append(_WildCells(name, column[is_wild], column[~is_wild]))
    return found


def _written(value: float | pd.Timestamp) -> str:
    return value.date().isoformat() if isinstance(value, pd.Timestamp) else format_number(value)
