"""A study and its model on disk: `model.json` and `model.npz`. docs/stored-format.md has the layout."""

import hashlib
import json
import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from foldwise.messages import InputError, Message, say
from foldwise.store.archive import pack, unpack
from foldwise.store.disk import PathLike
from foldwise.store.folder import settle
from foldwise.store.made_up import made_up_rows
from foldwise.store.migrations import MIGRATIONS
from foldwise.store.plain import Arrays, from_plain, to_plain
from foldwise.table.stored_rows import StoredRows
from foldwise.version import __version__

__all__ = [
    "FORMAT",
    "NAMES",
    "Saved",
    "library_versions",
    "made_up_rows",
    "open_saved",
    "saved_files",
    "saved_kind",
    "saved_outline",
    "saved_part",
]

T = TypeVar("T")
Part = TypeVar("Part")

FORMAT = 3
DOCUMENT, ARRAYS = NAMES = ("model.json", "model.npz")
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "lightgbm")
# Of a prediction's size: above another processor's rounding, below any change that matters.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Saved(Generic[T]):
    """What a folder held. `rows` are its made-up rows, for saving it again."""

    study: T
    recipe: dict[str, Any]
    versions: dict[str, str]
    rows: pd.DataFrame
    _folder: Path
    _document: dict[str, Any]
    _arrays: Arrays

    def has_part(self, name: str) -> bool:
        return name in self._document["study"]

    def part(self, name: str, part_type: type[Part]) -> Part:
        """A field of the stored study that the type of `study` left unread."""
        with _known_to_this_release(self._folder, self._document):
            return from_plain(part_type, self._document["study"][name], self._arrays)


@dataclass(frozen=True)
class _Probe:
    rows: StoredRows
    predictions: np.ndarray


def library_versions() -> dict[str, str]:
    found = ((name, next(iter(metadata.distributions(name=name)), None)) for name in LIBRARIES)
    installed = {name: library.version for name, library in found if library is not None}
    return {"foldwise": __version__, "python": platform.python_version(), **installed}


def saved_files(
    kind: str,
    study: T,
    *,
    recipe: Mapping[str, Any],
    rows: pd.DataFrame,
    predict: Callable[[T, pd.DataFrame], np.ndarray],
) -> dict[str, bytes]:
    """The files for `replace_files`.

    `recipe` holds the options that made the study. `predict(study, rows)` gives numbers for the made-up
    `rows`, which must come out the same whenever the folder is opened: probabilities tell more than labels.
    """
    stored_rows = StoredRows.of(rows)
    probe = _Probe(stored_rows, np.asarray(predict(study, stored_rows.frame()), dtype=float))
    arrays: Arrays = {}
    document = {"format": FORMAT, "kind": kind, "versions": library_versions()}
    for name, part in {"recipe": dict(recipe), "probe": probe, "study": study}.items():
        document[name], _ = to_plain(part, arrays=arrays)
    packed = pack(arrays)
    document["arrays_sha256"] = hashlib.sha256(packed).hexdigest()
    document["sha256"] = _checksum(document)
    text = json.dumps(document, ensure_ascii=False, allow_nan=False)
    # A lone surrogate, as from a file name in another encoding, becomes its JSON escape.
    return {DOCUMENT: text.encode(errors="backslashreplace"), ARRAYS: packed}


def saved_kind(folder: PathLike) -> str:
    """The `kind` that the folder's study was saved as."""
    return _read_document(Path(folder).expanduser())["kind"]


def saved_outline(folder: Path) -> tuple[str, tuple[str, ...]]:
    """The `kind`, and the names of the study's fields."""
    document = _read_document(folder)
    return document["kind"], tuple(document["study"])


def saved_part(folder: Path, name: str, part_type: type[Part]) -> Part | None:
    """One field of the folder's study, if it has that one. The model is neither opened nor run."""
    document = _read_document(folder)
    if name not in document["study"]:
        return None
    arrays = _migrated_arrays(folder, document)
    with _known_to_this_release(folder, document):
        return from_plain(part_type, document["study"][name], arrays)


