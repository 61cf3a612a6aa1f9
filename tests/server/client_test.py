#!/usr/bin/env python3
"""`stoa client` through pipes, and the protocol that it speaks."""

import os
import signal
import socket
import struct
import subprocess
from pathlib import Path
from subprocess import PIPE

from harness import ENDLESS, PATIENCE, STOA, Server, eventually, main, same

TABLE = "CREATE TABLE t (x UInt64) ENGINE = MergeTree ORDER BY x"
HELLO, QUERY, END, VERSION = 1, 2, 35, 64


def client(server, *arguments, given="", **options):
    command = [STOA, "client", "--port", str(server.tcp_port), *arguments]
    return subprocess.run(command, input=given, capture_output=True, text=True, timeout=PATIENCE, **options)


def output(server, *arguments, **options):
    result = client(server, *arguments, **options)
    same((result.returncode, result.stderr), (0, ""))
    return result.stdout


def begin(server, sql):
    command = [STOA, "client", "--port", str(server.tcp_port), "--query_id", "q", "-q", sql]
    process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    if sql.startswith("INSERT"):
        process.stdin.write(b"1\n" * 3_000_000)
    eventually(lambda: server.is_running("q"), "the query runs")
    return process


def test_a_server_is_found_by_port_by_folder_and_by_address(server):
    ways = [["-h", "127.0.0.1"], ["--host=localhost"], ["--data", server.data],
            ["--address", f"ipc://{server.data}/client.socket"], ["--address", f"tcp://localhost:{server.tcp_port}"]]
    for way in ways:
        same(output(server, *way, "SELECT 1"), "1\n")
    same(client(server, "--address", "http://localhost", "SELECT 1").returncode, 36)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        same(client(server, "--address", address, "--connect_timeout", "0.05", "SELECT 1").returncode, 209)
    same(server.stop(), 0)
    same(client(server, "--data", server.data, "SELECT 1").returncode, 210)


def test_a_folder_with_a_long_path_is_found(server):
    folder = server.folder / ("long" * 40)
    folder.mkdir()
    with Server(folder) as second:
        same(output(second, "--data", second.data, "SELECT 1"), "1\n")


def test_tls_checks_the_certificate_and_its_name(server):
    key, certificate = server.folder / "key.pem", server.folder / "certificate.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=localhost", "-keyout", key, "-out", certificate], check=True, capture_output=True)
    same(client(server, "--secure", "--accept-invalid-certificate", "SELECT 1").returncode, 210)
    server.stop()
    with Server(server.folder, "--tls-certificate", certificate, "--tls-key", key) as secure:
        trusting = ["--secure", "--ca-file", certificate]
        script = f"{TABLE}; INSERT INTO t FORMAT TSV; SELECT * FROM t"
        assert output(secure, *trusting, script, given="1234567\n" * 300_000) == "1234567\n" * 300_000
        same(output(secure, "--secure", "--accept-invalid-certificate", "SELECT 1"), "1\n")
        for doubting in [["--secure"], [*trusting, "--host", "127.0.0.1"]]:
            assert "certificate" in client(secure, *doubting, "SELECT 1").stderr


def test_a_password_logs_in_and_does_not_show_among_processes(server):
    server.ask("CREATE USER ann IDENTIFIED BY 'hunter2'")
    same(output(server, "-u", "ann", "--password", "hunter2", "SELECT currentUser()"), "ann\n")
    login = {"CLICKHOUSE_USER": "ann", "CLICKHOUSE_PASSWORD": "hunter2"}
    same(output(server, "SELECT currentUser()", env=os.environ | login), "ann\n")
    url = f"clickhouse://ann:hunter%32@127.0.0.1:{server.tcp_port}/system"
    same(output(server, url, "SELECT currentUser(), currentDatabase()"), "ann\tsystem\n")
    same(client(server, "-u", "ann", "--password", "wrong", "SELECT 1").returncode, 516 % 256)
    command = [STOA, "client", "--data", server.data, "-u", "ann", "--password=hunter2"]
    with subprocess.Popen(command, stdin=PIPE) as process:
        shown = Path(f"/proc/{process.pid}/cmdline")
        eventually(lambda: shown.read_text().rstrip("\0") == "stoa: client", "the arguments are hidden")


