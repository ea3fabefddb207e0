"""Picks the training and the validation curve from a log's columns, and finds which way each is better."""

from itertools import product

import numpy as np

from foldwise.diagnosis.logs import Log
from foldwise.diagnosis.names import Name
from foldwise.messages import InputError, Message, nearest, say


def choose_curves(
    log: Log, train: str | None, valid: str | None, notes: list[Message]
) -> tuple[Name | None, Name | None]:
    """A loss is preferred to a score, and one metric on both sides to two different ones."""
    names = [Name.of(text) for text in log.columns]
    if not names:
        raise InputError("diagnose.not-a-log")
    asked_train, asked_valid = _asked(train, "--train", names), _asked(valid, "--valid", names)
    if asked_train and asked_train == asked_valid:
        raise InputError("diagnose.same-column")
    free = [name for name in names if name.is_curve and name not in asked_train + asked_valid]
    trains = asked_train or [name for name in free if name.role in ("train", None)]
    logged = [name for name in free if _count(log, name)]
    valids = asked_valid or [name for name in logged if name.role in ("validation", "test")]
    if not trains:
        trains, valids = _split_numbered_sets(log, logged, valids, asked_valid, notes)
    if not trains and not valids:
        raise InputError("diagnose.no-curves", columns=list(log.columns))
    trains, valids = (sorted(side, key=lambda name: _rank(log, name)) for side in (trains, valids))
    for validation, training in product(valids, trains):
        # A loss that is blank throughout was NaN from the start, which no score should hide.
        if validation.metric != ("loss",) and trains[0].metric == ("loss",) and not _count(log, trains[0]):
            return trains[0], None
        if validation.metric == training.metric:
            return training, validation
    return next(iter(trains), None), next(iter(valids), None)


def _count(log: Log, name: Name) -> int:
    return int(np.count_nonzero(~np.isnan(log.columns[name.text])))


def _rank(log: Log, name: Name) -> tuple[int, ...]:
    """Lower is the better guide to the run. A single value is a closing summary."""
    count, is_the_loss = _count(log, name), name.metric == ("loss",)
    kind = {False: 0, True: 1, None: 2}[name.rises]
    return (
        not (count or is_the_loss),
        name.role == "test",
        kind,
        not is_the_loss,
        count == 1,
        "step" in name.words,
    )


def _asked(text: str | None, flag: str, names: list[Name]) -> list[Name]:
    """The column of that name, or else all those of the set of that name."""
    if text is None:
        return []
    words = Name.of(str(text)).words
    found = (
        [name for name in names if name.text == str(text)]
        or [name for name in names if name.words == words]
        or [name for name in names if words and name.words[: len(words)] == words]
    )
    if not found:
        known = [name.text for name in names]
        suggestion = nearest(str(text), known)
        raise InputError(
            "diagnose.no-column", flag=flag, name=str(text), suggestion=suggestion, columns=known
        )
    return found


def _split_numbered_sets(
    log: Log, logged: list[Name], valids: list[Name], asked_valid: list[Name], notes: list[Message]
) -> tuple[list[Name], list[Name]]:
    """XGBoost calls every set `validation_N`. The first is training, unless another learned more."""
    numbered = [name for name in logged if name.set_number is not None]
    if len({name.set_number for name in numbered + asked_valid}) < 2 or not numbered:
        return [], valids
    metric = min(numbered, key=lambda name: _rank(log, name)).metric
    alike = [name for name in numbered if name.metric == metric]

    def end_and_change(name: Name) -> np.ndarray:
        column = log.columns[name.text]
        first, last = column[~np.isnan(column)][[0, -1]] * (-1 if rises(name, column) else 1)
        return np.array([last, last - first])

    best, *others = sorted(alike, key=lambda name: name.set_number or 0)
    for other in others:
        if (end_and_change(other) < end_and_change(best)).all():
            best = other
    notes.append(say("diagnose.numbered-sets", name=best.text))
    trains = [name for name in numbered if name.set_number == best.set_number]
    return trains, [name for name in valids if name not in trains]


def rises(name: Name, values: np.ndarray) -> bool:
    """Whether higher is better. An unknown metric is a score if it climbs, ever more slowly, within 100."""
    if name.rises is not None:
        return name.rises
    values = values[~np.isnan(values)]
    if len(values) < 3 or not values.max() <= 100:
        return False
    _, middle, last = (np.median(third) for third in np.array_split(values, 3))
    return bool(middle - values[0] > abs(last - middle))
