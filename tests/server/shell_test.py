#!/usr/bin/env python3
"""The interactive shell of `stoa client` and `stoa local`, on a terminal."""

import fcntl
import os
import select
import signal
import subprocess
import termios
from pathlib import Path

from harness import ENDLESS, PATIENCE, STOA, eventually, main, same


class Terminal:
    def __init__(self, server, *arguments, prompt="stoa> "):
        self.master, slave = os.openpty()
        termios.tcsetwinsize(slave, (50, 200))
        self.unmatched = self.everything = b""
        self.process = subprocess.Popen(
            [STOA, *arguments], stdin=slave, stdout=slave, stderr=slave, start_new_session=True, cwd=server.folder,
            env={**os.environ, "HOME": str(server.folder), "TERM": "xterm"},
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(slave)
        self.type("", prompt)

    def type(self, keys, *replies):
        os.write(self.master, keys.encode())
        for reply in map(str.encode, replies):
            while reply not in self.unmatched:
                assert select.select([self.master], [], [], PATIENCE)[0], f"no {reply!r} in {self.unmatched!r}"
                shown = os.read(self.master, 65536)
                self.unmatched += shown
                self.everything += shown
            self.unmatched = self.unmatched.partition(reply)[2]

    def interrupt_prompt(self, prompt):
        state = Path(f"/proc/{self.process.pid}/stat")
        eventually(lambda: state.read_text().rpartition(") ")[2][0] == "S", "the shell waits for a key")
        self.type("\x03", prompt)

    def leave(self, keys="\x04"):
        self.type(keys)
        same(self.process.wait(PATIENCE), 0)
        assert termios.tcgetattr(self.master)[3] & termios.ECHO
        os.close(self.master)


def client(server, *arguments, **options):
    return Terminal(server, "client", "--data", server.data, *arguments, **options)


def both_shells(server):
    for terminal in [client(server), Terminal(server, "local")]:
        yield terminal
        terminal.leave()


def test_it_reads_several_lines_draws_tables_and_keeps_history(server):
    terminal = client(server)
    terminal.type("SELECT 6 * 7 AS answer,\r", "-> ")
    terminal.type("'é;' AS word;\r", "─answer─", "42 │ é;", "1 row in set. Elapsed: ", "stoa> ")
    terminal.type("SELEC;\r", "SYNTAX_ERROR", "stoa> ")
    terminal.type("CREATE USER u identified BY 'hunter2' oops;\r", "Code: ", "stoa> ")
    terminal.type(" SELECT 'hunter2';\r", "1 row in set", "stoa> ")
    terminal.leave("exit\r")
    history = server.folder / ".stoa_history"
    same(history.stat().st_mode & 0o077, 0)
    assert "hunter2" not in history.read_text()
    terminal = Terminal(server, "local")
    terminal.type("\x10\x10\r", "42 │ é;", "stoa> ")
    terminal.leave()


def test_ctrl_c_cancels_a_query_or_a_line_and_keeps_the_session(server):
    for terminal in both_shells(server):
        terminal.type("CREATE TEMPORARY TABLE kept AS SELECT 'still here'; USE system;\r", "Ok.", "stoa:system> ")
        terminal.type("SELECT sum(sleep(0.01)) FROM numbers(1e12); USE default;\r", "rows/s)", "░")
        terminal.type("\x03", "Query was cancelled", "stoa:system> ")
        terminal.type("SELECT 'unfinished\r", "-> ")
        terminal.interrupt_prompt("stoa:system> ")
        terminal.type("SELECT * FROM kept;\r", "│ still here", "stoa:system> ")


def test_long_work_shows_progress_without_a_shell(server):
    export = "SELECT sleep(0.01) FROM numbers(1e12) INTO OUTFILE 'never'"
    for terminal in [client(server, export, prompt="rows/s)"), Terminal(server, "local", export, prompt="rows/s)")]:
        terminal.type("\x03")
        same(terminal.process.wait(PATIENCE), -signal.SIGINT)
    same([path.name for path in server.folder.iterdir() if "never" in path.name or "unfinished" in path.name], [])


def test_tab_completes_keywords_tables_columns_and_functions(server):
    for terminal in both_shells(server):
        terminal.type("sele\t", "SELECT")
        terminal.type(" toStartOfQ\t", "uarter")
        terminal.type("(toDate('2020-05-05'));\r", "2020-04-01", "stoa> ")
        terminal.type("CREATE TABLE zebras (stripes UInt8, `zone one` UInt8) ENGINE = TinyL\t", "og")
        terminal.type(";\r", "Ok.", "stoa> ")
        terminal.type("SELECT count() FROM zeb\t", "ras")
        terminal.type(" WHERE strip\t", "es")
        terminal.type(" = zon\t", "one`")
        terminal.type(" FORMAT JSONCompactE\t", "achRow")
        terminal.type("\t", "JSONCompactEachRowWithNames")
        terminal.type(";\r", "[0]", "stoa> ")
        terminal.type("SELECT\t'pasted';\r", "│ pasted", "stoa> ")


def test_backslash_commands(server):
    (server.folder / "make.sql").write_text("CREATE DATABASE zoo; CREATE TABLE zoo.bats (wings UInt8) ENGINE = Memory")
    for terminal in both_shells(server):
        terminal.type("\\i make.sql\r", "Ok.", "Ok.", "stoa> ")
        terminal.type("\\l\r", "│ zoo", "stoa> ")
        terminal.type("\\c zoo\r", "stoa:zoo> ")
        terminal.type("\\d\r", "│ bats", "stoa:zoo> ")
        terminal.type("\\d bats\r", "│ wings", "stoa:zoo> ")
        terminal.type("SELECT 1 + 1 AS two\\G\r", "two: 2", "stoa:zoo> ")
        terminal.type(".\r", "two: 2", "stoa:zoo> ")
        terminal.type("\\z\r", "no such command", "stoa:zoo> ")
        terminal.type("\\?\r", "list databases", "stoa:zoo> ")


def test_data_cannot_command_the_terminal(server):
    for terminal in both_shells(server):
        bytes_ = "unhex('1B5D303B7807C29B9B0D')"
        terminal.type(f"SELECT {bytes_} AS v;\r", "␛]0;x␇��␍", "stoa> ")
        terminal.type(f"SELECT repeat('é', 100000) || {bytes_} FROM numbers(3) FORMAT TSVRaw;\r", "3 rows", "stoa> ")
        terminal.type(f"SELECT throwIf(1, {bytes_});\r", "Code: 395", "␛]0;x", "stoa> ")
        shown = terminal.everything.decode()
        same(shown.count("é"), 300_001)
        assert "\x1b]" not in shown and "\x9b" not in shown


def test_a_password_is_asked_for_and_not_shown(server):
    server.ask("CREATE USER ann IDENTIFIED BY 'hunter2'")
    for options in [[], ["--password"]]:
        terminal = client(server, "--user", "ann", *options, prompt="Password for ann: ")
        terminal.type("hunter2\r", "stoa> ")
        terminal.type("SELECT currentUser();\r", "│ ann", "stoa> ")
        terminal.leave()
        assert b"hunter2" not in terminal.everything


def test_a_pager_shows_results(server):
    terminal = client(server, "--pager", "tr a-z A-Z", "--prompt", "$", prompt="$ ")
    terminal.type("SELECT 'quiet';\r", "│ QUIET", "1 row in set", "$ ")
    terminal.leave("\\q\r")


def test_a_lost_session_is_never_replaced_in_silence(server):
    terminal = client(server)
    terminal.type("USE system;\r", "stoa:system> ")
    terminal.type(f"{ENDLESS};\r", "rows/s)")
    (gateway,) = server.actors("gateway")
    os.kill(gateway, signal.SIGKILL)
    terminal.type("", "NETWORK_ERROR", "stoa:system> ")
    terminal.type("SELECT currentDatabase();\r", "was not run", "stoa:system> ")
    terminal.type(".\r", "│ system", "stoa:system> ")
    terminal.leave()


def test_local_outlives_its_planner(server):
    terminal = Terminal(server, "local")
    terminal.type("CREATE TABLE t ENGINE = Memory AS SELECT 'still here';\r", "Ok.", "stoa> ")
    terminal.type("SELECT 'is ' || toString(pid) FROM system.actors WHERE role = 'planner' FORMAT TSV;\r",
                  "\nis ", "stoa> ")
    planner = int(terminal.everything.rpartition(b"\nis ")[2].split()[0])
    terminal.type(f"INSERT INTO t {ENDLESS};\r", "rows/s)")
    os.kill(planner, signal.SIGKILL)
    terminal.type("", "ABORTED", "stoa> ")
    terminal.type("SELECT * FROM t;\r", "│ still here", "1 row in set", "stoa> ")
    terminal.leave()


main(globals())
