"""Signs that a column means something else than it was read as. Each becomes a doubt that names a flag."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from foldwise.messages import Message
from foldwise.table.cells import Distinct, Texts, are_whole, cell_text
from foldwise.table.notes import Notes
from foldwise.table.schema import ColumnType, Schema
from foldwise.table.values.dates import LONGEST_DATE, SERIAL_DAYS, parse_date, parse_rarer_date
from foldwise.table.values.durations import parse_duration
from foldwise.table.values.notations import has_values
from foldwise.table.values.quantities import any_quantity
from foldwise.table.values.readings import UNREADABLE, Form, Readings
from foldwise.table.values.spelling import MOST_LEVELS, half_width
from foldwise.table.values.suffixes import guessed_duration, meanings

FEWEST_REPEATS = 3
MOST_CODES = 3  # Surveys have 97, 98 and 99.
CODE_DIGITS = (5, 6)
FEWEST_SCATTERED = 6
TOP_ROWS = 200
NEARLY_ALL = 0.9
COMMON_SHARE = 0.05
FAIRLY_FAR = 0.7  # Of the distance that is far: 9 is so beside 1 to 5, and 99 beside ages up to 60.
A_YEAR = np.timedelta64(365, "D")

_MADE_UP = re.compile(r"-?9+\.?9*[6-9]|-?9|-?(?:7{2,}|8{2,})|-6{3,}|32767|65535|2147483647")
_NO_DAYS = ("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "9999-12-31")
_SHORT_DATE = re.compile(r"(\d\d)\D\d\d\D(\d\d)\b", re.ASCII)
# Names are looked at as words in small letters.
_POSTCODE = re.compile(r"\b(?:zip|plz|postal|postleitzahl)\b|(?:zip|post(?:al)?|pin) ?code|邮政?编")
_CODE_NAME = re.compile(r"(?:\bcode| id| no| nbr| nr|[编代]码|编号)$|\b(?:cep|fips|naics|sku)\b")
_BETWEEN_WORDS = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])")
# A year before a month and a day, or beside a time.
_LIKE_A_DATE = re.compile(
    r"\b(?:19|20)\d\d(?:\D{1,2}[01]?\d\D{1,2}[0-3]?\d\b|\d{4}T\d|\b.*\d:\d\d)|\d:\d\d .*\b(?:19|20)\d\d$",
    re.ASCII,
)
_DATE_NAME = re.compile(r"(?<![a-z])date|Date|DATE|day$|日期")
_NO_MEASURE = re.compile(r"\d+[A-Z]|0\d+|\d{16,}|\d+ \S+ .+")
_LIST = re.compile(r"\[.*\]|\{.*\}|c?\(.*,.*\)", re.DOTALL)


def are_postcodes(name: str, values: np.ndarray) -> bool:
    """Whole numbers of 3 to 6 digits under such a name, which come often enough to learn from."""
    if not _POSTCODE.search(_words(name)):
        return False
    present = values[~np.isnan(values)]
    has_digits = ((present >= 100) & (present < 1e6)).all() and are_whole(present)
    return bool(has_digits and 0 < len(np.unique(present)) <= len(present) / 2)


def _words(name: str) -> str:
    return _BETWEEN_WORDS.sub(" ", name).lower().strip()


def doubt_numbers(column: ColumnType, values: np.ndarray, notes: Notes) -> None:
    name, low, high = column.name, column.low, column.high
    if low is None or high is None:
        return
    for code in _likely_codes(values, low, high):
        notes.column("table.maybe-missing", name, value=cell_text(code))
    if column.kind_is_given:
        return
    if SERIAL_DAYS[0] <= low and high <= SERIAL_DAYS[1] and _DATE_NAME.search(name):
        notes.column("table.maybe-serial-dates", name)
    elif _look_like_labels(name, values, low, high):
        notes.column("table.maybe-labels", name)


def doubt_new_codes(frame: pd.DataFrame, schema: Schema) -> tuple[Message, ...]:
    """Codes for no value in new rows. One inside the training range was the training table's to point out."""
    notes = Notes()
    for column in schema.columns:
        if column.kind != "number" or column.low is None or column.high is None:
            continue
        values = frame[column.name].dropna().to_numpy()
        for code in _likely_codes(values, values.min(), values.max()) if len(values) else ():
            if not column.low <= code <= column.high:
                notes.column("table.maybe-missing", column.name, value=cell_text(code))
    return notes.messages()


