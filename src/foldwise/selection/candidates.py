"""Which lines a study tries: the baseline, then the built-in families or the user's own."""

from collections.abc import Mapping

from foldwise.messages import Message, say
from foldwise.models.boosting import find_lightgbm, require_lightgbm
from foldwise.models.columns import DATE_PARTS, MOST_INDICATORS
from foldwise.selection.dataset import Dataset
from foldwise.selection.families import (
    DEFAULT_FAMILIES,
    MANY_CLASSES,
    TableShape,
    baseline_line,
    built_in_lines,
)
from foldwise.selection.lines import Line
from foldwise.selection.options import Options
from foldwise.selection.own import own_lines

FEW_FAMILIES = 2


def lines_for(data: Dataset, options: Options) -> tuple[list[Line], list[Line], list[Message]]:
    """The lines to try, simplest first; the default ones left out; and why."""
    baseline = baseline_line(data.target.metric.name)
    if isinstance(options.models, Mapping):
        return [baseline, *own_lines(options.models, data.target)], [], []
    families, notes, target = options.families(), [], data.target
    is_thorough = families is not None and len(families) <= FEW_FAMILIES
    table = TableShape(len(data), _encoded_width(data), target.n_classes, target.metric.name, is_thorough)
    skipped: list[str] = []
    if families is None:
        skipped = _too_slow(table)
        if skipped:
            notes.append(say("select.too-slow", families=list(skipped)))
        if find_lightgbm() is None:
            skipped.append("boosting")
            notes.append(say("select.no-lightgbm", fix=say("select.install-openmp")))
        families = tuple(family for family in DEFAULT_FAMILIES if family not in skipped)
    elif "boosting" in families:
        require_lightgbm()
    if table.is_wide:
        notes.append(say("select.wide-table"))
    return [baseline, *built_in_lines(families, table)], built_in_lines(skipped, table), notes


def _too_slow(table: TableShape) -> list[str]:
    is_slow = {
        "knn": table.is_long,
        "kernel": table.is_very_long or table.n_classes > MANY_CLASSES,
        "forest": table.is_very_long,
    }
    return [family for family in is_slow if is_slow[family]]


def _encoded_width(data: Dataset) -> int:
    widths = {"number": 1, "date": len(DATE_PARTS), "text": max(data.target.n_classes, 1)}
    width = 0
    for column in data.schema.columns:
        levels = data.features[column.name].nunique() if column.kind == "category" else 0
        width += widths.get(column.kind) or (1 if levels <= 2 else min(levels, MOST_INDICATORS))
    return width
