"""From a form's answers to a public function's keywords, and to the command that does the same.

Only the fields named here get through, and none of them can name a file or an address.
"""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from foldwise.messages import InputError, say
from foldwise.messages.shell import command_line
from foldwise.table import as_flag

# As in a query string: a field may come several times, and an empty one is no answer.
Answers = dict[str, list[str]]
Keywords = dict[str, Any]

KIND = "kind:"  # With a column's name, the field that overrules its kind.
MISS, CATCH = "miss:", "catch:"  # With a class, answers to which mistake is worse.
MOST_TIMES_WORSE = 1000

_READING = {"sheet": str, "encoding": str, "no_header": bool, "missing": str}
_SELECT = {
    "target": str,
    "task": str,
    "group": str,
    "time": str,
    "drop": list,
    "keep": list,
    "weight": str,
    "positive": str,
    "metric": str,
    "effort": str,
    "cv": str,
    "test": float,
    "prefer": str,
    "budget": float,
    "seed": int,
}
_CLUSTER = {"text": str, "k": str, "drop": list, "labels": str, "task_target": str, "seed": int}
_PREDICT = {"copy": list, "interval": float, "explain": int}
# Which mistake is worse ("low", "high", MISS or CATCH), by what factor or the percentage to catch, and all
# the classes.
_MISTAKES = {"worse": str, "times": float, "percent": float, "class": list}
ABOUT_CLASSES = ("metric", "positive", *_MISTAKES)  # Answers that cannot carry over to a quantity.


def answers_in(fields: Iterable[tuple[str, list[str]]]) -> Answers:
    known = {*_READING, *_SELECT, *_CLUSTER, *_MISTAKES, *_PREDICT}
    given = {name: [value for value in values if value.strip()] for name, values in fields}
    return {name: values for name, values in given.items() if values and (name in known or _is_kind(name))}


def reading_answers(answers: Answers) -> Answers:
    """Those that say how to read the table."""
    return {name: values for name, values in answers.items() if name in _READING or _is_kind(name)}


def reading_keywords(answers: Answers) -> Keywords:
    kinds = {name.removeprefix(KIND): values[-1] for name, values in answers.items() if _is_kind(name)}
    return _keywords(answers, _READING) | ({"kinds": kinds} if kinds else {})


def study_keywords(answers: Answers) -> Keywords:
    """Those of `select` where there is a target, and otherwise those of `cluster`."""
    if "target" not in answers:
        return _keywords(answers, _CLUSTER) | reading_keywords(answers)
    keywords = _keywords(answers, _SELECT)
    if "worse" in answers:
        keywords.pop("metric", None)
        keywords |= _against_the_worse_mistake(answers)
    return keywords | reading_keywords(answers)


def prediction_keywords(answers: Answers) -> Keywords:
    return _keywords(answers, _PREDICT | _READING)


def study_command(file: Path, keywords: Keywords) -> str:
    return command("select" if "target" in keywords else "cluster", [file], keywords)


def settings(answers: Answers) -> str:
    """The flags that tell one study of a target from another."""
    return _flags({name: value for name, value in study_keywords(answers).items() if name != "target"})


def command(name: str, paths: Iterable[Path], keywords: Keywords) -> str:
    return f"{command_line(['foldwise', name, *map(str, paths)])} {_flags(keywords)}".rstrip()


def _flags(keywords: Keywords) -> str:
    words = []
    for keyword, value in keywords.items():
        words.append(f"--{keyword.replace('_', '-')}")
        if value is not True:
            words.append(as_flag(value) if isinstance(value, list | dict) else str(value))
    return command_line(words)


def _against_the_worse_mistake(answers: Answers) -> Keywords:
    mistakes = _keywords(answers, _MISTAKES)
    worse, times, classes = mistakes["worse"], mistakes.get("times", 0), mistakes.get("class", [])
    if worse.startswith(CATCH):
        if not 1 <= (percent := mistakes.get("percent", 0)) <= 100:
            raise InputError("ui.bad-percent")
        return {"positive": worse.removeprefix(CATCH), "at_least": f"recall={percent / 100:g}"}
    if not 1 < times <= MOST_TIMES_WORSE:
        raise InputError("ui.bad-times", most=MOST_TIMES_WORSE)
    if not worse.startswith(MISS):  # The pinball loss at q weighs too low against too high as q to 1 - q.
        return {"metric": f"quantile:{(times if worse == 'low' else 1) / (times + 1):.3g}"}
    missed = worse.removeprefix(MISS)
    if len(classes) == 2:
        return {"positive": missed, "costs": f"fn={times:g},fp=1"}
    return {"costs": ",".join(f"{missed}:{other}={times:g}" for other in classes if other != missed)}


def _is_kind(field: str) -> bool:
    return field.startswith(KIND)


def _keywords(answers: Answers, types: Mapping[str, type]) -> Keywords:
    return {name: _typed(name, answers[name], types[name]) for name in types if name in answers}


def _typed(name: str, values: list[str], wanted: type) -> Any:
    try:
        value = wanted(values if wanted is list else values[-1])
    except ValueError:
        value = math.nan
    if isinstance(value, float) and not math.isfinite(value):
        expected = say("cli.whole-number" if wanted is int else "cli.number")
        raise InputError("ui.not-a-number", flag=f"--{name}", expected=expected, value=values[-1])
    return value
