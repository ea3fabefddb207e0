"""Gets the lines' predictions on a nest's fits from the engine, each once, and keeps them."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.engine import Predicted, predict_folds, predict_left_out
from foldwise.messages import Message, say
from foldwise.models.encoding import EncodeStep, Shared
from foldwise.models.model import TargetUnit
from foldwise.models.supplied import WithProbabilities, in_brief
from foldwise.selection.dataset import Dataset
from foldwise.selection.judge import Judge
from foldwise.selection.lines import Line, Pick
from foldwise.selection.meter import Meter
from foldwise.selection.nesting import Fit, Jury, Nest, Part
from foldwise.selection.one_by_one import UnitsLeftOut, is_exact, numeric_matrix

MOST_CLASSES_IN_FULL = 10  # With more, probabilities are kept as float32.
WORTH_KEEPING = 0.02  # Seconds of work; less is quicker to redo than to write down.

# For each fit and line, how many of the line's points.
Wants = dict[tuple[int, int], int]


class Checkpoints(Protocol):
    """Where finished work waits for a stopped run to go on. It belongs to one table's data."""

    def get(self, name: str) -> dict[str, np.ndarray] | None: ...

    def put(self, name: str, arrays: Mapping[str, np.ndarray]) -> None: ...


class OutOfTime(Exception):
    pass


@dataclass
class Running:
    """How the work is done, none of which changes a result but for the deadline."""

    jobs: int = 1
    meter: Meter = field(default_factory=lambda: Meter(None))
    checkpoints: Checkpoints | None = None
    deadline: float | None = None  # By `time.monotonic`.
    announce: Callable[[Message], None] = lambda message: None  # For what cannot wait until the end.


