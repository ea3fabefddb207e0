"""Puts a column's values, and its drift, into words."""

import numpy as np

from foldwise.in_use.monitoring.drift import Drift
from foldwise.in_use.monitoring.summaries import Histogram
from foldwise.messages import Message, format_number, say
from foldwise.program.delivered import DeliveredModel

YEARS = (1000, 2200)  # A number between these may be a year, which takes no separator.
OTHER_UNITS = 5.0  # Nature seldom moves a median by this factor.


def shown(value: float, is_date: bool = False) -> str:
    if is_date:  # A cut between two days lies at noon.
        moment = str(np.datetime64(int(value), "s")).replace("T12:00:00", "")
        return moment.removesuffix("T00:00:00").replace("T", " ")
    if YEARS[0] <= value <= YEARS[1]:
        return f"{value:.5g}"
    return format_number(float(value))


def drift_message(drift: Drift, model: DeliveredModel) -> Message:
    size = float(f"{drift.harm:.2g}")
    harm = say("monitor.harm-classes", points=100 * size) if model.classes else say("monitor.harm", size=size)
    if not size:
        harm = say("monitor.harmless")
    return say("monitor.drift", column=drift.summary.column, change=drift_change(drift, model), harm=harm)


def drift_change(drift: Drift, model: DeliveredModel) -> Message:
    summary, share = drift.summary, drift.clearest
    is_date = model.schema[summary.column].kind == "date"
    if isinstance(summary, Histogram) and share.test != "blank" and not is_date:
        ratio = drift.median / summary.median if summary.median else 0.0
        is_typical_size = abs(summary.median) > np.ptp(summary.edges[1:-1] or 0.0) / 20
        if ratio > 0 and is_typical_size and not 1 / OTHER_UNITS < ratio < OTHER_UNITS:
            return say("monitor.other-units", now=shown(drift.median), before=shown(summary.median))
    details = [one if isinstance(one, str) else shown(one, is_date) for one in share.detail]
    test = f"{share.test}-date" if is_date and share.test in ("above", "below") else share.test
    which = say(f"monitor.are-{test}", **dict(zip(("first", "second"), details, strict=False)))
    return say("monitor.share", now=share.now / drift.rows, before=share.before / summary.rows, which=which)
