import shlex

import pytest

from foldwise.messages import shell

WORDS = {
    r"C:\data\销售.csv": r"C:\data\销售.csv",
    "--no-header": "--no-header",
    "-999": "-999",
    "-9.5": '"-9.5"',
    r"C:\my data\t.csv": r'"C:\my data\t.csv"',
    "fn=5,fp=1": '"fn=5,fp=1"',
    "R&D": '"R&D"',
    "owner's": '"owner\'s"',
    "": '""',
    "owner's $price": "'owner''s $price'",
    "“新”价": "'“新”价'",
}


@pytest.mark.parametrize(("word", "typed"), WORDS.items())
def test_a_word_on_windows(monkeypatch, word, typed):
    monkeypatch.setattr(shell, "IS_WINDOWS", True)
    assert shell.quote(word) == typed


def test_elsewhere_the_shell_reads_the_words_back(monkeypatch):
    monkeypatch.setattr(shell, "IS_WINDOWS", False)
    assert shlex.split(shell.command_line(WORDS)) == list(WORDS)
