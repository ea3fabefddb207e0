"""Part 5: least squares, and how to score a classifier when one class is rare."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from foldwise import DescentClassifier, LeastSquares, score
from foldwise.lesson.drawing import axis, chart, contours, cross, dots, line, named_ticks, spot
from foldwise.lesson.lab import Buttons, Plot, Readout, Slider, lab
from foldwise.lesson.prose import ending, formulas, prose
from foldwise.messages import say
from foldwise.model_selection import cross_val_predict
from foldwise.report import theme
from foldwise.report.document import Block, Callout, Cell, Chart, Heading, Tabular, Tile, Tiles

SLOPE = Slider(say("lesson.slope"), [tenths / 10 for tenths in range(-4, 17)], 0)
INTERCEPT = Slider(say("lesson.intercept"), [fifths / 5 for fifths in range(16)], 2.4)
MAP = ((-0.5, 1.7), (-0.2, 3.2))
X = np.linspace(-2, 3, 12)
Y = 1 + 0.8 * X + np.random.default_rng(1).normal(0, 0.6, len(X))
CLOSE_ENOUGH = 1.1

PATIENTS = 2000
THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
THRESHOLD = Slider(say("lesson.threshold"), THRESHOLDS, 0.5)
SHARE = Buttons(say("lesson.share-ill"), (0.5, 0.1, 0.02), 0.02, ("50%", "10%", "2%"))
WEIGHT = Buttons(say("lesson.f-weight"), (0.5, 1, 2), 1)


def line_error(weights: Any) -> float:
    slope, intercept = weights
    return float(np.mean((slope * X + intercept - Y) ** 2))


@cache
def best_line() -> tuple[float, float]:
    model = LeastSquares().fit(X[:, None], Y)
    return model.coef_[0], model.intercept_


def _line_chart(slope: float, intercept: float) -> Chart:
    ends, gaps = np.array([-2.3, 3.3]), np.full(len(X), np.nan)
    misses = np.column_stack([Y, slope * X + intercept, gaps]).ravel()
    traces = [
        line(np.repeat(X, 3), misses, theme.RED, say("lesson.residuals"), width=1.5),
        line(ends, slope * ends + intercept, theme.BLUE, say("lesson.your-line")),
        dots(X, Y, theme.TRAINING, size=9),
    ]
    return chart(traces, axis("x", (-2.3, 3.3)), axis("y", (-2, 5)))


@cache
def _line_map() -> dict[str, Any]:
    return contours(line_error, *MAP)


def _map_chart(slope: float, intercept: float) -> Chart:
    traces = [
        _line_map(),
        spot((slope, intercept), theme.BLUE, say("lesson.your-line")),
        cross(best_line(), say("lesson.least-squares")),
    ]
    return chart(
        traces, axis(SLOPE.label, MAP[0], showgrid=False), axis(INTERCEPT.label, MAP[1], showgrid=False)
    )


def _line_numbers(slope: float, intercept: float) -> list[Block]:
    error, least = line_error((slope, intercept)), line_error(best_line())
    tiles = Tiles(
        [Tile(say("lesson.your-error"), f"{error:.3f}"), Tile(say("lesson.least-error"), f"{least:.3f}")]
    )
    if error > CLOSE_ENOUGH * least:
        return [tiles, Callout(say("lesson.line-far", times=error / least))]
    return [tiles, Callout(say("lesson.line-close", slope=best_line()[0], intercept=best_line()[1]), "good")]


def _line_lab() -> Block:
    controls = (SLOPE, INTERCEPT)
    views = (
        Plot(say("lesson.line-chart"), controls, _line_chart),
        Plot(say("lesson.line-map"), controls, _map_chart),
        Readout(controls, _line_numbers),
    )
    return lab("line", say("lesson.line-lab"), controls, views)


@cache
def screening(share: float) -> tuple[np.ndarray, np.ndarray]:
    """Who is ill, and each one's probability of it by a model that has not seen them."""
    is_ill = np.arange(PATIENTS) < share * PATIENTS
    reading = np.random.default_rng(0).normal(1.8 * is_ill)
    proba = cross_val_predict(DescentClassifier(), reading[:, None], is_ill, cv=5, method="predict_proba")
    return is_ill, proba[:, 1]


@cache
def scored(share: float, threshold: float) -> dict[str, Any]:
    is_ill, proba = screening(share)
    calls = pd.DataFrame({"ill": is_ill, "called": proba >= threshold}).astype(int)
    result = score(calls, truth="ill", pred="called", positive=1).to_dict()
    return result["confusion"] | {name: estimate["value"] for name, estimate in result["metrics"].items()}


def f_measure(share: float, threshold: float, weight: float) -> float:
    precision, recall = (scored(share, threshold)[name] for name in ("precision", "recall"))
    return (1 + weight**2) * precision * recall / (weight**2 * precision + recall) if recall else 0.0


