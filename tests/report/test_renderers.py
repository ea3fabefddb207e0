import math
import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from foldwise.messages import say
from foldwise.report import document as doc
from foldwise.report.render.html import to_fragment, to_html
from foldwise.report.render.markdown import to_markdown
from foldwise.report.render.terminal import to_terminal, to_text
from foldwise.report.render.wording import rounded_alike, span
from tests.report.sample import MARKUP, sample_document


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data)


def only(*blocks):
    return doc.Document("title", answer=blocks)


@pytest.mark.parametrize("name", MARKUP)
def test_markup_adds_no_element_to_a_notebook(name):
    fragment, plain = (Parsed(to_fragment(sample_document(text), "en")) for text in (name, "plain"))
    assert fragment.tags == plain.tags
    assert name in fragment.texts


def test_the_notebook_view_is_light_and_keeps_to_itself():
    fragment = to_fragment(sample_document("a"), "en")
    assert len(fragment) < 15_000
    assert not {"script", "html", "body", "link"} & set(Parsed(fragment).tags)
    sheet = re.sub(r"/\*.*?\*/", "", re.search("<style>(.*)</style>", fragment, re.S)[1])
    selectors = re.findall(r"([^{}]+)\{", re.sub(r":is\(.*\)", "", sheet))
    assert all(one.strip().startswith(".foldwise") for group in selectors for one in group.split(","))


def test_a_flag_is_kept_whole_and_the_text_around_it_escaped():
    fragment = to_fragment(only(doc.Callout("<i>请加上--group a")), "zh")
    assert '&lt;i&gt;请加上<code class="flag">--group</code> a' in fragment


def test_a_page_without_charts_leaves_plotly_out():
    assert len(to_html(only(doc.Paragraph("a")), "en")) < 30_000


@settings(max_examples=300)
@given(st.text("ab1 _*`~[]()<>|\\#&;!.+-=:价", min_size=1, max_size=8).map(str.strip).filter(bool))
@example("1. a")
@example("- - -")
@example("&amp;")
@example("![a](b)")
def test_markdown_reads_back_as_typed(name):
    blocks = doc.Paragraph(name), doc.Bullets([name]), doc.Callout(name), doc.Headline(name)
    written = to_markdown(only(*blocks, doc.Tabular([name], [[name], [name]], marked=[1])), "en")
    rendered = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(written)
    assert Parsed(rendered).texts == ["title", *[name] * 7]


def test_markdown_holds_no_tag_even_behind_a_backslash():
    assert "<" not in to_markdown(only(doc.Paragraph("<img src=x>")), "en")


def test_markdown_code_cannot_close_its_own_fence():
    tokens = MarkdownIt().parse(to_markdown(only(doc.Code("```\n# a")), "en"))
    assert [token.content for token in tokens if token.type == "fence"] == ["```\n# a\n"]


def test_markdown_replaces_charts_with_their_text_and_drops_empty_sections():
    chart = {"data": [], "layout": {}}
    sections = [
        doc.Section("drawn", [doc.Figure("a", "a", chart)]),
        doc.Section("told", [doc.Figure("b", "b", chart, instead=[doc.Paragraph("unit_price")])]),
    ]
    assert to_markdown(doc.Document("t", sections=sections), "en") == "# t\n\n## told\n\nunit_price\n"


@pytest.mark.parametrize("name", MARKUP)
def test_a_terminal_shows_markup_as_typed(name):
    assert to_text(sample_document(name), "en").count(name) == 13


def test_control_codes_never_reach_the_terminal():
    text = to_text(sample_document("a\x1b]0;title\x07\r\u202eb"), "en")
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", text)
    assert r"a\x1b]0;title\x07\r\u202eb" in text


def test_wide_characters_line_up():
    table = doc.Tabular(["列", "n"], [["价格(万元)", 1], ["size", 22], ["ｆｕｌｌ", 333]])
    lines = to_text(only(table), "zh").splitlines()[2:]
    assert len(lines) == 5
    assert len({cell_len(line) for line in lines}) == 1


def test_piped_text_is_plain_and_unwrapped(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    sentence = say("report.fact", label="word " * 60, value=1)
    text = to_text(only(doc.Callout(sentence, "warn"), doc.Bullets([sentence])), "en")
    assert text == f"title\n\n! {sentence}\n\n- {sentence}"


@pytest.mark.parametrize("width", [30, 41, 80])
def test_a_narrow_terminal_loses_nothing_and_starts_no_line_with_punctuation(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    sentence = "模型 foldwise 没有过拟合，也没有欠拟合。" * 6
    lines = to_terminal(only(doc.Callout(sentence)), "zh").splitlines()[2:]
    assert all(width - 10 <= cell_len(line) <= width for line in lines[:-1])
    assert not any(line[2] in "，。" for line in lines)
    assert "".join(line[2:] for line in lines).replace(" ", "") == sentence.replace(" ", "")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.5, 0.81234, 1.0], ["0.5000", "0.8123", "1.0000"]),
        ([25947.3, 980.26], ["25,947", "980"]),
        ([12.5, None, math.nan], ["12.50", "–", "–"]),
        ([1200, 3], ["1,200", "3"]),
        ([12345.6, 0.00123], ["12,346", "0.00123"]),
        ([0.0, 1e-9], ["0", "1e-09"]),
    ],
)
def test_numbers_of_like_size_share_their_decimals(values, expected):
    assert rounded_alike(values) == expected


def test_an_undefined_interval_is_a_dash():
    assert (span(math.nan, 1.0), span(0.8, 0.86).text("en")) == ("–", "0.8000 to 0.8600")


def test_a_huge_table_is_cut_and_says_so():
    page = to_html(only(doc.Tabular(["a"], [["长" * 5000]] * 10_000)), "en")
    assert len(page.encode()) < 300_000
    assert "9,700 more rows are not shown." in page


def test_small_round_numbers_are_not_padded():
    assert rounded_alike([0.009, 0.0125]) == ["0.0090", "0.0125"]
    assert rounded_alike([0.003168, 0.0]) == ["0.003168", "0"]
