"""How much less a group's rows, or neighbours in time, say than independent rows would."""

import numpy as np

from foldwise.metrics.units import Units


def design_effect(values: np.ndarray, units: Units) -> float:
    """How many rows say as much of these values' mean as one independent row does."""
    if (units.groups is None and not units.ordered) or not np.ptp(values):
        return 1.0
    found = units.spread_of_mean(values)
    if not found.error >= 0 or not found.row_error:  # One unit, whose rows may be all alike.
        return units.effective_rows
    effect = (found.error / found.row_error) ** 2 if found.is_clustered else 1.0
    if units.ordered:  # A few blocks often miss what each row's likeness to the next one shows.
        centred = values - values.mean()
        likeness = float(centred[1:] @ centred[:-1] / (centred @ centred))
        effect = max(effect, (1 + likeness) / (1 - likeness))
    return float(np.clip(effect, 1.0, units.effective_rows))
