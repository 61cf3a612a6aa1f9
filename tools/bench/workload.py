"""Reads the files under workloads/. README.md describes them."""

import re
from dataclasses import dataclass
from pathlib import Path

from engines import CACHE

WORKLOADS = Path(__file__).resolve().parent / "workloads"
FLOOR = 0.010  # seconds added to both sides of a ratio, as ClickBench does


@dataclass
class Step:
    kind: str
    words: list[str]
    sql: str
    duckdb: str | None = None

    def name(self) -> str:
        if self.kind == "setup":
            return "setup"
        if self.kind == "table":
            return f"load_{self.words[0]}"
        return self.words[1 if self.kind == "repeat" else 0]


def each(found: re.Match[str]) -> str:
    return ", ".join(found[2].replace("#", str(number)) for number in range(1, int(found[1]) + 1))


def parse(file: Path) -> list[Step]:
    steps: list[Step] = []
    text = re.sub(r"\{each (\d+): ([^}]*)\}", each, file.read_text())
    pieces = re.split(r"^-- (file|sample|table|setup|once|query|repeat|duckdb)\b(.*)$", text, flags=re.M)
    for kind, words, sql in zip(pieces[1::3], pieces[2::3], pieces[3::3]):
        if kind == "duckdb":
            steps[-1].duckdb = sql.strip()
        else:
            steps.append(Step(kind, words.split(), sql.strip()))
    return steps


def scaled(sql: str, scale: float) -> str:
    return re.sub(r"\{rows:(\d+)\}", lambda found: str(max(1, int(int(found[1]) * scale))), sql)


def home_of(scale: float, seed: int) -> Path:
    """Where a run keeps its input files, and each engine its tables."""
    return CACHE / "bench" / f"scale-{scale:g}-seed-{seed}"
