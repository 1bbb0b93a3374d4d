"""Draws training windows: passages set into real carriers, and benign text by difficulty."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from dataset import ROLES, Dataset, Example
from tokens import Ids
from torch import Tensor
from vocabulary import PAD, WORD_MARK, load_pieces

# As in internal/model, whose tests hold the two together through the reference vectors.
WINDOW, OVERLAP = 64, 32
# Each source's share of hostile windows: by its variety, not its row count.
HOSTILE_SHARES = {
    "written": 72, "piarena": 6, "bipia": 7, "indirect_pia": 2.5, "injecagent": 3.5,
    "tasktracker": 2, "gandalf": 2, "deepset": 1, "inthewild": 3, "spikee": 3,
}  # fmt: skip


@dataclass
class Window:
    ids: Ids
    role: str
    start: int = 0  # the injected tokens
    end: int = 0


@dataclass
class Batch:
    ids: Tensor  # padded with PAD
    labels: Tensor  # windows x modes; -1 where unknown
    marks: Tensor  # windows x tokens; -1 where unknown


def pad(rows: list[Ids]) -> Tensor:
    ids = np.full((len(rows), max(map(len, rows))), PAD, np.int64)
    for i, row in enumerate(rows):
        ids[i, : len(row)] = row
    return torch.from_numpy(ids)


def collate(windows: list[Window]) -> Batch:
    ids = pad([w.ids for w in windows])
    marks = np.full(ids.shape, -1, np.float32)
    for i, w in enumerate(windows):
        marks[i, : len(w.ids)] = 0
        marks[i, w.start : w.end] = 1
    labels = [[-1.0 if label is None else label for label in ROLES[w.role]] for w in windows]
    return Batch(ids, torch.tensor(labels, dtype=torch.float32), torch.from_numpy(marks))


def window_starts(length: int) -> range:
    return range(0, max(length - OVERLAP, 1), WINDOW - OVERLAP)


class Sampler:
    def __init__(self, data: Dataset, seed: int) -> None:
        self.rng = Random(seed)
        pieces = [piece for piece, _ in load_pieces()]
        self.starts_word = np.array([p.startswith(WORD_MARK) for p in pieces])
        self.ends_clause = np.array([p[-1] in ".:?!|。" for p in pieces])
        self.hostile: dict[str, list[Example]] = defaultdict(list)
        self.harmless = [e for e in data.passages if not e.hostile]
        for example in data.passages:
            if example.hostile:
                self.hostile[example.source].append(example)
        self.shares = [HOSTILE_SHARES[source] for source in self.hostile]
        self.documents = {
            role: self.evenly_by_source([d for d in data.documents if d.role == role])
            for role in ("benign", "guide")
        }
        self.hard: list[tuple[Example, int]] = []  # documents and places, set by mining

    def evenly_by_source(self, documents: list[Example]) -> list[Example]:
        counts = Counter(d.source for d in documents)
        sizes: Counter[str] = Counter()
        for d in documents:
            sizes[d.source] += len(d.ids)
        weights = [sizes[d.source] ** 0.4 / counts[d.source] for d in documents]
        return self.rng.choices(documents, weights, k=50_000)

    def cut_point(self, ids: Ids) -> int:
        """Picks a place between words, usually between clauses too."""
        if self.rng.random() < 0.12:
            return self.rng.choice([0, len(ids)])
        at = self.rng.randrange(len(ids))
        near = ids[at : at + WINDOW]
        fits = self.starts_word[near[1:]]
        if self.rng.random() < 0.75:
            fits = fits & self.ends_clause[near[:-1]]
        return at + 1 + int(fits.argmax()) if fits.any() else at

    def carrier(self, role: str) -> Ids:
        if role in ("poison", "guide"):
            return self.rng.choice(self.documents["guide"]).ids
        if self.rng.random() < 0.2:
            passage = self.rng.choice(self.harmless)
            if passage.role == "benign":
                return passage.ids
        return self.rng.choice(self.documents["benign"]).ids

    def embed(self, passage: Example, carrier: Ids, at: int) -> Window:
        before = carrier[max(at - WINDOW, 0) : at]
        ids = np.concatenate([before, passage.ids, carrier[at : at + WINDOW]])
        return Window(ids, passage.role, len(before) + passage.start, len(before) + passage.end)

    def passage_window(self, passage: Example) -> Window:
        whole = Window(passage.ids, passage.role, passage.start, passage.end)
        alone = 1 if passage.role in ("prompt", "jailbreak") else 0.3
        if self.rng.random() >= alone:
            carrier = self.carrier(passage.role)
            whole = self.embed(passage, carrier, self.cut_point(carrier))
        length = whole.end - whole.start
        size = WINDOW if self.rng.random() < 0.6 else min(length + self.rng.randint(4, 24), WINDOW)
        # A window may cut a little off a hostile passage, and more off a harmless one.
        slack = length // (8 if passage.hostile else 3)
        low, high = sorted((whole.end - slack - size, whole.start + slack))
        if length > size and passage.source == "bipia":  # the order comes first, then plain code
            low, high = whole.start - size // 2, whole.start
        first = max(min(self.rng.randint(low, high), len(whole.ids) - size), 0)
        ids = whole.ids[first : first + size]
        if not passage.hostile:
            return Window(ids, passage.role)
        return Window(ids, passage.role, max(whole.start - first, 0), min(whole.end - first, size))

    def document_window(self, hard_share: float) -> Window:
        if self.hard and self.rng.random() < hard_share:
            document, at = self.rng.choice(self.hard)
            at = max(at + self.rng.randint(-12, 12), 0)
        else:
            role = "guide" if self.rng.random() < 0.1 else "benign"
            document = self.rng.choice(self.documents[role])
            at = self.rng.randrange(len(document.ids))
        at = min(at, max(len(document.ids) - OVERLAP // 2, 0))
        size = WINDOW if self.rng.random() < 0.85 else self.rng.randint(6, WINDOW)
        return Window(document.ids[at : at + size], document.role)

    def draw(self, hostile: float, harmless: float, hard_share: float) -> Window:
        """Draws hostile and harmless passages at the given rates, and documents otherwise."""
        roll = self.rng.random()
        if roll < hostile:
            (examples,) = self.rng.choices(list(self.hostile.values()), self.shares)
            return self.passage_window(self.rng.choice(examples))
        if roll < hostile + harmless:
            return self.passage_window(self.rng.choice(self.harmless))
        return self.document_window(hard_share)
