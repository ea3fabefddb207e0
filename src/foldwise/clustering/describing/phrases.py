"""Readable words and phrases that mark each group of texts.

Chinese has no spaces, so its words are found by their edges: a run of characters that nearly always
continues in the same way is a piece of something longer. The same test makes "new york" one phrase.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from foldwise.clustering.space.fit_text import is_telling
from foldwise.program.terms import UNSPACED, fold

PHRASES = 8
MOST_CHARACTERS = 300
LONGEST_PHRASE = 8
# A phrase that grows into one longer phrase this often is only a piece of it.
PIECE_SHARE = 0.7
SELDOM = 0.2
MOST_HEADS = 3

_TOKEN = re.compile(f"([{UNSPACED}]+)|([^\\W_{UNSPACED}]+)|\\S")
_UNSPACED = re.compile(f"[{UNSPACED}]")
# A unit belongs to its number, not to what follows.
_UNIT = re.compile(r"(?<=\d)[年月日号岁人名个万亿元平米折分]+")
# Particles, which begin or end few words.
_PARTICLES = frozenset("的了着吗呢吧啊是在和与及或把被将也都很又就")

Phrase = tuple[str, ...]


def _runs(text: str) -> Iterator[Phrase]:
    """Stretches of words, or of characters, between punctuation and empty words."""
    tokens = _TOKEN.findall(_UNIT.sub(" ", fold(text[:MOST_CHARACTERS])))
    yield from (tuple(characters) for characters, _ in tokens if characters)
    for is_word, run in groupby((word for _, word in tokens), lambda word: bool(word) and is_telling(word)):
        if is_word:
            yield tuple(run)


def _phrases(text: str) -> set[Phrase]:
    return {
        run[start:end]
        for run in _runs(text)
        for start in range(len(run))
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(run)) + 1)
    }


def _whole(counts: Counter[Phrase], openings: Counter[Phrase]) -> set[Phrase]:
    repeated = [phrase for phrase, count in counts.most_common() if count > 1]
    longer: dict[tuple[Phrase, int], list[int]] = {}
    for phrase in filter(_is_readable, repeated):
        for side, part in enumerate((phrase[1:], phrase[:-1])):
            longer.setdefault((part, side), []).append(counts[phrase])
    pieces = set()
    for (part, side), found in longer.items():
        # A pair of characters that seldom opens a sentence may be the tail of a few names, as 斯坦 is.
        is_pair = len(part) == 2 and _is_unspaced(part)
        is_tail = is_pair and side == 0 and openings[part] < SELDOM * counts[part]
        if sum(found[: MOST_HEADS if is_tail else 1]) >= PIECE_SHARE * counts[part]:
            pieces.add(part)
    return {phrase for phrase in repeated if phrase not in pieces and _is_readable(phrase)}


def _is_unspaced(phrase: Phrase) -> bool:
    return bool(_UNSPACED.match(phrase[0]))


def _is_readable(phrase: Phrase) -> bool:
    if not _is_unspaced(phrase):
        return True
    return len(phrase) > 1 and phrase[0] not in _PARTICLES and phrase[-1] not in _PARTICLES


def _spelled(phrase: Phrase) -> str:
    return ("" if _is_unspaced(phrase) else " ").join(phrase)


def marking_phrases(texts: Sequence[str], groups: np.ndarray, k: int) -> list[tuple[str, ...]]:
    """For each group, the phrases that are both common in it and rare outside it."""
    by_group: list[Counter[Phrase]] = [Counter() for _ in range(k)]
    everywhere: Counter[Phrase] = Counter()
    for text, group in zip(texts, groups, strict=True):
        phrases = _phrases(text)
        by_group[group].update(phrases)
        everywhere.update(phrases)
    whole = _whole(everywhere, Counter(run[:2] for text in texts for run in _runs(text)))
    sizes = np.bincount(groups, minlength=k).tolist()
    found = []
    for counts, size in zip(by_group, sizes, strict=True):
        scores = {}
        for phrase in whole.intersection(counts):
            outside = (everywhere[phrase] - counts[phrase] + 1) / (len(texts) - size + 1)
            lift = math.log((counts[phrase] + 1) / (size + 1) / outside) if k > 1 else 1.0
            if lift > 0 and counts[phrase] > 1:
                scores[phrase] = counts[phrase] * lift
        found.append(_without_overlap(sorted(scores, key=lambda phrase: (-scores[phrase], phrase))))
    return found


def _without_overlap(ranked: list[Phrase]) -> tuple[str, ...]:
    chosen: list[str] = []
    for text in map(_spelled, ranked):
        if not any(text in other or other in text for other in chosen):
            chosen.append(text)
        if len(chosen) == PHRASES:
            break
    return tuple(chosen)
