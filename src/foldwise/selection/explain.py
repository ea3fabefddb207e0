"""What the chosen model leans on, and where it goes most wrong."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from foldwise.engine import linear_solution
from foldwise.metrics import Predictions, paired_standard_error
from foldwise.models.encoding import Encoder
from foldwise.models.model import CELLS_AT_ONCE, Model
from foldwise.models.predictors import Linear
from foldwise.models.views import relevance
from foldwise.selection.dataset import Dataset
from foldwise.selection.lines import Line
from foldwise.selection.result import CoefficientPath, Importance, Mistake, OutOfFold
from foldwise.selection.splits import Split

MOST_TRAINING_ROWS = 20_000
MOST_COLUMNS = 60
SHUFFLED_CELLS = 12_000  # Rows times columns shuffled, which sets the cost.
LEAST_ROWS, MOST_ROWS = 300, 2000
MISTAKES, MISTAKE_COLUMNS, LONGEST_CELL = 10, 5, 80
PATH_ROWS, PATH_COLUMNS = 5000, 12
MOST_PATH_WEIGHTS = 300  # More would take as long again as the search.


def importances(
    data: Dataset, split: Split, fit: Callable[[np.ndarray], Model], seed: int
) -> tuple[Importance, ...]:
    """Fits the chosen recipe on the split's training rows, and shuffles each column of its test rows."""
    random = np.random.default_rng(seed)
    train = np.sort(random.permutation(split.train)[:MOST_TRAINING_ROWS])
    model = fit(train)
    columns = _promising_columns(data, model.encoder, train)
    count = int(np.clip(SHUFFLED_CELLS // len(columns), LEAST_ROWS, MOST_ROWS))
    # A few rows are used several times, each with another shuffle.
    rows = np.resize(random.permutation(split.test), max(min(count, len(split.test)), LEAST_ROWS))
    frame, judge = data.features.iloc[rows], data.judge(rows)

    def predictions(outputs: np.ndarray) -> Predictions:
        return judge.predictions(outputs, model.decision.predicted(outputs))

    intact, found = predictions(model.outputs(frame)), []
    for name, outputs in zip(columns, _shuffled_outputs(model, frame, columns, random), strict=True):
        spoiled = predictions(outputs)
        worsening = float(judge.metric.shortfall(spoiled) - judge.metric.shortfall(intact))
        if np.isfinite(worsening):
            found.append(Importance(name, worsening, paired_standard_error(judge.metric, spoiled, intact)))
    return tuple(sorted(found, key=lambda importance: -importance.worsening))


def _shuffled_outputs(
    model: Model, frame: pd.DataFrame, columns: list[str], random: np.random.Generator
) -> Iterator[np.ndarray]:
    """The outputs with each column shuffled in turn. Shuffles are stacked, to predict several at once."""
    rows, at_once = len(frame), max(1, CELLS_AT_ONCE // frame.size)
    for start in range(0, len(columns), at_once):
        names = columns[start : start + at_once]
        order = np.tile(np.arange(rows), len(names))
        stacked = frame.iloc[order]
        for place, name in enumerate(names):
            shuffled = order.copy()
            shuffled[place * rows : (place + 1) * rows] = random.permutation(rows)
            stacked[name] = frame[name].array[shuffled]
        yield from np.split(model.outputs(stacked), len(names))


def _promising_columns(data: Dataset, encoder: Encoder, train: np.ndarray) -> list[str]:
    if data.features.shape[1] <= MOST_COLUMNS or not encoder.origins():
        return list(data.features.columns[:MOST_COLUMNS])
    strengths = relevance(encoder.transform(data.features.iloc[train]), data.y[train], data.target.n_classes)
    origins = encoder.origins()
    return list(dict.fromkeys(origins[i][0] for i in np.argsort(-strengths, kind="stable")))[:MOST_COLUMNS]


def mistakes(data: Dataset, out_of_fold: OutOfFold, ranked: Sequence[Importance]) -> tuple[Mistake, ...]:
    """`out_of_fold.rows` are positions in the dataset."""
    truth, predicted, proba = out_of_fold.truth, out_of_fold.predicted, out_of_fold.proba
    of_truth = None if proba is None else proba[np.arange(len(truth)), truth]
    badness = np.abs(truth - predicted) if of_truth is None else 1 - of_truth
    wrong = np.flatnonzero((truth != predicted) & (out_of_fold.repeats == 0))
    columns = [importance.column for importance in ranked] or list(data.features.columns)
    classes, found = data.target.classes, []
    for entry in wrong[np.argsort(-badness[wrong], kind="stable")[:MISTAKES]]:
        row = out_of_fold.rows[entry]
        labels = [classes[side[entry]] if classes else float(side[entry]) for side in (truth, predicted)]
        cells = {name: _cell(data.features[name].iloc[row]) for name in columns[:MISTAKE_COLUMNS]}
        chance = None if of_truth is None else float(of_truth[entry])
        found.append(Mistake(int(data.rows.positions[row]) + 1, labels[0], labels[1], chance, cells))
    return tuple(found)


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    if isinstance(value, pd.Timestamp):
        return text.removesuffix(" 00:00:00")
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"


def coefficient_path(data: Dataset, line: Line, chosen: int, seed: int) -> CoefficientPath | None:
    """For a line of linear models on the plain columns. With classes, each column's largest contrast."""
    rows = np.sort(np.random.default_rng(seed).permutation(len(data))[:PATH_ROWS])
    seen, y = np.unique(data.y[rows], return_inverse=True) if data.target.classes else ((), data.y[rows])
    encoder, matrix = Encoder.fit(data.features.iloc[rows], data.schema, y, len(seen))
    names = np.array([f"{name}: {part}" if part else name for name, part in encoder.origins()], dtype=object)
    if not len(names) or len(seen) == 1:
        return None
    view = line.learner.view_step(len(seen), seed).fit(matrix, y).view_
    X = view.transform(matrix)
    if X.shape[1] * max(len(seen), 1) > MOST_PATH_WEIGHTS and line.family != "descent":
        return None
    fits = [line.at(point).fit(X, y, len(seen), seed, linear_solution) for point in range(len(line.points))]
    weights = np.array([fit.weights for fit in fits if isinstance(fit, Linear)]) / view.divisor
    if data.target.positive == 0:
        weights = -weights
    largest = np.take_along_axis(weights, np.abs(weights[-1:]).argmax(axis=2, keepdims=True), axis=2)[:, :, 0]
    shown = np.argsort(-np.abs(largest[-1]), kind="stable")[:PATH_COLUMNS]
    names = names if view.columns is None else names[view.columns]
    penalties = tuple(float(point["alpha"]) for point in line.points)
    return CoefficientPath(line.label, penalties, chosen, tuple(names[shown]), largest[:, shown])
