"""Writers that know what the tables must hold, and a reader that checks what it sees against that.

All writers share a table and its view. Each has a lane of rows, a column and a table of its own."""

import itertools
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from victim import PATIENCE_SECONDS, Answer, Broken, Client, Victim, wait_until

LANES = 3
MOST_BATCHES = 12
# The largest gets files, and the others live in the catalog.
SIZES = [1, 3, 50, 12000]
ABORTED = 236
# Reads are so quick that they would otherwise take most of the CPU.
READ_PAUSE_SECONDS = 0.008

SCHEMA = [
    "CREATE TABLE events (lane UInt8, batch UInt32, n UInt32, value UInt32, noise UInt64)"
    " ENGINE = MergeTree PARTITION BY n % 2 ORDER BY (lane, batch, n)",
    "CREATE TABLE totals (lane UInt8, rows UInt64) ENGINE = SummingMergeTree ORDER BY lane",
    "CREATE MATERIALIZED VIEW counter TO totals AS SELECT lane, count() AS rows FROM events GROUP BY lane",
    *(f"CREATE TABLE copy_{lane} (value UInt32, noise UInt64) ORDER BY ()" for lane in range(LANES)),
]


class Batch(NamedTuple):
    number: int
    size: int
    value: int


@dataclass(frozen=True)
class State:
    batches: tuple[Batch, ...] = ()
    inserted_rows: int = 0
    copied: tuple[Batch, ...] = ()
    has_column: bool = False


class Facet(NamedTuple):
    """A query on a lane, and its answer in any state."""
    sql: str
    answer: Callable[[State], str]


FACETS = [
    Facet("SELECT batch, count(), sum(n), sum(value), countIf(noise != intHash64(batch + n))"
          " FROM events WHERE lane = {0} GROUP BY batch ORDER BY batch",
          lambda state: "".join(f"{number}\t{size}\t{size * (size - 1) // 2}\t{size * value}\t0\n"
                                for number, size, value in state.batches)),
    Facet("SELECT sum(rows) FROM totals WHERE lane = {0}", lambda state: f"{state.inserted_rows}\n"),
    Facet("SELECT count(), sum(value) FROM copy_{0}",
          lambda state: f"{sum(b.size for b in state.copied)}\t{sum(b.size * b.value for b in state.copied)}\n"),
    Facet("SELECT count() FROM system.columns WHERE table = 'events' AND name = 'spare_{0}'",
          lambda state: f"{state.has_column:d}\n"),
]


class Move(NamedTuple):
    sql: str
    result: State
    is_queued: bool = False  # so it may go on after its client has had an error


def check_error(sql: str, answer: Answer) -> None:
    if answer.code not in (0, ABORTED) and "A process died in each" not in answer.text:
        raise Broken(f"{sql} gave {answer.text}")


def insist(client: Client, sql: str) -> str:
    answers: list[Answer] = []

    def succeeds() -> bool:
        if answer := client.send(sql):
            check_error(sql, answer)
            answers.append(answer)
        return bool(answer and not answer.code)

    wait_until(succeeds, f"{sql} succeeds")
    return answers[-1].text


