"""`foldwise.select`."""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import joblib
import numpy as np

from foldwise.api.selected import OUT_OF_FOLD, Selection
from foldwise.api.shown import FILES
from foldwise.engine import sent_once
from foldwise.messages import Message, Progress, say
from foldwise.metrics import Predictions
from foldwise.models.model import Model
from foldwise.selection.dataset import Dataset
from foldwise.selection.meter import Meter
from foldwise.selection.options import Options
from foldwise.selection.provenance import command_line, given_flags, reading_call
from foldwise.selection.result import Provenance
from foldwise.selection.sealed import set_aside, with_test
from foldwise.selection.snippet import scikit_learn_code
from foldwise.selection.study import run_study
from foldwise.selection.trials import Running
from foldwise.selection.workers import workers
from foldwise.store import saved
from foldwise.store.folder import claim
from foldwise.store.ledger import count_use, fingerprint_rows
from foldwise.store.work import Work
from foldwise.table import Data, read


def select(
    data: Data,
    target: Any = None,
    *,
    task: str | None = None,
    metric: str | Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    positive: Any = None,
    cv: str | int | None = None,
    group: Any = None,
    time: Any = None,
    test: Data | float | None = None,
    models: str | Sequence[str] | Mapping[str, Any] | None = None,
    drop: str | Sequence[Any] | None = None,
    keep: str | Sequence[Any] | None = None,
    prefer: str = "best",
    budget: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    lang: str | None = None,
) -> Selection:
    """Chooses a model for `target`, and estimates its error on new rows.

    `data` is a path or a DataFrame. The keywords are the flags of `foldwise select`; docs/select.md
    explains each. Beyond them, `metric` may be `loss(y, predicted)`, giving one value a row, and
    `models` a dict of name to `(estimator, grid)`. Nothing is written unless `out` names a folder.
    """
    options = Options(
        target, task, metric, positive, cv, group, time, test, models, drop, keep, prefer, budget, seed
    )
    reading = {"sheet": sheet, "encoding": encoding, "no_header": no_header}
    return run_selection(data, options, reading, Setting(jobs, scheduler, out, lang))


@dataclass(frozen=True)
class Setting:
    """Where and how a study is run and shown. None of it changes what is found."""

    jobs: int | None = None
    scheduler: str | None = None
    out: str | os.PathLike[str] | None = None
    lang: str | None = None
    progress: Progress | None = None
    announce: Callable[[Message], None] = lambda message: None
    started: float | None = None  # By `time.monotonic`, where the budget began before the call.


def run_selection(source: Data, options: Options, reading: dict[str, Any], setting: Setting) -> Selection:
    deadline = None if options.budget is None else (setting.started or time.monotonic()) + options.budget
    meter, out = Meter(setting.progress), setting.out
    meter.show(say("select.reading"), 0.0)
    table = read(source, **reading)
    claimed = nullcontext() if out is None else claim(out, (*FILES, OUT_OF_FOLD, *saved.NAMES))
    with claimed, workers(setting.jobs, setting.scheduler) as jobs, ExitStack() as stack:
        meter.show(say("select.checking"), 0.0)
        data, sealed = set_aside(table, options, reading)
        flags, versions = given_flags(options, reading), saved.library_versions()

        def provenance(model: Model) -> Provenance:
            unused = [
                name for name in table.schema.names if name not in data.schema and name != data.target.name
            ]
            code = scikit_learn_code(model, reading_call(source, reading), data.target.name, unused)
            return Provenance(command_line(source, flags), int(options.seed), versions, code)

        work = None if out is None else Work(out, joblib.hash((data.features, data.schema, data.y, versions)))
        running = Running(jobs, meter, work, announce=setting.announce)
        for values in (data.features, data.y):
            stack.enter_context(sent_once(values))
        study = run_study(
            table,
            data,
            options,
            running,
            deadline=deadline,
            sealed=sealed.rows if sealed else None,
            provenance=provenance,
        )
        uses = None
        if sealed is not None:
            uses, notes = count_use(fingerprint_rows(sealed.whole), _study_key(data, options))
            sealed = replace(sealed, notes=sealed.notes + notes)
        study = with_test(study, data, sealed, uses, options.seed)
        recipe = json.loads(json.dumps(flags))
        selection = Selection(study, recipe, saved.made_up_rows(data.features), setting.lang)
        if out is not None and work is not None:
            meter.show(say("select.writing"), 0.97)
            selection.save(out)
            work.clear()
    return selection


def _study_key(data: Dataset, options: Options) -> str:
    """The same for studies that must give the same model, however their flags were spelled."""
    target = data.target
    training = fingerprint_rows(data.features.assign(**{target.name: data.y.astype(float)}))
    models = repr(options.models) if isinstance(options.models, Mapping) else options.families()
    asked = (options.scheme(), models, options.prefer, options.budget, int(options.seed))
    judged = (
        target.name,
        target.task,
        target.metric.name,
        target.positive,
        data.roles.group,
        data.roles.time,
    )
    loss = None
    if callable(options.metric):  # Lambdas share one name, so a loss is known by what it gives.
        truth = np.sort(data.y)
        loss = f"{target.metric.score(Predictions(truth, truth[::-1], n_classes=target.n_classes)):.9g}"
    return repr((training, sorted(data.features.columns), asked, judged, loss))
