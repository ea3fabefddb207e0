"""`foldwise.read_table`."""

import pandas as pd

from foldwise.table import Data, read


def read_table(
    data: Data,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    lang: str | None = None,
) -> pd.DataFrame:
    """A CSV, TSV, Excel or Parquet file, or a DataFrame, typed as every foldwise command types it.

    Numbers are float64, categories are categoricals of text, dates are datetime64 and free text is `str`.
    `.attrs["notes"]` lists each decision that the reading took, as `foldwise inspect` does.
    """
    table = read(data, sheet=sheet, encoding=encoding, no_header=no_header)
    table.frame.attrs["notes"] = [note.to_dict(lang) for note in table.notes]
    return table.frame