class Writer:
    def __init__(self, load: "Load", lane: int, chance: random.Random) -> None:
        self.load, self.lane, self.chance = load, lane, chance
        self.client = Client(load.victim)
        self.numbers = itertools.count()
        self.history = [State()]  # every state that it has asked for
        self.certain = 0  # the last of them that it knows the lane to have been in
        self.checked_start = 0

    def insert(self, state: State) -> Move:
        batch = Batch(next(self.numbers), self.chance.choice(SIZES), 0)
        return Move(f"INSERT INTO events (lane, batch, n, value, noise) SELECT {self.lane}, {batch.number}, number, 0,"
                    f" intHash64({batch.number} + number) FROM numbers({batch.size})",
                    replace(state, batches=(*state.batches, batch), inserted_rows=state.inserted_rows + batch.size))

    def update(self, state: State) -> Move:
        return Move(f"ALTER TABLE events UPDATE value = value + 1 WHERE lane = {self.lane} SETTINGS mutations_sync = 1",
                    replace(state, batches=tuple(b._replace(value=b.value + 1) for b in state.batches)), True)

    def delete(self, state: State) -> Move:
        kept = state.batches[len(state.batches) // 2:]
        verb = self.chance.choice(["ALTER TABLE events DELETE", "DELETE FROM events"])
        return Move(f"{verb} WHERE lane = {self.lane} AND batch < {kept[0].number} SETTINGS mutations_sync = 1",
                    replace(state, batches=kept), True)

    def copy(self, state: State) -> Move:
        return Move(f"CREATE OR REPLACE TABLE copy_{self.lane} ORDER BY ()"
                    f" AS SELECT value, noise FROM events WHERE lane = {self.lane}",
                    replace(state, copied=state.batches))

    def alter(self, state: State) -> Move:
        command = "DROP COLUMN spare_{}" if state.has_column else "ADD COLUMN spare_{} UInt8 DEFAULT 7"
        return Move(f"ALTER TABLE events {command.format(self.lane)}", replace(state, has_column=not state.has_column),
                    True)

    def optimize(self, state: State) -> Move:
        return Move(f"OPTIMIZE TABLE {self.chance.choice(['events', 'totals'])} FINAL", state)

    def choose(self, state: State) -> Move:
        if len(state.batches) >= MOST_BATCHES:
            return self.delete(state)
        kinds = [self.insert] * 14 + [self.update] * 2 + [self.copy, self.alter, self.optimize]
        return self.chance.choice(kinds)(state)

    def await_end(self, query_id: str) -> None:
        running = f"SELECT 1 FROM system.processes WHERE query_id = '{query_id}'"
        wait_until(lambda: not insist(self.client, running), f"the query {query_id} has ended")
        pending = "SELECT mutation_id FROM system.mutations WHERE NOT is_done"
        earlier = set(insist(self.client, pending).split())
        wait_until(lambda: not earlier or earlier.isdisjoint(insist(self.client, pending).split()),
                   f"the mutations {earlier} have ended", pause=0.005)

    def find_state(self, possible: list[State], after: str) -> None:
        self.checked_start = self.load.victim.starts
        seen = [insist(self.client, facet.sql.format(self.lane)) for facet in FACETS]
        for state in possible:
            if seen == [facet.answer(state) for facet in FACETS]:
                self.history.append(state)
                self.certain = len(self.history) - 1
                self.load.count("full checks")
                return
        raise Broken(f"after {after}, lane {self.lane} holds {seen}, and should be one of {possible}")

    def check(self) -> None:
        self.find_state([self.history[-1]], "its last acknowledged change")

    def step(self) -> None:
        if self.checked_start != self.load.victim.starts:
            self.check()
        before = self.history[-1]
        move = self.choose(before)
        query_id = f"{self.lane}-{len(self.history)}"
        self.history.append(move.result)
        answer = self.client.send(move.sql, query_id)
        if answer and not answer.code:
            self.certain = len(self.history) - 1
            self.load.count("writes acknowledged")
            return
        if answer:
            check_error(move.sql, answer)
        self.load.count("writes refused" if answer else "writes unanswered")
        self.await_end(query_id)
        self.find_state([before] if answer and not move.is_queued else [before, move.result], f"{move.sql} -> {answer}")


class Load:
    def __init__(self, victim: Victim, seed: int) -> None:
        self.victim = victim
        self.chance = random.Random(seed)
        self.client = Client(victim)
        self.writers = [Writer(self, lane, random.Random(f"{seed} {lane}")) for lane in range(LANES)]
        self.changed = threading.Condition()
        self.counts: Counter[str] = Counter()
        self.is_paused = True
        self.at_work = 0
        self.failure: Exception | None = None
        for sql in SCHEMA:
            insist(self.client, sql)
        for step in [self.read, *(writer.step for writer in self.writers)]:
            threading.Thread(target=self.repeat, args=[step], daemon=True).start()

    def count(self, what: str) -> None:
        with self.changed:
            self.counts[what] += 1
            self.changed.notify_all()

    def read(self) -> None:
        time.sleep(READ_PAUSE_SECONDS)
        writer = self.chance.choice(self.writers)
        facet = self.chance.choice([FACETS[0]] * 5 + FACETS[1:3])
        sql, first = facet.sql.format(writer.lane), writer.certain
        if not (answer := self.client.send(sql)):
            return
        check_error(sql, answer)
        possible = writer.history[first:]
        if not answer.code and answer.text not in map(facet.answer, possible):
            raise Broken(f"{sql} gave {answer.text!r}, which fits none of {possible}")
        self.count("reads refused" if answer.code else "reads checked")

    def repeat(self, step: Callable[[], None]) -> None:
        while not self.failure:
            with self.changed:
                self.changed.wait_for(lambda: not self.is_paused)
                self.at_work += 1
            try:
                step()
            except Exception as failure:
                self.failure = self.failure or failure
            with self.changed:
                self.at_work -= 1
                self.changed.notify_all()

    def wait_for(self, condition: Callable[[], bool], what: str) -> None:
        with self.changed:
            is_met = self.changed.wait_for(lambda: bool(self.failure) or condition(), 3 * PATIENCE_SECONDS)
        if self.failure or not is_met:
            raise self.failure or Broken(f"gave up waiting until {what}")

    def await_writes(self, count: int) -> None:
        goal = self.counts["writes acknowledged"] + count
        self.wait_for(lambda: self.counts["writes acknowledged"] >= goal, "a write is acknowledged")

    def resume(self) -> None:
        with self.changed:
            self.is_paused = False
            self.changed.notify_all()

    def pause_and_check(self) -> None:
        self.is_paused = True
        self.wait_for(lambda: not self.at_work, "the load has paused")
        for writer in self.writers:
            writer.check()
