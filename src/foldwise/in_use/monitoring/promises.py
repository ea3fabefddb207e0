"""What a study promised, each beside the same figure on new rows."""

import math
from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy.stats import betabinom

from foldwise import metrics
from foldwise.messages import Message, say
from foldwise.metrics import Estimate, Metric, Predictions, Units
from foldwise.metrics.dependence import design_effect
from foldwise.metrics.kinds.decisions import AtLeast, Floor
from foldwise.metrics.kinds.labels import Accuracy, HitRatio
from foldwise.metrics.kinds.ranking import Ranking
from foldwise.metrics.uncertainty.intervals import chance_of_rise
from foldwise.study.findings import LEVEL
from foldwise.study.result import SelectionResult

# With the columns' share these make 5%.
FALSE_ALARMS_OF_RANGES, FALSE_ALARMS_OF_LOSS = 0.01, 0.025
ONE_STANDARD_ERROR = 0.16  # As a one-sided chance.


@dataclass(frozen=True)
class Promise:
    metric: Metric
    promised: Estimate
    found: Estimate
    has_risen: bool = False  # A test of the rows' losses shows it, though the intervals may not.

    @property
    def side(self) -> int | None:
        """-1 if it is clearly worse now, 1 if clearly better, else 0. None if there is no telling."""
        side = self._against(self.promised)
        is_behind = (self.found.value < self.promised.value) == self.metric.higher_is_better
        return -1 if side == 0 and self.has_risen and is_behind else side

    @property
    def may_have_doubled(self) -> bool:
        """Whether twice the promised loss would look much like this too."""
        perfect = 1.0 if self.metric.higher_is_better else 0.0
        doubled = Estimate(*(perfect + 2 * (end - perfect) for end in astuple(self.promised)))
        return self._against(doubled) != 1

    def _against(self, other: Estimate) -> int | None:
        if math.isnan(other.low + self.found.low):
            return None
        # Both are uncertain. Each interval's reach toward the other is combined with the other's.
        lower, upper = sorted((other, self.found), key=lambda one: one.value)
        if upper.value - lower.value <= math.hypot(lower.high - lower.value, upper.value - upper.low):
            return 0
        return 1 if (upper is self.found) == self.metric.higher_is_better else -1


@dataclass(frozen=True)
class Held:
    """The new rows whose range or set holds their truth."""

    share: float
    is_too_few: bool


def promises_of_scores(
    study: SelectionResult, metric: Metric, found: Predictions
) -> tuple[tuple[Promise, ...], list[Message]]:
    """The study's metric, and then the floor of `--at-least`; with notes on how they are checked."""
    if isinstance(metric, HitRatio | Ranking):  # They go class by class, so one that is absent scores 0.
        is_present = np.bincount(found.truth, minlength=found.n_classes) > 0
        if not is_present.all():
            absent = [str(study.classes[code]) for code in np.flatnonzero(~is_present)]
            note = say("monitor.absent-classes", labels=absent, metric=metric.label)
            alike = _held_out(study, is_present[study.out_of_fold.truth])
            return (_promise(Accuracy(), metrics.estimate(Accuracy(), alike), found, alike),), [note]
    if wild := np.intersect1d(study.use.wild_rows, study.out_of_fold.rows).size:  # It would allow any loss.
        tame = study.out_of_fold.without(study.use.wild_rows).as_predictions(0, None)
        note = say("monitor.wild-left-out", rows=wild)
        return (_promise(metric, metrics.estimate(metric, tame), found, tame),), [note]
    if study.at_least is None:
        promised = study.metrics[metric.name] if study.judged_by is None else study.estimate
        return (_promise(metric, promised, found, _held_out(study)),), []
    floor = study.at_least
    # The threshold was set to meet the floor. What the study's folds had to spare was luck.
    measured = study.metrics[floor.name]
    spare = max(measured.value - floor.share, 0.0)
    of_floor = Estimate(measured.value - spare, max(measured.low - spare, 0.0), measured.high)
    free = _promise(metric, _with_threshold_noise(study, floor, measured), found)
    floored = _promise(metrics.get_metric(floor.name, 2), of_floor, found)
    return (free, floored), [say("monitor.threshold-noise")]


def check_ranges(effective: float, units: Units, is_held: np.ndarray) -> Held:
    """Of ranges that so many independent rows have set, the count that hold new rows is beta-binomial."""
    share = float(np.average(is_held, weights=units.weights))
    rows = round(units.effective_rows / design_effect(is_held.astype(float), units))
    counts = betabinom(rows, (effective + 1) * LEVEL, (effective + 1) * (1 - LEVEL))
    return Held(share, is_too_few=bool(counts.cdf(round(share * rows)) < FALSE_ALARMS_OF_RANGES))


def _promise(
    metric: Metric, promised: Estimate, found: Predictions, held: Predictions | None = None
) -> Promise:
    """`held` are the study's own predictions, where the promise rests on them alone."""
    has_risen = held is not None and _has_risen(metric, held, found)
    return Promise(metric, promised, metrics.estimate(metric, found), has_risen)


def _has_risen(metric: Metric, held: Predictions, found: Predictions) -> bool:
    """The intervals allow for the worst tails, and by them alone half of all doubled losses would pass.

    Uneven weights leave few rows in effect. So the rows count alike, and the weighted loss must only agree.
    """
    alike = (replace(p, weights=None) for p in (held, found))
    is_clear = chance_of_rise(metric, *alike) < FALSE_ALARMS_OF_LOSS
    return is_clear and chance_of_rise(metric, held, found) < ONE_STANDARD_ERROR


def _held_out(study: SelectionResult, is_used: np.ndarray | None = None) -> Predictions:
    return study.out_of_fold.as_predictions(len(study.classes), study.positive, is_used)


def _with_threshold_noise(study: SelectionResult, floor: Floor, of_floor: Estimate) -> Estimate:
    """The study's estimate, allowing for a threshold that by chance overshoots the floor."""
    held, free = _held_out(study), AtLeast(floor)
    assert held.proba is not None
    (positive,) = held.judged_classes
    is_positive, proba = held.truth == positive, held.proba[:, positive]

    def score_at(share: float) -> float:
        cut = metrics.best_threshold(AtLeast(replace(floor, share=share)), is_positive, proba, held.weights)
        return free.score(replace(held, predicted=np.where(proba >= cut, positive, 1 - positive)))

    fall = score_at(floor.share) - score_at(min(floor.share + of_floor.high - of_floor.value, 1.0))
    plain = metrics.estimate(free, held)
    low = plain.value - math.hypot(plain.value - plain.low, fall if fall > 0 else 0.0)
    return replace(study.estimate, low=min(study.estimate.low, max(low, 0.0)))
