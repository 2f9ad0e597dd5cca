"""Sentences from WordNet's glosses, and language models of them."""

import math
import re
from collections import Counter, defaultdict
from pathlib import Path

Sentence = tuple[str, ...]

DISCOUNT = 0.7


def sentences(wordnet: Path) -> list[Sentence]:
    """Each distinct definition and example that is written in letters alone."""
    found: dict[Sentence, None] = {}
    for path in sorted(wordnet.glob("data.*")):
        for line in path.read_text().lower().splitlines():
            for part in line.partition("|")[2].split(";"):
                if not re.search(r"\d", part):
                    found[tuple(re.findall(r"[a-z]+(?:'[a-z]+)?", part))] = None
    return list(found)


def commonest(text: list[Sentence], known: set[str], size: int) -> set[str]:
    counts = Counter(word for sentence in text for word in sentence if word in known)
    return {word for word, _ in counts.most_common(size)}


def n_grams(sentence: Sentence, order: int) -> list[Sentence]:
    marked = ("<s>", *sentence, "</s>")
    return [marked[at : at + order] for at in range(len(marked) - order + 1)]


def counts(text: list[Sentence], vocabulary: set[str], order: int) -> Counter[Sentence]:
    """The n-grams whose words are all in a vocabulary."""
    allowed = vocabulary | {"<s>", "</s>"}
    every = (gram for sentence in text for gram in n_grams(sentence, order))
    return Counter(gram for gram in every if allowed.issuperset(gram))


def write_pairs(pairs: set[Sentence], path: Path) -> None:
    successors = defaultdict(list)
    for word, successor in sorted(pairs):
        successors[word].append(successor)
    path.write_text("".join(f"{word} {' '.join(own)}\n" for word, own in successors.items()))


def write_trigram(text: list[Sentence], vocabulary: set[str], path: Path) -> None:
    """An ARPA file of every n-gram seen, with interpolated absolute discounting."""
    chances: dict[Sentence, float] = {(): 1 / len(vocabulary)}
    backoffs: dict[Sentence, float] = {}
    orders = [counts(text, vocabulary, order) for order in (1, 2, 3)]
    for seen in orders:
        totals: Counter[Sentence] = Counter()
        for gram, count in seen.items():
            totals[gram[:-1]] += count
        kinds = Counter(gram[:-1] for gram in seen)
        backoffs |= {history: DISCOUNT * kinds[history] / totals[history] for history in totals}
        for gram, count in seen.items():
            own = (count - DISCOUNT) / totals[gram[:-1]]
            chances[gram] = own + backoffs[gram[:-1]] * chances[gram[1:]]
    lines = ["\\data\\", *(f"ngram {n}={len(seen)}" for n, seen in enumerate(orders, 1))]
    for n, seen in enumerate(orders, 1):
        lines.append(f"\n\\{n}-grams:")
        for gram in sorted(seen):
            backoff = f"\t{math.log10(backoffs[gram]):.4f}" if gram in backoffs else ""
            lines.append(f"{math.log10(chances[gram]):.4f}\t{' '.join(gram)}{backoff}")
    path.write_text("\n".join([*lines, "\n\\end\\\n"]))
