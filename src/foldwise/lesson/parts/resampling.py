"""Part 3: ways to split the rows, stratifying, and what must stay inside the fold."""

from functools import cache

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

from foldwise import LeastSquares
from foldwise.lesson.drawing import axis, chart, dots, dotted_line, line, named_ticks
from foldwise.lesson.lab import Buttons, Plot, Readout, Slider, lab
from foldwise.lesson.prose import ending, formulas, prose
from foldwise.messages import say
from foldwise.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from foldwise.report import theme
from foldwise.report.document import Block, Callout, Cell, Chart, Heading, Tabular, Tile, Tiles

Split = tuple[np.ndarray, np.ndarray]

ROWS, WEIGHTS, RUNS = 50, np.ones(5), 20
SCHEMES = ("holdout", "2", "10", "10x10", "loo")
SCHEME_NAMES = [say(f"lesson.scheme-{scheme}") for scheme in SCHEMES]
SCHEME = Buttons(say("lesson.scheme"), SCHEMES, "10", SCHEME_NAMES)
NEW_TABLE = Buttons(
    say("lesson.each-run"), (False, True), False, (say("lesson.new-shuffle"), say("lesson.new-table"))
)

RARE_ROWS, FOLDS, SHUFFLES = 10, 5, 200
STRATIFIED = Buttons(
    say("lesson.folds-are"), (False, True), False, (say("lesson.random"), say("lesson.stratified"))
)
SHUFFLE = Slider(say("lesson.shuffle"), range(1, 11), 2)

NOISE_ROWS, KEPT, NOISE_TABLES = 100, 10, 10
WIDTHS = (10, 30, 100, 500, 3000)
WIDTH = Slider(say("lesson.noise-columns"), WIDTHS, 100)


@cache
def splits(scheme: str, seed: int) -> list[Split]:
    splitter = {
        "holdout": ShuffleSplit(1, test_size=0.3, random_state=seed),
        "2": KFold(2, shuffle=True, random_state=seed),
        "10": KFold(10, shuffle=True, random_state=seed),
        "10x10": RepeatedKFold(n_splits=10, n_repeats=10, random_state=seed),
        "loo": LeaveOneOut(),
    }[scheme]
    return list(splitter.split(np.arange(ROWS)))


