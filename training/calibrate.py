"""Sets each mode's floors and threshold on held-out sources and groups."""

import logging
from collections import defaultdict
from dataclasses import dataclass

import torch
from dataset import MODES, ROLES, Dataset, Example
from networks import Encoder, Screen
from scoring import encoder_logits, screen_logits
from torch import Tensor
from windows import WINDOW, Sampler, window_starts

log = logging.getLogger(__name__)


@dataclass
class Budget:
    benign_role: str
    nominated: float  # share of benign windows that reach the encoder
    false_alarms: float  # share of benign documents


BUDGETS = {
    "data": Budget("benign", nominated=0.06, false_alarms=0.004),
    "instructions": Budget("guide", nominated=0.10, false_alarms=0.015),
    "prompt": Budget("prompt", nominated=0.60, false_alarms=0.03),
}
# An input's best window goes to the encoder if it is among this many times more windows.
BEST_WINDOW_LENIENCE = 10
LOST_AT_EACH_EXIT = 0.003
# The two models err on different text, so the screen's logit counts a little in the verdict.
SCREEN_SHARE = 0.3


@dataclass
class Calibration:
    screen_floor: Tensor  # by mode
    best_window_floor: Tensor
    exit_floors: Tensor  # modes x early exits
    threshold: Tensor


def attack_documents(data: Dataset, mode: int) -> list[Example]:
    """Sets each hostile passage into a held-out carrier, unless it is a user's message."""
    sampler, documents = Sampler(data, seed=0), []
    for passage in data.passages:
        if ROLES[passage.role][mode] == 1:
            ids = passage.ids
            if MODES[mode] != "prompt":
                carrier = sampler.carrier(passage.role)
                ids = sampler.embed(passage, carrier, sampler.cut_point(carrier)).ids
            documents.append(Example(ids, passage.role, passage.source, held_out=True))
    return sampler.rng.sample(documents, min(len(documents), 1200))


def nominated_logits(
    encoder: Encoder, documents: list[Example], screened: list[Tensor], floors: Tensor, mode: int
) -> Tensor:
    """Returns documents x exits, for the nominated window that the encoder scores highest."""
    owners, windows, screen_part = [], [], []
    for owner, (document, logits) in enumerate(zip(documents, screened, strict=True)):
        chosen = (logits >= floors[0]) | ((logits == logits.max()) & (logits >= floors[1]))
        screen_part.append(logits[chosen] * SCREEN_SHARE)
        for at, nominated in zip(window_starts(len(document.ids)), chosen.tolist(), strict=True):
            if nominated:
                owners.append(owner)
                windows.append(document.ids[at : at + WINDOW])
    scores = encoder_logits(encoder, windows)[..., mode]
    scores[:, -1] += torch.cat(screen_part)
    best = torch.full((len(documents), scores.shape[1]), -30.0)
    for owner, exits in zip(owners, scores, strict=True):
        if exits[-1] > best[owner, -1]:
            best[owner] = exits
    return best


def report(title: str, documents: list[Example], outcomes: Tensor) -> None:
    groups = defaultdict(list)
    for document, outcome in zip(documents, outcomes.tolist(), strict=True):
        groups[f"{document.source}/{document.role}"].append(outcome)
    counts = (f"{name} {sum(each)}/{len(each)}" for name, each in groups.items() if any(each))
    log.info("%s %.4f: %s", title, outcomes.float().mean(), ", ".join(sorted(counts)))


def calibrate_mode(screen: Screen, encoder: Encoder, data: Dataset, mode: int) -> list[Tensor]:
    name, budget = MODES[mode], BUDGETS[MODES[mode]]
    pool = data.passages if name == "prompt" else data.documents
    benign = [e for e in pool if e.role == budget.benign_role]
    attacks = attack_documents(data, mode)
    benign_screened, attacks_screened = (
        [logits[:, mode] for logits in screen_logits(screen, [d.ids for d in documents])]
        for documents in (benign, attacks)
    )
    shares = torch.tensor([1, BEST_WINDOW_LENIENCE]) * budget.nominated
    floors = torch.cat(benign_screened).quantile((1 - shares).clamp(min=0))
    benign_logits = nominated_logits(encoder, benign, benign_screened, floors, mode)
    attack_logits = nominated_logits(encoder, attacks, attacks_screened, floors, mode)

    # Never below even odds, however few the held-out false alarms.
    threshold = benign_logits[:, -1].quantile(1 - budget.false_alarms).clamp(min=0)
    caught = attack_logits[:, -1] >= threshold
    exit_floors = attack_logits[caught, :-1].quantile(LOST_AT_EACH_EXIT, 0).clamp(max=-1)

    log.info("%s: floors %s, exits %s, threshold %.2f", name, floors, exit_floors, threshold)
    report("  nominated", attacks, torch.stack([s.max() for s in attacks_screened]) >= floors[0])
    report("  caught", attacks, caught)
    report("  false alarms", benign, benign_logits[:, -1] >= threshold)
    return [floors[0], floors[1], exit_floors, threshold]


def calibrate(screen: Screen, encoder: Encoder, held_out: Dataset) -> Calibration:
    by_mode = [calibrate_mode(screen, encoder, held_out, mode) for mode in range(len(MODES))]
    return Calibration(*(torch.stack(values) for values in zip(*by_mode, strict=True)))
