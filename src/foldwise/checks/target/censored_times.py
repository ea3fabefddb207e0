"""A follow-up time beside a column that says whether it ended in the event, or observation merely stopped."""

import numpy as np
import pandas as pd

from foldwise.checks.cells import as_numbers, is_number
from foldwise.checks.check import Check, passed, warned
from foldwise.checks.names import Hint
from foldwise.messages import say

CODE = "censored-times"
FOLLOW_UP = Hint(
    "futime rfstime survtime stime followup surv survival pfs dfs rfs", "随访 生存时间 生存期 存活时间"
)
CENSORING = Hint("cens censor censored censoring fustat", "删失 截尾")
# These also name much else, so the times must bear them out.
TIME = Hint(
    "time times dtime rtime etime ptime follow fu os duration days weeks months years", "时间 时长 天数 月数"
)
OUTCOME = Hint(
    "status event delta death dead died relapse recur recurrence failure failed fail",
    "状态 结局 事件 死亡 复发",
)
UNDER_WAY = Hint("alive censored living", "存活 删失 截尾")
HAPPENED = Hint("yes true dead died death deceased", "是 死亡")
MOST_OUTCOMES = 3  # Censored, the event, and a competing one.
LEAST_TIMES = 15  # Different ones. The terms of loans or contracts are fewer.
STANDARD_ERRORS = 1.645  # One-sided, at 5%.


def check_censored_times(features: pd.DataFrame, target: pd.Series) -> Check:
    """The target, in the user's own values, may be either of the two columns."""
    pairs = [(target, features[name]) for name in features if _is_follow_up(target)]
    pairs += [(features[name], target) for name in features if _is_outcome(target)]
    found = []
    for times, outcomes in pairs:
        if _is_follow_up(times) and _is_outcome(outcomes):
            time, outcome, shortening = str(times.name), str(outcomes.name), _shortening(times, outcomes)
            if FOLLOW_UP.within(time) or CENSORING.within(outcome) or shortening > STANDARD_ERRORS:
                found.append((abs(shortening), time, outcome))
    if not found:
        return passed(CODE, say("checks.no-censored"))
    _, time, outcome = max(found)
    return warned(CODE, "flatters", say("checks.censored", time=time, outcome=outcome), [time, outcome])


def _is_follow_up(column: pd.Series) -> bool:
    name = str(column.name)
    if not (FOLLOW_UP.within(name) or TIME.within(name)) or not is_number(column):
        return False
    return bool(column.min() >= 0 and column.nunique() >= LEAST_TIMES)


def _is_outcome(column: pd.Series) -> bool:
    name = str(column.name)
    return (CENSORING.within(name) or OUTCOME.within(name)) and 2 <= column.nunique() <= MOST_OUTCOMES


def _shortening(times: pd.Series, outcomes: pd.Series) -> float:
    """An event cuts its follow-up short. How far such rows' times rank below the rest, in standard errors."""
    is_known = times.notna().to_numpy() & outcomes.notna().to_numpy()
    codes, values = pd.factorize(outcomes[is_known], sort=True)
    ranks = pd.Series(as_numbers(times)[is_known]).rank().to_numpy()
    if len(values) < 2 or not ranks.std():
        return 0.0
    is_event = _means_event(list(values))[codes]
    if is_event.all() or not is_event.any():
        return 0.0
    error = ranks.std() * np.sqrt(1 / is_event.sum() + 1 / (~is_event).sum())
    return float((ranks[~is_event].mean() - ranks[is_event].mean()) / error)


def _means_event(values: list) -> np.ndarray:
    """For each of the sorted values. Of codes, the lowest is by custom the censored one."""
    if not isinstance(values[0], str):
        return np.arange(len(values)) > 0
    is_under_way = np.array([UNDER_WAY.within(value) for value in values])
    return ~is_under_way if is_under_way.any() else np.array([HAPPENED.is_all_of(value) for value in values])