def open_saved(
    folder: PathLike, study_type: type[T], *, predict: Callable[[T, pd.DataFrame], np.ndarray]
) -> Saved[T]:
    """The folder's study, once it has predicted the made-up rows as it did when it was saved."""
    folder = Path(folder).expanduser()
    document = _read_document(folder)
    arrays = _migrated_arrays(folder, document)
    with _known_to_this_release(folder, document):
        study = from_plain(study_type, document["study"], arrays)
    probe = from_plain(_Probe, document["probe"], arrays)
    rows = probe.rows.frame()
    if not _agree(np.asarray(predict(study, rows), dtype=float), probe.predictions):
        raise InputError("store.changed-answers", path=str(folder), cause=_changes(document["versions"]))
    recipe = from_plain(dict, document["recipe"], arrays)
    return Saved(study, recipe, document["versions"], rows, folder, document, arrays)


def _migrated_arrays(folder: Path, document: dict[str, Any]) -> Arrays:
    """Reads the arrays, and brings them and the document up to this format."""
    arrays = _read_arrays(folder, document)
    for version in range(document["format"], FORMAT):
        MIGRATIONS[version](document, arrays)
    return arrays


@contextmanager
def _known_to_this_release(folder: Path, document: dict[str, Any]) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        # The files are as they were written, so a later release wrote a part that this one lacks.
        raise _newer(folder, document) from error


def _checksum(document: dict[str, Any]) -> str:
    """Of the content and not the bytes, which Git or an editor may lay out anew."""
    content = {key: value for key, value in document.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except FileNotFoundError:
        raise InputError("store.file-missing", path=str(folder), name=name) from None
    except OSError as error:
        raise InputError("store.cannot-read", path=str(folder / name), reason=error.strerror) from error


def _read_document(folder: Path) -> dict[str, Any]:
    try:
        if not folder.is_dir():
            raise InputError("store.not-a-folder" if folder.exists() else "store.no-folder", path=str(folder))
        settle(folder)
        if not any((folder / name).exists() for name in NAMES):
            raise InputError("store.no-model", path=str(folder))
    except OSError as error:
        raise InputError("store.cannot-read", path=str(folder), reason=error.strerror) from error
    damaged = InputError("store.damaged", path=str(folder), name=DOCUMENT)
    stored = _read(folder, DOCUMENT)
    try:
        document = json.loads(stored)
    except (ValueError, RecursionError):
        raise damaged from None
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise damaged
    if document["format"] > FORMAT:  # Before the checksum, which a later format may work out differently.
        raise _newer(folder, document)
    if document.get("sha256") != _checksum(document):
        raise damaged
    return document


def _read_arrays(folder: Path, document: dict[str, Any]) -> Arrays:
    packed = _read(folder, ARRAYS)
    if hashlib.sha256(packed).hexdigest() != document["arrays_sha256"]:
        raise InputError("store.damaged", path=str(folder), name=ARRAYS)
    return unpack(packed)


def _newer(folder: Path, document: dict[str, Any]) -> InputError:
    return InputError("store.newer", path=str(folder), format=document["format"], version=__version__)


def _agree(now: np.ndarray, then: np.ndarray) -> bool:
    if now.shape != then.shape:
        return False
    finite = np.abs(then[np.isfinite(then)])
    size = float(np.median(finite)) if finite.size else 0.0
    return bool(np.allclose(now, then, rtol=TOLERANCE, atol=TOLERANCE * size, equal_nan=True))


def _changes(then: dict[str, str]) -> Message:
    now = library_versions()
    changed = [f"{name}=={version}" for name, version in then.items() if now.get(name) != version]
    return say("store.versions-changed", versions=changed) if changed else say("store.versions-same")
