"""Finished pieces of a long run, kept under its output folder so that the run can go on after a stop."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from foldwise.store.archive import pack, unpack
from foldwise.store.disk import PathLike, explained
from foldwise.store.swap import OWN_FOLDER


class Work:
    """Arrays by name. `key` stands for all that they depend on: the data, the options and the versions.

    Use it while the folder is claimed. Threads may share it.
    """

    def __init__(self, folder: PathLike, key: str) -> None:
        self._folder = Path(folder).expanduser()
        self._pieces = self._folder / OWN_FOLDER / "work"
        self._key = key

    def get(self, name: str) -> dict[str, np.ndarray] | None:
        """What was put under this key and name, or None if it is not there whole."""
        try:
            stored = self._path(name).read_bytes()
        except OSError:
            return None
        seal, packed = stored[: hashlib.sha256().digest_size], stored[hashlib.sha256().digest_size :]
        return unpack(packed) if seal == self._seal(name, packed) else None

    def put(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        packed = pack(arrays)
        partial = self._pieces / f"{secrets.token_hex(6)}.partial"
        # No fsync: a piece that a power cut tears fails its seal, and is computed again.
        with explained(self._folder):
            self._pieces.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(self._seal(name, packed) + packed)
                os.replace(partial, self._path(name))
            finally:
                partial.unlink(missing_ok=True)

    def clear(self) -> None:
        """Removes the folder's work, also that of stopped runs with other keys."""
        shutil.rmtree(self._pieces, ignore_errors=True)

    def _path(self, name: str) -> Path:
        return self._pieces / self._seal(name, b"").hex()[:32]

    def _seal(self, name: str, packed: bytes) -> bytes:
        seal = hashlib.sha256(ascii((self._key, name)).encode())
        seal.update(packed)
        return seal.digest()
