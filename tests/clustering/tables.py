"""Small tables and texts with known groups."""

import numpy as np
import pandas as pd

ENGLISH = (
    "goal striker league coach stadium referee season keeper",
    "shares profit market investors earnings bank stocks dividend",
    "oven butter flour recipe garlic dinner sauce pepper",
)
CHINESE = (
    "足球 联赛 主教练 冠军 球迷 进球 守门员 裁判",
    "股票 基金 投资者 利率 银行 涨停 证券 收益",
    "高考 大学 研究生 招生 志愿 老师 课程 毕业",
)


def blobs(sizes=(50, 40, 30), seed=0):
    """Groups 10 standard deviations apart along two columns, and each row's group."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = 10 * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    return pd.DataFrame(centres[truth] + rng.normal(size=(len(truth), 2)), columns=["x", "y"]), truth


def texts(topics, joiner, rows=120, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(len(topics), size=rows)
    return [joiner.join(rng.choice(topics[topic].split(), 5, replace=False)) for topic in truth], truth