def _patients_chart(threshold: float, share: float) -> Chart:
    is_ill, proba = screening(share)
    height = np.random.default_rng(1).uniform(-0.35, 0.35, PATIENTS).round(2)
    traces = [
        dots(proba[~is_ill], height[~is_ill], theme.translucent(theme.BLUE, 0.4), size=4),
        dots(proba[is_ill], 1 + height[is_ill], theme.translucent(theme.ORANGE, 0.8), size=5),
    ]
    style = {"x": threshold, "showarrow": False, "font": {"color": theme.INK}}
    names = [
        style | {"text": name, "y": y, "xshift": shift}
        for name, y, shift in (("FN", 1.47, -15), ("TP", 1.47, 15), ("TN", 0.47, -15), ("FP", 0.47, 15))
    ]
    up = axis(
        "", (-0.45, 1.6), showgrid=False, **named_ticks([0, 1], [say("lesson.healthy"), say("lesson.ill")])
    )
    across = axis(say("lesson.probability"), (-0.11, 1.02))
    return chart(traces, across, up, at=threshold, annotations=names)


def _scores_chart(threshold: float, share: float, weight: float) -> Chart:
    colours = {"accuracy": theme.GREY, "precision": theme.GREEN, "recall": theme.ORANGE}
    traces = [
        line(
            THRESHOLDS,
            np.array([scored(share, one)[name] for one in THRESHOLDS], float),
            colour,
            say(f"lesson.{name}"),
            width=2,
        )
        for name, colour in colours.items()
    ]
    traces.append(
        line(THRESHOLDS, [f_measure(share, one, weight) for one in THRESHOLDS], theme.BLUE, "F", width=3.5)
    )
    return chart(
        traces, axis(THRESHOLD.label, (0, 0.92)), axis("", (-0.02, 1.03), tickformat=".0%"), at=threshold
    )


def _scores(threshold: float, share: float, weight: float) -> list[Block]:
    now = scored(share, threshold)
    precision = "–" if now["precision"] is None else f"{now['precision']:.1%}"
    best = max(THRESHOLDS, key=lambda one: f_measure(share, one, weight))
    tiles = [
        Tile(say("lesson.accuracy"), f"{now['accuracy']:.1%}", say("lesson.always-no", accuracy=1 - share)),
        Tile(
            say("lesson.precision"),
            precision,
            say("lesson.of-called", right=now["tp"], count=now["tp"] + now["fp"]),
        ),
        Tile(
            say("lesson.recall"),
            f"{now['recall']:.1%}",
            say("lesson.of-ill", right=now["tp"], count=now["tp"] + now["fn"]),
        ),
        Tile(
            f"F{weight:g}",
            f"{f_measure(share, threshold, weight):.1%}",
            say("lesson.best-threshold", threshold=best),
        ),
    ]
    counts: list[list[Cell]] = [
        [say("lesson.ill"), f"TP {now['tp']:,}", f"FN {now['fn']:,}"],
        [say("lesson.healthy"), f"FP {now['fp']:,}", f"TN {now['tn']:,}"],
    ]
    return [Tiles(tiles), Tabular(["", say("lesson.called-ill"), say("lesson.called-healthy")], counts)]


def _screening_lab() -> Block:
    controls = (THRESHOLD, SHARE, WEIGHT)
    views = (
        Plot(say("lesson.patients-chart"), (THRESHOLD, SHARE), _patients_chart),
        Plot(say("lesson.scores-chart"), controls, _scores_chart),
        Readout(controls, _scores),
    )
    usual = scored(SHARE.start, THRESHOLD.start)
    facts = {"missed": usual["fn"], "ill": usual["fn"] + usual["tp"]}
    return lab("screening", say("lesson.screening-lab", rows=PATIENTS), controls, views, facts)


def blocks() -> list[Block]:
    return [
        prose(say("lesson.supervised-text")),
        formulas(
            (say("lesson.mse"), r"L(w, b) = \frac{1}{n} \sum_{i=1}^{n} (w x_i + b - y_i)^2"),
            (
                say("lesson.best-slope"),
                r"w = \frac{\sum_i (x_i - \bar{x})(y_i - \bar{y})}{\sum_i (x_i - \bar{x})^2}",
            ),
            (say("lesson.best-intercept"), r"b = \bar{y} - w \bar{x}"),
        ),
        _line_lab(),
        Heading(say("lesson.classes-heading")),
        prose(say("lesson.classes-text")),
        formulas(
            (say("lesson.precision"), r"P = \frac{\mathrm{TP}}{\mathrm{TP} + \mathrm{FP}}"),
            (say("lesson.recall"), r"R = \frac{\mathrm{TP}}{\mathrm{TP} + \mathrm{FN}}"),
            (say("lesson.f-measure"), r"F_a = \frac{(1 + a^2) P R}{a^2 P + R}"),
        ),
        _screening_lab(),
        *ending(
            say("lesson.supervised-point"),
            say("lesson.supervised-own"),
            "foldwise select patients.csv --target ill --metric f2\n"
            "foldwise score results.csv --truth ill --pred called",
        ),
    ]