class Trials:
    def __init__(self, data: Dataset, nest: Nest, lines: Sequence[Line], seed: int, running: Running) -> None:
        self.data, self.nest, self.lines, self.seed, self.running = data, nest, list(lines), seed, running
        self.errors: dict[Pick, Message] = {}
        self._n_classes = data.target.n_classes
        self._method = "predict_proba" if self._n_classes else "predict"
        self._unit = TargetUnit.suiting(data.y, [line.learner for line in lines])
        self._y = self._unit.apply(data.y)
        self._outputs: dict[tuple[int, int], np.ndarray] = {}

    def judge(self, parts: tuple[Part, ...]) -> Judge:
        folds = np.repeat(np.arange(len(parts)), [part.stop - part.start for part in parts])
        return self.data.judge(self.nest.rows(parts), folds)

    def outputs(self, jury: Jury, line: int, count: int, parts: tuple[Part, ...] | None = None) -> np.ndarray:
        """(count, rows, outputs) on the jury's parts, or on these. A constant comes from the jury's rows."""
        parts = parts or jury.parts
        learner = self.lines[line].learner
        if learner.is_constant:
            rows = sum(part.stop - part.start for part in parts)
            return np.tile(learner.constant(self.data.y[jury.rows], self._n_classes), (1, rows, 1))
        stretches = [self._outputs[part.fit, line][:count, part.start : part.stop] for part in parts]
        return stretches[0] if len(stretches) == 1 else np.concatenate(stretches, axis=1)

    def expect(self, wants: Wants) -> None:
        self.running.meter.expect(
            sum(self._effort(*key, count) for key, count in self._missing(wants).items())
        )

    def run(self, wants: Wants) -> None:
        missing = {key: count for key, count in self._missing(wants).items() if not self._recall(*key, count)}
        in_folds = {key: count for key, count in missing.items() if not self.nest.fits[key[0]].one_by_one}
        if in_folds:
            self._run_folds(in_folds)
        for (fit, line), count in missing.items():
            if (fit, line) not in in_folds:
                self._run_one_by_one(fit, line, count)

    def _missing(self, wants: Wants) -> Wants:
        return {
            (fit, line): count
            for (fit, line), count in wants.items()
            if count > len(self._outputs.get((fit, line), ())) and not self.lines[line].learner.is_constant
        }

    def _effort(self, fit: int, line: int, count: int) -> float:
        rows = len(self.nest.fits[fit].train)
        is_refitted = self.nest.fits[fit].one_by_one and not is_exact(self.data, self.lines[line])
        return self.lines[line].effort(rows, count) * (rows if is_refitted else 1)

    def _run_folds(self, wants: Wants) -> None:
        fits = sorted({fit for fit, _ in wants})
        picks = sorted({Pick(line, point) for (_, line), count in wants.items() for point in range(count)})
        wanted = np.array([[pick.point < wants.get((fit, pick.line), 0) for pick in picks] for fit in fits])
        splits = [(self.nest.fits[fit].train, self.nest.fits[fit].test) for fit in fits]
        arriving = {key: self._blank(count, self.nest.fits[key[0]]) for key, count in wants.items()}
        awaited, seconds = dict(wants), defaultdict[tuple[int, int], float](float)
        for split, pick, values, spent in self._predict(picks, splits, wanted):
            key = fits[split], pick.line
            arriving[key][pick.point] = values
            awaited[key] -= 1
            seconds[key] += spent
            if not awaited[key]:
                self._keep(*key, arriving.pop(key), seconds[key])
                doing = say("select.trying", model=self.lines[pick.line].label)
                self.running.meter.advance(doing, self._effort(*key, wants[key]))

    def _run_one_by_one(self, fit: int, index: int, count: int) -> None:
        line, rows, started = self.lines[index], self.nest.fits[fit].train, time.monotonic()
        picks = [Pick(index, point) for point in range(count)]
        outputs, effort = self._blank(count, self.nest.fits[fit]), self._effort(fit, index, count)
        doing = say("select.trying", model=line.label)
        if is_exact(self.data, line):
            pipeline = Pipeline([("scale", StandardScaler()), ("model", DummyRegressor())])
            models = [{"model": candidate["model"]} for candidate in self._candidates(picks)]
            X, y = numeric_matrix(self.data)[rows], self._y[rows]
            result = predict_left_out(pipeline, models, X, y, method=self._method, n_jobs=self.running.jobs)
            for pick, values in self._checked(result, picks):
                outputs[pick.point] = values
            self.running.meter.advance(doing, effort)
        else:
            splits = UnitsLeftOut(rows, self.data.units)
            for split, pick, values, _ in self._predict(picks, splits, None):
                outputs[pick.point, splits.positions(split)] = values
                self.running.meter.advance(doing, effort / count / len(splits))
        self._keep(fit, index, outputs, time.monotonic() - started)

    def _predict(
        self, picks: list[Pick], splits: Sequence[Any], wanted: np.ndarray | None
    ) -> Iterator[tuple[int, Pick, np.ndarray, float]]:
        """Each split's number, a candidate, its outputs and the seconds that they took."""
        encode = EncodeStep(Shared(self.data.schema), self._n_classes)
        pipeline = Pipeline([("encode", encode), ("view", "passthrough"), ("model", DummyRegressor())])
        work = pipeline, self._candidates(picks), self.data.features, self._y, splits
        results = predict_folds(*work, method=self._method, wanted=wanted, n_jobs=self.running.jobs)
        with closing(results):
            for result in results:
                for pick, outputs in self._checked(result, picks):
                    yield result.split, pick, outputs, result.seconds / len(result.candidates)
                if self.running.deadline is not None and time.monotonic() > self.running.deadline:
                    raise OutOfTime

    def _checked(self, result: Predicted, picks: list[Pick]) -> Iterator[tuple[Pick, np.ndarray]]:
        """The result's outputs in the target's unit, with any failure noted."""
        for candidate, values in zip(result.candidates, result.values, strict=True):
            if candidate in result.errors:
                reason = in_brief(result.errors[candidate])
                self.errors.setdefault(picks[candidate], say("select.failed", reason=reason))
            elif not np.isfinite(values).all():
                self.errors.setdefault(picks[candidate], say("select.not-finite"))
                values = np.full_like(values, np.nan)
            yield picks[candidate], self._unit.undo(values.reshape(len(values), -1))

    def _candidates(self, picks: list[Pick]) -> list[dict[str, Any]]:
        # The engine shares the work of a step between the candidates that hold the very same object.
        views: dict[Any, Any] = {}
        candidates = []
        for pick in picks:
            learner = self.lines[pick.line].at(pick.point)
            view = learner.view_step(self._n_classes, self.seed)
            steps = {"view": views.setdefault(tuple(vars(view).values()), view)}
            if learner.takes_frame:
                steps = {"encode": "passthrough"}
            model = learner.estimator(self._n_classes, self.seed)
            if self._n_classes and not hasattr(model, "predict_proba"):
                model = WithProbabilities(model)
            candidates.append({**steps, "model": model})
        return candidates

    def _blank(self, count: int, fit: Fit) -> np.ndarray:
        dtype = np.float32 if self._n_classes > MOST_CLASSES_IN_FULL else np.float64
        return np.full((count, len(fit.test), self._n_classes or 1), np.nan, dtype=dtype)

    def _keep(self, fit: int, line: int, outputs: np.ndarray, seconds: float) -> None:
        self._outputs[fit, line] = outputs
        is_whole = np.isfinite(outputs).all()  # A failure is run again, to learn its error.
        if self.running.checkpoints and seconds >= WORTH_KEEPING and is_whole and not self.lines[line].is_own:
            self.running.checkpoints.put(self._name(fit, line, len(outputs)), {"outputs": outputs})

    def _recall(self, fit: int, line: int, count: int) -> bool:
        """Supplies the outputs without the engine, where they are known."""
        train = self.nest.fits[fit].train
        if self._n_classes and np.ptp(self._y[train]) == 0:  # No classifier can be fitted to one class.
            self._outputs[fit, line] = self._blank(count, self.nest.fits[fit])
            self._outputs[fit, line][:] = np.eye(self._n_classes)[self._y[train[0]]]
            return True
        if self.running.checkpoints is None or self.lines[line].is_own:
            return False
        stored = self.running.checkpoints.get(self._name(fit, line, count))
        if stored is not None:
            self._outputs[fit, line] = stored["outputs"]
        return stored is not None

    def _name(self, fit: int, line: int, count: int) -> str:
        """Stands for all that the outputs depend on, but for the data."""
        rows = self.nest.fits[fit]
        learners = [self.lines[line].at(point) for point in range(count)]
        digest = hashlib.sha256(
            repr((learners, self.seed, self._unit, len(rows.train), rows.one_by_one)).encode()
        )
        digest.update(rows.train.tobytes())
        digest.update(rows.test.tobytes())
        return digest.hexdigest()