def _table(seed: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(seed)
    X = random.normal(size=(ROWS, len(WEIGHTS)))
    return X, X @ WEIGHTS + random.normal(size=ROWS)


@cache
def estimate(scheme: str, table: int, shuffle: int) -> float:
    folds = splits(scheme, shuffle)
    return -cross_val_score(LeastSquares(), *_table(table), cv=folds, scoring="neg_mean_squared_error").mean()


def estimates(scheme: str, new_table: bool) -> np.ndarray:
    shuffles = [0] * RUNS if scheme == "loo" else range(RUNS)  # Leave-one-out has nothing to shuffle.
    return np.array([estimate(scheme, run * new_table, shuffle) for run, shuffle in enumerate(shuffles)])


def _splits_chart(scheme: str) -> Chart:
    held_out = np.array([np.isin(np.arange(ROWS), test) for _, test in splits(scheme, 0)], dtype=int)
    cells = {"type": "heatmap", "z": held_out, "x0": 1, "y0": 1, "showscale": False, "hoverinfo": "skip"}
    cells |= {
        "colorscale": [[0, "#f8e2c3"], [1, theme.VALIDATION]],
        "xgap": 1,
        "ygap": 3 * (len(held_out) <= 10),
    }
    fits = len(held_out)
    ticks = named_ticks(range(1, fits + 1) if fits <= 10 else [1, *range(10, fits + 1, 10)])
    down = axis(say("lesson.fit-number"), (max(fits, 4) + 0.5, 0.5), showgrid=False, **ticks)
    return chart([cells], axis(say("lesson.row-number"), showgrid=False), down)


def _spread_chart(chosen: str, new_table: bool) -> Chart:
    offsets = np.linspace(-0.25, 0.25, RUNS)
    traces = [
        dots(
            estimates(scheme, new_table),
            row + offsets,
            theme.BLUE if scheme == chosen else theme.GREY,
            size=6,
        )
        for row, scheme in enumerate(SCHEMES)
    ]
    most = max(estimates(scheme, new).max() for scheme in SCHEMES for new in NEW_TABLE.values)
    down = axis("", (len(SCHEMES) - 0.5, -0.5), **named_ticks(range(len(SCHEMES)), SCHEME_NAMES))
    return chart(traces, axis(say("lesson.estimated-mse"), (0, 1.05 * most)), down)


def _costs(chosen: str, new_table: bool) -> list[Block]:
    header = [
        say(f"lesson.{name}") for name in ("scheme", "fits", "training-rows", "mean-estimate", "spread")
    ]
    rows: list[list[Cell]] = []
    for scheme, name in zip(SCHEMES, SCHEME_NAMES, strict=True):
        folds, runs = splits(scheme, 0), estimates(scheme, new_table)
        rows.append([name, len(folds), len(folds[0][0]), runs.mean(), runs.std(ddof=1).round(4)])
    return [Tabular(header, rows, marked=[SCHEMES.index(chosen)])]


def _schemes_lab() -> Block:
    controls = (SCHEME, NEW_TABLE)
    views = (
        Plot(say("lesson.splits-chart"), [SCHEME], _splits_chart, say("lesson.splits-caption")),
        Plot(say("lesson.spread-chart", runs=RUNS), controls, _spread_chart, say("lesson.spread-caption")),
        Readout(controls, _costs),
    )
    holdouts = estimates("holdout", False)
    facts = {"low": holdouts.min(), "high": holdouts.max()}
    return lab("schemes", say("lesson.schemes-lab", rows=ROWS), controls, views, facts)


@cache
def dealt(stratified: bool, shuffle: int) -> np.ndarray:
    """The rows in each fold, in order. The rare rows have the lowest numbers."""
    is_rare = np.arange(ROWS) < RARE_ROWS
    splitter = (StratifiedKFold if stratified else KFold)(FOLDS, shuffle=True, random_state=shuffle)
    return np.array([test for _, test in splitter.split(is_rare, is_rare)])


def rare_counts(stratified: bool, shuffle: int) -> np.ndarray:
    return (dealt(stratified, shuffle) < RARE_ROWS).sum(axis=1)


def _folds_chart(stratified: bool, shuffle: int) -> Chart:
    rows = dealt(stratified, shuffle)
    folds, places = np.mgrid[1 : FOLDS + 1, 1 : rows.shape[1] + 1]
    classes = (
        (rows < RARE_ROWS, theme.ORANGE, say("lesson.rare-class")),
        (rows >= RARE_ROWS, theme.PALE_BLUE, say("lesson.common-class")),
    )
    numbered = {"mode": "markers+text", "textfont": {"size": 11, "color": theme.INK}, "hoverinfo": "skip"}
    traces = [
        dots(places[members], folds[members], colour, name, size=20, symbol="square")
        | numbered
        | {"text": rows[members] + 1}
        for members, colour, name in classes
    ]
    across = axis(say("lesson.rows-dealt"), (0.4, rows.shape[1] + 0.6), showgrid=False, showticklabels=False)
    return chart(traces, across, axis(say("lesson.fold"), (FOLDS + 0.6, 0.4), dtick=1))


def _empty_folds(stratified: bool) -> list[Block]:
    share = np.mean([rare_counts(stratified, shuffle).min() == 0 for shuffle in range(SHUFFLES)])
    return [Callout(say("lesson.empty-folds", share=share, count=SHUFFLES), "warn" if share else "good")]


def _stratifying_lab() -> Block:
    controls = (STRATIFIED, SHUFFLE)
    views = (Plot(say("lesson.folds-chart"), controls, _folds_chart), Readout([STRATIFIED], _empty_folds))
    title = say("lesson.stratifying-lab", rare=RARE_ROWS, rows=ROWS)
    facts = {
        "shuffle": next(shuffle for shuffle in SHUFFLE.values if not rare_counts(False, shuffle).all()),
        "each": RARE_ROWS // FOLDS,
    }
    return lab("stratifying", title, controls, views, facts)


def _agreement(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """How strongly each column goes with the labels."""
    return np.abs((y - y.mean()) @ X)


@cache
def accuracy_on_noise(width: int) -> np.ndarray:
    """The mean over several tables, with the columns chosen outside the folds and inside them."""
    y = np.resize([-1.0, 1.0], NOISE_ROWS)
    folds = list(StratifiedKFold(FOLDS).split(y, y))
    accuracies = []
    for seed in range(NOISE_TABLES):
        X = np.random.default_rng(seed).normal(size=(NOISE_ROWS, width))
        selector = SelectKBest(_agreement, k=KEPT)
        outside = cross_val_predict(LeastSquares(), selector.fit_transform(X, y), y, cv=folds)
        inside = cross_val_predict(make_pipeline(selector, LeastSquares()), X, y, cv=folds)
        accuracies.append((np.sign([outside, inside]) == y).mean(axis=1))
    return np.mean(accuracies, axis=0)


def _leak_chart(width: int) -> Chart:
    outside, inside = np.transpose([accuracy_on_noise(one) for one in WIDTHS])
    traces = [
        dotted_line(WIDTHS, outside, theme.ORANGE, say("lesson.outside")),
        dotted_line(WIDTHS, inside, theme.BLUE, say("lesson.inside")),
        line([WIDTHS[0], WIDTHS[-1]], [0.5, 0.5], theme.INK, say("lesson.truth"), width=1.5, dash="dash"),
    ]
    across = axis(WIDTH.label, log=True, **named_ticks(WIDTHS))
    return chart(traces, across, axis(say("lesson.accuracy"), (0.35, 1), tickformat=".0%"), at=width)


def _leak_numbers(width: int) -> list[Block]:
    labels = (say("lesson.outside"), say("lesson.inside"), say("lesson.true-accuracy"))
    values = (*accuracy_on_noise(width), 0.5)
    return [Tiles([Tile(label, f"{value:.0%}") for label, value in zip(labels, values, strict=True)])]


def _leak_lab() -> Block:
    views = (
        Plot(say("lesson.leak-chart", count=NOISE_TABLES), [WIDTH], _leak_chart),
        Readout([WIDTH], _leak_numbers),
    )
    return lab("leak", say("lesson.leak-lab"), [WIDTH], views)


def blocks() -> list[Block]:
    cross_validation = r"\mathrm{CV} = \frac{1}{n} \sum_{k=1}^{K} \sum_{i \in F_k} \ell(h_{-k}(x_i), y_i)"
    return [
        prose(say("lesson.resampling-text")),
        formulas((say("lesson.cv-formula"), cross_validation)),
        prose(say("lesson.schemes-text")),
        _schemes_lab(),
        Heading(say("lesson.stratifying-heading")),
        prose(say("lesson.stratifying-text")),
        _stratifying_lab(),
        Heading(say("lesson.leak-heading")),
        prose(say("lesson.leak-text", rows=NOISE_ROWS, kept=KEPT)),
        _leak_lab(),
        *ending(
            say("lesson.resampling-point"),
            say("lesson.resampling-own"),
            "foldwise select houses.csv --target price --models linear --cv 10",
        ),
    ]
