"""Checks of the settings that users give, each refusing with the reason."""

import math
import numbers
from collections.abc import Sequence
from typing import Any, Literal

from foldwise.messages import InputError, say

Status = Literal["converged", "max_steps", "diverged"]


def check_number(
    name: str, value: Any, *, least: float = -math.inf, above: float = -math.inf, kind: type = numbers.Real
) -> None:
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    if is_number and least <= value < math.inf and value > above:
        return
    if kind is numbers.Integral:
        expected = say("descent.whole-number", least=least)
    elif above > -math.inf:
        expected = say("descent.number-above", above=above)
    else:
        expected = say("descent.number-from", least=least)
    raise InputError("descent.bad-setting", name=name, value=repr(value), expected=expected)


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        expected = say("descent.one-of", choices=[repr(choice) for choice in choices])
        raise InputError("descent.bad-setting", name=name, value=repr(value), expected=expected)
