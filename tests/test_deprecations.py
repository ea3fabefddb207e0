"""A library's notice that it will change must fail the tests, while there is time to act on it."""

import warnings

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor

from foldwise.model_selection import GridSearchCV
from foldwise.table import read
from foldwise.table.formats import files


def read_with_a_warning(tmp_path, monkeypatch, category, stacklevel):
    def detect(*_, **__):
        warnings.warn("going away", category, stacklevel=stacklevel)
        return {"encoding": "ascii", "confidence": 1.0}

    monkeypatch.setattr(files.chardet, "detect", detect)
    (path := tmp_path / "table.csv").write_text("a,b\n1,2\n")
    read(path)


@pytest.mark.parametrize("stacklevel", [1, 2, 50])
@pytest.mark.parametrize(
    "category",
    [DeprecationWarning, PendingDeprecationWarning, FutureWarning, np.exceptions.VisibleDeprecationWarning],
)
def test_it_fails_whatever_line_it_names(tmp_path, monkeypatch, category, stacklevel):
    with pytest.raises(pytest.fail.Exception, match="going away"):
        read_with_a_warning(tmp_path, monkeypatch, type("OwnKind", (category,), {}), stacklevel)


@pytest.mark.filterwarnings("ignore")
def test_it_fails_where_a_test_ignores_all_warnings(tmp_path, monkeypatch):
    with pytest.raises(pytest.fail.Exception, match="going away"):
        read_with_a_warning(tmp_path, monkeypatch, DeprecationWarning, stacklevel=2)


class Ageing(DummyRegressor):
    def fit(self, X, y):
        if self.strategy == "median":
            warnings.warn("going away", FutureWarning, stacklevel=1)
        return super().fit(X, y)


def test_it_fails_in_a_search_which_outlives_its_candidates_errors():
    search = GridSearchCV(Ageing(), {"strategy": ["mean", "median"]}, cv=2, refit=False)
    with pytest.raises(pytest.fail.Exception, match="going away"):
        search.fit(np.zeros((8, 1)), np.arange(8.0))
