"""Ridge and logistic regression on the features of a Gaussian kernel."""

from collections.abc import Iterator

from foldwise.messages import say
from foldwise.models.families.grid import Grid, Problem
from foldwise.models.families.linear import Linear, penalty_grid

CENTRES = 150
MORE_CENTRES = 450
MOST_CENTRES = 1000  # Up to so many rows, a thorough ridge has as many centres as rows.


class KernelMachines(Linear):
    kind = "kernel"
    least_effort = "normal"
    promise = 2

    def grids(self, problem: Problem) -> Iterator[Grid]:
        method = "logistic" if problem.n_classes else "ridge"
        affords_more = problem.has_few_families or (problem.is_thorough and problem.outputs == 1)
        centres = MORE_CENTRES if affords_more and not problem.is_long else CENTRES
        if problem.is_thorough and not problem.n_classes and problem.rows <= MOST_CENTRES:
            centres = problem.rows
        widths = {"smooth": 0.2, "sharp": 1.0}
        if problem.n_classes and not affords_more:
            widths = {"smooth": 0.3}
        for width, sharpness in widths.items():
            view = problem.view(shape="kernel", sharpness=sharpness, centres=centres)
            label = say(f"models.{width}", model=say(f"models.kernel-{method}"))
            yield penalty_grid(f"kernel-{method}-{width}", label, problem.recipe(self, method, view), problem)

    def is_too_slow(self, problem: Problem) -> bool:
        return not problem.is_small or problem.has_many_classes
