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
    logged = [name for name in free if not np.isnan(log.columns[name.text]).all()]
    valids = asked_valid or [name for name in logged if name.role in ("validation", "test")]
    if not trains:
        trains, valids = _split_numbered_sets(log, logged, valids, asked_valid, notes)
    if not trains and not valids:
        raise InputError("diagnose.no-curves", columns=list(log.columns))

    def preference(name: Name) -> tuple[object, ...]:
        is_blank = np.isnan(log.columns[name.text]).all() and name.metric != ("loss",)
        kind = {False: 0, True: 1, None: 2}[name.rises]
        is_single = np.count_nonzero(~np.isnan(log.columns[name.text])) == 1 and len(log.columns[name.text]) > 1
        return is_single and name.metric != ("loss",), is_blank, name.role == "test", kind, name.metric != ("loss",), "step" in name.words

    trains, valids = sorted(trains, key=preference), sorted(valids, key=preference)
    for validation, training in product(valids, trains):
        if validation.metric == training.metric:
            return training, validation
    return next(iter(trains), None), next(iter(valids), None)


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
        raise InputError("diagnose.no-column", flag=flag, name=str(text), suggestion=suggestion, columns=known)
    return found


def _split_numbered_sets(
    log: Log, logged: list[Name], valids: list[Name], asked_valid: list[Name], notes: list[Message]
) -> tuple[list[Name], list[Name]]:
    """XGBoost calls every set `validation_N`. The one that ends best is taken to be the training set."""
    numbered = [name for name in logged if name.set_number is not None]
    if len({name.set_number for name in numbered + asked_valid}) < 2 or not numbered:
        return [], valids
    alike = [name for name in numbered if name.metric == numbered[0].metric]

    def final_loss(name: Name) -> float:
        column = log.columns[name.text]
        last = column[~np.isnan(column)][-1]
        return -last if rises(name, column) else last

    best = min(alike, key=final_loss)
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
