"""What training reads and writes: the base model, the corpus and weight files."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import safetensors.torch
from huggingface_hub import hf_hub_download
from torch import Tensor

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ROOT = Path(__file__).resolve().parent.parent
MODEL_DIR = ROOT / "internal" / "model"

Record = dict[str, Any]


def base_tensors() -> dict[str, Tensor]:
    return safetensors.torch.load_file(hf_hub_download(BASE_MODEL, "model.safetensors"))


def base_pieces() -> list[tuple[str, float]]:
    tokenizer = json.loads(Path(hf_hub_download(BASE_MODEL, "tokenizer.json")).read_bytes())
    return [(piece, score) for piece, score in tokenizer["model"]["vocab"]]


def read_corpus(folder: Path) -> Iterator[Record]:
    paths = sorted(folder.glob("*.jsonl.gz"))
    if not paths:
        raise SystemExit(f"no *.jsonl.gz files in {folder}")
    for path in paths:
        with gzip.open(path) as lines:
            yield from map(json.loads, lines)


def save_weights(name: str, tensors: dict[str, Tensor]) -> None:
    """Writes safetensors followed by its CRC-32, the form that internal/weights reads."""
    data = safetensors.torch.save({k: v.detach().contiguous() for k, v in tensors.items()})
    partial = MODEL_DIR / f"{name}.partial"
    partial.write_bytes(data + zlib.crc32(data).to_bytes(4, "little"))
    partial.replace(MODEL_DIR / f"{name}.weights")


def load_weights(name: str) -> dict[str, Tensor]:
    return safetensors.torch.load((MODEL_DIR / f"{name}.weights").read_bytes()[:-4])
