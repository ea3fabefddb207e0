"""LeastSquares on NIST's reference data, against a column-scaled QR, and on two textbooks' examples.

python -m benchmarks.least_squares
"""

import json

import numpy as np
import pandas as pd
from scipy import linalg
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from benchmarks.measure import DATA, verdict
from foldwise import LeastSquares
from foldwise.model_selection import GridSearchCV, LeaveOneOut


def digits(found, certified):
    errors = np.abs(found - certified) / np.abs(certified)
    return float(np.clip(-np.log10(max(errors.max(), 1e-15)), 0, 15))


def scaled_qr(X, y):
    design = np.column_stack([np.ones(len(X)), X])
    lengths = np.linalg.norm(design, axis=0)
    q, r = np.linalg.qr(design / lengths)
    return linalg.solve_triangular(r, q.T @ y) / lengths


def coefficients(model):
    return np.append(model.intercept_, model.coef_)


def nist():
    for name, facts in json.loads((DATA / "nist" / "certified.json").read_text()).items():
        frame = pd.read_csv(DATA / "nist" / f"{name}.csv", dtype=str).astype(float)
        certified, y = np.array(facts["coefficients"], dtype=float), frame.pop("y").to_numpy()
        X = frame.to_numpy() ** np.arange(1, len(certified)) if frame.shape[1] == 1 else frame.to_numpy()
        ours, usual = (
            digits(coefficients(m.fit(X, y)), certified) for m in (LeastSquares(), LinearRegression())
        )
        peer = digits(scaled_qr(X, y), certified)
        detail = f"scaled QR {peer:.1f}, LinearRegression {usual:.1f}"
        verdict(f"{name}, correct digits", round(ours, 1), at_least=round(peer - 1, 1), detail=detail)


def textbooks():
    expected = json.loads((DATA / "textbook" / "expected.json").read_text())
    facts = expected["prostate"]
    frame = pd.read_csv(DATA / "textbook" / facts["file"], sep="\t")
    X, y, train = frame[facts["features"]], frame[facts["target"]], frame["train"] == 1
    error = np.mean((LeastSquares().fit(X[train], y[train]).predict(X[~train]) - y[~train]) ** 2)
    verdict("prostate, miss in test MSE", abs(error - facts["test_mse"]), at_most=5e-7, detail=f"{error:.6f}")
    facts = expected["auto"]
    frame = pd.read_csv(DATA / "textbook" / facts["file"])
    search = GridSearchCV(
        make_pipeline(PolynomialFeatures(), LeastSquares()),
        {"polynomialfeatures__degree": [int(degree) for degree in facts["loo_mse"]]},
        cv=LeaveOneOut(),
        scoring="neg_mean_squared_error",
    ).fit(frame[[facts["feature"]]], frame[facts["target"]])
    miss = np.abs(search.cv_results_["mean_test_score"] + list(facts["loo_mse"].values())).max()
    verdict("auto, miss in leave-one-out MSE", miss, at_most=5e-6, detail=str(search.best_params_))
    print(search.plan_)


if __name__ == "__main__":
    nist()
    textbooks()
