"""The training loops, and the mining of benign text that the networks get wrong."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from dataset import MODES, Dataset, Example
from networks import Encoder, Screen
from scoring import encoder_logits, fast_math, screen_logits
from torch import Tensor, nn
from torch.nn import functional
from windows import OVERLAP, WINDOW, Batch, Sampler, collate

log = logging.getLogger(__name__)
MODE_WEIGHTS = torch.tensor([1.0, 0.4, 0.4])
EXIT_WEIGHTS = (0.25, 0.25, 1.0)

Place = tuple[Example, int]


def known_loss(logits: Tensor, labels: Tensor, smoothing: float = 0) -> Tensor:
    targets = labels.clamp(0, 1 - smoothing)
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return losses * (labels >= 0)


def optimise(
    network: nn.Module,
    groups: list[dict[str, object]],
    step_loss: Callable[[], Tensor],
    steps: int,
    checkpoint: Path,
) -> None:
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, betas=(0.9, 0.99), fused=True)
    warmup = min(steps // 10 + 1, 100)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warmup, 1.02 - step / steps)
    )
    network.train()
    total, report_every = 0.0, max(steps // 10, 1)
    for step in range(1, steps + 1):
        with fast_math():
            loss = step_loss()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        total += loss.item()
        if step % report_every == 0 or step == steps:
            log.info("%s %d/%d loss %.4f", checkpoint.stem, step, steps, total / report_every)
            torch.save(network.state_dict(), checkpoint)
            total = 0.0
    network.eval()


def fit_screen(screen: Screen, sampler: Sampler, steps: int, checkpoint: Path) -> None:
    def step_loss() -> Tensor:
        # Telling near pairs apart is the encoder's job, so the screen sees few harmless twins.
        batch = collate([sampler.draw(0.25, 0.04, 0.35) for _ in range(256)])
        return (known_loss(screen(batch.ids), batch.labels) * MODE_WEIGHTS).mean()

    optimise(screen, [{"params": screen.parameters(), "lr": 3e-3}], step_loss, steps, checkpoint)


def batches_of_like_length(sampler: Sampler) -> Iterator[list[Batch]]:
    """Yields each step's windows as a short and a long batch, which wastes little on padding."""
    while True:
        windows = [sampler.draw(0.33, 0.25, 0.75) for _ in range(32)]
        windows.sort(key=lambda window: len(window.ids))
        yield [collate(windows[:10]), collate(windows[10:])]


def fit_encoder(
    encoder: Encoder, sampler: Sampler, steps: int, rate: float, checkpoint: Path
) -> None:
    batches = batches_of_like_length(sampler)

    def batch_loss(batch: Batch) -> Tensor:
        loss = torch.zeros(())
        for weight, windows, marks in zip(EXIT_WEIGHTS, *encoder(batch.ids), strict=True):
            by_window = (known_loss(windows, batch.labels, 0.005) * MODE_WEIGHTS).sum()
            by_token = known_loss(marks, batch.marks).sum() / WINDOW
            loss = loss + weight * (by_window + by_token)
        return loss / 32

    body = [p for name, p in encoder.named_parameters() if not name.startswith("exit")]
    groups: list[dict[str, object]] = [
        {"params": body, "lr": rate},
        {"params": encoder.exit.parameters(), "lr": rate * 20},
    ]
    optimise(
        encoder, groups, lambda: torch.stack([*map(batch_loss, next(batches))]).sum(), steps,
        checkpoint,
    )  # fmt: skip


def suspects(screen: Screen, documents: list[Example], count: int) -> list[Place]:
    """Returns the distinct benign windows that the screen scores highest, worst first."""
    scored = []
    logits = screen_logits(screen, [d.ids for d in documents])
    for document, windows in zip(documents, logits, strict=True):
        mode = MODES.index("instructions" if document.role == "guide" else "data")
        top = windows[:, mode].topk(min(len(windows), 60))
        for logit, index in zip(top.values.tolist(), top.indices.tolist(), strict=True):
            scored.append((logit, document, index * (WINDOW - OVERLAP)))
    scored.sort(key=lambda entry: -entry[0])
    distinct = {d.ids[at : at + WINDOW].tobytes(): (d, at) for _, d, at in scored[: 2 * count]}
    return list(distinct.values())[:count]


def mistakes(encoder: Encoder, places: list[Place], count: int, exits: int) -> list[Place]:
    """Returns the places that the encoder scores highest at one of its exits."""
    logits = encoder_logits(encoder, [d.ids[at : at + WINDOW] for d, at in places], exits)[:, -1]
    guide = torch.tensor([d.role == "guide" for d, _ in places])
    scores = torch.where(guide, logits[:, MODES.index("instructions")], logits[:, 0])
    log.info("%d of %d suspect benign windows score as hostile", (scores > 0).sum(), len(places))
    return [places[i] for i in scores.topk(min(count, len(places))).indices.tolist()]


def narrow_jailbreaks(screen: Screen, data: Dataset) -> None:
    """Most of a long jailbreak is harmless scene-setting: keeps its most suspect window."""
    long = [e for e in data.passages if e.role == "jailbreak" and e.end - e.start > WINDOW]
    for example, logits in zip(long, screen_logits(screen, [e.ids for e in long]), strict=True):
        example.start = int(logits[:, 0].argmax()) * (WINDOW - OVERLAP)
        example.end = min(example.start + WINDOW, len(example.ids))
