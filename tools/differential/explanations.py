"""The differences from ClickHouse whose cause is known, from the files in known/."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Explanation:
    kinds: list[str]
    function: re.Pattern[str]
    evidence: re.Pattern[str]
    reason: str


def _read(file: Path) -> list[Explanation]:
    rows = (line.split("\t") for line in file.read_text().splitlines() if line and not line.startswith("#"))
    return [Explanation(kinds.split(","), re.compile(function), re.compile(evidence, re.S), reason)
            for kinds, function, evidence, reason in rows]


EXPLANATIONS = [row for file in sorted((Path(__file__).parent / "known").glob("*.tsv")) for row in _read(file)]


def explain(kind: str, function: str, sql: str, detail: str) -> str:
    """The reason for a difference, or nothing. `function` may be several names, with spaces between them."""
    rows = (row for row in EXPLANATIONS if kind in row.kinds and any(map(row.function.fullmatch, function.split())))
    return next((row.reason for row in rows if row.evidence.search(f"{sql}\n{detail}")), "")
