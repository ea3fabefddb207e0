"""The study with a target, from prepared rows to a model and a result."""

from dataclasses import replace

from foldwise.in_use.gathering import gather_for_use
from foldwise.in_use.stored_study import Study
from foldwise.messages import say
from foldwise.metrics.kinds.decisions import AtLeast
from foldwise.search.context import Context
from foldwise.search.dataset import Dataset
from foldwise.search.plan import plan_study
from foldwise.search.search import run_search
from foldwise.study.after_scoring import check_predictions
from foldwise.study.delivery import deliver
from foldwise.study.estimates import estimate_metrics, refits_of
from foldwise.study.evaluation import evaluate
from foldwise.study.explain.curves import complexity_curve
from foldwise.study.explain.fit import diagnose_fit
from foldwise.study.explain.mistakes import mistakes
from foldwise.study.explain.picture import picture
from foldwise.study.explain.ranking import describe_choice, rank
from foldwise.study.preparation.sealed import Sealed
from foldwise.study.provenance import Invocation
from foldwise.study.result import SelectionResult
from foldwise.table import Table


def run_study(
    table: Table, data: Dataset, sealed: Sealed | None, invocation: Invocation, context: Context
) -> Study:
    """`sealed` serves only to draw the splits. The caller scores it, once the model is settled."""
    options, target = invocation.options, data.target
    plan = plan_study(data, options, context)

    started = context.clock()
    search = run_search(data, plan.grids, plan.resampling.folds, options, context)
    evaluation = evaluate(search, plan.resampling.scheme)
    chosen = describe_choice(search.final_choice)

    # Explaining the model takes about half as long again as the search did.
    explained_by = context.clock() + (context.clock() - started) / 2
    has_time = options.budget is None or explained_by < context.started + options.budget
    delivery = deliver(search, chosen.label, has_time=has_time)
    complexity, learning = complexity_curve(search), delivery.learning
    out_of_fold = evaluation.out_of_fold
    refits = refits_of(search, out_of_fold, delivery)
    estimates = estimate_metrics(target, evaluation, refits)
    diagnosis = diagnose_fit(search, complexity, learning, evaluation.why_not_better)

    companion, use = gather_for_use(search, out_of_fold, delivery, refits, has_time=has_time)
    result = SelectionResult(
        table=table.name,
        schema=table.schema,
        reading=table.notes,
        target=target.name,
        task=target.task.name,
        classes=target.classes,
        positive=target.positive,
        rows=len(data),
        features=tuple(data.features.columns),
        metric=target.metric.name,
        metric_label=target.metric.label,
        higher_is_better=target.metric.higher_is_better,
        estimate=estimates[target.metric.name],
        baseline=evaluation.baseline,
        beats_baseline=evaluation.why_not_better is None,
        why_not_better=evaluation.why_not_better,
        train_score=delivery.train_score,
        metrics=estimates,
        confusion=evaluation.confusion,
        threshold=delivery.model.decision.threshold,
        weight=data.roles.weight,
        costs=delivery.model.decision.costs,
        at_least=target.metric.floor if isinstance(target.metric, AtLeast) else None,
        chosen=chosen,
        candidates=rank(search),
        left_out=tuple(grid.name for grid in plan.left_out + search.left_out),
        splitting=picture(plan.resampling, data, sealed),
        out_of_fold=replace(out_of_fold, rows=data.rows.positions[out_of_fold.rows]),
        diagnosis=diagnosis,
        complexity_curve=complexity.shown if complexity else None,
        learning_curve=learning.shown if learning else None,
        coefficient_path=delivery.path,
        importances=delivery.importances,
        importance_loss=say("metrics.brier") if target.classes else None,
        mistakes=mistakes(data, out_of_fold, delivery.importances),
        checks=(*data.checks, *check_predictions(data, out_of_fold)),
        use=use,
        test=None,
        notes=(*data.notes, *plan.notes, *search.notes, *evaluation.notes, *delivery.notes),
        provenance=invocation.provenance(delivery.model, table, target.name, data.roles.weight),
    )
    return Study(result, delivery.model, companion)
