import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from foldwise.models.encoders import terms
from foldwise.models.encoders.terms import fit_terms
from foldwise.program import terms as program_terms
from foldwise.program.terms import terms_of

ENGLISH = ["The cat sat on the mat.", "A cat, a dog", "the DOG sat", "dog eat dog", "nothing shared"]
CHINESE = ["股票市场上涨", "股票下跌", "足球比赛", "市场比赛比赛"]


@pytest.mark.parametrize(
    ("texts", "settings"),
    [(ENGLISH, {"token_pattern": r"\w+"}), (CHINESE, {"analyzer": "char", "ngram_range": (1, 2)})],
)
@pytest.mark.parametrize("characters_at_once", [2, 100])
def test_weights_equal_scikit_learns(texts, settings, characters_at_once, monkeypatch):
    monkeypatch.setattr(program_terms, "CHARACTERS_AT_ONCE", characters_at_once)
    peer = TfidfVectorizer(min_df=2, sublinear_tf=True, **settings)
    expected = peer.fit_transform(texts).toarray()
    weights, matrix = fit_terms(texts, most_terms=100)
    assert weights.terms == tuple(peer.get_feature_names_out())
    np.testing.assert_allclose(matrix.toarray(), expected)
    np.testing.assert_array_equal(weights.transform(texts).toarray(), matrix.toarray())


def test_mixed_scripts_and_full_width_letters():
    assert sorted(terms_of("新ＩＰｈｏｎｅ发布，好")) == sorted(["新", "iphone", "发", "布", "发布", "好"])


def test_the_commonest_accepted_terms_are_kept():
    assert fit_terms(ENGLISH, most_terms=1)[0].terms == ("dog",)
    assert fit_terms(ENGLISH, most_terms=2, keep=lambda term: term != "dog")[0].terms == ("cat", "sat")


def test_missing_empty_and_unknown_texts_are_zero_rows():
    weights, _ = fit_terms(ENGLISH, most_terms=100)
    matrix = weights.transform(pd.Series([None, "", "zebra", "cat", None], dtype="str"))
    np.testing.assert_array_equal(matrix.toarray().sum(axis=1), [0, 0, 0, 1, 0])


@pytest.mark.parametrize("texts", [[], [None, ""], ["one", "two"]])
def test_no_usable_term_gives_no_columns(texts):
    weights, matrix = fit_terms(texts, most_terms=10)
    assert matrix.shape == (len(texts), 0)
    assert weights.transform(["one"]).shape == (1, 0)


def test_counted_texts_get_the_weights_of_plain_ones():
    texts = pd.Series(
        ["red fox, red hen", None, "the fox 狐狸", "狐狸 and hen", "only here", "the hen"], dtype=object
    )
    ready = terms.counted(texts)
    (plain, plain_matrix), (quick, quick_matrix) = (
        fit_terms(one[:5], most_terms=9) for one in (texts, ready)
    )
    assert quick.terms == plain.terms
    assert "the" not in quick.terms  # Its second use is outside the training rows.
    np.testing.assert_allclose(quick_matrix.toarray(), plain_matrix.toarray())
    np.testing.assert_allclose(quick.transform(ready[::-1]).toarray(), plain.transform(texts[::-1]).toarray())
