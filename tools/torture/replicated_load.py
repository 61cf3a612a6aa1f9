"""Clients that write to and read from the replicas of one table, and know what they may find there."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable

from engines import QueryError
from ensemble import Node

CLIENT_PATIENCE = "replica_wait_timeout = 2, insert_quorum_timeout = 2000, max_execution_time = 8"
SCHEMA = [
    "CREATE TABLE t (batch UInt32, row UInt32, filler UInt64, a UInt32, b UInt32)"
    " ENGINE = ReplicatedMergeTree PARTITION BY batch % 3 ORDER BY (batch, row)",
    "CREATE MATERIALIZED VIEW replicated_counts ENGINE = ReplicatedSummingMergeTree ORDER BY batch"
    " AS SELECT batch, count() AS rows FROM t GROUP BY batch",
    "CREATE MATERIALIZED VIEW own_counts ENGINE = SummingMergeTree ORDER BY batch"
    " AS SELECT batch, count() AS rows FROM t GROUP BY batch",
]
# Each mutation adds one to both `a` and `b` in every row, so they never differ, and nor do a batch's rows.
BATCHES = "SELECT batch, count(), uniqExact(row), uniqExact(a), countIf(a != b), min(a) FROM t GROUP BY batch"
# Errors that faults may cause. None is a lost connection.
EXPECTED_CODES = {None, 159, 209, 210, 225, 236, 242, 285, 289, 319, 341, 394}


class Broken(Exception):
    """A promise was not kept."""


def counts_of(answer: str) -> dict[int, int]:
    return {int(batch): int(rows) for batch, rows in map(str.split, answer.splitlines())}


class Load:
    def __init__(self, nodes: list[Node], seed: int):
        self.nodes = nodes
        self.lock = threading.Lock()
        self.sizes: dict[int, int] = {}  # of every batch that was tried
        self.acknowledged: set[int] = set()
        self.with_quorum: set[int] = set()
        self.least_mutations: dict[int, int] = {}  # for batches with a quorum: those acknowledged since
        self.mutations_tried = 0
        self.counts: Counter[str] = Counter()
        self.failure: BaseException | None = None
        self.is_over = False
        jobs = [self.insert_with_quorum, self.insert_with_quorum, self.insert_plainly, self.mutate, self.read]
        self.threads = [threading.Thread(target=self.repeat, args=(job, random.Random(f"{seed} {number}")), daemon=True)
                        for number, job in enumerate(jobs)]
        for thread in self.threads:
            thread.start()

    def repeat(self, job: Callable[[random.Random], None], chance: random.Random) -> None:
        try:
            while not self.is_over:
                job(chance)
                time.sleep(chance.uniform(0, 0.3))
        except BaseException as failure:
            self.failure = failure

    def stop(self) -> None:
        self.is_over = True
        for thread in self.threads:
            thread.join()
        self.check()

    def check(self) -> None:
        if self.failure:
            raise self.failure

    def attempt(self, chance: random.Random, kind: str, sql: str) -> str | None:
        """On any replica. None if it failed."""
        try:
            answer = chance.choice(self.nodes).ask(sql, timeout=30)
        except QueryError as error:
            if error.code not in EXPECTED_CODES:
                raise Broken(f"{sql}: {error}") from error
            self.counts[f"{kind} that failed"] += 1
            return None
        self.counts[kind] += 1
        return answer

    def insert(self, chance: random.Random, quorum: int, tries: int) -> None:
        with self.lock:
            batch = len(self.sizes)
            self.sizes[batch] = size = chance.choice([1, 1, 5, 20, 20, 6000])
        sql = (f"INSERT INTO t (batch, row, filler) SETTINGS insert_quorum = {quorum}, {CLIENT_PATIENCE},"
               f" insert_deduplication_token = '{batch}' SELECT {batch}, number, sipHash64(number, {batch})"
               f" FROM numbers({size})")
        for _ in range(tries):
            if self.attempt(chance, "quorum inserts" if quorum else "plain inserts", sql) is None:
                time.sleep(0.05)
                continue
            with self.lock:
                self.acknowledged.add(batch)
                if quorum:
                    self.with_quorum.add(batch)
            return

    def insert_with_quorum(self, chance: random.Random) -> None:
        self.insert(chance, 2, chance.choice([1, 20]))

    def insert_plainly(self, chance: random.Random) -> None:
        self.insert(chance, 0, chance.choice([1, 20]))

    def mutate(self, chance: random.Random) -> None:
        time.sleep(chance.uniform(0, 1.5))
        settings = f"SETTINGS mutations_sync = 1, {CLIENT_PATIENCE}"
        other = chance.choice([None] * 6 + [
            "ALTER TABLE t ADD COLUMN IF NOT EXISTS extra UInt8 DEFAULT row % 7",
            "ALTER TABLE t DROP COLUMN IF EXISTS extra",
            f"ALTER TABLE t MODIFY COLUMN b {chance.choice(['UInt32', 'UInt64'])}",
            f"OPTIMIZE TABLE t PARTITION {chance.randrange(3)} FINAL",
        ])
        if other:
            self.attempt(chance, "other changes", f"{other} {settings}")
            return
        with self.lock:
            earlier = set(self.with_quorum)
            self.mutations_tried += 1
        if self.attempt(chance, "mutations", f"ALTER TABLE t UPDATE a = a + 1, b = b + 1 WHERE 1 {settings}") is None:
            return
        with self.lock:
            for batch in earlier:
                self.least_mutations[batch] = self.least_mutations.get(batch, 0) + 1

    def check_batches(self, answer: str, wanted: set[int], least_mutations: dict[int, int]) -> dict[int, int]:
        """Returns the batches' sizes."""
        found = {}
        for line in answer.splitlines():
            batch, rows, distinct, versions, torn, mutations = map(int, line.split())
            found[batch] = rows
            if rows != self.sizes[batch] or distinct != rows:
                raise Broken(f"batch {batch} has {rows} rows, {distinct} of them distinct, and not {self.sizes[batch]}")
            if versions != 1 or torn:
                raise Broken(f"a mutation reached only some of batch {batch}")
            if not least_mutations.get(batch, 0) <= mutations <= self.mutations_tried:
                raise Broken(f"batch {batch} shows {mutations} mutations, and had {least_mutations.get(batch, 0)}")
        if wanted - found.keys():
            raise Broken(f"acknowledged batches are missing: {sorted(wanted - found.keys())[:10]}")
        return found

    def read(self, chance: random.Random) -> None:
        is_sequential = chance.random() < 0.8
        with self.lock:
            wanted = set(self.with_quorum) if is_sequential else set()
            least_mutations = dict(self.least_mutations) if is_sequential else {}
        answer = self.attempt(chance, "sequential reads" if is_sequential else "plain reads",
                              f"{BATCHES} SETTINGS select_sequential_consistency = {+is_sequential}, {CLIENT_PATIENCE}")
        if answer is not None:
            self.check_batches(answer, wanted, least_mutations)

    def check_the_end(self) -> None:
        """For when the load has stopped and the replicas have caught up. No host was destroyed, so even the writes
        that had no quorum must be there, and in the views."""
        own_counts: Counter[int] = Counter()
        found: dict[int, int] = {}
        for node in self.nodes:
            found = self.check_batches(node.ask(BATCHES), self.acknowledged, self.least_mutations)
            if counts_of(node.ask("SELECT batch, sum(rows) FROM replicated_counts GROUP BY batch")) != found:
                raise Broken("the replicated view differs from its table")
            own_counts.update(counts_of(node.ask("SELECT batch, sum(rows) FROM own_counts GROUP BY batch")))
        if own_counts != Counter(found):
            raise Broken("the hosts' own views, taken together, differ from their table")
        for sql in "SELECT count(), sum(cityHash64(*)) FROM t", "SHOW CREATE TABLE t":
            if len({node.ask(sql) for node in self.nodes}) != 1:
                raise Broken(f"the replicas differ in {sql}")
