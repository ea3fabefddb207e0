"""How the model's output goes with each leading column: curves, a linear model's terms, and words."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from foldwise.in_use.monitoring.summaries import as_numbers
from foldwise.in_use.typical_rows import from_seconds
from foldwise.messages import Message, say
from foldwise.models.encoders.categories import repeated_levels
from foldwise.models.model import Model
from foldwise.program.reading import ReadWords
from foldwise.search.dataset import Dataset
from foldwise.search.outcome import LinearModel
from foldwise.study.findings import Effect, LinearTerms, Term, Words

MOST_CURVES, MOST_LEVELS, MOST_CLASSES = 6, 10, 5
CURVE_SHARES = np.linspace(0.02, 0.98, 13)
MOST_TYPICAL_ROWS = 25
SECONDS_A_YEAR = 365.2425 * 86_400
MOST_COLUMNS_WITH_TERMS = 30
UNIT_SPREADS = (0.3, 30.0)  # For a column with such a deviation, a ratio for one unit is readable.
MOST_WORDS, LEAST_TEXTS_WITH_A_WORD = 10, 5


def effect_curves(
    data: Dataset, model: Model, typical: pd.DataFrame, names: Sequence[str]
) -> tuple[Effect, ...]:
    """Partial dependence, over the typical rows."""
    names = [name for name in names if data.schema[name].kind != "text"][:MOST_CURVES]
    grids = {name: grid for name in names if len(grid := _grid(data.features[name])) > 1}
    if not grids:
        return ()
    typical = typical.iloc[:: math.ceil(len(typical) / MOST_TYPICAL_ROWS)]
    classes = _shown_classes(data)
    by_column = _outputs_with(model, typical, grids)
    curves = []
    for name, grid in grids.items():
        outputs = tuple(map(tuple, by_column[name].mean(axis=1)[:, list(classes) or [0]].T.tolist()))
        if data.schema[name].kind == "category":
            curves.append(Effect(name, (), tuple(grid), classes, outputs))
            continue
        values = 1970 + as_numbers(pd.Series(grid)) / SECONDS_A_YEAR if grid.dtype.kind == "M" else grid
        curves.append(Effect(name, tuple(values.tolist()), (), classes, outputs))
    return tuple(curves)


def _grid(cells: pd.Series) -> np.ndarray:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return np.array(repeated_levels(cells)[:MOST_LEVELS], dtype=object)
    values = as_numbers(cells.dropna())
    grid = np.unique(np.quantile(values, CURVE_SHARES, method="nearest")) if len(values) else values
    if len(grid) == 1:  # Nearly every row has this one value.
        grid = np.unique([values.min(), grid[0], values.max()])
    return from_seconds(grid) if cells.dtype.kind == "M" else grid


def _shown_classes(data: Dataset) -> tuple[int, ...]:
    if data.target.positive is not None:
        return (data.target.positive,)
    return tuple(_commonest_classes(data)[:MOST_CLASSES]) if data.target.classes else ()


def _commonest_classes(data: Dataset) -> list[int]:
    return np.argsort(-np.bincount(data.y, minlength=data.target.n_classes), kind="stable").tolist()


def _outputs_with(model: Model, rows: pd.DataFrame, grids: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For each column, (values, rows, outputs). All are stacked, to be predicted at once."""
    ends = np.cumsum([0, *map(len, grids.values())]) * len(rows)
    stacked = rows.take(np.arange(ends[-1]) % len(rows))
    for (name, grid), start in zip(grids.items(), ends, strict=False):
        cells = stacked[name].to_numpy(grid.dtype, copy=True)
        cells[start : start + len(grid) * len(rows)] = np.repeat(grid, len(rows))
        stacked[name] = pd.Categorical(cells) if grid.dtype == object else cells
    outputs = np.split(model.outputs(stacked), ends[1:-1])
    return {
        name: part.reshape(-1, len(rows), part.shape[1]) for name, part in zip(grids, outputs, strict=True)
    }


