"""Makes what is stored beside the delivered model, and finds what the report says of its use."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from foldwise.in_use.companion import Companion
from foldwise.in_use.effects import effect_curves, leading_words, linear_terms
from foldwise.in_use.monitoring.summaries import Summary, summarise
from foldwise.in_use.ranges.setting import set_ranges, set_sets
from foldwise.in_use.typical_rows import typical_rows
from foldwise.in_use.weak_spots import weak_spots
from foldwise.metrics import Units
from foldwise.models.privacy import pooled, rare_classes
from foldwise.program.estimator import SuppliedFailed
from foldwise.search.dataset import Dataset
from foldwise.search.outcome import SearchOutcome
from foldwise.study.findings import UseFindings
from foldwise.study.result import Importance
from foldwise.table.stored_rows import StoredRows

MOST_COLUMNS_WATCHED = 300
NEGLIGIBLE = 0.01  # A column that matters less than this share of the first gets no curve.


def gather_for_use(
    data: Dataset, outcome: SearchOutcome, importances: Sequence[Importance]
) -> tuple[Companion, UseFindings]:
    # A wild target says nothing of the errors on other rows.
    outcome = replace(outcome, out_of_fold=outcome.out_of_fold.without(data.wild))
    model, out_of_fold = outcome.model, outcome.out_of_fold
    leading = list(dict.fromkeys([*(one.column for one in importances), *data.features.columns]))
    ranges, coverage = set_sets(data, outcome) if model.classes else set_ranges(data, outcome, leading)
    distinct = data.for_training(data.distinct)  # Copies would make what one row has look common.
    features = distinct.features
    knows_every_label = any(member.recipe.takes_frame for member in model.members)
    known = features if knows_every_label else pooled(features, data.schema)
    typical = typical_rows(known, data.schema, distinct.y, leading)
    watched = [name for name in leading if name != data.roles.time][:MOST_COLUMNS_WATCHED]
    summaries = _summaries(data, watched)
    usual = tuple(data.target.task.mean_outputs(out_of_fold.predicted).tolist())
    rare = rare_classes(distinct.y, data.target.n_classes)
    companion = Companion(ranges, StoredRows.of(typical), summaries, usual, data.roles.time, rare)

    wild_rows = tuple(data.rows.positions[data.wild].tolist())
    findings = UseFindings(coverage, weak_spots(data, out_of_fold, leading), wild_rows=wild_rows)
    if outcome.is_constant:
        return companion, findings
    least = max((NEGLIGIBLE * one.worsening for one in importances), default=0.0)
    used = [one.column for one in importances if one.worsening > max(least, one.standard_error)]
    linear = None if outcome.linear is None else linear_terms(data, outcome.linear, typical, leading)
    findings = replace(findings, linear=linear, words=leading_words(data, model, used))
    with suppress(SuppliedFailed):  # Made-up rows may be ones that the user's estimator rightly refuses.
        findings = replace(findings, effects=effect_curves(data, model, typical, used))
    return companion, findings


def _summaries(data: Dataset, watched: Sequence[str]) -> tuple[Summary, ...]:
    rows = np.arange(len(data))[data.distinct]
    if data.times is not None:
        rows = rows[np.argsort(data.times[rows], kind="stable")]
    groups = None if data.groups is None else data.groups[rows]
    units = Units(len(rows), groups, ordered=data.times is not None)
    return tuple(summarise(data.features[name].take(rows), data.schema[name].kind, units) for name in watched)