def test_options_start_a_session_that_statements_change(server):
    threads = "SELECT value, currentDatabase() FROM system.settings WHERE name = 'max_threads'"
    script = f"{threads}; SET max_threads = 5; USE default; {threads}"
    options = ["--database", "system", "--max_threads=3", "--format", "CSV", "--param_x", "a;b", "--user", "default"]
    same(output(server, *options, "-q", script, "-q", "SELECT {x:String}"), '"3","system"\n"5","default"\n"a;b"\n')
    assert float(client(server, "--time", "-q", "SELECT 1").stderr) >= 0


def test_standard_input_is_a_script_or_the_data_of_an_insert(server):
    same(output(server, given=f"{TABLE};\nINSERT INTO t FORMAT CSV\n1\n2\n\nSELECT sum(x) FROM t; -- end"), "3\n")
    script = "INSERT INTO t VALUES (4); INSERT INTO {t:Identifier} FORMAT TSV; SELECT count(), sum(x) FROM t"
    same(output(server, "--param_t=t", "-q", script, given="10\n20\n"), "5\t37\n")


def test_external_files_are_tables(server):
    path = server.folder / "names"
    path.write_text("1,one\n2,two\n")
    names = ["--external", "--file", path, "--name=names", "--format=CSV", "--structure=id UInt8, name String"]
    wanted = ["--external", "--file=-", "--types=UInt8, Decimal(3, 1)"]
    same(output(server, *names, *wanted, "-q", "SELECT name, _2 FROM names JOIN _data ON id = _1", given="2\t0.5\n"),
         "two\t0.5\n")


def test_the_first_error_ends_a_script_and_gives_the_exit_status(server):
    result = client(server, "-q", "SELECT 1; SELECT * FROM absent; SELECT 2")
    same((result.returncode, result.stdout), (60, "1\n"))
    assert result.stderr.startswith("Code: 60.") and "UNKNOWN_TABLE" in result.stderr, result.stderr
    same(client(server, "--user", "nobody", "-q", "SELECT 1").returncode, 516 % 256)
    same(client(server, "--no_such_setting", "1", "-q", "SELECT 1").returncode, 115)


def test_a_reader_that_stalls_holds_nobody_up_and_one_that_leaves_ends_the_query(server):
    process = begin(server, "SELECT number FROM system.numbers")
    same(output(server, "-q", "SELECT 1"), "1\n")
    process.stdout.close()
    process.wait(PATIENCE)
    eventually(lambda: not server.is_running("q"), "the query ends")


def test_a_client_that_vanishes_cancels_its_query_and_stores_nothing(server):
    server.ask(TABLE)
    for sql in [ENDLESS, "INSERT INTO t FORMAT TSV"]:
        process = begin(server, sql)
        process.kill()
        process.wait()
        eventually(lambda: not server.is_running("q"), "the query ends")
    same(server.ask("SELECT count() FROM t"), "0")


def test_an_insert_is_not_sent_again_to_the_next_gateway(server):
    server.ask(TABLE)
    process = begin(server, "INSERT INTO t FORMAT TSV")
    (gateway,) = server.actors("gateway")
    os.kill(gateway, signal.SIGKILL)
    eventually(lambda: set(server.actors("gateway")) - {gateway}, "there is a new gateway")
    process.communicate(timeout=PATIENCE)
    same(process.returncode, 210)
    same(output(server, "-q", "SELECT count() FROM t"), "0\n")


def test_a_server_that_stops_answers_its_client_first(server):
    process = begin(server, ENDLESS)
    same(server.stop(), 0)
    assert b"The server is stopping" in process.communicate(timeout=PATIENCE)[1]


def frame(kind, body=b""):
    return struct.pack("<II", kind, len(body)) + body


def answer(server, message):
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(PATIENCE)
        link.connect(str(server.data / "client.socket"))
        try:
            link.sendall(message)
            return link.recv(4096)
        except ConnectionError:
            return b""


def test_another_version_is_told_so_and_bad_frames_end_only_their_connection(server):
    same(output(server, "-q", "SELECT 1"), "1\n")
    gateway = server.actors("gateway")
    refusal = answer(server, frame(HELLO, frame(VERSION, struct.pack("<I", 2))))
    assert refusal.startswith(struct.pack("<I", END)) and b"version 2 of the protocol" in refusal, refusal
    assert b"cut short" in answer(server, frame(HELLO, b"abc"))
    for message in [frame(QUERY), frame(999), frame(HELLO, bytes(300_000))]:
        same(answer(server, message), b"")
    same(server.actors("gateway"), gateway)


main(globals())
