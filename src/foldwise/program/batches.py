"""The one rule that bounds memory: so many rows at once that the widest work stays within so many cells."""

CELLS_AT_ONCE = 4_000_000  # 32 MB of doubles.
MOST_ROWS_AT_ONCE = 20_000  # Narrow arrays then stay in the processor's cache.


def batches(rows: int, width: int) -> list[slice]:
    """`width` is how many cells the work holds for each row."""
    size = min(max(CELLS_AT_ONCE // max(width, 1), 1), MOST_ROWS_AT_ONCE)
    return [slice(start, start + size) for start in range(0, rows, size)]
