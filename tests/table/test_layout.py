"""Headers of several rows, padded lines, and labels that look like totals."""

import pandas as pd
import pytest

from foldwise.table import ColumnType, Schema, conform, doubts, read
from tests.table.saving import notes, saved, values

BODY = "".join(f"{n}.5,{n + 10},{n + 20},{n + 30},{n + 40}\n" for n in range(6))
JOINED = ["am heat", "am damp", "pm heat", "pm damp", "crop"]
HEADERS = {
    "am,,pm,,crop\nheat,damp,heat,damp,": JOINED,
    "am,,pm,,\nheat,damp,heat,damp,crop": JOINED,
    "am,am,pm,pm,crop\nheat,damp,heat,damp,kg": JOINED,
    "Harvest\nam,,pm,,crop\nheat,damp,heat,damp,crop\nC,%,C,%,kg": JOINED,
    "id,sales,,cost,\n,2023,2024,2023,2024": ["id", "sales 2023", "sales 2024", "cost 2023", "cost 2024"],
    ",2023,,2024,\nid,in,out,in,out": ["id", "2023 in", "2023 out", "2024 in", "2024 out"],
    "N,,,S,\nam,,pm,am,\nlo,hi,lo,lo,hi": ["N am lo", "N am hi", "N pm lo", "S am lo", "S am hi"],
    "size,,,,crop\na,b,c,d,": ["a", "b", "c", "d", "crop"],
    "Harvest\na,a,b,c,d": ["a", "a.1", "b", "c", "d"],
    "a,a,b,c,d\nC,F,mm,kg,t": ["a", "a.1", "b", "c", "d"],
    "a,a,b,c,d\nLow,High,2024 rain in all,,Crop": ["a", "a.1", "b", "c", "d"],
    "By,Ann\n,a,b,c,d": ["Unnamed: 0", "a", "b", "c", "d"],
}


@pytest.mark.parametrize("header", HEADERS)
def test_rows_of_a_header_are_joined_where_one_is_not_enough(tmp_path, header):
    table = read(path := saved(tmp_path, f"{header}\n{BODY}"))
    assert list(table.frame) == HEADERS[header]
    assert table.frame.iloc[0].tolist() == [0.5, 10, 20, 30, 40]
    pd.testing.assert_frame_equal(conform(path, table.schema).frame, table.frame)


def test_the_gap_that_pandas_leaves_under_a_joined_header_is_no_row(tmp_path):
    frame = pd.DataFrame([[1, 2], [3, 4]], columns=pd.MultiIndex.from_product([["am", "pm"], ["heat"]]))
    frame.to_excel(path := tmp_path / "t.xlsx")
    assert values(conform(path, read(frame).schema), "pm heat") == [2, 4]


def test_a_row_of_labels_under_repeated_names_is_data(tmp_path):
    table = read(saved(tmp_path, "a,a,b,b\nx,y,x,y\ny,y,x,x\nx,x,y,y\n"))
    assert table.frame.shape == (3, 4)


@pytest.mark.parametrize(
    "new", ["pm,,am,\nheat,damp,heat,damp\n3,4,1,2", "pm damp,pm heat,am damp,am heat\n4,3,2,1"]
)
def test_new_rows_are_matched_by_their_joined_names(tmp_path, new):
    table = read(saved(tmp_path, f"am,,pm,,crop\nheat,damp,heat,damp,\n{BODY}"))
    assert "Rows 1 to 2" in notes(table)["joined-header"]
    schema = table.schema.select(JOINED[:4], target="crop")
    assert conform(saved(tmp_path, new), schema).frame.to_numpy().tolist() == [[1, 2, 3, 4]]


def test_a_format_1_model_finds_the_names_that_it_was_given(tmp_path):
    names = ("am", "Unnamed: 1", "pm", "Unnamed: 3")
    schema = Schema(tuple(ColumnType(name, "number") for name in names), (*names, "crop"))
    new = saved(tmp_path, "am,,pm,\nheat,damp,heat,damp\n1,2,3,4\n5,6,7,8\n")
    assert conform(new, schema).frame.to_numpy().tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]


