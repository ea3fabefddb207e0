"""A number with something around it: 52 kg, 1.5M, 3万, <5, 10,000+, 86 - 96, 117.25 DR.

quantity = [bound] amount [bound]  |  amount "-" amount  |  amount side  |  side amount
amount   = number [magnitude] [unit]
"""

import re

from foldwise.table.schema import Cr
from foldwise.table.values.numbers import CURRENCY, LONGEST_NUMBER, parse_number
from foldwise.table.values.readings import UNREADABLE, Form, Reading
from foldwise.table.values.spelling import half_width

CRORE = 1e7
# A letter may as well be a unit, so the column decides. A word is always a magnitude.
LETTERS = {"k": 1e3, "K": 1e3, "L": 1e5, "m": 1e6, "M": 1e6, "b": 1e9, "B": 1e9, "T": 1e12}
USUAL_LETTERS = "kKMB"
_WORDS = {
    word: factor
    for factor, words in (
        (1e3, "thousand 千"),
        (1e4, "万 萬"),
        (1e5, "lakh lac"),
        (1e6, "million mn mln mio 百万 百萬"),
        (CRORE, "crore cr 千万 千萬"),
        (1e8, "亿 億"),
        (1e9, "billion bn bln mrd"),
        (1e12, "trillion 万亿"),
    )
    for word in words.split()
}
MAGNITUDE = re.compile(
    rf"(?!千[克米瓦卡焦帕伏])(?:(?P<word>{'|'.join(sorted(_WORDS, key=len, reverse=True))})s?\.?"
    rf"|(?P<letter>(?-i:[{''.join(LETTERS)}])))(?![a-z\d])",
    re.IGNORECASE,
)
_BOUND = re.compile(
    r"^(?:[<>]=?|[≤≥~≈约]|[小大]于|under|over|below|above|up to|(?:less|more|fewer|greater) than"
    r"|at (?:least|most)|approx\.?|ca\.) ?"
    r"|(?<=.) ?\+(?!\d)|及?以[上下内]$| (?:or|and) (?:more|less|over|under|above|below|up|older|younger)$",
    re.IGNORECASE,
)
_LOCAL_CURRENCY = (
    r"(?:Rs|Rp|kr|Fr)\.?|(?:zł|AED|AUD|BDT|BRL|CAD|CZK|DKK|EGP|HKD|HUF|IDR|INR|KES|KRW|LKR|MXN|MYR|NGN|NOK|NZD"
    r"|PHP|PKR|PLN|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|VND|ZAR)(?= )"
)
_AMOUNT = re.compile(
    rf"(?:(?P<currency>{_LOCAL_CURRENCY}) ?)?(?P<number>\D{{0,5}}\d(?:[\d.,'’ ]*\d)?(?:e[-+]?\d+)?) ?"
    r"(?P<suffix>(?:/ ?|out of )(?:5|10|100)(?: [a-z]+)?"  # A rating.
    # A unit has digits only as a power, or after a slash: m2, l/100km.
    r"|(?:[^\W\d_]|[°%‰/$€£¥\"'(])(?:[^\W\d_]|[°$€£¥/.· ()]|(?<=/)[\d.]+(?= ?[^\W\d_])){0,17}"
    r"(?:(?<=[mts])[23])?)?"
)
# An accountant's minus, zero and no cents: $ (5), (5K), $ -, 5,-.
_ACCOUNTING = (
    (re.compile(rf"^({CURRENCY})? ?\((\D{{0,3}}\d[^()]*)\)"), r"-\1\2"),
    (re.compile(rf"^({CURRENCY}) ?-$"), r"\g<1>0"),
    (re.compile(rf"^- ?({CURRENCY})$"), r"0\1"),
    (re.compile(r"(?<=\d),[-–]{1,2}(?!\d)"), ",00"),
)
_SIDE = r"(?:(?P<credit>cr|credit|贷)|dr|db|debit|借)\.?"
_SIDED = (
    re.compile(rf"(?P<amount>.*\d\S*?(?: ?(?:{CURRENCY}))?) ?(?<![a-z])\(?{_SIDE}\)?", re.IGNORECASE),
    re.compile(rf"{_SIDE} (?P<amount>.+)", re.IGNORECASE),
)
# An end with a leading zero belongs to a code, such as 12-034.
_RANGE = re.compile(r"(?!0\d)(\D*\d[^-–—~至到]*?) ?(?:[-–—~至到]|\bto\b) ?(?!0\d)(\D*\d.*)")


