"""Writes the int8 weight files that Go embeds, and the vectors that hold Go against PyTorch."""

import json

import numpy as np
import torch
from calibrate import SCREEN_SHARE, Calibration
from files import MODEL_DIR, save_weights
from networks import EXITS, Encoder, Screen
from scoring import screen_logits
from torch import Tensor, nn
from vocabulary import load_pieces, reference_tokenizer
from windows import WINDOW, pad

# Seven-bit weights cannot saturate AVX2's 16-bit sums, so every kernel gives the same integers.
LARGEST_WEIGHT = 63


def quantise(name: str, layer: nn.Linear) -> dict[str, Tensor]:
    scale = layer.weight.abs().amax(1).clamp(min=1e-12) / LARGEST_WEIGHT
    weight = (layer.weight / scale[:, None]).round().to(torch.int8)
    return {
        f"{name}.weight": weight.unflatten(0, (-1, 16)).unflatten(2, (-1, 4)).transpose(1, 2),
        f"{name}.sum": weight.sum(1, dtype=torch.int32),
        f"{name}.scale": scale,
        f"{name}.bias": layer.bias,
    }


def encoder_tensors(encoder: Encoder, calibration: Calibration) -> dict[str, Tensor]:
    tensors = {name.replace("_", "."): t for name, t in encoder.state_dict().items()}
    for name, layer in encoder.layer.named_modules(prefix="layer"):
        if isinstance(layer, nn.Linear):
            tensors |= quantise(name, layer)
    for i, floors in zip(EXITS[:-1], calibration.exit_floors.T, strict=True):
        tensors[f"exit.{i}.floor"] = floors
    return tensors | {"threshold": calibration.threshold}


def screen_tensors(screen: Screen, calibration: Calibration) -> dict[str, Tensor]:
    return quantise("convolution", screen.convolution) | {
        "table": (screen.table() * 127 + 128).round().to(torch.uint8),
        "head.weight": screen.head.weight,
        "head.bias": screen.head.bias,
        "floor": calibration.screen_floor,
        "floor.best": calibration.best_window_floor,
        "share": torch.tensor([SCREEN_SHARE]),
    }


def write_vectors(screen: Screen, encoder: Encoder) -> None:
    """Uses Hugging Face's tokenizer and float32 throughout: nothing here comes from Go."""
    tokenizer = reference_tokenizer(load_pieces())
    path = MODEL_DIR / "testdata" / "vectors.jsonl"
    lines = []
    for line in path.read_bytes().splitlines():
        text = json.loads(line)["text"]
        ids = np.array(tokenizer.encode(text).ids, np.uint16)
        vector = {
            "text": text,
            "ids": ids.tolist(),
            "screen": screen_logits(screen, [ids])[0][0].double().round(decimals=3).tolist(),
            "encoder": encoder(pad([ids[:WINDOW]]))[0][-1, 0].double().round(decimals=3).tolist(),
        }
        lines.append(json.dumps(vector, ensure_ascii=False, separators=(",", ":")) + "\n")
    path.write_text("".join(lines), encoding="utf-8")


@torch.no_grad()
def export(screen: Screen, encoder: Encoder, calibration: Calibration) -> None:
    save_weights("screen", screen_tensors(screen.eval(), calibration))
    save_weights("encoder", encoder_tensors(encoder.eval(), calibration))
    write_vectors(screen, encoder)
