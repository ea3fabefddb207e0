"""The final choice's rivals, as the result lists them."""

import math
from collections.abc import Sequence

from foldwise.metrics import Metric, standard_error
from foldwise.search.outcome import Rival
from foldwise.search.scorer import shortfall
from foldwise.study.result import Ranked


def rank(rivals: Sequence[Rival], metric: Metric) -> tuple[Ranked, ...]:
    """Best first, and failures last."""
    scored = [(one, one.held_out) for one in rivals if one.held_out is not None]
    scored.sort(key=lambda pair: shortfall(metric, pair[1]))
    ranked = []
    for one, held_out in scored:
        ranked.append(
            Ranked(
                one.name,
                one.label,
                one.params,
                validation=float(metric.score(held_out)),
                train=one.train_score,
                standard_error=standard_error(metric, held_out),
                near_best=one.is_as_good,
                chosen=one.is_chosen,
            )
        )
    for one in rivals:
        if one.held_out is None:
            ranked.append(
                Ranked(one.name, one.label, one.params, math.nan, math.nan, math.nan, False, False, one.error)
            )
    return tuple(ranked)