def parse_quantity(text: str, unit: str, letters: str, cr: Cr) -> Reading:
    """`letters` are the ones that multiply. A number in another unit than `unit` is unreadable."""
    reading = any_quantity(text, letters, cr)
    is_foreign = Form.UNIT in reading.forms and unit_key(reading.mark) != unit_key(unit)
    return UNREADABLE if is_foreign else reading


def any_quantity(text: str, letters: str = USUAL_LETTERS, cr: Cr = "") -> Reading:
    reading = parse_number(text)
    if reading is not UNREADABLE or len(text) > LONGEST_NUMBER:
        return reading
    text = half_width(text)
    if cr in ("credit", "refund") and (sided := _SIDED[0].fullmatch(text) or _SIDED[1].fullmatch(text)):
        is_negative = bool(sided["credit"]) == (cr == "refund")
        reading = any_quantity(sided["amount"], letters)
        if is_negative and reading is not UNREADABLE:
            reading = reading._replace(usual=0 - abs(reading.usual), other=0 - abs(reading.other))
        return reading.written_as(Form.SIDE)
    for written, plain in _ACCOUNTING:
        text = written.sub(plain, text)
    limit = _BOUND.sub("", text, count=1)
    if limit != text:
        return _amount(limit, letters, cr)[0].written_as(Form.BOUND)
    reading, _ = _amount(text, letters, cr)
    if reading is UNREADABLE and (ends := _RANGE.fullmatch(text)):
        return _middle(ends[1], ends[2], letters, cr)
    return reading


def _amount(text: str, letters: str, cr: Cr) -> tuple[Reading, float]:
    """The amount, and the magnitude that went into it."""
    match = _AMOUNT.fullmatch(text)
    if match is None or (reading := parse_number(match["number"])) is UNREADABLE:
        return UNREADABLE, 1
    suffix, factor = match["suffix"] or "", 1.0
    reading = reading._replace(mark=match["currency"] or reading.mark)
    if (magnitude := MAGNITUDE.match(suffix)) and _multiplies(magnitude, letters, cr):
        factor = _WORDS[magnitude["word"].lower()] if magnitude["word"] else LETTERS[magnitude["letter"]]
        reading = _times(reading, factor).written_as(Form.MAGNITUDE)
        suffix = suffix[magnitude.end() :].strip()
    if suffix:
        is_sign = parse_number(f"1{suffix}") is not UNREADABLE  # Of a currency, or of percent.
        reading = reading._replace(mark=suffix).written_as(Form.PLAIN if is_sign else Form.UNIT)
    return reading, factor


def _multiplies(magnitude: re.Match[str], letters: str, cr: Cr) -> bool:
    if magnitude["letter"]:
        return magnitude["letter"] in letters
    return cr == "crore" or magnitude["word"].lower() != "cr"


def _times(reading: Reading, factor: float) -> Reading:
    """Rounded, so that 1.1M is exactly 1100000."""
    usual, other = (float(f"{value * factor:.15g}") for value in (reading.usual, reading.other))
    return reading._replace(usual=usual, other=other)


def _middle(first: str, last: str, letters: str, cr: Cr) -> Reading:
    (low, low_factor), (high, high_factor) = _amount(first, letters, cr), _amount(last, letters, cr)
    if low is UNREADABLE or high is UNREADABLE:
        return UNREADABLE
    if Form.UNIT in low.forms and high.mark and low.mark != high.mark:  # 5 g - 2 kg
        return UNREADABLE
    if low_factor == 1 and _rises(scaled := _times(low, high_factor), high):  # 10-20K, but not 500-1K.
        low = scaled
    if not _rises(low, high):  # Such as the season 2019-20, or the score 3-1.
        return UNREADABLE
    usual, other = (low.usual + high.usual) / 2, (low.other + high.other) / 2
    return Reading(usual, other, high.mark or low.mark, low.forms | high.forms | Form.RANGE)


def _rises(low: Reading, high: Reading) -> bool:
    return low.usual < high.usual or low.other < high.other


def unit_key(unit: str) -> str:
    """`Kg` is `kg`, `years` is `year` and 1st goes with 4th, but `mW` is not `MW`."""
    if unit in ("st", "nd", "rd"):
        return "th"
    if len(unit) <= 2:
        return unit if unit.startswith(("m", "M")) else unit.lower()
    return unit.lower().removesuffix(".").removesuffix("s")
