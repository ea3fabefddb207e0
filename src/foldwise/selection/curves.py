"""The chosen model's errors against its complexity and against the number of rows."""

import math
import numbers
from dataclasses import dataclass, replace

import numpy as np

from foldwise.diagnosis.curves import Curve
from foldwise.messages import Message, say
from foldwise.models.model import Decision
from foldwise.selection.choice import Blend, Finalist
from foldwise.selection.families import VERY_LONG_TABLE
from foldwise.selection.judge import Judge
from foldwise.selection.lines import Pick
from foldwise.selection.nesting import INNER_FOLDS, NO_ROWS, Jury, Nest, Part
from foldwise.selection.result import ScoreCurve
from foldwise.selection.splits import Split, Splitter
from foldwise.selection.trials import Trials

SHARES_OF_ROWS = (1 / 8, 1 / 4, 1 / 2)
SHARES_OF_MANY_ROWS = (1 / 64, 1 / 16, 1 / 4)
FEWEST_TRAINING_ROWS = 8
ENOUGH_VALIDATION_ROWS = 800
MOST_VALIDATION_ROWS = 20_000
CHECKED_ROWS = 1000
LEAST_WEIGHT_SHOWN = 0.2


@dataclass(frozen=True)
class Traced:
    """One curve twice: in the metric, to show, and as smooth losses, to judge."""

    shown: ScoreCurve
    judged: Curve


@dataclass(frozen=True)
class _Point:
    train: float
    validation: float
    train_loss: float
    losses: np.ndarray


def complexity_curve(trials: Trials, chosen: Finalist, reach: dict[int, int]) -> Traced | None:
    """Along the line of the chosen model, or of a blend's heaviest member that has a curve to show."""
    picks = [pick for weight, pick in chosen.blend if weight >= LEAST_WEIGHT_SHOWN] or [chosen.lead]
    pick = next((pick for pick in picks if reach[pick.line] > 2), picks[0])
    line, nest = trials.lines[pick.line], trials.nest
    if line.setting is None or reach[pick.line] < 2:
        return None
    values = [point[line.setting] for point in line.points[: reach[pick.line]]]
    if not all(isinstance(value, numbers.Real) and math.isfinite(value) for value in values):
        return None
    validation = trials.outputs(nest.final, pick.line, len(values))
    train = trials.outputs(nest.final, pick.line, len(values), nest.training)
    judges = trials.judge(nest.training), trials.judge(nest.final.parts)
    points = [_point(*judges, *outputs) for outputs in zip(train, validation, strict=True)]
    setting = say("models.own", name=line.setting) if line.is_own else say(f"models.setting-{line.setting}")
    return _trace(line.label, setting, line.setting, values, points, pick.point)


def learning_curve(trials: Trials, chosen: Finalist, label: Message) -> Traced | None:
    """The chosen recipe on fewer rows: the latest ones, whole units, or a stratified sample."""
    data = trials.data
    if trials.lines[chosen.lead.line].learner.is_constant:
        return None
    splitter = Splitter(data.y, data.target.n_classes, trials.seed, data.units, data.times)
    splits, known = _validated_splits(trials, splitter)
    shares = SHARES_OF_ROWS if len(data) <= VERY_LONG_TABLE else SHARES_OF_MANY_ROWS
    sizes = [share for share in shares if share * len(splits[0].train) >= FEWEST_TRAINING_ROWS]
    if not sizes or min(splitter.most_folds(split.train) for split in splits) < 2:
        return None
    nest = Nest()
    stages = [
        [_add(nest, splitter, split, share) for split in splits]
        for share in [*sizes, 1.0][: len(sizes) + (not known)]
    ]
    lines = [trials.lines[pick.line].only(pick.point) for _, pick in chosen.blend]
    blend = tuple((weight, Pick(line, 0)) for line, (weight, _) in enumerate(chosen.blend))
    smaller = Trials(data, nest, lines, trials.seed, trials.running)
    smaller.run({(fit, line): 1 for fit in range(len(nest.fits)) for line in range(len(lines))})
    points = [_blend_point(smaller, blend, *zip(*stage, strict=True)) for stage in stages]
    rows = [np.mean([len(nest.fits[part.fit].train) for part, _ in stage]).round() for stage in stages]
    if known:
        points.append(_blend_point(trials, chosen.blend, known, trials.nest.training))
        rows.append(np.mean([len(split.train) for split in splits]).round())
    return _trace(label, say("models.setting-rows"), "rows", rows, points, len(points) - 1)