@pytest.mark.parametrize(
    "content",
    [
        "n;x;z,,,\n1;3,5;1,5;;\n2;2,0;2,5;;\n",
        "n;x;z,,\n1;3,5;1,5\n2;2;3,,\n",
        "n,x,z;;\n1,3.5,a;b;c\n2,2,d;;\n",
        "n\tx\tz,,\n1\t3.5\t1,,\n2\t2\t2,,\n",
        "Sales, 2024;;\nn;x;z\n1;3,5;1,5\n2;2,0;2,5\n",
    ],
)
def test_lines_padded_with_another_separator(tmp_path, content):
    table = read(saved(tmp_path, content))
    assert (list(table.frame), values(table)) == (["n", "x", "z"], [3.5, 2])


@pytest.mark.parametrize("last", ["Total,2.7,1", "TOTAL,3,2", "All,3,2", "\nTotal,,"])
def test_a_label_known_from_training_is_a_row(tmp_path, last):
    new = saved(tmp_path, f"brand,x,z\nShell,1,1\nBP,2,1\n{last}\n")
    for brands, rows in ((["Shell", "Total", "All"], 3), (["Shell", "BP", "Esso"], 2)):
        schema = read(pd.DataFrame({"brand": brands, "x": [1, 2, 3], "z": [1, 2, 3]})).schema
        assert len(conform(new, schema).frame) == rows


@pytest.mark.parametrize(("first", "is_doubted"), [(7, True), (8, False)])
def test_subtotals_are_doubted_where_they_add_up(tmp_path, first, is_doubted):
    table = read(saved(tmp_path, f"area,x\nN,3\nN,4\nN Total,{first}\nS,1\nS,5\nS Total,6\nW,2\n"))
    assert len(table.frame) == 7
    assert ["(row 4, 7)" in doubt.text("en") for doubt in doubts(table.notes)] == [True] * is_doubted


@pytest.mark.parametrize(
    "content", ['"a,b,c"\n"1,2.5,""x, y"""\n"3,4.5,z"\n', '"a;b;c",\n"1;2,5;""x, y""",\n3;4,5;z,\n']
)
def test_lines_that_were_saved_as_one_cell_each(tmp_path, content):
    table = read(saved(tmp_path, content))
    assert table.frame.to_dict("list") == {"a": [1, 3], "b": [2.5, 4.5], "c": ["x, y", "z"]}


def test_one_quoted_column_stays_one(tmp_path):
    table = read(saved(tmp_path, '"Surname, name"\n"Holt, Ann"\n"Ashby, Bo"\n'))
    assert list(table.frame) == ["Surname, name"]


def test_several_rows_may_describe_the_columns(tmp_path):
    table = read(path := saved(tmp_path, f"a,b,c,d,e\nHeat,Damp,Wind,Rain,Crop\nC,%,kn,mm,kg\n{BODY}"))
    assert len(table.frame) == len(conform(path, table.schema).frame) == 6


@pytest.mark.parametrize(("layout", "row"), [("{total}{body}", 2), ("{body}{total}", 8)])
def test_a_row_that_sums_the_others_is_doubted_under_any_label(tmp_path, layout, row):
    body = "".join(f"shop {n},{n},{10 * n}\n" for n in range(1, 7))
    table = read(saved(tmp_path, "shop,a,b\n" + layout.format(body=body, total="Итого,21,210\n")))
    assert f"(row {row})" in notes(table)["subtotals"]
    assert not doubts(read(saved(tmp_path, "shop,a,b\n" + layout.format(body=body, total="Z,21,9\n"))).notes)


@pytest.mark.parametrize("names", ["id,Q1,Q2,Q2,overall", "id,Q1,Q1,Q1,overall", "id,Q1,Q2,Q3,overall"])
@pytest.mark.parametrize(
    "described",
    [
        "Number,How quick?,Rate us,Rate us,How happy?\n{a},{b},{c},{d},{e}",
        "Number,How quick?,Rate the app,Rate the site,How happy?",
        "Number,1. How quick?,2. Rate the app,3. Rate the site,4. How happy?\n{a},{b},{c},{d},{e}",
    ],
)
def test_a_surveys_first_row_names_its_columns(tmp_path, names, described):
    table = read(path := saved(tmp_path, f"{names}\n{described}\n{BODY * 3}"))
    expected = pd.read_csv(path, skiprows=range(1, described.count("\n") + 2))
    if names.count("Q1") < 3:
        assert list(table.frame) == list(expected)
    assert values(table, "overall") == expected["overall"].tolist()
    pd.testing.assert_frame_equal(conform(path, table.schema).frame, table.frame)


