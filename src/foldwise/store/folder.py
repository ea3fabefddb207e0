"""An output folder: one run at a time, all of a result or none of it, and the user's files left alone."""

import itertools
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from foldwise.messages import InputError, Message, say
from foldwise.store.disk import PathLike, digest, durable, explained, replace_file
from foldwise.store.swap import OWN_FOLDER, Swap

__all__ = ["Content", "Form", "claim", "replace_file", "replace_files", "settle"]

# Long enough for another process to finish putting its files in place.
SECONDS_FOR_A_SWAP = 5.0


@dataclass(frozen=True)
class Form:
    """A file that is there for the user to fill in. Once they have, it stays, and no new one is written."""

    content: bytes | str | Callable[[BinaryIO], object]


Content = bytes | str | Callable[[BinaryIO], object] | Form

_held: set[tuple[int, Path]] = set()


@contextmanager
def claim(folder: PathLike, names: Iterable[str] = ()) -> Iterator[Path]:
    """Holds the folder for one run, having checked that the files of these names can be written there.

    A thread may claim a folder again. A run that writes nothing leaves no folder behind.
    """
    folder = Path(folder).expanduser()
    with _locked(folder, wait=0.0):
        with explained(folder):
            _refuse_the_users_files(folder, names)
        yield folder


def replace_files(folder: PathLike, files: Mapping[str, Content], source: Any = None) -> tuple[Message, ...]:
    """Writes all the files or none. The notes tell what became of files that the user had edited.

    Files of other names stay, also foldwise's own. A `source` is recorded in the same step.
    """
    names = [name for name, content in files.items() if not isinstance(content, Form)]
    with claim(folder, names) as folder, explained(folder):
        swap = Swap(folder)
        written = swap.written()
        present = [name for name in files if (folder / name).exists()]
        edited = [name for name in present if digest(folder / name) != written.get(name)]
        filled_in = [name for name in edited if name not in names]
        try:
            swap.new.mkdir(exist_ok=True)
            digests = {name: _write(swap.new / name, files[name]) for name in files if name not in filled_in}
            notes = [_keep_a_copy(folder / name) for name in edited if name in names]
            swap.commit(digests, source)
        finally:
            swap.undo()
    return (*notes, *(say("store.form-kept", path=str(folder / name)) for name in filled_in))


def settle(folder: Path) -> None:
    """Before reading: waits for a swap that is under way, or takes back one that was killed."""
    if Swap(folder).journal.exists():
        with _locked(folder, wait=SECONDS_FOR_A_SWAP):
            pass


@contextmanager
def _locked(folder: Path, wait: float) -> Iterator[None]:
    holder = (threading.get_ident(), Path(os.path.realpath(folder)))
    if holder in _held:
        yield
        return
    import filelock  # It is slow to import, and reading a folder seldom needs it.

    own = holder[1] / OWN_FOLDER
    absent = list(itertools.takewhile(lambda path: not os.path.lexists(path), own.parents))
    # The operating system drops this lock when its process dies, so a killed run blocks no other.
    lock = filelock.FileLock(own / "lock", timeout=wait)
    try:
        with explained(folder):
            own.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except filelock.Timeout:
                raise InputError("store.busy", path=str(folder)) from None
            _held.add(holder)
            with tempfile.TemporaryFile(dir=folder) as trial:
                trial.write(b"foldwise")
            Swap(folder).undo()
        yield
    finally:
        _held.discard(holder)
        if lock.is_locked:
            # Removed while it is held: afterwards it may be another run's. That is safe only because filelock
            # (from 3.29.5) turns down a lock on a file that has been removed, and removes none itself.
            with suppress(OSError):
                (own / "lock").unlink()
            lock.release()
        with suppress(OSError):  # Only empty folders go.
            for path in (own, *absent):
                path.rmdir()


def _refuse_the_users_files(folder: Path, names: Iterable[str]) -> None:
    written = Swap(folder).written()
    for name in names:
        path = folder / name
        if os.path.lexists(path) and (name not in written or not path.is_file()):
            raise InputError("store.not-ours", path=str(path))


def _write(path: Path, content: Content) -> str:
    content = content.content if isinstance(content, Form) else content
    with durable(path) as file:
        if callable(content):
            content(file)
        else:
            file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
    return digest(path)


def _keep_a_copy(path: Path) -> Message:
    marks = itertools.chain(["edited"], (f"edited-{number}" for number in itertools.count(2)))
    copies = (path.with_name(f"{path.stem}.{mark}{path.suffix}") for mark in marks)
    copy = next(copy for copy in copies if not os.path.lexists(copy))
    with path.open("rb") as source, replace_file(copy) as target:
        shutil.copyfileobj(source, target)
    return say("store.edit-kept", path=str(path), copy=copy.name)
