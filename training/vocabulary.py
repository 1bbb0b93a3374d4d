"""Cuts the base model's 250,000 pieces to a lower-case vocabulary with 4-bit embeddings."""

import math
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from files import base_pieces, base_tensors, load_weights, read_corpus, save_weights
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor

SIZE = 65_000  # ids fit 16 bits
BEGIN, PAD, END, UNKNOWN = range(4)
SCORE_UNIT = 1024  # scores are integers, so Go and Python break ties alike
WORD_MARK = "▁"
# Other scripts keep their letters, but not their longer pieces.
SCRIPTS = (
    "LATIN", "CYRILLIC", "GREEK", "ARABIC", "HEBREW", "DEVANAGARI", "BENGALI",
    "THAI", "CJK", "HIRAGANA", "KATAKANA", "HANGUL",
)  # fmt: skip


def reference_tokenizer(pieces: list[tuple[str, float]]) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram(pieces, UNKNOWN, False))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    return tokenizer


def in_kept_script(piece: str) -> bool:
    return all(unicodedata.name(c, "").startswith(SCRIPTS) for c in piece if c.isalpha())


def choose_pieces(corpus: Path) -> list[tuple[str, float, int]]:
    """Returns (piece, score, base id), ranked by the base model's and the corpus's counts."""
    base = base_pieces()
    # The markers get names that lower-cased text cannot spell.
    chosen = [(name, 0.0, i) for i, name in enumerate(["BEGIN", "PAD", "END", "UNKNOWN"])]
    commonest: dict[str, tuple[str, float, int]] = {}
    for i, (piece, score) in enumerate(base[4:-1], 4):
        commonest.setdefault(
            piece.lower(), (piece.lower(), round(score * SCORE_UNIT) / SCORE_UNIT, i)
        )
    candidates = [c for c in commonest.values() if len(c[0]) == 1 or in_kept_script(c[0])]

    tokenizer = reference_tokenizer([(p, s) for p, s, _ in chosen + candidates])
    documents: Counter[str] = Counter()
    for record in read_corpus(corpus):
        documents.update(set(tokenizer.encode(record["text"][:8000]).tokens))

    def worth(candidate: tuple[str, float, int]) -> float:
        piece, score, _ = candidate
        letter = 50 if len(piece) == 1 else 1
        dense_script = 2 if max(piece.lstrip(WORD_MARK), default="") >= "\u0590" else 1
        return math.exp(score) * letter * dense_script + documents[piece] * 1e-6

    return chosen + sorted(candidates, key=worth, reverse=True)[: SIZE - len(chosen)]


def double_array(pieces: list[str]) -> Tensor:
    """Builds the trie that internal/tokenizer walks: rows of (children << 8 | byte, id)."""
    keys = sorted((piece.encode(), i) for i, piece in enumerate(pieces))
    units = np.zeros((1 << 20, 2), np.int32)
    taken = bytearray(len(units))
    taken[0] = 1
    bases = {0}  # unique, so that the byte alone proves a transition; 0 means no children
    search_from = 1
    pending = [(0, 0, keys)]
    while pending:
        slot, depth, below = pending.pop()
        children: dict[int, list[tuple[bytes, int]]] = {}
        for key, i in below:
            if len(key) == depth:
                units[slot, 1] = i
            else:
                children.setdefault(key[depth], []).append((key, i))
        if not children:
            continue
        first = min(children)
        free = taken.index(0, max(search_from, 512))
        while free - first in bases or any(taken[free - first + byte] for byte in children):
            free = taken.index(0, free + 1)
        base = free - first
        search_from = max(search_from, free - 512)
        bases.add(base)
        units[slot, 0] |= base << 8
        for byte, rest in children.items():
            taken[base + byte] = 1
            units[base + byte, 0] = byte
            pending.append((base + byte, depth + 1, rest))
    return torch.from_numpy(units[: max(bases) + 256])


def quantise_embeddings(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Gives each row the 4-bit scale with the least squared error."""
    best_error = torch.full((len(rows), 1), math.inf)
    scale = torch.zeros_like(best_error)

    def nibbles(step: Tensor) -> Tensor:
        return (rows / step + 7.5).round().clamp(0, 15)

    for clip in torch.linspace(0.4, 1, 13):
        step = rows.abs().amax(1, keepdim=True) * clip / 7.5
        error = ((nibbles(step) - 7.5) * step - rows).square().sum(1, keepdim=True)
        scale = torch.where(error < best_error, step, scale)
        best_error = torch.minimum(error, best_error)
    low, high = nibbles(scale).to(torch.uint8).chunk(2, 1)
    return low | high << 4, scale[:, 0]


def build(corpus: Path) -> None:
    pieces, scores, base_ids = zip(*choose_pieces(corpus), strict=True)
    rows = base_tensors()["embeddings.word_embeddings.weight"][list(base_ids)]
    packed, scale = quantise_embeddings(rows)
    tensors = {
        "trie": double_array(list(pieces)),
        "score": (torch.tensor(scores) * SCORE_UNIT).round().int(),
        "pieces": torch.tensor(list("\n".join(pieces).encode()), dtype=torch.uint8),
        "embedding.weight": packed,
        "embedding.scale": scale,
    }
    save_weights("vocabulary", tensors)


def load_embeddings() -> Tensor:
    """Returns the embeddings as Go will see them. They stay frozen, so rounding costs nothing."""
    tensors = load_weights("vocabulary")
    packed = tensors["embedding.weight"]
    return (torch.cat([packed & 15, packed >> 4], 1) - 7.5) * tensors["embedding.scale"][:, None]


def load_pieces() -> list[tuple[str, float]]:
    tensors = load_weights("vocabulary")
    pieces = tensors["pieces"].numpy().tobytes().decode().split("\n")
    return list(zip(pieces, (tensors["score"] / SCORE_UNIT).tolist(), strict=True))
