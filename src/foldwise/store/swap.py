"""Puts a set of files in the place of another, so that a folder never holds some of each.

The new files wait in `.foldwise/new`. A journal is written, every old file moves to `.foldwise/old`, every
new one moves in, and the journal becomes the record of what foldwise wrote. That last rename commits: while
a journal exists, `undo` brings the old files back, in this process or, after a kill, in the next.
"""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from foldwise.store.disk import digest, durable

OWN_FOLDER = ".foldwise"
SOURCE = "/source"  # A key of the record that can be no file's name.


class Swap:
    """Changes a folder only while it is claimed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.new = folder / OWN_FOLDER / "new"
        self.old = folder / OWN_FOLDER / "old"
        self.journal = folder / OWN_FOLDER / "journal.json"
        self.record = folder / OWN_FOLDER / "files.json"

    def written(self) -> dict[str, str]:
        """The SHA-256 of each file as foldwise wrote it."""
        return _read_digests(self.record)

    def source(self) -> Any:
        """What the folder's result was made from, if that was recorded."""
        return _read_record(self.record).get(SOURCE)

    def commit(self, digests: dict[str, str], source: Any = None) -> None:
        """Moves in the files of these names and digests, which are in `new`."""
        record = _read_record(self.record) | digests | ({} if source is None else {SOURCE: source})
        self.old.mkdir(exist_ok=True)
        with durable(self.journal) as file:
            file.write(json.dumps(record, indent=1).encode())
        for name in digests:
            if os.path.lexists(self.folder / name):
                os.replace(self.folder / name, self.old / name)
        for name in digests:
            os.replace(self.new / name, self.folder / name)
        os.replace(self.journal, self.record)

    def undo(self) -> None:
        """Takes back a swap that did not commit, and clears away what any swap left."""
        if self.journal.exists():
            self._take_out_new_files()
            for old in sorted(self.old.glob("*")):
                if not os.path.lexists(self.folder / old.name):
                    os.replace(old, self.folder / old.name)
            self.journal.unlink()
        for leftovers in (self.new, self.old):
            shutil.rmtree(leftovers, ignore_errors=True)

    def _take_out_new_files(self) -> None:
        written = self.written()
        for name, new_digest in _read_digests(self.journal).items():
            path = self.folder / name
            # A file as the record has it is an old one, or just as good. One that matches neither has been
            # put there by the user since the kill.
            if new_digest != written.get(name) and path.is_file() and digest(path) == new_digest:
                path.unlink()


def _read_digests(path: Path) -> dict[str, str]:
    return {name: value for name, value in _read_record(path).items() if Path(name).name == name}


def _read_record(path: Path) -> dict[str, Any]:
    """Nothing where the file is absent or torn: foldwise then claims no file as its own."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}