def _validated_splits(trials: Trials, splitter: Splitter) -> tuple[list[Split], tuple[Part, ...]]:
    """Splits to trace on, and the final jury's parts that already give their last point."""
    nest, parts = trials.nest, trials.nest.final.parts[:INNER_FOLDS]
    if nest.fits[parts[0].fit].one_by_one or len(nest.rows(parts)) <= INNER_FOLDS:
        return splitter.folds(nest.final.rows, INNER_FOLDS), ()
    sizes = np.cumsum([part.stop - part.start for part in parts])
    parts = parts[: np.searchsorted(sizes, ENOUGH_VALIDATION_ROWS) + 1]
    if trials.data.times is None:
        parts = tuple(replace(part, stop=min(part.stop, part.start + MOST_VALIDATION_ROWS)) for part in parts)
    return [Split(nest.fits[part.fit].train, nest.rows((part,))) for part in parts], parts


def _add(nest: Nest, splitter: Splitter, split: Split, share: float) -> tuple[Part, Part]:
    """A fit on that share of the split's training rows; its validation part and its training part."""
    train = split.train
    if share < 1 and splitter.times is not None:
        train = train[np.argsort(splitter.times[train], kind="stable")][-round(share * len(train)) :]
    elif share < 1:
        train = splitter.holdout(train, share).test
    checked = splitter.random.permutation(train)[:CHECKED_ROWS]
    both = nest.add(Split(train, np.concatenate([split.test, checked])))
    return Part(both.fit, 0, len(split.test)), Part(both.fit, len(split.test), both.stop)


def _blend_point(
    trials: Trials, blend: Blend, validation: tuple[Part, ...], train: tuple[Part, ...]
) -> _Point:
    def blended(parts: tuple[Part, ...]) -> np.ndarray:
        jury = Jury(NO_ROWS, parts)
        return np.sum([w * trials.outputs(jury, p.line, p.point + 1)[p.point] for w, p in blend], axis=0)

    return _point(trials.judge(train), trials.judge(validation), blended(train), blended(validation))


def _point(on_train: Judge, on_validation: Judge, train: np.ndarray, validation: np.ndarray) -> _Point:
    if not (np.isfinite(train).all() and np.isfinite(validation).all()):
        return _Point(np.nan, np.nan, np.nan, _by_unit(on_validation, np.full(len(validation), np.nan)))
    decision = on_validation.decision(validation)
    return _Point(
        _score(on_train, decision, train),
        _score(on_validation, decision, validation),
        float(on_train.smooth_losses(train[None]).mean()),
        _by_unit(on_validation, on_validation.smooth_losses(validation[None])[0]),
    )


def _score(judge: Judge, decision: Decision, outputs: np.ndarray) -> float:
    return float(judge.metric.score(judge.predictions(outputs.astype(float), decision.predicted(outputs))))


def _by_unit(judge: Judge, losses: np.ndarray) -> np.ndarray:
    """One loss for each independent unit, with the rows' mean."""
    if judge.units is None:
        return losses
    sums = np.bincount(np.unique(judge.units, return_inverse=True)[1], weights=losses)
    return sums * len(sums) / len(losses)


def _trace(
    model: Message, setting: Message, name: str, values: list, points: list[_Point], chosen: int
) -> Traced:
    along = tuple(float(value) for value in values)
    train, validation = tuple(p.train for p in points), tuple(p.validation for p in points)
    losses = np.array([point.losses for point in points])
    judged = Curve(
        name, np.array(along), np.array([p.train_loss for p in points]), losses.mean(axis=1), losses
    )
    return Traced(ScoreCurve(model, setting, along, train, validation, chosen), judged)
