"""Runs the networks over whole documents, as the scanner does."""

import numpy as np
import torch
from dataset import MODES
from networks import EXITS, Encoder, Screen
from tokens import Ids
from torch import Tensor
from torch.nn import functional
from windows import OVERLAP, WINDOW, pad


def fast_math() -> torch.autocast:
    """Uses bfloat16 where the processor has it; elsewhere it would be slower."""
    return torch.autocast("cpu", enabled=torch.ops.mkldnn._is_mkldnn_bf16_supported())


@torch.no_grad()
def screen_logits(screen: Screen, documents: list[Ids]) -> list[Tensor]:
    """Returns windows x modes for each document."""
    table, result = screen.eval().table(), []
    for ids in documents:
        features = screen.features(torch.from_numpy(ids.astype(np.int64)), table)
        stride = WINDOW - OVERLAP
        features = functional.pad(features, (0, 0, 0, -len(ids) % stride))
        blocks = features.unflatten(0, (-1, stride)).amax(1).relu()
        result.append(screen.head(blocks.unfold(0, min(len(blocks), 2), 1).amax(2)))
    return result


@torch.no_grad()
def encoder_logits(encoder: Encoder, windows: list[Ids], exits: int = len(EXITS)) -> Tensor:
    """Returns windows x exits x modes."""
    order = sorted(range(len(windows)), key=lambda i: len(windows[i]))
    logits = torch.zeros(len(windows), exits, len(MODES))
    with fast_math():
        for at in range(0, len(order), 24):
            chosen = order[at : at + 24]
            ids = pad([windows[i] for i in chosen])
            logits[chosen] = encoder(ids, EXITS[exits - 1] + 1)[0].transpose(0, 1)
    return logits