def _look_like_labels(name: str, values: np.ndarray, low: float, high: float) -> bool:
    """Whole numbers named as postcodes; or that keep coming, and are named as codes or look like them."""
    if low >= 100 and _POSTCODE.search(_words(name)):
        return are_whole(values)
    is_named = low >= 0 and bool(_CODE_NAME.search(_words(name)))
    are_as_long = any(10 ** (digits - 1) <= low and high < 10**digits for digits in CODE_DIGITS)
    if not (is_named or are_as_long) or not are_whole(values):
        return False
    present = values[~np.isnan(values)]
    distinct = np.unique(present)
    if len(distinct) <= 2 or FEWEST_REPEATS * len(distinct) > len(present):
        return False
    # Prices and salaries are mostly round, and a measurement that repeats has a narrow range.
    are_scattered = (
        len(distinct) >= FEWEST_SCATTERED and high > 1.5 * low and np.mean(distinct % 5 == 0) < 0.5
    )
    return is_named or bool(are_scattered)


def _likely_codes(values: np.ndarray, low: float, high: float) -> list[float]:
    """Values at either end that look made up, such as -999, or that keep coming far from the rest."""
    if not any(_looks_made_up(end) or _is_repeated(values, end) for end in (low, high)):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return [*_outer_codes(distinct, counts), *_outer_codes(distinct[::-1], counts[::-1])]


def _is_repeated(values: np.ndarray, value: float) -> bool:
    return bool(np.count_nonzero(values == value) >= FEWEST_REPEATS)


def _outer_codes(distinct: np.ndarray, counts: np.ndarray) -> list[float]:
    """`distinct` is sorted, from the end that is looked at."""
    if _looks_made_up(distinct[-1]):  # The other end may have a code too.
        distinct = distinct[:-1]
    for taken in range(1, min(MOST_CODES, len(distinct) - 2) + 1):
        if _are_codes(distinct[:taken], counts[:taken], distinct[taken:], counts[taken:]):
            return distinct[:taken].tolist()
    return []


def _are_codes(outer: np.ndarray, counts: np.ndarray, rest: np.ndarray, rest_counts: np.ndarray) -> bool:
    """Whether the `outer` values stand apart from the `rest`. The odder they look, the less it takes."""
    code = outer[-1]
    gap, spread = abs(code - rest[0]), max(np.ptp(rest), abs(code) / 2)
    is_far, is_only_negative = gap > spread, code < 0 <= rest.min()
    is_repeated = counts.sum() >= FEWEST_REPEATS
    is_heaped = counts.sum() >= FEWEST_REPEATS * rest_counts[0] and len(rest) > MOST_LEVELS
    if all(map(_looks_made_up, outer)):
        if code < -9 or code > 900:  # Too long to be chance, even once.
            return is_far or is_only_negative or is_heaped
        is_fairly_far = code.is_integer() and gap > FAIRLY_FAR * spread
        return bool(is_repeated and (is_far or is_fairly_far or is_only_negative))
    if counts.min() < FEWEST_REPEATS:
        return False
    if is_only_negative and are_whole(outer):  # Such as -1 beside counts, or beside a scale from 1.
        return is_heaped or (rest.min() > 0 and len(rest) > 2)
    is_the_exception = len(outer) == 1 and counts[0] < rest_counts.sum()
    return is_the_exception and is_heaped and is_far and code != 0  # Zero is usually a true "none".


def _looks_made_up(value: float) -> bool:
    return abs(value) >= 9 and bool(_MADE_UP.fullmatch(cell_text(value)))


def doubt_dates(name: str, times: np.ndarray, notes: Notes) -> None:
    """Programs write the first or the last day that they know, where they have none."""
    days = times[~np.isnat(times)].astype("datetime64[D]")
    for end in (days.min(), days.max()) if len(days) else ():
        if str(end) in _NO_DAYS and len(rest := days[days != end]):
            gap = np.abs(rest - end).min()
            if gap > max(np.ptp(rest) / 2, A_YEAR):
                notes.column("table.maybe-missing", name, value=str(end))


