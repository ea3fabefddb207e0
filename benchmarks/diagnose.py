"""`diagnose` on real training runs, each labelled by its true error: `python -m benchmarks.diagnose`.

A run's settings are drawn at random, with no verdict in mind. `diagnose` sees its training and validation
losses. The label comes from the same model's loss, step by step, on a large fresh sample. The rule was tuned
on the seeds from 0 (`--first 0`); the figures are measured on those from 200,000.
"""

import argparse
import warnings
from collections import Counter

import lightgbm
import numpy as np
from scipy.special import expit
from sklearn.neural_network import MLPClassifier, MLPRegressor

import foldwise
from benchmarks.measure import verdict

FRESH_ROWS = 20_000
VERDICTS = ("overfit", "underfit", "good", "diverged", "unknown")


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def draw_parts(rng, classifies):
    """Training, validation and fresh rows from one made-up population."""
    columns, noise, bend = rng.integers(5, 40), log_uniform(rng, 0.3, 1.5), rng.choice([0, 0.5, 1])
    coef = rng.normal(size=columns) * (np.arange(columns) < 6)
    mixing = np.eye(columns) + 0.3 * rng.normal(size=(columns, columns)) / np.sqrt(columns)

    def draw(rows):
        X = rng.normal(size=(rows, columns)) @ mixing
        signal = X @ coef / np.linalg.norm(coef) + bend * (np.sin(2 * X[:, 0]) + 0.5 * X[:, 1] * X[:, 2])
        if classifies:
            return X, (rng.random(rows) < expit(1.5 * signal / noise)).astype(int)
        return X, signal + noise * rng.normal(size=rows)

    return draw(int(log_uniform(rng, 80, 2000))), draw(int(log_uniform(rng, 300, 3000))), draw(FRESH_ROWS)


def loss_of(model, X, y, classifies):
    if not classifies:
        return np.mean((model.predict(X) - y) ** 2)
    return -np.log(np.maximum(model.predict_proba(X)[np.arange(len(y)), y], 1e-15)).mean()


def by_epochs(model, parts, classifies, epochs):
    """Each part's loss after each call of `partial_fit`."""
    losses = []
    for _ in range(epochs):
        try:
            model.partial_fit(*parts[0], **({"classes": [0, 1]} if classifies else {}))
        except ValueError:  # scikit-learn refuses to go on from weights that are not finite.
            losses.append([np.nan] * 3)
            break
        losses.append([loss_of(model, *part, classifies) for part in parts])
    return np.transpose(losses)


def perceptron(rng, parts, classifies):
    solver = rng.choice(["adam", "sgd"])
    rate = log_uniform(rng, 3e-4, 3e-2) if solver == "adam" else log_uniform(rng, 1e-3, 0.6)
    settings = {
        "alpha": log_uniform(rng, 1e-4, 3),
        "batch_size": 64,
        "random_state": np.random.RandomState(0),
    }
    model = (MLPClassifier if classifies else MLPRegressor)(
        hidden_layer_sizes=[rng.choice([8, 32])], solver=solver, learning_rate_init=rate, **settings
    )
    return by_epochs(model, parts, classifies, rng.integers(15, 80))


def booster(rng, parts, classifies):
    settings = {"objective": "binary" if classifies else "l2", "verbose": -1, "num_threads": 1, "max_bin": 63}
    settings |= {"learning_rate": log_uniform(rng, 0.005, 0.5), "num_leaves": rng.choice([4, 8, 31])}
    settings |= {"bagging_fraction": rng.choice([0.7, 1.0]), "bagging_freq": 1}
    sets, results = [lightgbm.Dataset(*parts[0])], {}
    sets += [sets[0].create_valid(*part) for part in parts[1:]]
    lightgbm.train(
        settings, sets[0], rng.integers(30, 250), sets, callbacks=[lightgbm.record_evaluation(results)]
    )
    return np.array([next(iter(metrics.values())) for metrics in results.values()])


def descent(rng, parts, classifies):
    model = (foldwise.DescentClassifier if classifies else foldwise.DescentRegressor)(
        log_uniform(rng, 1e-5, 0.1),
        norm=rng.choice([1, 2]),
        rule=str(rng.choice(["plain", "adam", "unit"])),
        learning_rate=log_uniform(rng, 0.002, 0.7),
        batch_size=int(rng.choice([64, 2000])),
    )
    return by_epochs(model, parts, classifies, rng.integers(15, 100))


TRAINERS = (perceptron, booster, descent)


def run(seed):
    """A run's training, validation and true losses, (3, steps)."""
    rng = np.random.default_rng(seed)
    classifies = bool(rng.integers(2))
    return TRAINERS[seed % 3](rng, draw_parts(rng, classifies), classifies)


def label(train, true):
    """The verdicts' definitions, on the true error."""
    found = label_by_size(train, true)
    return "underfit" if found == "good" and keeps_its_pace(true) else found


def label_by_size(train, true):
    """By the 5% and the 2% alone. Levels are medians over a tenth of the steps."""
    if not np.isfinite(train).all():
        return "diverged"
    width = max(len(true) // 10, 1)
    first = train[0]
    train, true = (
        np.median(np.lib.stride_tricks.sliding_window_view(c, width), axis=1) for c in (train, true)
    )
    is_worse = true[-1] > 1.05 * true.min()
    if train[-1] > 1.1 * first or (is_worse and train[-1] > 1.05 * train[true.argmin()]):
        return "diverged"
    if is_worse:
        return "overfit"
    return "underfit" if true[-1 - 2 * width] > 1.02 * true[-1] or first < 1.05 * train[-1] else "good"


def keeps_its_pace(true):
    """Whether the true error ends at over half of its average pace."""
    last_fifth = true[-1 - len(true) // 5] - true[-1]
    return last_fifth > 0.1 * (true[0] - true[-1]) > 0


def outcome(losses):
    """The label, and the verdict."""
    train, validation, true = losses
    return label(train, true), foldwise.diagnose({"loss": train, "val_loss": validation}).verdict


def report(seeds, runs):
    runs = list(runs)
    outcomes = [outcome(losses) for losses in runs]
    counts = Counter(outcomes)
    print(f"{'label / verdict':16}" + "".join(f"{name:>10}" for name in VERDICTS))
    for truth in VERDICTS[:4]:
        print(f"{truth:16}" + "".join(f"{counts[truth, said]:10}" for said in VERDICTS))
    by_size = [label_by_size(train, true) for train, _, true in runs]
    agrees = [truth == said for truth, (_, said) in zip(by_size, outcomes, strict=True)]
    print(f"by labels that take no account of pace: {np.mean(agrees):.1%} right")
    right = np.array([truth == said for truth, said in outcomes])
    for number, trainer in enumerate(TRAINERS):
        print(f"{trainer.__name__}: {right[np.array(seeds) % 3 == number].mean():.1%} right")
    verdict("share right", right.mean(), at_least=0.9, detail=f"of {len(right)} runs")
    healthy = [said == "overfit" for truth, said in outcomes if truth == "good"]
    verdict("healthy runs called overfit", np.mean(healthy), at_most=0.05, detail=f"of {len(healthy)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=200_000, help="the first seed")
    parser.add_argument("--runs", type=int, default=300)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    seeds = range(options.first, options.first + options.runs)
    report(seeds, map(run, seeds))
