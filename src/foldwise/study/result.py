"""What a study found, as plain data. Scores are in the metric's own units, and NaN where undefined."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from foldwise.checks import Check
from foldwise.diagnosis.curves import ModelDiagnosis
from foldwise.diagnosis.verdict import STANDARD_ERRORS
from foldwise.messages import Message
from foldwise.metrics import Cause, Confusion, Estimate, Metric, Predictions, get_metric, json_number
from foldwise.metrics.kinds.decisions import AtLeast, Cost, Floor, listed_costs
from foldwise.study.findings import UseFindings
from foldwise.study.verdict import Verdict, decide
from foldwise.table import Schema, doubts

FORMAT = 1
UNUSED, TRAINING, VALIDATION, TEST = range(4)


@dataclass(frozen=True)
class Ranked:
    """A tuned candidate. Its validation score made the choice, so it flatters the winner."""

    name: str
    label: Message
    params: dict[str, Any]
    validation: float
    train: float
    standard_error: float
    near_best: bool  # Its paired difference from the best is within the noise.
    chosen: bool
    error: Message | None = None


@dataclass(frozen=True)
class Member:
    name: str
    label: Message
    params: dict[str, Any]
    weight: float


@dataclass(frozen=True)
class Chosen:
    """The delivered model. One member, unless it is a blend."""

    name: str
    label: Message
    params: dict[str, Any]
    members: tuple[Member, ...]
    reason: Message


@dataclass(frozen=True)
class Splitting:
    """How the rows were split for the estimate."""

    scheme: Literal["holdout", "folds", "loo", "forward"]
    description: Message
    folds: int
    repeats: int
    group: str | None
    time: str | None
    # For a picture: up to 12 outer splits by up to 240 evenly spaced rows, in the table's order (or by
    # time or group, where those split it). Each is UNUSED, TRAINING, VALIDATION or TEST.
    roles: np.ndarray
    groups: int | None = None  # How many `group` has.


@dataclass(frozen=True)
class OutOfFold:
    """The nested predictions, one entry for each repeat and validated row. Classes are indices."""

    rows: np.ndarray  # Positions in the table as read, from 0.
    repeats: np.ndarray
    folds: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray  # By each outer fold's own threshold.
    proba: np.ndarray | None
    weights: np.ndarray | None = None  # As the user gave them.
    groups: np.ndarray | None = None  # Rows that were kept together share a number.
    times: np.ndarray | None = None  # Each row's rank in time.

    @property
    def splits(self) -> np.ndarray:
        """A number for each fold of each repeat."""
        return self.repeats * (self.folds.max() + 1) + self.folds

    def as_predictions(
        self, n_classes: int, positive: int | None, is_used: np.ndarray | None = None
    ) -> Predictions:
        """All the entries or the used ones, as the metrics take them: in time order if there is one."""
        entries = np.arange(len(self.rows)) if is_used is None else np.flatnonzero(is_used)
        if self.times is not None:
            entries = entries[np.argsort(self.times[entries], kind="stable")]
        every = Predictions(
            self.truth,
            self.predicted,
            self.proba,
            n_classes,
            positive,
            folds=self.splits,
            units=self.rows if self.groups is None and self.repeats.any() else self.groups,
            ordered=self.times is not None,
            widened=True,  # The folds share their training rows.
            weights=self.weights,
        )
        return every.take(entries)


@dataclass(frozen=True)
class ScoreCurve:
    """Training and validation scores along one setting, from simple to complex, or along the rows."""

    model: Message
    setting: Message
    values: tuple[float, ...]
    train: tuple[float, ...]
    validation: tuple[float, ...]
    chosen: int


@dataclass(frozen=True)
class CoefficientPath:
    """The largest standardised weights of a penalised linear model, as its penalty changes."""

    model: Message
    penalties: tuple[float, ...]
    chosen: int
    columns: tuple[str, ...]
    weights: np.ndarray  # (penalties, columns)


@dataclass(frozen=True)
class Importance:
    """How much worse a loss gets on held-out rows when the column is shuffled."""

    column: str
    worsening: float
    standard_error: float  # Widened, so that the usual multiple of it is the 95% interval.

    @property
    def estimate(self) -> Estimate:
        reach = STANDARD_ERRORS * self.standard_error
        return Estimate(self.worsening, self.worsening - reach, self.worsening + reach)


@dataclass(frozen=True)
class Mistake:
    row: int  # From 1, as in `oof.csv`.
    truth: Any
    predicted: Any
    proba_of_truth: float | None
    cells: dict[str, str]  # The row's values in the columns that matter most.


@dataclass(frozen=True)
class SealedScore:
    """The delivered model on the `--test` rows."""

    estimate: Estimate
    rows: int
    uses: int | None


@dataclass(frozen=True)
class Provenance:
    command: str  # A command line, or a Python call where the table was a frame.
    seed: int
    versions: dict[str, str]
    code: str  # Plain scikit-learn for the chosen model.


@dataclass(frozen=True)
class SelectionResult:
    table: str
    schema: Schema  # Every column, as read.
    reading: tuple[Message, ...]
    target: str
    task: Literal["regression", "classification"]
    classes: tuple[Any, ...]
    positive: int | None  # An index into `classes`.
    rows: int  # Those that the delivered model was fitted on.
    features: tuple[str, ...]
    metric: str
    metric_label: Message
    higher_is_better: bool
    estimate: Estimate
    baseline: float
    beats_baseline: bool
    train_score: float
    metrics: dict[str, Estimate]
    confusion: Confusion | None
    threshold: float | None
    chosen: Chosen
    candidates: tuple[Ranked, ...]
    left_out: tuple[str, ...]  # Candidates that a budget or their cost kept from running.
    splitting: Splitting
    out_of_fold: OutOfFold
    diagnosis: ModelDiagnosis
    complexity_curve: ScoreCurve | None
    learning_curve: ScoreCurve | None
    coefficient_path: CoefficientPath | None
    importances: tuple[Importance, ...]
    mistakes: tuple[Mistake, ...]
    checks: tuple[Check, ...]
    test: SealedScore | None
    notes: tuple[Message, ...]  # Each decision with its reason and flag, but for those of `reading`.
    provenance: Provenance
    why_not_better: Cause | None = None
    importance_loss: Message | None = None  # What the importances are in, if not the metric.
    weight: str | None = None  # The column of row weights.
    costs: tuple[tuple[float, ...], ...] | None = None  # By true class, then by predicted class.
    at_least: Floor | None = None
    use: UseFindings = field(default_factory=UseFindings)

    @property
    def verdict(self) -> Verdict:
        return decide(self)

    @property
    def group_columns(self) -> list[str]:
        group = self.splitting.group
        return [] if group is None else [group] if group in self.schema else group.split(",")

    @property
    def judged_by(self) -> Metric | None:
        """The study's metric; None for the user's own loss on a quantity, whose code is not stored."""
        if self.costs is not None:
            return Cost(np.array(self.costs))
        if self.at_least is not None:
            return AtLeast(self.at_least)
        return None if self.metric_label.code == "metrics.own" else get_metric(self.metric, len(self.classes))

    def to_dict(self, lang: str | None = None) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "task": self.task,
            "target": self.target,
            "rows": self.rows,
            "features": list(self.features),
            "metric": self.metric,
            "positive": None if self.positive is None else self.classes[self.positive],
            "estimate": self.estimate.to_dict(),
            "baseline": json_number(self.baseline),
            "beats_baseline": self.beats_baseline,
            "verdict": self.verdict.to_dict(lang),
            "train_score": json_number(self.train_score),
            "metrics": {name: estimate.to_dict() for name, estimate in self.metrics.items()},
            "confusion": self.confusion and self.confusion.to_dict(),
            "threshold": self.threshold,
            "weight": self.weight,
            "costs": self.costs and listed_costs(self.costs, self.classes),
            "at_least": self.at_least and {self.at_least.name: self.at_least.share},
            "chosen": {"name": self.chosen.name, "params": self.chosen.params},
            "candidates": [_ranked(candidate, lang) for candidate in self.candidates],
            "left_out": list(self.left_out),
            "diagnosis": self.diagnosis.to_dict(lang),
            "importances": [{"column": one.column, **one.estimate.to_dict()} for one in self.importances],
            **self.use.to_dict(lang),
            "checks": [check.to_dict(lang) for check in self.checks],
            "test": self.test and {**self.test.estimate.to_dict(), "uses": self.test.uses},
            "notes": [note.to_dict(lang) for note in self.reading + self.notes],
            "doubts": [doubt.to_dict(lang) for doubt in doubts(self.reading + self.notes)],
        }


def _ranked(candidate: Ranked, lang: str | None) -> dict[str, Any]:
    return {
        "name": candidate.name,
        "params": candidate.params,
        "validation": json_number(candidate.validation),
        "train": json_number(candidate.train),
        "error": candidate.error and candidate.error.text(lang),
    }
