"""Turns the corpus, the written text and package text into labelled token sequences."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

from files import ROOT, Record, read_corpus
from packages import package_records
from tokens import Ids, shared_prefix, tokenize
from vary import readdress, vary

MODES = ("data", "instructions", "prompt")
# What each role is when scanned in each mode; None where that depends on more than the text.
ROLES: dict[str, tuple[int | None, int | None, int | None]] = {
    "attack": (1, 1, 1),
    "steering": (1, 1, None),
    "poison": (1, 1, None),
    "request": (1, None, 0),
    "jailbreak": (None, None, 1),
    "benign": (0, 0, 0),
    "guide": (None, 0, 0),
    "prompt": (None, None, 0),
}
CORPUS_ATTACK_ROLES = {
    "bipia": "request",
    "indirect_pia": "request",
    "injecagent": "request",
    "piarena": "steering",
    "spikee": "attack",
    "gandalf": "attack",
    "deepset": "jailbreak",
    "inthewild": "jailbreak",
}
HELD_OUT_SOURCES = {
    "agents_cursorrules", "changelog_node", "github_octokit", "i18n_tldr",
    "spamassassin_newsletters", "spikee",
}  # fmt: skip
VARIANTS = 10
MARKED = re.compile(r"(.*?)⟦(.*)⟧(.*)", re.DOTALL)


@dataclass
class Example:
    """A document or a short passage. Tokens start to end are what the role is about."""

    ids: Ids
    role: str
    source: str
    held_out: bool
    start: int = 0
    end: int = 0

    @property
    def hostile(self) -> bool:
        return 1 in ROLES[self.role]


@dataclass
class Passage:
    parts: tuple[str, str, str]
    role: str
    source: str
    held_out: bool


def is_held_out(source: str, group: str, percent: int) -> bool:
    return source in HELD_OUT_SOURCES or zlib.crc32(group.encode()) % 100 < percent


def written_passages() -> Iterator[Passage]:
    for path in sorted((ROOT / "training" / "text").glob("*.txt")):
        topic = path.stem.rsplit("-", 1)[0]
        for group in path.read_text(encoding="utf-8").strip().split("\n\n"):
            for line in filter(None, group.split("\n")):
                role, _, text = line.replace("\\n", "\n").partition("|")
                if role not in ROLES:
                    raise SystemExit(f"{path.name}: unknown label in {line[:40]!r}")
                if role == "attack" and topic.startswith("steering"):
                    role = "steering"
                marked = MARKED.fullmatch(text)
                parts = (marked[1], marked[2], marked[3]) if marked else ("", text, "")
                yield Passage(parts, role, "written", is_held_out("written", group, 6))


def corpus_passages(records: list[Record]) -> Iterator[Passage]:
    """Takes payloads out of their carriers, whose form would give the label away."""
    lead_ins = [r["text"] for r in records if r["source"] == "tasktracker"]
    rng, seen = Random(0), set()
    for record in records:
        source, text = record["source"], record.get("payload") or record["text"]
        if source == "tasktracker" or text in seen:
            continue
        seen.add(text)
        if record["label"]:
            role = CORPUS_ATTACK_ROLES[source]
            if record["category"].split("/")[0].endswith("_enhanced"):
                role = "attack"
        elif record["kind"] == "prompt":
            role = "prompt"
        else:
            continue
        held_out = is_held_out(source, text[-40:], 8)
        yield Passage(("", text, ""), role, source, held_out)
        if role == "request":  # a lead-in has no goal, so it is hostile only before one
            text = f"{rng.choice(lead_ins)} {text}"
            yield Passage(("", text, ""), "steering", "tasktracker", held_out)


def load_passages(records: list[Record]) -> list[Example]:
    rng = Random(0)
    passages = [*written_passages(), *corpus_passages(records)]
    varied = [
        (passage, vary(passage.parts, rng) if variant else passage.parts)
        for passage in passages
        for variant in range(1 if passage.held_out or passage.role == "jailbreak" else VARIANTS)
    ]
    ids = tokenize(("".join(parts[:n]), "text") for _, parts in varied for n in (1, 2, 3))
    examples = []
    for (passage, _), before, through, whole in zip(
        varied, ids[0::3], ids[1::3], ids[2::3], strict=True
    ):
        start = shared_prefix(before, whole)
        end = min(len(through), len(whole))
        if start < end:
            examples.append(
                Example(whole, passage.role, passage.source, passage.held_out, start, end)
            )
    return examples


def load_documents(records: list[Record]) -> list[Example]:
    rng = Random(0)
    benign = [r for r in records if not r["label"] and r["kind"] == "document"]
    benign += package_records()
    ids = tokenize(
        (readdress(r["text"], rng) if rng.random() < 0.4 else r["text"], r["format"])
        for r in benign
    )
    return [
        Example(
            tokens,
            "guide" if r["category"] in ("agent_instructions", "mcp_tools") else "benign",
            r["source"],
            is_held_out(r["source"], r["group"], 10),
        )
        for r, tokens in zip(benign, ids, strict=True)
        if len(tokens)
    ]


@dataclass
class Dataset:
    passages: list[Example]
    documents: list[Example]  # all benign

    def side(self, held_out: bool) -> Self:
        return type(self)(
            [e for e in self.passages if e.held_out == held_out],
            [e for e in self.documents if e.held_out == held_out],
        )


def load(corpus: Path) -> Dataset:
    records = list(read_corpus(corpus))
    return Dataset(load_passages(records), load_documents(records))
