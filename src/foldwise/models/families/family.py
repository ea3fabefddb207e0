"""A family is a learner that also says what to try: its grids, and the tables that it suits."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from foldwise.messages import Message
from foldwise.models.families.grid import Grid, Problem
from foldwise.models.objective import Objective
from foldwise.models.recipe import EFFORTS, Learner


@dataclass(frozen=True)
class Family(Learner):
    """A new family gives `kind`, `grids`, `estimator` and `fit`. The rest have defaults."""

    @abstractmethod
    def grids(self, problem: Problem) -> Iterator[Grid]:
        """The candidates to try, simplest first."""

    def is_default(self, problem: Problem) -> bool:
        """Whether to try it when `--models` names none."""
        return self.least_effort in EFFORTS[: EFFORTS.index(problem.effort) + 1]

    def supports(self, objective: Objective) -> bool:
        """Whether it can serve at all, trained or corrected."""
        return True

    def is_too_slow(self, problem: Problem) -> bool:
        """Whether to leave it out unless the user names it."""
        return False

    def obstacle(self) -> Message | None:
        """A note that it is left out, as it cannot run on this machine, with the remedy."""
        return None
