import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.messages import Message, say
from foldwise.store.archive import pack, unpack
from foldwise.store.plain import from_plain, to_plain


@dataclass(frozen=True)
class Leaf:
    kind: ClassVar[str] = "leaf"
    value: float


@dataclass(frozen=True)
class Branch:
    kind: ClassVar[str] = "branch"
    children: tuple["Leaf | Branch", ...]


@dataclass(frozen=True)
class Column:
    kind: Literal["number", "text"]
    bounds: tuple[int, str] | None = None


@dataclass(frozen=True)
class Study:
    model: Leaf | Branch | None
    columns: dict[str, Column]
    classes: tuple[str | int | float | bool, ...]
    notes: tuple[Message | str, ...]
    params: Any
    blob: bytes


def through(value, hint=None, edit=lambda data: None):
    data, arrays = to_plain(value, hint)
    data = json.loads(json.dumps(data, allow_nan=False))
    edit(data)
    return from_plain(hint or type(value), data, unpack(pack(arrays)))


def test_a_study_comes_back_with_the_same_values_and_types():
    study = Study(
        Branch((Leaf(-math.inf), Branch((Leaf(math.nan),)), Branch(()))),
        {"$float": Column("number", (1, "x")), "$kind": Column("text"), "价格": Column("text")},
        ("1", 1, 1.0, True),
        (say("cli.one-of", choices=("a", "b")), "as typed"),
        {"sizes": (10, 5), "list": [1, None], "$array": "0"},
        b"\x00\xff",
    )
    assert repr(through(study)) == repr(study)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.sampled_from(["$", "$$", "$tuple", "$float", "$kind", "a", ""]), inner)
    ),
    max_leaves=8,
)


@given(json_values)
def test_any_holds_any_json_value(value):
    assert repr(through(value, Any)) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.array([[1.5, np.nan]], dtype=np.float32).T,
        np.array([], dtype=np.int16),
        np.array(3),
        np.array(["是", "no"]),
        np.array(["2024-03-01", "NaT"], dtype="datetime64[s]"),
        np.array(["a", None, 3], dtype=object),
    ],
)
def test_arrays_keep_shape_and_type(array):
    np.testing.assert_array_equal(through(array), array, strict=True)


def test_numpy_scalars_become_pythons():
    assert repr(through((np.float32(0.5), np.int64(3), np.True_), tuple[Any, ...])) == "(0.5, 3, True)"


def test_a_message_shows_after_its_template_has_gone():
    inner = say("cli.one-of", choices=(np.int64(1200), Path("b"), say("cli.number")))
    message = say("cli.bad-value", name="--k", expected=inner, command="foldwise")
    opened = through(message, edit=lambda data: data.update({"$message": "gone.for-good", "values": {}}))
    assert opened.text("en") == "--k takes one of 1,200, b, a number. See foldwise --help."
    assert through(opened).text("zh") == message.text("zh") != message.text("en")


def test_a_message_stored_before_a_language_came_shows_in_english():
    assert through(say("cli.number"), edit=lambda data: data["words"].pop("zh")).text("zh") == "a number"


def test_fields_may_be_added_with_a_default_or_dropped():
    assert from_plain(Column, {"kind": "text", "dropped": 1}, {}) == Column("text", None)


def test_a_class_stored_alone_opens_as_the_first_of_a_later_union():
    assert from_plain(Leaf | Branch, {"value": 1.0}, {}) == Leaf(1.0)


@pytest.mark.parametrize(
    ("value", "hint"),
    [(Leaf(1.0), Any), (Leaf(1.0), Branch), (Column("text"), Leaf | Column), ({1: 2}, Any), ({1}, Any)],
)
def test_what_would_not_come_back_is_not_stored(value, hint):
    with pytest.raises(TypeError, match="cannot be stored"):
        to_plain(value, hint)
