"""A statement with ClickHouse's answer, and the verdict on Stoa's."""

import json
import math
import re
from dataclasses import dataclass

from compare import same_line
from engines import Engine, QueryError
from explanations import explain

LOGICAL_ERROR, TIMEOUT, ABORTED, MEMORY_LIMIT = 49, 159, 236, 241
KINDS = ["crash", "value", "refused", "accepted", "code"]
ANY_BYTES = "latin-1"
NUMBER = re.compile(rb"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
EXACT_TYPES = re.compile(rb"Int(32|64|128|256)|Decimal|Date|Time|String")
ROUNDING = 1e-14

Answer = list[bytes] | QueryError


@dataclass
class Trial:
    function: str  # or "query"
    sql: str
    expected: Answer | None  # None if ClickHouse died or stalled

    def to_json(self, kind: str) -> str:
        record: dict[str, object] = {"kind": kind, "function": self.function, "sql": self.sql}
        if isinstance(self.expected, QueryError):
            record["error"] = str(self.expected)
        elif self.expected is not None:
            record["rows"] = [row.decode(ANY_BYTES) for row in self.expected]
        return json.dumps(record)

    @staticmethod
    def from_json(line: str) -> "Trial":
        record = json.loads(line)
        rows = [row.encode(ANY_BYTES) for row in record["rows"]] if "rows" in record else None
        return Trial(record["function"], record["sql"], QueryError(record["error"]) if "error" in record else rows)


@dataclass
class Verdict:
    trial: Trial
    kind: str
    detail: str = ""  # what each side said
    reason: str = ""


def answer(engine: Engine, sql: str) -> Answer:
    try:
        return sorted(engine.run(sql.encode()).splitlines())
    except QueryError as error:
        return error


def _same_row(ours: bytes, theirs: bytes) -> bool:
    """Also where rounding alone parts two Float64s, of which one is written as a whole number."""
    if same_line(ours, theirs):
        return True
    type_name = ours.rpartition(b"\t")[2]
    mine, right = NUMBER.split(ours), NUMBER.split(theirs)
    if b"Float64" not in type_name or EXACT_TYPES.search(type_name) or mine[0::2] != right[0::2]:
        return False
    pairs = zip(mine[1::2], right[1::2])
    return all(a == b or (float(a) and math.isclose(float(a), float(b), rel_tol=ROUNDING)) for a, b in pairs)


def _differences(ours: Answer, theirs: Answer | None) -> tuple[str, list[str]]:
    """Their kind, and the evidence of each."""
    if isinstance(ours, QueryError) and ours.code in (None, LOGICAL_ERROR, ABORTED, TIMEOUT):
        return "crash", [str(ours)]
    if theirs is None:
        return "unanswered by ClickHouse", []
    if isinstance(ours, QueryError):
        if not isinstance(theirs, QueryError):
            return "refused", [str(ours)]
        if theirs.code in (ours.code, TIMEOUT, MEMORY_LIMIT):
            return "refused alike", []
        return "code", [f"{ours.code} for {theirs.code}"]
    if isinstance(theirs, QueryError):
        return "accepted", [str(theirs)]
    if len(ours) != len(theirs):
        return "value", [f"{len(ours)} rows for {len(theirs)}"]
    rows = [f"{mine[:200]!r} for {right[:200]!r}" for mine, right in zip(ours, theirs) if not _same_row(mine, right)]
    return "value" if rows else "same", rows


def judge(trial: Trial, stoa: Engine) -> Verdict:
    """Every row that differs needs its own explanation."""
    kind, details = _differences(answer(stoa, trial.sql), trial.expected)
    verdict = Verdict(trial, kind)
    for detail in details:
        reason = explain(kind, trial.function, trial.sql, detail)
        if not reason:
            return Verdict(trial, kind, detail)
        verdict = Verdict(trial, "explained", detail, reason)
    return verdict
