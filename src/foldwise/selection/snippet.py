"""The chosen model as plain scikit-learn code, for the report.

It has the same steps and settings. Its predictions are close to the model's, not equal: scikit-learn
draws other random folds and centres, and treats rare levels and the ends of splines a little differently.
"""

import re
from textwrap import indent
from typing import Any

from foldwise.models.columns import DATE_PARTS, MOST_INDICATORS, Levels, Numbers
from foldwise.models.compat import logistic_setting
from foldwise.models.learners import LOGISTIC_SETTINGS
from foldwise.models.model import FittedMember, Model
from foldwise.models.splines import SPLINE_DEGREE, SPLINE_KNOTS, Splines
from foldwise.models.target_scores import PARTS, SMOOTHING, LevelScores
from foldwise.models.views import BOUND, Kernel

HOMES = {
    "foldwise": "DescentClassifier DescentRegressor read_table",
    "lightgbm": "LGBMClassifier LGBMRegressor",
    "sklearn.base": "BaseEstimator TransformerMixin",
    "sklearn.compose": "TransformedTargetRegressor make_column_selector make_column_transformer",
    "sklearn.dummy": "DummyClassifier DummyRegressor",
    "sklearn.ensemble": "ExtraTreesClassifier ExtraTreesRegressor VotingClassifier VotingRegressor",
    "sklearn.feature_extraction.text": "TfidfVectorizer",
    "sklearn.feature_selection": "SelectKBest f_classif f_regression",
    "sklearn.impute": "MissingIndicator SimpleImputer",
    "sklearn.kernel_approximation": "Nystroem",
    "sklearn.linear_model": "Lasso LogisticRegression Ridge RidgeClassifier",
    "sklearn.model_selection": "FixedThresholdClassifier KFold cross_val_predict",
    "sklearn.neighbors": "KNeighborsClassifier KNeighborsRegressor",
    "sklearn.pipeline": "make_pipeline make_union",
    "sklearn.preprocessing": "FunctionTransformer OneHotEncoder SplineTransformer StandardScaler "
    "TargetEncoder",
}

DATE_HELPER = """def date_parts(dates):
    parts = []
    for _, date in dates.items():
        parts += [(date - pd.Timestamp(0)).dt.days, date.dt.month, date.dt.day_of_week, date.dt.hour]
    return np.column_stack(parts)
"""

TEXT_HELPER = r"""def terms(text):
    pairs = re.findall(r"(?=([\u4e00-\u9fff]{{2}}))", text)
    return re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text.lower()) + pairs


class TextScores(TransformerMixin, BaseEstimator):
    def fit(self, texts, y):
        weights = TfidfVectorizer(analyzer=terms, min_df=2, sublinear_tf=True)
        self.ridge_ = make_pipeline(weights, {ridge}()).fit(texts.fillna(""), y)
        return self

    def fit_transform(self, texts, y):
        ridge, folds = self.fit(texts, y).ridge_, KFold(5, shuffle=True, random_state=0)
        return cross_val_predict(ridge, texts.fillna(""), y, cv=folds, method="{method}").reshape(len(y), -1)

    def transform(self, texts):
        return self.ridge_.{method}(texts.fillna("")).reshape(len(texts), -1)
"""
LONGEST_CALL = 76


def call(name: str, *arguments: str, **settings: Any) -> str:
    """`arguments` are code already; `settings` are values."""
    items = [*arguments, *(f"{key}={_literal(value)}" for key, value in settings.items())]
    return _listed(f"{name}(", items, ")")


