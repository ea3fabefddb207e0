"""Generated tables whose groups are known, and clouds that have none."""

import numpy as np
import pandas as pd
from scipy.stats import special_ortho_group

SHAPES = ("round", "unequal", "stretched", "sheared", "rings")
CLOUDS = ("gaussian", "uniform", "skewed", "correlated", "skewed-correlated", "heavy-tailed", "rounded")


def _centres(rng, k, columns, apart):
    """Random centres, spread until the nearest two are `apart`."""
    tries = rng.uniform(-1, 1, (30, k, columns))
    gaps = np.linalg.norm(tries[:, :, None] - tries[:, None], axis=-1) + 99 * np.eye(k)
    nearest = gaps.min(axis=(1, 2))
    return tries[nearest.argmax()] * apart / nearest.max()


def _rings(rng, rows):
    """Two or three rings around one centre, or up to four side by side."""
    nested = rng.random() < 0.7
    k = int(rng.integers(2, 4 if nested else 5))
    labels = rng.integers(k, size=rows)
    angle = rng.uniform(0, 2 * np.pi, rows)
    radius = (1 + labels * nested) + rng.normal(0, rng.uniform(0.05, 0.12), rows)
    points = radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    return points + (0 if nested else _centres(rng, k, 2, 3.2)[labels]), labels


def _blobs(rng, rows, shape):
    k, columns = int(rng.integers(2, 11)), int(rng.choice([2, 2, 3, 5, 8, 12]))
    shares = np.geomspace(1, 8 if shape == "unequal" else 1, k)
    labels = rng.choice(k, rows, p=shares / shares.sum())
    points = rng.normal(size=(rows, columns))
    if shape == "unequal":
        points *= rng.uniform(0.5, 1.3, k)[labels, None]
    if shape == "stretched":  # Each group in a direction of its own.
        for group in range(k):
            turn = special_ortho_group.rvs(columns, random_state=rng)
            points[labels == group] = points[labels == group] * np.geomspace(1.8, 0.4, columns) @ turn
    points += _centres(rng, k, columns, rng.uniform(5, 9))[labels]
    if shape == "sheared":  # All groups in the same direction.
        points = points * np.geomspace(5, 1, columns) @ special_ortho_group.rvs(columns, random_state=rng)
    return points, labels


def _frame(points):
    return pd.DataFrame(points).add_prefix("x")


def grouped_table(seed):
    """The table, each row's true group, and its shape. Half of the tables have columns of noise."""
    rng = np.random.default_rng(seed)
    shape, rows = SHAPES[seed % len(SHAPES)], int(rng.choice([400, 600, 1000, 1500]))
    points, labels = _rings(rng, rows) if shape == "rings" else _blobs(rng, rows, shape)
    size = rows, int(rng.integers(1, 9)) * (seed // len(SHAPES) % 2)
    noise = rng.normal(size=size) if rng.random() < 0.5 else rng.uniform(-2, 2, size)
    return _frame(np.c_[points, noise * points.std()]), labels, shape


def one_cloud(seed):
    """The table and its kind."""
    rng = np.random.default_rng(seed)
    kind = CLOUDS[seed % len(CLOUDS)]
    rows, columns = int(rng.choice([60, 150, 300, 600, 1500])), int(rng.choice([1, 2, 2, 3, 5, 10, 20]))
    plain = rng.normal(size=(rows, columns))
    correlated = plain @ rng.normal(size=(columns, columns)) / np.sqrt(columns)
    points = {
        "gaussian": plain,
        "uniform": rng.uniform(size=plain.shape),
        "skewed": np.exp(plain) if rng.random() < 0.5 else rng.exponential(size=plain.shape),
        "correlated": correlated,
        "skewed-correlated": np.exp(correlated),
        "heavy-tailed": correlated / np.sqrt(rng.chisquare(3, (rows, 1)) / 3),
        "rounded": np.clip(np.rint(correlated), -2, 2),
    }[kind]
    return _frame(points), kind