def doubt_year_first(name: str, readings: Readings, notes: Notes) -> None:
    """In 22-07-28, a first part that hardly varies beside a last one that runs to 31 is the year."""
    parts = [match.groups() for match in map(_SHORT_DATE.match, readings.distinct.texts) if match]
    firsts, lasts = ({int(pair[side]) for pair in parts} for side in (0, 1))
    are_days = len(lasts) > MOST_LEVELS and min(lasts) >= 1 and 28 <= max(lasts) <= 31
    if are_days and min(firsts) > 1 and max(firsts) - min(firsts) < len(lasts) / 2:
        notes.column("table.maybe-year-first", name, readings.distinct.filled_sample[:1])


def doubt_spellings(name: str, cells: Texts, values: np.ndarray, notes: Notes) -> None:
    """1.1 and 1.10 are one number. Where both keep coming among few others, they may be two labels."""
    top = values[:TOP_ROWS].tolist()
    if FEWEST_REPEATS * len(set(top)) > len(top):
        return
    counts = Counter(zip(top, cells[:TOP_ROWS].to_pylist(), strict=True))
    spellings: dict[float, set[str]] = {}
    for (value, text), count in counts.items():
        if count >= FEWEST_REPEATS and value % 1 > 0:
            spellings.setdefault(value, set()).add(text.strip())
    if rivals := next((texts for texts in spellings.values() if len(texts) > 1), None):
        notes.column("table.maybe-numbered-labels", name, sorted(rivals))


def doubt_suffix(name: str, readings: Readings, values: np.ndarray, notes: Notes) -> None:
    """Shows a cell whose suffix has two meanings, and the number that it was read as."""
    distinct = readings.distinct
    if readings.having(Form.UNIT | Form.MAGNITUDE | Form.SIDE).any():
        guessed = meanings(name, distinct).guessed
    else:
        guessed = guessed_duration(distinct.texts_of(readings.having(Form.DURATION)))
    if not guessed:
        return
    is_example = readings.readable & [half_width(text) == guessed for text in distinct.texts]
    if is_example.any():
        value = values[distinct.spread(is_example, False)][0]
        notes.column("table.guessed-suffix", name, [f"{guessed} → {cell_text(float(value))}"])


def doubt_stray_words(name: str, readings: Readings, notes: Notes) -> None:
    """A common word among numbers. As the only gap it is still told apart; beside other gaps it is lost."""
    distinct = readings.distinct
    common = max(FEWEST_REPEATS, COMMON_SHARE * len(distinct.rows))
    is_common = readings.stray & (distinct.counts >= common)
    if is_common.any():
        gaps = len(distinct.rows) - readings.count(readings.readable)
        if gaps - distinct.counts[is_common].max() >= common:
            notes.column("table.maybe-answers", name, distinct.texts_of(is_common))


def doubt_words(name: str, distinct: Distinct, notes: Notes) -> None:
    """Many different labels, of which most are something else."""
    sample = distinct.filled_sample
    if len(sample) <= MOST_LEVELS or all(map(str.isdigit, sample)):  # Digits that were taken for codes.
        return
    if _are_lists(sample):
        notes.column("table.lists", name, sample[:1])
    elif all(
        _LIKE_A_DATE.search(text) and len(text) <= LONGEST_DATE and not _is_date(text) for text in sample
    ):
        notes.column("table.unknown-dates", name, sample[:1])
    elif has_values(sample):
        for code, is_such in (("table.maybe-dates", _is_date), ("table.maybe-numbers", _is_measure)):
            such = list(filter(is_such, sample))
            if 2 * len(such) > len(sample):
                odd = [text for text in sample if text not in such]
                notes.column(code, name, [such[0], such[-1], *odd[:1]])
                break


def _are_lists(sample: list[str]) -> bool:
    """Bins such as (0,5] are labels, and the last of them may be written [5,10]."""
    has_bins = any(text[0] + text[-1] in ("(]", "[)") for text in sample)
    return not has_bins and sum(bool(_LIST.fullmatch(text)) for text in sample) >= NEARLY_ALL * len(sample)


def _is_date(text: str) -> bool:
    return parse_date(text) is not UNREADABLE or parse_rarer_date(text) is not UNREADABLE


def _is_measure(text: str) -> bool:
    """A seat such as 12A, a pair such as 3-17, a code such as 007 or an address is not."""
    reading = any_quantity(text, "")
    if Form.RANGE in reading.forms or _NO_MEASURE.fullmatch(text):
        return False
    return reading is not UNREADABLE or parse_duration(text) is not UNREADABLE