def scikit_learn_code(model: Model, reading: str, target: str, unused: list[str]) -> str:
    """`reading` is the expression that gives the typed table."""
    kinds = {column.kind for column in model.schema.columns}
    helpers = [DATE_HELPER] if "date" in kinds else []
    if "text" in kinds:
        ridge, method = ("RidgeClassifier", "decision_function") if model.classes else ("Ridge", "predict")
        helpers.append(TEXT_HELPER.format(ridge=ridge, method=method))
    labels = f".astype({type(model.classes[0]).__name__})" if model.classes else ".astype(float)"
    if model.classes and isinstance(model.classes[0], bool):
        labels = '.astype(str).str.lower() == "true"'
    body = "\n\n".join(helpers) + "\n\n" * bool(helpers)
    body += f"table = {reading}.dropna(subset=[{target!r}])\n"
    body += f"X, y = table.drop(columns={[target, *unused]!r}), table[{target!r}]{labels}\n\n"
    body += f"{_assembly(model)}\nmodel.fit(X, y)\n"
    return "\n".join(_imports(body, model)) + "\n\n" + "\n" * bool(helpers) + body


def _assembly(model: Model) -> str:
    members = [_member(model, member) for member in model.members]
    lines = []
    if model.members[0].learner.takes_frame:
        lines.append(f"model = {members[0]}")
    else:
        lines.append(f"encode = {_listed('make_column_transformer(', _encoders(model), ')')}")
        if len(members) > 1:
            named = [
                _listed("(", [f"'{m.learner.method}{i}'", code], ")")
                for i, (m, code) in enumerate(zip(model.members, members, strict=True), 1)
            ]
            lines.append(f"members = {_listed('[', named, ']')}")
            weights = [round(member.weight, 4) for member in model.members]
            soft = {"voting": "soft"} if model.classes else {}
            members = [call(f"Voting{_role(model)}", "members", weights=weights, **soft)]
        lines.append(f"model = {call('make_pipeline', 'encode', members[0])}")
    decision = model.decision
    if decision.positive is not None and decision.threshold not in (None, 0.5):
        cut = {"threshold": decision.threshold, "pos_label": model.classes[decision.positive]}
        lines.append(f"model = {call('FixedThresholdClassifier', 'model', **cut)}")
    return "\n".join(lines)


def _encoders(model: Model) -> list[str]:
    named = {
        kind: [c.name for c in model.schema.columns if c.kind == kind]
        for kind in ("number", "date", "category", "text")
    }
    scaled = "SimpleImputer(keep_empty_features=True), StandardScaler()"
    numbers = named["number"] and "make_column_selector(dtype_include='number')"
    flagged = next(part.flagged for part in model.encoder.parts if isinstance(part, Numbers))
    is_date = flagged >= len(named["number"])
    gaps = call("MissingIndicator", error_on_new=False)
    indicators = call(
        "OneHotEncoder",
        drop="if_binary",
        handle_unknown="ignore",
        max_categories=MOST_INDICATORS,
        sparse_output=False,
    )
    target_type = "auto" if model.classes else "continuous"
    folds = call("KFold", str(PARTS), shuffle=True, random_state=0)
    means = call("TargetEncoder", f"cv={folds}", smooth=SMOOTHING, target_type=target_type)
    scored = [part.column for part in model.encoder.parts if isinstance(part, LevelScores)]
    encoders = [
        (f"make_pipeline({scaled})", numbers),
        (call("make_pipeline", "FunctionTransformer(date_parts)", scaled), named["date"]),
        (call("make_pipeline", means, "StandardScaler()"), scored),
        *(("make_pipeline(TextScores(), StandardScaler())", repr(name)) for name in named["text"]),
        (gaps, not is_date.all() and numbers),
        (call("make_pipeline", "FunctionTransformer(date_parts)", gaps), is_date.any() and named["date"]),
        (indicators, named["category"]),
    ]
    return [_listed("(", [encoder, str(columns)], ")") for encoder, columns in encoders if columns]


def _curved_places(model: Model, splines: Splines) -> list[int]:
    """Where `_encoders` puts the columns that have splines. No 0/1 column has any, and those come last."""
    places: list[int] = []
    filled = 0
    for part in model.encoder.parts:
        width = len(part.origins())
        if isinstance(part, Numbers):
            places += [*part.varying.tolist(), *[-1] * len(part.flagged)]
            filled = len(part.numbers) + len(DATE_PARTS) * len(part.dates)
        elif isinstance(part, Levels):
            places += [-1] * width
        else:
            places += range(filled, filled + width)
            filled += width
    return [places[column] for column in splines.expanded]


