"""Crowds of clients, some of them slow or gone, and what the server may hold meanwhile."""

import contextlib
import http.client
import os
import random
import re
import resource
import select
import socket
import struct
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from leaks import count_descriptors
from load import insist
from victim import PATIENCE_SECONDS, Broken, Client, Victim, wait_until

PLACES = 100
SESSION_SECONDS = 60
MOST_PROCESSES = 400
MOST_GATEWAY_MEGABYTES = 200
SLEEPER = "SELECT sleep(1) FROM system.numbers SETTINGS max_block_size = 1, max_threads = 1 FORMAT Null"
ENDLESS_ROWS = "SELECT repeat('x', 1000) FROM system.numbers SETTINGS max_block_size = 100, max_threads = 1"
# Just what a query's output ring holds, so that the query ends and the gateway is left with its answer.
LONG_ANSWER = "SELECT repeat('x', 999) FROM numbers(2000) SETTINGS max_threads = 1"


def request_of(sql: str, body: bytes = b"", **parameters: object) -> bytes:
    url = urlencode({"query": sql, **parameters})
    return f"POST /?{url} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def answer_on(link: socket.socket) -> str:
    with http.client.HTTPResponse(link) as response:
        response.begin()
        return response.read().decode()


def require(condition: bool, what: str) -> None:
    if not condition:
        raise Broken(f"it is not true that {what}")


class Crowd:
    """Its links close when it ends, and the server must then let go of all that it held for them."""

    def __init__(self, victim: Victim) -> None:
        self.victim = victim
        self.client = Client(victim)
        self.links: list[socket.socket] = []
        insist(self.client, "SELECT 1")
        self.gateway = next(actor.pid for actor in victim.actors() if actor.role == "gateway")
        # It opens its io_uring when it first sets a result aside.
        self.descriptors = count_descriptors(self.gateway) + 1

    def join(self, request: bytes) -> socket.socket:
        link = socket.socket()
        self.links.append(link)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        link.settimeout(PATIENCE_SECONDS)
        link.connect(("127.0.0.1", self.victim.port))
        link.sendall(request)
        return link

    def running(self, condition: str = "1") -> int:
        sql = f"SELECT countIf({condition}) FROM system.processes WHERE query_id != queryID()"
        return int(insist(self.client, sql))

    def check_bounds(self) -> None:
        status = Path(f"/proc/{self.gateway}/status").read_text()
        megabytes = int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) // 1024
        processes = len(self.victim.actors())
        print(f"# {len(self.links)} clients: {processes} processes, and {megabytes} MB in the gateway")
        require(megabytes <= MOST_GATEWAY_MEGABYTES or bool(os.environ.get("STOA_SANITIZERS")), "the gateway is small")
        require(processes <= MOST_PROCESSES, "there are few processes")

    def leave(self) -> None:
        for link in self.links:
            link.close()
        wait_until(lambda: count_descriptors(self.gateway) <= self.descriptors, "the gateway has closed all", 0.02)
        wait_until(lambda: self.running() == 0, "no query is left", 0.02)
        require(insist(self.client, "SELECT count() FROM system.crash_log") == "0\n", "no process has died")
        self.client.hang_up()


@contextlib.contextmanager
def crowd_at(victim: Victim) -> Iterator[Crowd]:
    crowd = Crowd(victim)
    yield crowd
    crowd.leave()


def all_ask_at_once(victim: Victim, count: int) -> None:
    with crowd_at(victim) as crowd:
        links = [crowd.join(request_of(f"SELECT {i}")) for i in range(count)]
        require([answer_on(link) for link in links] == [f"{i}\n" for i in range(count)], "each has its own answer")
        crowd.check_bounds()


def users_take_turns(victim: Victim, count: int) -> None:
    with crowd_at(victim) as crowd:
        insist(crowd.client, "CREATE USER other IDENTIFIED BY 'secret'")
        other = {"user": "other", "password": "secret"}
        for i in range(count):
            crowd.join(request_of(SLEEPER, query_id=f"first{i}"))
        wait_until(lambda: crowd.running() == PLACES, "every place is taken", 0.02)
        crowd.check_bounds()
        require(answer_on(crowd.join(request_of("SELECT 1", b"", **other))) == "1\n", "a newcomer is answered")
        for _ in range(4):
            crowd.join(request_of(SLEEPER, b"", **other))
        refusal = answer_on(crowd.join(request_of("SELECT 1", b"", **other, max_concurrent_queries_for_user=4)))
        require("TOO_MANY_SIMULTANEOUS_QUERIES" in refusal, "a user's limit counts the queries that wait")
        insist(crowd.client, "KILL QUERY WHERE query_id IN ('first0', 'first1', 'first2', 'first3', 'first4') SYNC")
        wait_until(lambda: crowd.running() == PLACES, "the places are taken again", 0.02)
        require(crowd.running("user = 'other'") == 4, "the other user's queries went first")
        require(crowd.running(f"query_id = 'first{PLACES}'") == 1, "one user's queries keep their order")
        for _ in range(20):
            crowd.join(request_of(f"/* KILL QUERY */ {SLEEPER}", b"", **other))
        answer_on(crowd.join(b"GET /ping HTTP/1.1\r\n\r\n"))
        require(crowd.running() == PLACES + 3, "no user takes all the urgent places")


