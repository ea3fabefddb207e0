"""Where a command's results go."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from foldwise.cli.output import tell
from foldwise.messages import InputError, say

if TYPE_CHECKING:
    from foldwise.store.results import Kind, Source

DEFAULT_PARENT = Path("foldwise-out")
LONGEST_NAME = 40  # Characters, which may take three bytes each of a file name's 255.


@contextmanager
def study_folder(out: str | None, name: str, kind: "Kind", source: "Source", lang: str) -> Iterator[Path]:
    """The folder that `--out` names, or else one called `name`, with a number if that is another result's."""
    from foldwise.store.folder import claim
    from foldwise.store.results import held_in, holds_study_of

    if out:
        yield Path(out).expanduser()
        return
    usual = DEFAULT_PARENT / name
    earlier = [folder for folder in _in_use(name) if holds_study_of(folder, kind, source)]
    numbered = (DEFAULT_PARENT / f"{name}-{number}" for number in itertools.count(2))
    for folder in itertools.chain(earlier, [usual], numbered):
        if held_in(folder) and folder not in earlier:
            continue
        with claim(folder):
            # Asked again while the folder is held: another run may just have finished there.
            if held_in(folder) and not holds_study_of(folder, kind, source):
                continue
            if folder != usual and folder not in earlier:
                tell(say("store.beside", usual=str(usual), path=str(folder)), lang)
            yield folder
            return


def as_name(text: str) -> str:
    """Without the characters that some file system refuses or reads as a path."""
    return re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*]', "_", text)[:LONGEST_NAME].rstrip(". ")


def refuse_own_input(file: str, output: Path) -> None:
    """No command replaces the table that it reads, by whatever path or link, even one that foldwise wrote."""
    with suppress(OSError):  # One of them does not exist.
        if os.path.samefile(os.path.expanduser(file), os.path.expanduser(output)):
            raise InputError("cli.own-input", path=str(output))


def _in_use(name: str) -> list[Path]:
    """The default folder of this name, and those of its numbered ones that exist."""
    is_numbered = re.compile(re.escape(name) + r"-\d+").fullmatch
    numbered = sorted(folder for folder in DEFAULT_PARENT.glob("*") if is_numbered(folder.name))
    return [DEFAULT_PARENT / name, *numbered]