def _member(model: Model, member: FittedMember) -> str:
    learner, steps = member.learner, []
    if member.view.columns is not None:
        steps.append(call("SelectKBest", "f_classif" if model.classes else "f_regression", k=learner.keep))
    if isinstance(curves := member.view.expansion, Splines) and len(curves.expanded):
        splines = call("SplineTransformer", n_knots=SPLINE_KNOTS, degree=SPLINE_DEGREE, knots="quantile")
        if member.view.columns is None:  # After a selection, the columns' places are not known.
            curved = _listed("(", [splines, str(_curved_places(model, curves))], ")")
            splines = call("make_column_transformer", curved)
        steps.append(call("make_union", "FunctionTransformer()", splines))
    if learner.shape in ("bounded", "kernel"):
        steps.append(f"FunctionTransformer(np.clip, kw_args={{'a_min': {-BOUND}, 'a_max': {BOUND}}})")
    if isinstance(kernel := member.view.expansion, Kernel):
        centres = len(kernel.centres)
        steps.append(
            call("Nystroem", gamma=float(f"{kernel.gamma:.4g}"), n_components=centres, random_state=0)
        )
    steps.append(_estimator(model, member))
    return steps[0] if len(steps) == 1 else call("make_pipeline", *steps)


def _estimator(model: Model, member: FittedMember) -> str:
    learner, role = member.learner, _role(model)
    settings = learner.settings
    if learner.is_constant:
        return call(f"Dummy{role}", strategy="prior" if model.classes else learner.method)
    built = learner.estimator(len(model.classes), model.seed)
    match learner.method:
        case "own":
            return built.__repr__(N_CHAR_MAX=10**6) if hasattr(built, "_repr_html_") else repr(built)
        case "lasso" | "descent" if not model.classes:  # Their penalty is for a target of deviation 1.
            name = "Lasso" if learner.method == "lasso" else "DescentRegressor"
            regressor = call(name, **settings, max_iter=built.max_iter)
            return call("TransformedTargetRegressor", regressor, "transformer=StandardScaler()")
        case "logistic":  # The installed version's own spelling of the penalty.
            return call("LogisticRegression", **logistic_setting(settings["alpha"]), **LOGISTIC_SETTINGS)
        case "forest":
            settings = settings | {"random_state": model.seed}
        case "boosting":
            settings = settings | {"random_state": model.seed, "verbose": -1}
    return call(type(built).__name__, **settings)


def _role(model: Model) -> str:
    return "Classifier" if model.classes else "Regressor"


def _listed(opening: str, items: list[str], closing: str) -> str:
    """On one line where that is short, and else an item a line."""
    line = opening + ", ".join(items) + closing
    if len(line) <= LONGEST_CALL and "\n" not in line:
        return line
    return opening + "".join(f"\n{indent(item, '    ')}," for item in items) + f"\n{closing}"


def _literal(value: Any) -> str:
    return "np.inf" if isinstance(value, float) and value == float("inf") else repr(value)


def _imports(body: str, model: Model) -> list[str]:
    words = set(re.findall(r"\w+", body))
    homes = {module: set(names.split()) & words for module, names in HOMES.items()}
    if model.supplied is not None:
        estimator = model.supplied.estimator
        for part in (estimator, *estimator.get_params().values()):
            named = part if callable(part) and hasattr(part, "__name__") else type(part)
            if named.__module__ != "builtins" and named.__name__ in words:
                homes.setdefault(named.__module__.split("._")[0], set()).add(named.__name__)
    lines = ["import re"] * ("re.findall(" in body) + [
        f"import {module} as {short}"
        for module, short in (("numpy", "np"), ("pandas", "pd"))
        if short in words
    ]
    return lines + [
        f"from {m} import {', '.join(sorted(names))}" for m, names in sorted(homes.items()) if names
    ]
