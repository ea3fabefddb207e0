"""Random numbers that owe nothing to the user's own."""

import zlib

import numpy as np


def stream(purpose: str, seed: int = 0) -> np.random.Generator:
    """One for each purpose. A plain `default_rng(0)` may be the very stream that made the user's table."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])
