"""One curve of a history: its level, and how much of a change is only its own scatter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import median_filter

from foldwise.diagnosis.verdict import STANDARD_ERRORS

# Points are averaged until their scatter is this share of the loss, over at most so much of the curve.
WANTED_PRECISION = 0.005
WIDEST_WINDOW = 0.15
LAST_STRETCH = 0.2
# Even a smooth curve wanders, so a rise counts only if it lasts for this share of the steps.
LASTING = 0.1
# A loss under this share of its first value, or a score this near to perfect, is as good as perfect.
NEGLIGIBLE_LOSS = 1e-5
NEGLIGIBLE_SHORTFALL = 0.02
# On a curve this long, a point so many scatters from its neighbours is a spike.
FEWEST_TO_DESPIKE = 15
SPIKE = 4.0
STEEP = 2.5
# A loss this many times another is beyond any noise.
BLOWN_UP = np.log(3)


@dataclass(frozen=True)
class Trend:
    """`values` are finite, and as logged. `ceiling` is a perfect score, for a metric that has one."""

    name: str
    steps: np.ndarray
    values: np.ndarray
    rises: bool = False
    ceiling: float | None = None
    metric: str = ""

    @cached_property
    def levels(self) -> np.ndarray:
        """The logarithm of the loss, so that lower is better and a difference is a share."""
        if self.ceiling is not None:
            return np.log(1 - self.values / self.ceiling + NEGLIGIBLE_SHORTFALL)
        losses = -self.values if self.rises else self.values
        if losses.min() >= 0:
            return np.log(losses + NEGLIGIBLE_LOSS * losses[0] + np.finfo(float).tiny)
        # Below zero there is no natural size, so the best value's, or the way to it, stands in.
        size = max(abs(losses.min()), (losses[0] - losses.min()) / 5)
        return np.log(losses - losses.min() + size)

    @cached_property
    def scatter(self) -> float:
        """The deviation of one point from the curve's course, by second differences in its later part."""
        bends = np.diff(self.levels, 2)[(len(self.levels) - 2) // 4 :]
        if len(bends) < 2:
            return 0.0
        sizes = np.abs(bends - np.median(bends))
        return float(np.sqrt(np.mean(np.minimum(sizes, SPIKE * np.quantile(sizes, 0.7)) ** 2) / 6))

    @cached_property
    def steady(self) -> np.ndarray:
        """The levels, with lone spikes cut down."""
        levels = self.levels
        if len(levels) < FEWEST_TO_DESPIKE:
            return levels
        usual = median_filter(levels, 5, mode="mirror")
        reach = SPIKE * (
            self.scatter + median_filter(np.abs(np.diff(levels, prepend=levels[1])), 7, mode="mirror")
        )
        return np.r_[levels[:2], np.clip(levels, usual - reach, usual + reach)[2:]]

    @cached_property
    def window(self) -> int:
        widest = max(WIDEST_WINDOW * len(self.levels), 2 if len(self.levels) >= 10 else 1)
        return int(np.clip((self.scatter / WANTED_PRECISION) ** 2, 1, widest))

    @cached_property
    def smooth(self) -> np.ndarray:
        """The mean level of each run of `window` points."""
        return self._averaged(self.window)

    def _averaged(self, width: int) -> np.ndarray:
        totals = np.r_[0.0, np.cumsum(self.steady - self.steady[-1])]
        return self.steady[-1] + (totals[width:] - totals[:-width]) / width

    @property
    def noise(self) -> float:
        """How far apart two smoothed levels can be by chance."""
        return STANDARD_ERRORS * self.scatter * np.sqrt(2 / self.window)

    @cached_property
    def best(self) -> int:
        """The best point of the best stretch: a lucky dip elsewhere does not count."""
        start = int(self.smooth.argmin())
        return start + int(self.levels[start : start + self.window].argmin())

    def rise_from_best(self) -> tuple[float, float]:
        """How far the end is above the best, and the noise. The best of many stretches is partly luck."""
        width = max(self.window, int(LASTING * len(self.levels)))
        levels, error = self._averaged(width), self.scatter / np.sqrt(width)
        luck = np.sqrt(np.log(len(self.levels) / width) / 2)
        return float(levels[-1] - levels.min()), float(error * (STANDARD_ERRORS * np.sqrt(2) + luck))

    @property
    def ends_blown_up(self) -> bool:
        """Whether the last point towers over the later half. Nothing follows to show that it is a spike."""
        later = self.levels[len(self.levels) // 2 - 1 : -1]
        return len(later) > 1 and bool(self.levels[-1] > later.max() + BLOWN_UP)

    def rise_since(self, step: float) -> float:
        start = np.searchsorted(self.steps, step) - self.window // 2
        return float(self.smooth[-1] - self.smooth[np.clip(start, 0, len(self.smooth) - 1)])

    @property
    def start(self) -> float:
        """The first stretch's level or, where the curve starts too steeply to average, the first point's."""
        is_steep = abs(self.levels[0] - self.smooth[0]) > STEEP * self.scatter
        return float(self.levels[0] if is_steep else self.smooth[0])

    def total_gain(self) -> float:
        return self.start - float(self.smooth[-1])

    def share_of_error(self, fall: float) -> float:
        """The share of the error that a fall to the last level was rid of, without the levels' floor."""
        floor = 0.0 if self.ceiling is None else NEGLIGIBLE_SHORTFALL / np.exp(self.smooth[-1] + fall)
        return min(float(-np.expm1(-fall) / (1 - floor)), 1.0)

    def share_of_progress(self, fall: float) -> float:
        """The share of the curve's whole gain that a fall to the last level was."""
        start, end = np.exp(self.start), np.exp(self.smooth[-1])
        return float(end * np.expm1(fall) / (start - end)) if start > end else np.inf

    def last_fall(self) -> tuple[float, float]:
        """How far it fell over the last fifth of the steps, by a straight line, and the noise."""
        span = LAST_STRETCH * (self.steps[-1] - self.steps[0])
        count = int(np.count_nonzero(self.steps >= self.steps[-1] - span)) + self.window - 1
        count = max(count, 2)
        across = (self.steps[-count:] - self.steps[-count:].mean()) / span
        fall = -(across @ (self.steady[-count:] - self.steady[-1])) / (across @ across)
        return float(fall), float(STANDARD_ERRORS * self.scatter / np.sqrt(across @ across))
