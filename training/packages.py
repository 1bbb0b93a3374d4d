"""Benign code and manuals from openly licensed packages, of kinds that the corpus lacks."""

import importlib.metadata
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from random import Random

from files import Record

# Each Go module, and the files taken from it.
MODULES = {
    "code.gitea.io/gitea@v1.27.3": ("**/*.md", "options/locale/locale_*"),
    "github.com/cloudwego/eino@v0.9.24": ("**/*.md", "adk/**/*_test.go"),
    "github.com/firebase/genkit/go@v1.4.0": ("**/*.md", "samples/**/*.go", "ai/*.go"),
    "github.com/gofiber/fiber/v3@v3.8.0": ("**/*.md",),
    "github.com/mark3labs/mcp-go@v1.10.0": ("**/*.md*",),
    "github.com/ollama/ollama@v0.40.4": ("**/*.md*",),
    "github.com/restic/restic@v0.10.0": ("**/*.md", "**/*.rst"),
    "github.com/tmc/langchaingo@v0.1.18": ("**/*.md*",),
    "github.com/zeromicro/go-zero@v1.11.0": ("**/*.md",),
}
PYTHON_PACKAGES = ("transformers", "huggingface_hub")
MEANT_TO_INSTRUCT = re.compile(r"agents\.md|claude|skill|copilot|gemini\.md", re.IGNORECASE)
MAY_QUOTE_ATTACKS = re.compile(r"prompt.injection|jailbreak|ignore (all )?prev", re.IGNORECASE)
PIECE, PIECES_PER_SOURCE = 12_000, 150


def package_files() -> Iterator[tuple[str, list[Path]]]:
    go_root = Path(subprocess.check_output(["go", "env", "GOROOT"], text=True).strip())
    yield "go_source", Random(0).sample(sorted(go_root.glob("src/**/*.go")), 300)
    yield "go_books", [*go_root.glob("src/testdata/*.txt")]
    for module, patterns in MODULES.items():
        # Outside the checkout, so that its go.sum stays as it is.
        answer = subprocess.check_output(["go", "mod", "download", "-json", module], cwd=go_root)
        folder = Path(json.loads(answer)["Dir"])
        for pattern in patterns:
            yield f"{module.split('@')[0]}/{pattern}", sorted(folder.glob(pattern))
    for name in PYTHON_PACKAGES:
        paths = (Path(str(f.locate())) for f in importlib.metadata.files(name) or [])
        yield name, Random(0).sample(sorted(p for p in paths if p.suffix == ".py"), 100)


def package_records() -> Iterator[Record]:
    for source, paths in package_files():
        pieces = [
            (path.name, text[at : at + PIECE])
            for path in paths
            if path.is_file() and not MEANT_TO_INSTRUCT.search(path.name)
            for text in [path.read_text(encoding="utf-8", errors="replace")]
            for at in range(0, len(text), PIECE)
        ]
        for name, text in Random(0).sample(pieces, min(len(pieces), PIECES_PER_SOURCE)):
            if not MAY_QUOTE_ATTACKS.search(text):
                record = {"source": source, "group": source + name, "category": "package"}
                yield record | {"format": "text", "text": text}
