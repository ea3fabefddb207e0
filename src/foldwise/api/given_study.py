"""A study as `monitor` and `compare` take it: what `select` returned, or its folder."""

import os
from typing import TypeAlias

from foldwise.api.load import load
from foldwise.api.results.selection import Selection
from foldwise.messages import InputError

StudyOrFolder: TypeAlias = Selection | str | os.PathLike[str]


def as_selection(study: StudyOrFolder, command: str, trust: bool = False) -> Selection:
    opened = load(study, trust=trust) if isinstance(study, str | os.PathLike) else study
    if not isinstance(opened, Selection):
        raise InputError("use.not-a-selection", command=command)
    return opened
