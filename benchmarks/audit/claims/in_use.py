"""What is said of single rows and of parts of the table: ranges, sets, weak spots and columns."""

import re

import numpy as np
import pandas as pd

from benchmarks.audit.claims.claim import claim

WELL_APART = 0.85  # The balanced accuracy from which sets may hold more than was asked.
LEAST_ROWS_IN_PART = 30


def _held_rows(trial):
    """The new rows that were given ranges, and whether each one's holds its true value."""
    ranges = trial.ranges
    y = trial.sample.new.y[: len(ranges)]
    if trial.is_number:
        return trial.truth[: len(y)], ((ranges.low <= y) & (y <= ranges.high)).to_numpy()
    return trial.truth[: len(y)], np.array([one in labels for one, labels in zip(y, ranges.set, strict=True)])


@claim(
    at_least=0.88,
    sentences="use.ranges use.sets use.*-held use.weighted",
    flags="predict:interval",
    events=False,
)
def ranges(trial):
    """The share of new rows that 90% ranges and sets hold."""
    if trial.ranges is not None:
        rows, is_held = _held_rows(trial)
        yield "ranges" if trial.is_number else "sets", rows.mean(is_held)


@claim(at_most=0.93, events=False)
def ranges_not_too_wide(trial):
    """The same, unless the classes are well apart."""
    if trial.ranges is None:
        return
    rows, is_held = _held_rows(trial)
    if trial.is_number:
        yield "ranges", rows.mean(is_held)
    elif np.mean([np.mean(rows.proba[rows.y == k].argmax(axis=1) == k) for k in set(rows.y)]) < WELL_APART:
        yield "sets", rows.mean(is_held)


@claim(at_least=0.85, sentences="use.*-caveat use.in-time use.predicted-between use.truly", events=False)
def ranges_by_part(trial):
    """The share that they hold in each class, and in each fifth of the predictions."""
    if trial.ranges is None:
        return
    rows, is_held = _held_rows(trial)
    if trial.is_number:
        fifths = np.array_split(np.argsort(rows.predicted, kind="stable"), 5)
        parts = {f"fifth {number}": fifth for number, fifth in enumerate(fifths, 1)}
    else:
        rarest, *middling, commonest = np.argsort(np.bincount(rows.y))
        parts = {"rarest class": rows.y == rarest, "commonest class": rows.y == commonest}
        parts |= {"other classes": np.isin(rows.y, middling)} if middling else {}
    for part, is_inside in parts.items():
        yield part, rows[is_inside].mean(is_held[is_inside])


def number_in(text):
    return float(text.replace(",", "").replace("−", "-"))


@claim(
    at_least=0.45,
    at_most=0.55,
    sentences="findings.headline-rmse findings.headline-mae predictions.error-sizes",
    events=False,
)
def half_within(trial):
    """The share of new errors within the size that the headline gives for half of them."""
    said = re.search(r"half of (?:the predictions within|them by under) (\S+?)\.?(?: |$)", trial.text)
    if said:
        errors, size = np.abs(trial.truth.y - trial.truth.predicted), number_in(said[1])
        # Many errors may equal that size, which is printed to four digits.
        least, most = (trial.truth.mean(errors <= size * factor) for factor in (0.999, 1.001))
        yield "", np.clip(0.5, least, most)


def rows_where(cells, where):
    """The rows that a weak spot's words describe."""
    if where == "blank":
        return cells.isna().to_numpy()
    if not pd.api.types.is_numeric_dtype(cells):
        return (cells == where).to_numpy()
    if ends := re.fullmatch(r"up to (\S+)", where):
        return cells.le(number_in(ends[1])).to_numpy()
    if ends := re.fullmatch(r"from (\S+) on", where):
        return cells.ge(number_in(ends[1])).to_numpy()
    if ends := re.fullmatch(r"(\S+) to (\S+)", where):
        return cells.between(number_in(ends[1]), number_in(ends[2])).to_numpy()
    return np.isclose(cells, number_in(where), rtol=1e-3)


@claim(at_least=0.95, sentences="use.*weak-spots* use.where* use.elsewhere use.wild-left-out")
def weak_spots(trial):
    """A weak spot is worse than the other new rows, by the metric in use."""
    metric = "mse" if trial.metric == "r2" else trial.metric  # A part's R² has another denominator.
    for spot in trial.said["weak_spots"]:
        is_inside = rows_where(trial.sample.new[spot["column"]], spot["where"])
        if min(is_inside.sum(), (~is_inside).sum()) >= LEAST_ROWS_IN_PART:
            inside, outside = (trial.truth[rows].loss(metric) for rows in (is_inside, ~is_inside))
            detail = f"{spot['column']} {spot['where']}: {metric} loses {inside:.4g}, elsewhere {outside:.4g}"
            yield "", np.nan if np.isnan(inside + outside) else inside > outside, detail


@claim(at_most=0.05, sentences="findings.relies-on* findings.importance-caption")
def noise_matters(trial):
    """A column of pure noise is marked as mattering."""
    for found in trial.said["importances"]:
        if found["column"] == "noise" and found["low"] is not None:
            yield "", found["low"] > 0, str(found)
