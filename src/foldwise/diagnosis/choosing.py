"""Picks the training and the validation curve from a log's columns, and finds which way each is better."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from foldwise.diagnosis.judging import FEWEST_STEPS, STANDING
from foldwise.diagnosis.log import Log
from foldwise.diagnosis.names import Name, split_words
from foldwise.diagnosis.trend import Trend
from foldwise.messages import InputError, Message, nearest, say

_PLUS = " + "


def one_run(log: Log, train: str | None, valid: str | None) -> Log:
    """Of runs that stand side by side: those that the user named, or else the first that was validated."""
    runs = list(dict.fromkeys(name.run for name in log.columns if name.run))
    if len(runs) < 2:
        return log
    validated = [name.run for name in log.columns if name.run and name.is_held_out and log.count(name)]
    kept = [name.run for name in log.columns if name.run and name.text in (train, valid)] or (
        validated + runs
    )[:1]
    columns = {name: column for name, column in log.columns.items() if name.run in ("", *kept)}
    note = say("diagnose.several-runs", count=len(runs), name=kept[-1])
    return Log(log.name, columns, (*log.notes, note), blanks_may_be_nan=False)


def with_total_losses(log: Log) -> Log:
    """Where a loss is logged only in parts, such as `box_loss` and `cls_loss`, their sum is a column too."""
    totals = {}
    for roles in (("train", None), ("validation",), ("test",)):
        curves = [name for name in log.columns if name.is_curve and name.role in roles and log.count(name)]
        parts = [name for name in curves if name.is_part_of_loss]
        are_parts = len(parts) == len({name.metric for name in parts}) > 1
        if are_parts and not any(name.is_whole_loss for name in parts):
            total = replace(parts[0], text=_PLUS.join(name.text for name in parts), metric=("loss",))
            totals[total] = np.sum([log.columns[name] for name in parts], axis=0)
    # Parts that are never logged on the same row have no sum.
    totals = {name: total for name, total in totals.items() if not np.isnan(total).all()}
    return replace(log, columns=log.columns | totals)


def choose_curves(
    log: Log, train: str | None, valid: str | None, notes: list[Message]
) -> tuple[Name | None, Name | None]:
    if not log.columns:
        raise InputError("diagnose.not-a-log")
    asked_train, asked_valid = _asked(train, "--train", log), _asked(valid, "--valid", log)
    if asked_train and asked_train == asked_valid:
        raise InputError("diagnose.same-column")
    free = [name for name in _curves(log) if name not in asked_train + asked_valid]
    trains = asked_train or [name for name in free if not name.is_held_out]
    valids = asked_valid or [name for name in free if name.is_held_out and log.count(name)]
    if not valids and (apart := _on_lines_of_their_own(log, free + asked_train)):
        valids = [name for name in apart if name not in asked_train]
        trains = [name for name in trains if name not in valids]
        if valids:
            notes.append(say("diagnose.lines-of-its-own", name=min(valids, key=partial(_rank, log)).text))
    if not trains:
        trains = _training_among_numbered(log, free, asked_valid, notes)
        valids = [name for name in valids if name not in trains]
    elif last_set := max((name.set_number or 0 for name in valids), default=0):
        # Early stopping goes by the last set. An earlier one is often the training rows once more.
        valids = [name for name in valids if (name.set_number or 0) == last_set]
    if not trains and not valids:
        raise InputError("diagnose.no-curves", columns=[name.text for name in log.columns])
    trains, valids = sorted(trains, key=partial(_rank, log)), sorted(valids, key=partial(_rank, log))
    if valids and _PLUS in valids[0].text and not asked_valid:
        valids = _scores_before_sum(log, valids, trains)
        notes.append(say("diagnose.loss-in-parts", name=valids[0].text))
        trains = [name for name in trains if name != valids[0]]
    return _best_pair(log, trains, valids, is_train_asked=bool(asked_train))


def _curves(log: Log) -> list[Name]:
    """An unknown metric that names no set is a curve if validation has it too: `qwk` beside `val_qwk`."""
    validated = {name.metric for name in log.columns if name.is_curve and name.is_held_out and name.metric}
    return [name for name in log.columns if name.is_curve or (name.role is None and name.metric in validated)]


def _best_pair(
    log: Log, trains: list[Name], valids: list[Name], is_train_asked: bool
) -> tuple[Name | None, Name | None]:
    """One metric on both sides is preferred to two different ones."""
    if not trains or not valids:
        return next(iter(trains), None), next(iter(valids), None)
    # A loss that is blank throughout was NaN from the start, which no score should hide.
    if trains[0].is_whole_loss and not log.count(trains[0]) and not valids[0].is_whole_loss:
        return trains[0], None
    for validation, training in product(valids, trains):
        if validation.metric == training.metric:
            return training, validation
    training, validation = trains[0], valids[0]
    # An unknown quantity that validation does not have, such as `train/grad_scale`, may be anything.
    is_stray = training.metric and training.rises is None and validation.rises is not None
    return None if is_stray and not is_train_asked else training, validation


def _rank(log: Log, name: Name) -> tuple[int, ...]:
    """Lower is the better guide to the run."""
    count = log.count(name)
    return (
        not (count or name.is_whole_loss),
        name.role == "test",
        [False, True, None].index(name.rises),  # A loss, then a score, then an unknown metric.
        not name.is_whole_loss,
        count == 1,  # A closing summary.
        name.is_one_sided,
        "step" in name.words,  # Lightning's `loss_step` is one batch's.
        name.is_one_of_several,
    )


def _scores_before_sum(log: Log, valids: list[Name], trains: list[Name]) -> list[Name]:
    """The parts of a loss can pull different ways, so a validation score is the better guide.

    Where training's columns say `train`, a score that names no set is validation's. The last is taken, as
    tools end with the one that they choose their best model by, such as `mAP50-95`.
    """
    is_training_marked = any(name.role == "train" for name in trains)
    unmarked = [name for name in trains if name.role is None and is_training_marked and log.count(name) > 1]
    scores = [name for name in log.columns if name in valids + unmarked and name.rises]
    return [name for name in scores if not name.is_one_sided][-1:] or valids


def _asked(text: str | None, flag: str, log: Log) -> list[Name]:
    """The column of that name, or else all those of the set of that name."""
    if text is None:
        return []
    words = split_words(str(text))
    found = (
        [name for name in log.columns if name.text == str(text)]
        or [name for name in log.columns if name.words == words]
        or [name for name in log.columns if words and name.words[: len(words)] == words]
    )
    if not found:
        known = [name.text for name in log.columns]
        suggestion = nearest(str(text), known)
        raise InputError(
            "diagnose.no-column", flag=flag, name=str(text), suggestion=suggestion, columns=known
        )
    return found


def _training_among_numbered(
    log: Log, free: list[Name], asked_valid: list[Name], notes: list[Message]
) -> list[Name]:
    """XGBoost calls every set `validation_N`. They go by their order, and the first is training.

    Only a curve that turns for the worse while another does not cannot be the one that was trained on.
    """
    numbered = [name for name in free if name.set_number is not None and log.count(name)]
    if not numbered or len({name.set_number for name in numbered + asked_valid}) < 2:
        return []
    metric = min(numbered, key=partial(_rank, log)).metric
    alike = [name for name in numbered if name.metric == metric]

    first, *later = sorted(alike, key=lambda name: name.set_number or 0)
    training = first
    if _got_worse(log, first):
        training = next((name for name in later if not _got_worse(log, name)), first)
    notes.append(say("diagnose.numbered-sets", name=training.text))
    return [name for name in numbered if name.set_number == training.set_number]


def _got_worse(log: Log, name: Name) -> bool:
    values = log.columns[name][np.isfinite(log.columns[name])]
    if len(values) < FEWEST_STEPS:
        return False
    rise, noise = Trend(name.text, np.arange(len(values)), values, rises(name, values)).rise_from_best()
    return rise > max(STANDING, noise)


def _on_lines_of_their_own(log: Log, unmarked: list[Name]) -> list[Name]:
    """Metrics that name no set and never share a line with the training loss are from another pass."""
    losses = [name for name in unmarked if name.is_part_of_loss and log.count(name)]
    if not losses:
        return []
    is_training = ~np.isnan(log.columns[min(losses, key=partial(_rank, log))])
    return [
        name
        for name in unmarked
        if name.role is None
        and name not in losses
        and log.count(name) > 1
        and np.isnan(log.columns[name][is_training]).all()
    ]


def rises(name: Name, values: np.ndarray) -> bool:
    """Whether higher is better. An unknown metric is a score if it climbs, ever more slowly, within 100."""
    if name.rises is not None:
        return name.rises
    values = values[~np.isnan(values)]
    if len(values) < 3 or not values.max() <= 100:
        return False
    _, middle, last = (np.median(third) for third in np.array_split(values, 3))
    return bool(middle - values[0] > abs(last - middle))
