"""Suffixes with two meanings: CR, m, M, L, K and B."""

import pandas as pd
import pytest

from foldwise.table import ColumnType, Schema, conform, doubts, read
from tests.table.saving import notes, values

AMOUNTS = [20.25 + 3 * n for n in range(30)]


def frame(cells):
    return pd.DataFrame({"x": cells})


@pytest.mark.parametrize(
    ("first", "second", "factors", "is_doubted"),
    [
        ("{} CR", "{} DR", (1, -1), False),
        ("{}cr", "{}dr", (1, -1), False),
        ("₹{} Cr.", "₹{} Dr.", (1, -1), False),
        ("Cr {}", "Dr {}", (1, -1), False),
        ("{} (Cr)", "{} (Dr)", (1, -1), False),
        ("{} EUR CR", "{} EUR DB", (1, -1), False),
        ("{} credit", "{} debit", (1, -1), False),
        ("{}贷", "{}借", (1, -1), False),
        ("{} CR", "-{} DR", (1, -1), False),
        ("{}K CR", "{} DR", (1e3, -1), False),
        ("{}", "{} DR", (1, -1), False),
        ("{}", "{}-", (1, -1), False),
        ("{}", "{} CR", (1, -1), True),
        ("{} CR", "{} CR", (1, 1), True),
        ("{}e6", "{} Cr", (1e6, 1e7), True),
        ("{} Lac", "{} Cr", (1e5, 1e7), False),
        ("{} L", "{} Cr", (1e5, 1e7), False),
        ("{} crore", "{} crore", (1e7, 1e7), False),
        ("₹{}L", "₹{}L", (1e5, 1e5), False),
        ("{}K", "{}L", (1e3, 1e5), False),
        ("{} L", "{} L", (1, 1), False),
        ("{}e4", "{}L", (1e4, 1e5), True),
        ("{}m", "{}bn", (1e6, 1e9), False),
        ("{}e5", "{}m", (1e5, 1e6), True),
        ("{}", "{}m", (1, 1), True),
        ("{}M", "{}M", (1e6, 1e6), True),
        ("{}e8", "{}B", (1e8, 1e9), True),
        ("{}e2", "{} K", (1e2, 1e3), True),
        ("{}", "{}k", (1, 1e3), False),
        ("{} dB", "{} dB", (1, 1), False),
    ],
)
def test_the_column_settles_a_suffix_or_it_is_doubted(first, second, factors, is_doubted):
    cells = [form.format(amount) for amount in AMOUNTS for form in (first, second)]
    expected = [factor * amount for amount in AMOUNTS for factor in factors]
    table = read(frame(cells))
    assert values(table) == expected
    assert [doubt.code for doubt in doubts(table.notes)] == ["table.guessed-suffix"] * is_doubted
    for row in (0, 1):
        assert values(conform(frame([cells[row]]), table.schema)) == [expected[row]]


def test_one_refund_among_many_payments_is_found_and_shown():
    cells = [f"{n}.50" for n in range(3000)]
    cells[1234] = "1,117.25 CR"
    table = read(frame(cells))
    assert values(table)[1234] == -1117.25
    assert "1,117.25 CR → -1117.25" in notes(table)["guessed-suffix"]


def test_numbered_codes_are_no_credits():
    cells = [f"CR {1000 + n}" for n in range(30)]
    assert values(read(frame(cells))) == cells


def test_cr_in_new_rows_is_unread_if_training_gave_it_no_meaning():
    assert values(conform(frame(["5", "6", "7 CR"]), read(frame(AMOUNTS)).schema)) == [5, 6, None]


def test_a_model_that_learned_cr_as_crore_goes_on_so():
    stored = ColumnType("x", "number", notation="quantity", unit="DR", magnitudes="kKMB")
    schema = Schema((stored,), revision=2)
    assert values(conform(frame(["2 CR", "3 DR"]), schema)) == [2e7, 3]


@pytest.mark.parametrize(
    ("forms", "shown"),
    [(("{}Y", "{}M"), "30M → 1800"), (("{} S", "{} H"), "30 H → 108000"), (("{}H 5M", "{}M"), None)],
)
def test_a_lone_capital_that_was_read_as_a_time_is_doubted(forms, shown):
    table = read(frame([form.format(number) for number in range(1, 31) for form in forms]))
    assert [doubt.values["examples"][0] for doubt in doubts(table.notes)] == [shown] * bool(shown)
