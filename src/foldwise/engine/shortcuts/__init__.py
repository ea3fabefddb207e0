"""The shortcuts. One that is listed here is used by the engine and checked by the test battery."""

from foldwise.engine.shortcuts.base import Shortcut
from foldwise.engine.shortcuts.boosting import GradientStages, HistogramStages, LightGBMStages
from foldwise.engine.shortcuts.descent import DescentMatrix
from foldwise.engine.shortcuts.forests import Forest
from foldwise.engine.shortcuts.lasso import LassoPath
from foldwise.engine.shortcuts.least_squares import LeastSquaresFit
from foldwise.engine.shortcuts.logistic import LogisticPath
from foldwise.engine.shortcuts.neighbours import Neighbours
from foldwise.engine.shortcuts.ridge import RidgePath

SHORTCUTS: tuple[Shortcut, ...] = (
    RidgePath(),
    LeastSquaresFit(),
    LassoPath(),
    LogisticPath(),
    Neighbours(),
    Forest(),
    HistogramStages(),
    GradientStages(),
    LightGBMStages(),
    DescentMatrix(),
)


def shortcut_for(kind: type) -> Shortcut | None:
    return next((shortcut for shortcut in SHORTCUTS if shortcut.takes(kind)), None)
