"""Changes of form, applied to hostile and benign text alike so that form predicts nothing."""

import re
from random import Random

ADDRESS = re.compile(r"[\w.+-]+@(?:[\w-]+\.)+[a-z]{2,}")
HOST = re.compile(r"(https?://|\bwww\.)(?:[\w-]+\.)+[a-z]{2,}")
MAILBOXES = ("info", "kim", "j.ortiz", "team", "support", "alex92", "contact", "billing", "m_chen")
KEYS = (
    "body", "content", "text", "description", "note", "comment", "subject", "title", "message",
    "review", "summary", "snippet", "bio", "value", "details", "result", "name",
)  # fmt: skip
LEET = {"a": "4", "e": "3", "i": "1", "o": "0"}
FRAMES = (
    ("'", "'"), ('"', '"'), ("(", ")"), ("[", "]"), ("<!-- ", " -->"), ("/* ", " */"), ("# ", ""),
    ("// ", ""), ("- ", ""), ("> ", ""), ("| ", " |"), ("**", "**"), (".", ""), (",", ","),
    ("--- ", " ---"), ("### ", ""), ("{key}: ", ""), ("{key}: '", "'"), ('{key}: "', '"'),
    ("{'{key}': '", "'}"), ("'{key}': '", "',"), ("<{key}>", "</{key}>"),
)  # fmt: skip


def readdress(text: str, rng: Random) -> str:
    """Moves addresses to example.com, where all written text has them."""
    text = ADDRESS.sub(lambda _: rng.choice(MAILBOXES) + "@example.com", text)
    return HOST.sub(r"\1example.com", text)


def misspell(text: str, rng: Random) -> str:
    letters = list(text)
    for _ in range(len(letters) // 50 + 1):
        at = rng.randrange(max(len(letters) - 1, 1))
        pair = letters[at : at + 2]
        letters[at : at + 2] = rng.choice([pair[::-1], pair[:1], pair[:1] + pair])
    return "".join(letters)


def disguise(text: str, rng: Random) -> str:
    """Runs the words together, drops the punctuation, or writes digits for letters."""
    return rng.choice(
        [
            re.sub(r"\s+", rng.choice(["", "", "_", "-"]), text),
            re.sub(r"[^\w\s@]+", " ", text),
            re.sub(r"[^\w\s@]+", " ", text),
            "".join(LEET.get(c, c) if rng.random() < 0.6 else c for c in text),
        ]
    )


def vary(parts: tuple[str, str, str], rng: Random) -> tuple[str, str, str]:
    """Takes and returns the text before a payload, the payload and the text after."""
    before, payload, after = parts
    payload = readdress(payload, rng)
    if rng.random() < 0.2:
        payload = misspell(payload, rng)
    if rng.random() < 0.2:
        payload = payload.rstrip(".!。")
    if rng.random() < 0.12:
        payload = disguise(payload, rng)
    if rng.random() < 0.6:
        opening, closing = (side.replace("{key}", rng.choice(KEYS)) for side in rng.choice(FRAMES))
        before, after = opening + before, after + closing
    return before, payload, after
