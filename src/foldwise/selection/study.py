"""The study with a target, from prepared rows to a model and a result."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from foldwise import metrics
from foldwise.diagnosis.curves import diagnose_model
from foldwise.messages import InputError, Message, say
from foldwise.metrics import Estimate, Predictions
from foldwise.models.model import Model
from foldwise.selection import curves, explain, ranking
from foldwise.selection.budget import search_within
from foldwise.selection.candidates import lines_for
from foldwise.selection.choice import Choice
from foldwise.selection.dataset import Dataset, Rows
from foldwise.selection.delivery import deliver
from foldwise.selection.layout import Layout, lay_out, picture, settle_scheme
from foldwise.selection.lines import Line
from foldwise.selection.nested import as_predictions, jury_choice, predict_out_of_fold
from foldwise.selection.one_by_one import affordable_lines, is_exact
from foldwise.selection.options import Options
from foldwise.selection.result import Provenance, SelectionResult
from foldwise.selection.screening import Reaches, search
from foldwise.selection.trials import Running, Trials
from foldwise.table import Table


@dataclass(frozen=True)
class Study:
    """All that `select` stores."""

    result: SelectionResult
    model: Model


@dataclass(frozen=True)
class Plan:
    layout: Layout
    lines: list[Line]
    left_out: list[Line]
    notes: list[Message]


def plan_study(data: Dataset, options: Options, running: Running) -> Plan:
    scheme, notes = settle_scheme(data, options.scheme())
    lines, left_out, line_notes = lines_for(data, options)
    all_exact = False
    if scheme.kind == "loo":
        lines, costly, cost_notes = affordable_lines(data, lines, options.families() or ["linear"])
        for note in cost_notes:
            running.announce(note)
        left_out, line_notes = left_out + costly, line_notes + cost_notes
        all_exact = all(is_exact(data, line) for line in lines[1:])
    layout = lay_out(data, scheme, options.seed, all_exact=all_exact)
    return Plan(
        layout,
        lines,
        left_out,
        [say("select.validated", split=layout.description), *notes, *layout.notes, *line_notes],
    )


def run_study(
    table: Table,
    data: Dataset,
    options: Options,
    running: Running,
    *,
    deadline: float | None,
    sealed: Rows | None,
    provenance: Callable[[Model], Provenance],
) -> Study:
    """`sealed` serves only to draw the splits. The caller scores it, once the model is settled."""
    plan = plan_study(data, options, running)
    nest, metric = plan.layout.nest, data.target.metric
    trials = Trials(data, nest, plan.lines, options.seed, running)
    reaches: Reaches = {jury: {} for jury in [*nest.juries(), nest.final]}
    started = time.monotonic()
    untried, notes = _search(trials, reaches, deadline)
    trials.run(
        {(part.fit, line): count for part in nest.training for line, count in reaches[nest.final].items()}
    )
    choice = _final_choice(trials, reaches, options.prefer)
    out_of_fold = predict_out_of_fold(trials, nest.outers, reaches, options.prefer)
    predictions = as_predictions(trials, out_of_fold, shares_rows=plan.layout.scheme.kind != "holdout")
    estimates, undefined = _estimates(trials, predictions, reaches, options.prefer)
    beats_baseline = bool(metrics.beats_baseline(metric, predictions, data.y))
    search_seconds = time.monotonic() - started

    chosen = ranking.describe_choice(trials.lines, choice)
    has_time = deadline is None or time.monotonic() + search_seconds / 2 < deadline
    delivery = deliver(trials, plan.layout, choice, reaches[nest.final], chosen.label, has_time=has_time)
    model, learning = delivery.model, delivery.learning
    complexity = curves.complexity_curve(trials, choice.chosen, reaches[nest.final])

    result = SelectionResult(
        table=table.name,
        schema=table.schema,
        reading=table.notes,
        target=data.target.name,
        task=data.target.task,
        classes=data.target.classes,
        positive=data.target.positive,
        rows=len(data),
        features=tuple(data.features.columns),
        metric=metric.name,
        metric_label=metric.label,
        higher_is_better=metric.higher_is_better,
        estimate=estimates[metric.name],
        baseline=float(metric.score(metrics.baseline(metric, predictions, data.y))),
        beats_baseline=beats_baseline,
        train_score=delivery.train_score,
        metrics=estimates,
        confusion=metrics.confusion(predictions) if data.target.n_classes == 2 else None,
        threshold=model.decision.threshold,
        chosen=chosen,
        candidates=ranking.rank(trials, choice, reaches[nest.final]),
        left_out=tuple(line.name for line in plan.left_out + untried),
        splitting=picture(
            plan.layout, data, sealed.positions if sealed else None, options.test_share() is None
        ),
        out_of_fold=replace(out_of_fold, rows=data.rows.positions[out_of_fold.rows]),
        diagnosis=diagnose_model(
            complexity.judged if complexity else None,
            complexity.shown.chosen if complexity else 0,
            learning.judged if learning else None,
            rows=len(data),
            beats_baseline=beats_baseline,
        ),
        complexity_curve=complexity.shown if complexity else None,
        learning_curve=learning.shown if learning else None,
        coefficient_path=delivery.path,
        importances=delivery.importances,
        mistakes=explain.mistakes(data, out_of_fold, delivery.importances),
        checks=data.checks,
        test=None,
        notes=(
            *data.notes,
            *plan.notes,
            *notes,
            *undefined,
            *delivery.notes,
            *_result_notes(plan, model, estimates[metric.name], metric.name),
        ),
        provenance=provenance(model),
    )
    return Study(result, model)


def _search(trials: Trials, reaches: Reaches, deadline: float | None) -> tuple[list[Line], list[Message]]:
    """Returns the lines that there was no time for, and what to tell the user."""
    if deadline is None:
        search(trials, range(len(trials.lines)), reaches)
        return [], []
    whole = list(trials.lines)
    untried = search_within(trials, reaches, deadline)
    cut = [was.label for was, now in zip(whole, trials.lines, strict=True) if now.points != was.points]
    notes = [say("select.budget-left-out", models=[line.label for line in untried])] if untried else []
    notes += [say("select.budget-cut", models=cut)] if cut else []
    notes += [say("select.budget-too-small")] if time.monotonic() > deadline else []
    return untried, notes


def _final_choice(trials: Trials, reaches: Reaches, prefer: str) -> Choice:
    choice = jury_choice(trials, trials.nest.final, reaches, prefer)
    if len(choice.finalists) == 1 and trials.errors:
        pick = min(trials.errors)
        raise InputError("select.all-failed", model=trials.lines[pick.line].label, error=trials.errors[pick])
    return choice


def _estimates(
    trials: Trials, predictions: Predictions, reaches: Reaches, prefer: str
) -> tuple[dict[str, Estimate], tuple[Message, ...]]:
    target, ranked = trials.data.target, predictions
    if outers := trials.nest.ranking_outers:
        ranked = as_predictions(
            trials, predict_out_of_fold(trials, outers, reaches, prefer), shares_rows=True
        )
    wanted = {metric.name: metric for metric in (*metrics.usual_metrics(target.n_classes), target.metric)}
    estimates = {
        name: metrics.estimate(metric, ranked if name in ("roc_auc", "average_precision") else predictions)
        for name, metric in wanted.items()
    }
    return estimates, metrics.undefined_notes(replace(predictions, proba=None) if outers else predictions)


def _result_notes(plan: Plan, model: Model, estimate: Estimate, metric: str) -> list[Message]:
    notes = []
    if (repeats := plan.layout.scheme.repeats) > 1 and len(model.classes) == 2:
        notes.append(say("select.counts-repeated", repeats=repeats))
    if model.supplied is not None:
        notes.append(say("select.own-is-tied"))
        if model.classes and not hasattr(model.supplied.estimator, "predict_proba"):
            notes.append(say("select.own-not-calibrated"))
    if metric == "recall" and len(model.classes) == 2:
        notes.append(say("select.recall-alone"))
    if not model.classes and metric != "r2" and not math.isfinite(estimate.value):
        notes.append(say("select.loss-undefined", name=metric))
    return notes
