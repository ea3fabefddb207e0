"""The one verdict on a study. Every view takes it from here, with the warnings that go with the score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

from foldwise.checks import Check
from foldwise.diagnosis.curves import MEMORISED
from foldwise.messages import Message, say
from foldwise.study.result import SelectionResult

Code = Literal[
    "better",
    "too-good",
    "no-better-than-naive",
    "too-simple",
    "too-complex",
    "other-metric",
    "too-few-rows",
    "no-signal",
    "not-shown",  # A study of format 1 did not record why.
]
_BY_FIT: dict[str, Code] = {"underfit": "too-simple", "overfit": "too-complex"}
# These flatter the score only in some uses of the model, and foldwise cannot know the use.
_CONDITIONAL = ("target-leak", "censored-times", "repeated-groups", "time-order")


@dataclass(frozen=True)
class Verdict:
    code: Code
    message: Message
    flattering: tuple[Check, ...]  # What these found makes the estimate itself too good.
    cautions: tuple[Check, ...]  # The other warnings that bear on the score.
    notices: tuple[Check, ...]  # What was found and dealt with.

    @property
    def warnings(self) -> tuple[Check, ...]:
        return self.flattering + self.cautions

    @property
    def condition(self) -> Message | None:
        """When the score is too good, if it is not so in every use."""
        return _condition(self.flattering)

    def to_dict(self, lang: str | None = None) -> dict[str, Any]:
        warnings = [check.code for check in self.warnings]
        return {"code": self.code, "message": self.message.text(lang), "warnings": warnings}


def decide(result: SelectionResult) -> Verdict:
    found = [check for check in result.checks if check.status == "warn"]
    notices = tuple(check for check in found if check.gravity == "notice")
    flattering = tuple(check for check in found if _flatters_the_estimate(check))
    cautions = tuple(check for check in found if check not in notices + flattering)
    if result.beats_baseline:
        code, message = _when_better(result, flattering, cautions)
    else:
        code, message = _when_not_better(result, cautions)
        if _interval_is_ahead(result):
            message = say("verdict.unpaired", verdict=message)
    return Verdict(code, message, flattering, cautions, notices)


def _interval_is_ahead(result: SelectionResult) -> bool:
    """A reader would then take the model for better than the baseline."""
    found = result.estimate
    return found.low > result.baseline if result.higher_is_better else found.high < result.baseline


def _flatters_the_estimate(check: Check) -> bool:
    """The checks of the test set are about its score, not the estimate."""
    return check.gravity == "flatters" and not check.code.startswith("test-")


def _condition(flattering: Sequence[Check]) -> Message | None:
    if not flattering or any(check.code not in _CONDITIONAL for check in flattering):
        return None
    conditions = [say(f"verdict.if-{check.code}", columns=check.columns) for check in flattering]
    return reduce(lambda one, other: say("verdict.or-if", one=one, other=other), conditions)


def _when_better(
    result: SelectionResult, flattering: Sequence[Check], cautions: Sequence[Check]
) -> tuple[Code, Message]:
    if condition := _condition(flattering):
        return "too-good", say("verdict.too-good-if", condition=condition)
    if flattering:
        return "too-good", say("verdict.too-good")
    if any(check.code == "naive-forecast" for check in cautions):
        return "no-better-than-naive", say("verdict.no-better-than-naive")
    diagnosis = result.diagnosis
    code = _BY_FIT.get(diagnosis.verdict, "better")
    message = say(f"verdict.{code}")
    if diagnosis.verdict == "good":
        message = say("verdict.wide-gap" if _has_wide_gap(result) else "verdict.good-fit")
    if result.estimate.low <= result.baseline <= result.estimate.high:
        message = say("verdict.paired", verdict=message)
    if diagnosis.tentative and diagnosis.verdict != "unknown":
        message = say("verdict.tentative", verdict=message)
    if diagnosis.more_data_helps:
        message = say(
            "verdict.more-groups" if result.splitting.group else "verdict.more-rows", verdict=message
        )
    return code, message


def _has_wide_gap(result: SelectionResult) -> bool:
    """Beside such a training score, "no sign of overfitting" would not be believed."""
    scores = result.train_score, result.estimate.value
    on_training, on_new = (1 - score if result.higher_is_better else score for score in scores)
    return 0 <= on_training < MEMORISED * on_new


def _when_not_better(result: SelectionResult, cautions: Sequence[Check]) -> tuple[Code, Message]:
    if result.why_not_better is None:
        return "not-shown", say("verdict.not-shown")
    if any(check.code == "wild-values" and result.target in check.columns for check in cautions):
        return result.why_not_better, say("verdict.wild-target")
    if result.diagnosis.verdict == "underfit":
        return "too-simple", say("verdict.far-too-simple")
    if result.diagnosis.verdict == "overfit" and result.why_not_better == "other-metric":
        return "too-complex", say("verdict.far-too-complex")
    if result.why_not_better == "other-metric" and result.higher_is_better and result.baseline == 1:
        return "other-metric", say("verdict.unbeatable", metric=result.metric_label)
    if result.why_not_better == "other-metric" and (result.costs or result.at_least):
        return "other-metric", say("losses.no-better-decisions")
    return result.why_not_better, say(f"verdict.{result.why_not_better}", metric=result.metric_label)
