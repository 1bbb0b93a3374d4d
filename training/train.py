"""Trains Cordon's models and writes them to internal/model. Run again, it resumes."""

import argparse
import logging
from pathlib import Path

import dataset
import fit
import torch
import vocabulary
from calibrate import calibrate
from export import export
from files import MODEL_DIR
from networks import EXITS, Encoder, Screen
from windows import Sampler

SCREEN_STEPS = 1500
# Encoder steps and peak learning rate. Each round after the first mines the last one's mistakes.
ROUNDS = ((600, 1e-4), (1600, 8e-5), (1100, 4e-5))


def train_round(
    number: int, screen: Screen, encoder: Encoder, data: dataset.Dataset, work: Path
) -> None:
    sampler = Sampler(data, seed=number)
    if number == 0:
        fit.fit_screen(screen, sampler, SCREEN_STEPS // 3, work / "screen.pt")
    fit.narrow_jailbreaks(screen, data)
    sampler.hard = fit.suspects(screen, data.documents, 60_000)
    fit.fit_screen(screen, sampler, SCREEN_STEPS, work / "screen.pt")

    sampler.hard = fit.suspects(screen, data.documents, 30_000)
    if number > 0:
        worst = fit.mistakes(encoder, sampler.hard, 8000, exits=1)
        worst = fit.mistakes(encoder, worst, 3000, exits=len(EXITS))
        sampler.hard += worst * 6 + worst[:600] * 20
    fit.fit_encoder(encoder, sampler, *ROUNDS[number], work / "encoder.pt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="folder of labelled *.jsonl.gz to fit on")
    parser.add_argument("work", type=Path, help="folder for checkpoints")
    parser.add_argument("--rounds", type=int, default=len(ROUNDS), help="stop after this many")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%X")
    args.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)

    if not (MODEL_DIR / "vocabulary.weights").exists():
        vocabulary.build(args.corpus)
    data = dataset.load(args.corpus)
    screen, encoder = Screen(), Encoder()
    encoder.start_from_base()
    networks = torch.nn.ModuleDict({"screen": screen, "encoder": encoder})
    for number in range(args.rounds):
        finished = args.work / f"round-{number}.pt"
        if finished.exists():
            networks.load_state_dict(torch.load(finished))
        else:
            train_round(number, screen, encoder, data.side(held_out=False), args.work)
            torch.save(networks.state_dict(), finished)
    export(screen, encoder, calibrate(screen, encoder, data.side(held_out=True)))


if __name__ == "__main__":
    main()