@pytest.mark.parametrize("layout", ["{}\n\n{}\n{}", "{}\n{}\n,,,,\n{}", "{}\n\n{}\n\n{}\n"])
@pytest.mark.parametrize("first_question", ["id", "Number"])
def test_empty_rows_among_a_surveys_descriptions_change_no_cell(tmp_path, layout, first_question):
    names, questions = "id,Q1,Q2,Q2,overall", f"{first_question},How quick?,Rate us,Rate us,How happy?"
    clean = read(saved(tmp_path, f"{names}\n{BODY * 3}"))
    path = saved(tmp_path, layout.format(names, questions, "{a},{b},{c},{d},{e}") + f"\n{BODY * 3}")
    pd.testing.assert_frame_equal(read(path).frame, clean.frame)
    pd.testing.assert_frame_equal(conform(path, clean.schema).frame, clean.frame)


def test_a_title_that_commas_cut_to_the_tables_width_is_doubted(tmp_path):
    table = read(saved(tmp_path, f"Sales, by town, north, south, final\n\na,b,c,d,e\n{BODY * 3}"))
    assert [doubt.code for doubt in doubts(table.notes)] == ["table.maybe-names"]


def test_questions_over_answers_in_words_are_no_row(tmp_path):
    body = "Agree,Yes,No,Ann\nDisagree,No,No,Bo\nAgree,No,Yes,Cy\n" * 5
    table = read(saved(tmp_path, f"Q1,Q2,Q2,by\nWas it quick?,Come again?,Pay more?,Who\n{body}"))
    assert (list(table.frame), len(table.frame)) == (["Q1", "Q2", "Q2.1", "by"], 15)


def above_remarks(first_cells):
    return "key,x,z\n" + "".join(f"{cell},{n}.5,{n * n}\n" for n, cell in enumerate(first_cells))


TOWNS = ["Bern", "New York", "Oslo", "Lima", "Pune", "Graz", "Cork", "Nice"]


@pytest.mark.parametrize("first_cells", [range(1992, 2000), TOWNS], ids=["years", "towns"])
@pytest.mark.parametrize(
    "remarks",
    [
        "… not available,,\nPrices were rebased in 2001.,,\n1) Boundaries changed,,",
        "Quelle: Destatis\nStand Mai",
        "Источник: Росстат",
        "以上数据均为初步统计结果",
        "※速報値",
        "¹ révisé",
        "1 Provisional",
        "(a) Estimated",
        "p = provisional",
        "Figures are rounded to whole numbers",
        "Prices were rebased in 2001, and again later.",
        "Fuente:,INE,\n*,estimado,",
        ",Provisional,",
    ],
)
def test_remarks_are_known_by_their_shape(tmp_path, first_cells, remarks):
    clean = read(saved(tmp_path, above_remarks(first_cells)))
    path = saved(tmp_path, above_remarks(first_cells) + remarks + "\n")
    pd.testing.assert_frame_equal(read(path).frame, clean.frame)
    pd.testing.assert_frame_equal(conform(path, clean.schema).frame, clean.frame)


@pytest.mark.parametrize(
    ("first_cells", "last"),
    [
        (TOWNS, "Rio de Janeiro,,"),
        (TOWNS, "St. Gallen,,"),
        (TOWNS, "Acme Inc.,,"),
        (TOWNS, "Oslo,closed,closed"),
        (TOWNS, "Santa Cruz de la Sierra,3,"),
        (TOWNS, "Santa Cruz de la Sierra,NA,NA"),
        (range(8), "<5,,"),
        (range(8), "9,,"),
        ([f"Part {n}: the return" for n in range(8)], "Part 9: the end,,"),
    ],
)
def test_a_last_row_that_is_like_the_others_stays(tmp_path, first_cells, last):
    table = read(saved(tmp_path, above_remarks(first_cells) + last + "\n* estimated\n"))
    assert len(table.frame) == 9
