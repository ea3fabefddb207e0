"""A claim is something that foldwise says, with the judge that says whether it is true."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

CLAIMS = {}


@dataclass(frozen=True)
class Claim:
    """`judge(trial)` yields `(part, figure)`, or `(part, figure, detail)`, wherever the claim is made.

    The target is for the mean of each part's figures. `sentences` and `flags` are those that it vouches for.
    """

    name: str
    says: str
    judge: Callable
    at_least: float
    at_most: float
    sentences: tuple[str, ...]
    flags: tuple[str, ...]
    only_in_cases: bool
    is_of_events: bool  # Each figure is true or false, and no share or ratio.

    @property
    def is_always(self):
        return self.at_least == 1 and self.at_most == np.inf

    def figures(self, trial):
        """A figure that is undefined is left out."""
        found = [(part, float(figure), "".join(detail)) for part, figure, *detail in self.judge(trial)]
        return [one for one in found if not np.isnan(one[1])]


def claim(*, at_least=-np.inf, at_most=np.inf, sentences="", flags="", only_in_cases=False, events=True):
    """Makes a claim of a judge, whose name and docstring it takes. Sentences may be patterns with `*`."""

    def register(judge):
        name, says = judge.__name__.replace("_", "-"), judge.__doc__.splitlines()[0]
        lists = tuple(sentences.split()), tuple(flags.split())
        CLAIMS[name] = Claim(name, says, judge, at_least, at_most, *lists, only_in_cases, events)
        return judge

    return register


def held(estimate, *truths):
    """Whether the interval holds one of the truths, with the figures. NaN if either is undefined."""
    low, high = estimate["low"], estimate["high"]
    if low is None or high is None or np.isnan(truths).all():
        return np.nan, ""
    slack = 1e-9 * max(abs(low), abs(high))
    is_held = any(low - slack <= truth <= high + slack for truth in truths)
    return is_held, f"{low:.4g} to {high:.4g}, truly {' or '.join(f'{one:.4g}' for one in truths)}"


def in_words(estimate):
    figures = np.array([(estimate or {}).get(key) for key in ("value", "low", "high")], float)
    return "{:.4g} ({:.4g} to {:.4g})".format(*figures)
