"""Counts the different studies that were scored on the same test rows. It holds hashes, and no data."""

import hashlib
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs

from foldwise.messages import Message, say

SECONDS_TO_WAIT = 30  # For another run's write.
SIGNIFICANT_BITS = 40  # About 12 digits: what survives a trip through a spreadsheet or a CSV file.


def ledger_path() -> Path:
    home = os.environ.get("FOLDWISE_HOME") or platformdirs.user_data_dir("foldwise", appauthor=False)
    return Path(home).expanduser() / "ledger.sqlite"


def fingerprint_rows(frame: pd.DataFrame) -> str:
    """The same for the same cells, in whatever order the rows and the columns are.

    Ledgers outlive versions of pandas, so the hashing uses none of its own.
    """
    rows = np.zeros(len(frame), dtype=np.uint64)
    for name in sorted(frame.columns, key=str):
        rows = _mix(rows + _mix(_cell_bits(frame[name])))
    return hashlib.sha256(np.sort(rows).astype("<u8").tobytes()).hexdigest()


def _cell_bits(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        return column.to_numpy(dtype="datetime64[us]").view(np.uint64)
    if column.dtype.kind in "fiub":
        fractions, exponents = np.frexp(column.to_numpy(dtype=np.float64, na_value=np.nan))
        values = np.ldexp(np.round(np.ldexp(fractions, SIGNIFICANT_BITS)), exponents - SIGNIFICANT_BITS)
        return np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
    codes, texts = pd.factorize(column)
    digests = (hashlib.blake2b(str(text).encode(errors="surrogatepass"), digest_size=8) for text in texts)
    return np.frombuffer(b"".join(digest.digest() for digest in digests) + bytes(8), dtype="<u8")[codes]


def _mix(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's step: every bit of the input moves every bit of the output."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)


def count_use(test_key: str, study_key: str) -> tuple[int | None, tuple[Message, ...]]:
    """Records the study, and counts the different ones on these rows. Both keys are hashed again first."""
    test, study = (
        hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest() for key in (test_key, study_key)
    )
    path = ledger_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=SECONDS_TO_WAIT)) as ledger, ledger:
            ledger.execute("BEGIN IMMEDIATE")  # One writer at a time, from before the table exists.
            ledger.execute(
                "CREATE TABLE IF NOT EXISTS uses (test TEXT, study TEXT, PRIMARY KEY (test, study))"
            )
            ledger.execute("INSERT OR IGNORE INTO uses VALUES (?, ?)", (test, study))
            (uses,) = ledger.execute("SELECT count(*) FROM uses WHERE test = ?", (test,)).fetchone()
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", None) or str(error)
        return None, (say("ledger.not-counted", path=str(path), reason=reason),)
    return uses, ()
