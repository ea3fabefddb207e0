"""How often `select` claims to beat guessing on 200 rows of noise with 2,000 columns."""

import numpy as np
import pandas as pd

import foldwise
from benchmarks.measure import verdict

SEEDS = 20


def main():
    claims, accuracies = 0, []
    for seed in range(SEEDS):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(200, 2000))).assign(y=random.integers(2, size=200))
        result = foldwise.select(frame, "y", seed=seed).to_dict()
        claims += result["beats_baseline"]
        accuracies.append(result["estimate"]["value"])
    detail = f"mean accuracy {np.mean(accuracies):.3f}"
    verdict(f"claims in {SEEDS} runs", claims, at_most=2, detail=detail)


if __name__ == "__main__":
    main()
