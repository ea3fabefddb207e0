"""Small tables with a known truth."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge

# One quick candidate, for tests that are not about the search.
RIDGE = {"ridge": (Ridge(), {})}
LOGISTIC = {"logistic": (LogisticRegression(), {})}


def noise(rows, columns=3, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def linear(rows=120, seed=0):
    """y = 3·x0 − 2·x1 + noise of deviation 1."""
    frame = noise(rows, seed=seed)
    return frame.assign(y=3 * frame.x0 - 2 * frame.x1 + np.random.default_rng(seed + 1000).normal(size=rows))


def classes(rows=120, seed=0, labels=("no", "yes"), share=0.4):
    """That share of the rows, those with the highest linear y, get the second label."""
    frame = linear(rows, seed)
    return frame.assign(y=np.where(frame.y > frame.y.quantile(1 - share), labels[1], labels[0]))


def mixed(rows=120, seed=0):
    """A column of each kind, with missing cells; each bears on y."""
    random = np.random.default_rng(seed)
    size, shop = random.normal(size=rows), random.integers(14, size=rows)
    colour, day = random.choice(["red", "green", "蓝"], rows), random.integers(700, size=rows)
    is_happy = random.random(rows) < 0.5
    fillers = random.choice(["parcel", "order", "box", "delivery", "item", "service", "visit"], (rows, 4))
    review = [
        f"the {a} and the {b} were {'really lovely' if happy else 'quite awful'} after my {c} {d}"
        for happy, (a, b, c, d) in zip(is_happy, fillers, strict=True)
    ]
    y = 2 * size + 2 * (colour == "red") + shop / 5 + day / 300 + 4 * is_happy + random.normal(size=rows) / 3
    return pd.DataFrame(
        {
            "size": np.where(random.random(rows) < 0.05, np.nan, size),
            "colour": colour,
            "shop": [f"shop {chr(97 + number)}" for number in shop],
            "day": pd.Timestamp("2022-01-01") + pd.to_timedelta(day, unit="D"),
            "review": review,
            "y": y,
        }
    )


def check(result, code):
    return next(found for found in result["checks"] if found["code"] == code)


def note_codes(result):
    return [note["code"] for note in result["notes"]]
