"""A document with every kind of block and chart, where all of the user's text is `name`."""

import numpy as np

from foldwise.messages import say
from foldwise.report import charts
from foldwise.report import document as doc

# Names that HTML, Plotly, Jinja, Rich, Markdown or MathJax would act on.
MARKUP = (
    "</script><b>x</b>",
    "<img src=x><!--",
    "{{7*7}} %{x} {0}",
    "[red]a[/] :smile:",
    '&amp; "$a$" *b*',
)


def sample_document(name):
    x = np.arange(1.0, 21)
    series = [charts.Series(name, x, 1 / x, low=0.9 / x, high=1.1 / x), charts.Series("b", x, 2 / x)]
    marks = [charts.Mark(name, x=5), charts.Mark(name, y=0.5), charts.Mark(name, x=2, y=1)]
    drawn = {
        "lines": charts.lines(series, name, name, marks=marks, log_x=True),
        "scatter": charts.scatter(series, name, name, diagonal=True),
        "histogram": charts.histogram(1 / x, name, name),
        "bars": charts.bars([name, "b"], [3, 1], name),
        "intervals": charts.intervals([name, "b"], [2, 3], [1, 2.5], [3, 4], name),
        "heatmap": charts.heatmap([[5, 1], [2, 7]], [name, "b"], [name, "b"], name, name),
    }
    rows = [[name, 0.5, doc.Badge(name, "good")], ["价格", 12.25, doc.Badge("b", "warn")]]
    answer = [
        doc.Headline(name),
        doc.Tiles([doc.Tile(name, 0.25, name), doc.Tile("b", name)]),
        doc.Callout(name, "warn"),
        doc.Callout(say("report.fact", label=name, value=1), "good"),
        doc.Paragraph(name),
        doc.Bullets([name, "b"]),
        doc.Tabular([name, "n", "state"], rows, marked=[0]),
    ]
    figures = [doc.Figure(kind, name, chart, caption=name) for kind, chart in drawn.items()]
    sections = [
        doc.Section(name, [doc.Heading(name), doc.Folded(name, [doc.Paragraph("folded")]), doc.Code(name)]),
        doc.Section("charts", figures),
    ]
    return doc.Document(name, name, answer, [doc.Paragraph("brief")], sections)