def linear_terms(
    data: Dataset, linear: LinearModel, typical: pd.DataFrame, names: Sequence[str]
) -> LinearTerms | None:
    """Found by moving one cell at a time, so they are in the table's own units whatever the encoding."""
    model = linear.model
    objective, classes, reference = model.members[0].recipe.objective, tuple[int, ...](), None
    scale: Literal["difference", "ratio", "odds"] = "ratio" if objective.is_exponential else "difference"
    if data.target.positive is not None:
        scale, classes, reference = "odds", (data.target.positive,), 1 - data.target.positive
    elif data.target.classes:
        reference, *others = _commonest_classes(data)
        scale, classes = "odds", tuple(others[:MOST_CLASSES])
    kept = [name for name in names if data.schema[name].kind in ("number", "category")]
    grids = {name: _two_or_more(data.features[name]) for name in kept[:MOST_COLUMNS_WITH_TERMS]}
    if not (grids := {name: grid for name, grid in grids.items() if len(grid) > 1}):
        return None
    # From the row with the highest output, which is clear of a floor at 0.
    start = typical.iloc[[len(typical) // 2 if classes else model.outputs(typical)[:, 0].argmax()]]
    terms = []
    for name, outputs in _outputs_with(model, start, grids).items():
        with np.errstate(all="ignore"):
            scores = outputs[:, 0]
            if reference is not None:
                scores = np.log(scores[:, list(classes)] / scores[:, [reference]])
            elif scale == "ratio":
                scores = np.log(scores + (objective.log_offset or 0.0))
            for change, effects in _changes(grids[name], scores[1:] - scores[0], scale != "difference"):
                if np.isfinite(effects).all():
                    terms.append(Term(name, change, tuple(effects.tolist())))
    return LinearTerms(linear.label, linear.is_delivered, scale, classes, reference, tuple(terms))


def _two_or_more(cells: pd.Series) -> np.ndarray:
    grid = _grid(cells)
    return grid if grid.dtype == object or len(grid) < 2 else grid[[0, -1]]


def _changes(grid: np.ndarray, rises: np.ndarray, as_ratios: bool) -> list[tuple[Message, np.ndarray]]:
    def named(level: Any) -> Message:
        return say("use.a-blank") if level is None else say("common.quoted", text=level)

    if grid.dtype == object:
        changes = [say("use.against", level=named(level), other=named(grid[0])) for level in grid[1:]]
    else:
        span = float(grid[1] - grid[0])
        spread = span / 4  # About the deviation.
        is_unit = not as_ratios or span == 1 or UNIT_SPREADS[0] <= spread <= UNIT_SPREADS[1]
        step = 1.0 if is_unit else 10.0 ** math.floor(math.log10(spread) + 0.5)
        changes, rises = [say("use.step", step=step)], rises * (step / span)
    return list(zip(changes, np.exp(rises) if as_ratios else rises, strict=True))


def leading_words(data: Dataset, model: Model, names: Sequence[str]) -> tuple[Words, ...]:
    """A text reaches every model as a ridge regression's scores. These words have its largest weights."""
    parts = [part for part in model.encoders[0].parts if isinstance(part, ReadWords) and part.column in names]
    # The order of `target_columns`.
    towards = _commonest_classes(data)[data.target.n_classes == 2 :] if data.target.classes else [None]
    found = []
    for part in parts:
        texts = (1 + len(data)) * np.exp(1 - part.terms.rarity) - 1
        is_common = texts.round() >= LEAST_TEXTS_WITH_A_WORD
        words = np.array(part.terms.terms, dtype=object)[is_common]
        for toward, weights in zip(towards[:MOST_CLASSES], part.weights[is_common].T, strict=False):
            if data.target.positive not in (None, toward):
                toward, weights = data.target.positive, -weights
            raising, lowering = (
                tuple(words[np.argsort(-signed, kind="stable")[: min((signed > 0).sum(), MOST_WORDS)]])
                for signed in (weights, -weights)
            )
            found.append(Words(part.column, toward, raising, lowering))
    return tuple(found)