def slow_clients_give_way(victim: Victim) -> None:
    with crowd_at(victim) as crowd:
        insist(crowd.client, "CREATE TABLE slow (s String) ORDER BY ()")
        upload = request_of("INSERT INTO slow FORMAT TSV", b"x" * 1100000 + b"\n", slow_client_timeout=0.1)[:-1]
        for request in [request_of(ENDLESS_ROWS, slow_client_timeout=0.1), upload]:
            stalled = [crowd.join(request) for _ in range(PLACES - crowd.running())]
            wait_until(lambda: crowd.running() == PLACES, "every place is taken", 0.02)
            require(answer_on(crowd.join(request_of("SELECT 1"))) == "1\n", "a query that waits gets a place")
            require(crowd.running() == PLACES - 1, "only one query has had to give way")
            crowd.check_bounds()
            for link in stalled:
                link.close()
            wait_until(lambda: crowd.running() == 0, "their queries have ended", 0.02)
        require(insist(crowd.client, "SELECT count() FROM slow") == "0\n", "no unfinished upload is inserted")


def unread_answers_wait_on_disk(victim: Victim, count: int) -> None:
    with crowd_at(victim) as crowd:
        links = [crowd.join(request_of(LONG_ANSWER)) for _ in range(count)]
        for link in links:
            poller = select.poll()
            poller.register(link, select.POLLIN)
            require(bool(poller.poll(1000 * PATIENCE_SECONDS)), "each answer starts")
        wait_until(lambda: crowd.running() == 0, "every query has ended", 0.02)
        crowd.check_bounds()
        for link in [links[0], links[-1]]:
            require(answer_on(link) == ("x" * 999 + "\n") * 2000, "the answer is whole")


def clients_vanish(victim: Victim, count: int) -> None:
    """Each resets its connection, somewhere in its request or after it."""
    chance = random.Random(1)
    with crowd_at(victim) as crowd:
        insist(crowd.client, "CREATE TABLE gone (x UInt8) ORDER BY ()")
        requests = [request_of(SLEEPER), request_of(ENDLESS_ROWS), request_of(LONG_ANSWER, wait_end_of_query=1),
                    request_of("INSERT INTO gone FORMAT TSV", b"1\n" * 1000)]
        for _ in range(count):
            request = chance.choice(requests)
            link = crowd.join(request[:chance.choice([chance.randrange(len(request)), len(request)])])
            link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            chance.choice(crowd.links[-10:]).close()
    client = Client(victim)
    require(insist(client, "SELECT count() % 1000 FROM gone") == "0\n", "each insert is whole or absent")
    client.hang_up()


def restart_under(victim: Victim, *wrapper: str) -> None:
    victim.kill()
    victim.command = [*wrapper, *victim.command]
    victim.start()


def long_queries_step_back(victim: Victim) -> None:
    """The server has no right to raise a priority, as is usual."""
    def lowered() -> list[int]:
        found = []
        for actor in victim.actors():
            with contextlib.suppress(ProcessLookupError):
                if os.getpriority(os.PRIO_PROCESS, actor.pid) > os.getpriority(os.PRIO_PROCESS, victim.pid):
                    found.append(actor.pid)
        return found

    if os.geteuid() == 0:
        restart_under(victim, "setpriv", "--bounding-set=-sys_nice")
    with crowd_at(victim) as crowd:
        for _ in range(2):
            crowd.join(request_of(SLEEPER))
        wait_until(lambda: len(lowered()) == 2, "their executors have a lower priority", 0.02)
    wait_until(lambda: not lowered(), "no executor keeps that priority", 0.02)


def idle_connections_make_room(victim: Victim) -> None:
    restart_under(victim, "prlimit", "--nofile=320")
    with crowd_at(victim) as crowd:
        crowd.client.hang_up()
        for _ in range(320):
            require(answer_on(crowd.join(b"GET /ping HTTP/1.1\r\n\r\n")) == "Ok.\n", "a new client is answered")
        require(crowd.links[0].recv(1) == b"", "the connection that was idle for longest is closed")


def sessions_last_with_their_connections(victim: Victim) -> None:
    with crowd_at(victim) as crowd:
        links = {name: crowd.join(request_of("USE system", session_id=name)) for name in ["stays", "leaves"]}
        require([answer_on(link) for link in links.values()] == ["", ""], "each session has chosen its database")
        links["leaves"].close()
        time.sleep(SESSION_SECONDS + 2)
        databases = [answer_on(crowd.join(request_of("SELECT currentDatabase()", session_id=name))) for name in links]
        require(databases == ["system\n", "default\n"], "only the session whose connection has closed is gone")


def allow_many_descriptors() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
