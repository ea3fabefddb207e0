"""Part 8: reading a training history."""

import warnings
from functools import cache
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from foldwise import DescentRegressor, diagnose
from foldwise.lesson.drawing import axis, chart, line
from foldwise.lesson.lab import Buttons, Plot, Readout, Slider, lab
from foldwise.lesson.prose import ending, formulas, prose
from foldwise.messages import say
from foldwise.report import theme
from foldwise.report.document import Block, Callout, Chart, Heading, Paragraph

History = dict[str, list[float]]

# Real training runs: the table's rows and columns, and how each was trained.
RUNS: dict[str, tuple[int, int, dict[str, Any]]] = {
    "steady": (3000, 10, {"learning_rate": 0.03, "max_iter": 100}),
    "memorising": (100, 45, {"learning_rate": 0.015, "max_iter": 400}),
    "slow": (1000, 10, {"learning_rate": 0.003, "max_iter": 100}),
    "wild": (1000, 10, {"learning_rate": 0.845, "max_iter": 40}),
    "gap": (120, 45, {"learning_rate": 0.03, "max_iter": 100, "alpha": 0.6}),
}
VERDICTS = ("underfit", "good", "overfit", "diverged", "unknown")
GUESS = Buttons(
    say("lesson.guess"), (None, *VERDICTS), None, ["?", *(say(f"lesson.{name}") for name in VERDICTS)]
)
RUN = Buttons(say("lesson.history"), (*RUNS, "blind"), "steady", tuple("ABCDEF"), resets=GUESS)
STOP = Slider(say("lesson.stop"), (10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 250, 300, 400), 10)


@cache
def history(run: str) -> History:
    if run == "blind":
        return {name: values for name, values in history("memorising").items() if name != "val_loss"}
    rows, columns, settings = RUNS[run]
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    y = X[:, :5].sum(axis=1) + 1.5 * random.normal(size=rows)
    model = DescentRegressor(0, rule="plain", tol=0, validation_fraction=0.5).set_params(**settings)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # That is the exercise.
        logged = model.fit(X, y).history_
    return {name: logged[name] for name in ("step", "loss", "val_loss")}


def _until(run: str, stop: int | None) -> History:
    return {name: values[: stop and stop + 1] for name, values in history(run).items()}


@cache
def diagnosis(run: str, stop: int | None = None) -> dict[str, Any]:
    return diagnose(_until(run, stop)).to_dict()


def _curves(run: str, stop: int | None = None, marked: bool = True) -> Chart:
    logged = _until(run, stop)
    traces = [line(logged["step"], logged["loss"], theme.TRAINING, say("lesson.training-loss"))]
    if "val_loss" in logged:
        traces.append(
            line(logged["step"], logged["val_loss"], theme.VALIDATION, say("lesson.validation-loss"))
        )
    top = 1.1 * max(max(values) for name, values in history(run).items() if name != "step")
    across = axis(say("lesson.step"), (0, history(run)["step"][-1]))
    return chart(
        traces,
        across,
        axis(say("lesson.loss"), (0, top)),
        at=diagnosis(run, stop)["best_step"] if marked else None,
    )


def _answer(run: str, guess: str | None) -> list[Block]:
    if guess is None:
        return [Callout(say("lesson.guess-first"))]
    verdict = diagnosis(run)["verdict"]
    name = say(f"lesson.{verdict}")
    told = (
        say("lesson.guess-right", verdict=name)
        if guess == verdict
        else say("lesson.guess-wrong", verdict=name)
    )
    return [Callout(told, "good" if guess == verdict else "warn"), Paragraph(say(f"lesson.run-{run}"))]


def _quiz() -> Block:
    controls = (RUN, GUESS)
    views = (
        Plot(
            say("lesson.history-chart"), controls, lambda run, guess: _curves(run, marked=guess is not None)
        ),
        Readout(controls, _answer),
    )
    return lab("quiz", say("lesson.quiz-lab"), controls, views)


def _verdict_so_far(stop: int) -> list[Block]:
    found = diagnosis("memorising", stop)
    told = say(
        "lesson.so-far", steps=stop, verdict=say(f"lesson.{found['verdict']}"), best=found["best_step"]
    )
    return [Callout(told, "good" if found["verdict"] == "good" else "warn")]


def _stopping_lab() -> Block:
    views = (
        Plot(say("lesson.history-chart"), [STOP], lambda stop: _curves("memorising", stop)),
        Readout([STOP], _verdict_so_far),
    )
    return lab("stopping", say("lesson.stopping-lab"), [STOP], views)


def blocks() -> list[Block]:
    return [
        prose(say("lesson.histories-text")),
        _quiz(),
        Heading(say("lesson.stopping-heading")),
        prose(say("lesson.stopping-text")),
        formulas(
            (say("lesson.best-step"), r"t^* = \underset{t}{\text{arg min}} \, V_t"),
            (say("lesson.overfit-rule"), r"V_T > 1.05 \, V_{t^*}"),
        ),
        _stopping_lab(),
        *ending(say("lesson.histories-point"), say("lesson.histories-own"), "foldwise diagnose history.csv"),
    ]
