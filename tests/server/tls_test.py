#!/usr/bin/env python3
"""TLS on each listener, with certificates of the test's own."""

import http.client
import re
import socket
import ssl
import subprocess
import tempfile
from pathlib import Path

from certificates import make_certificate
from harness import PATIENCE, STOA, finish, main, same, server_options

KEPT = tempfile.TemporaryDirectory(prefix="stoa-test-")
FOLDER = Path(KEPT.name)

CERTIFICATE, KEY = make_certificate(FOLDER, "good", 2)
SECURE = ("--tls-certificate", CERTIFICATE, "--tls-key", KEY, "--https-port", "0", "--tcp-port-secure", "0",
          "--tcp-port", "0")


def secure_port(server, protocol):
    return int(re.search(rf"secure {protocol} port: (\d+)", (server.folder / "log").read_text())[1])


def trusting(newest=ssl.TLSVersion.TLSv1_3):
    context = ssl.create_default_context(cafile=CERTIFICATE)
    context.maximum_version = newest
    return context


def https(server, context):
    return http.client.HTTPSConnection("localhost", secure_port(server, "HTTP"), timeout=PATIENCE, context=context)


@server_options(*SECURE)
def test_https_carries_more_than_any_buffer_both_ways(server):
    server.ask("CREATE TABLE t (s String) ENGINE = Memory")
    rows = b"".join(b"%0999d\n" % i for i in range(12000))
    for version in (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3):
        link = https(server, trusting(version))
        server.ask("TRUNCATE t", link=link)
        server.ask(rows, link=link, query="INSERT INTO t FORMAT TSV")
        server.begin("SELECT * FROM t ORDER BY s", link=link)
        # The answer fills the socket meanwhile.
        same(server.ask("SELECT uniqExact(s) FROM t"), "12000")
        assert finish(link).body == rows


@server_options(*SECURE)
def test_the_native_protocol_logs_in_over_tls(server):
    def sized(text):
        return bytes([len(text)]) + text

    server.ask("CREATE USER u IDENTIFIED BY 'right' DEFAULT DATABASE system")
    revision_54429 = b"\x9d\xa9\x03"
    server_hello, server_error = b"\0", b"\2"
    for password, answer in [(b"right", server_hello), (b"", server_error)]:
        plain = socket.create_connection(("127.0.0.1", secure_port(server, "native")), PATIENCE)
        with trusting().wrap_socket(plain, server_hostname="localhost") as link:
            link.sendall(b"\0" + sized(b"test") + b"\1\1" + revision_54429 + sized(b"default") + sized(b"u")
                         + sized(password))
            same(link.recv(1), answer)


@server_options(*SECURE)
def test_a_library_connection_over_tls_follows_changes_to_its_user(server):
    for change, code in [("REVOKE SELECT ON t FROM u", 497), ("ALTER USER u HOST NONE", 516), ("DROP USER u", 516),
                         ("ALTER USER u IDENTIFIED BY 'new'", 516)]:
        for statement in ["CREATE OR REPLACE TABLE t ENGINE = Log AS SELECT 7", "CREATE OR REPLACE USER u",
                          "GRANT ALL ON *.* TO u WITH GRANT OPTION"]:
            server.ask(statement)
        script = f"SELECT * FROM t; {change}; SELECT * FROM t"
        ended = subprocess.run([STOA, "client", "--host", "localhost", "--port", str(secure_port(server, "native")),
                                "--secure", "--ca-file", CERTIFICATE, "--user", "u", "--query", script],
                               stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE)
        same((change, ended.stdout, ended.returncode), (change, "7\n", code % 256))


@server_options(*SECURE)
def test_a_client_that_stalls_or_speaks_plainly_harms_no_other(server):
    for protocol in ("HTTP", "native"):
        address = ("127.0.0.1", secure_port(server, protocol))
        with socket.create_connection(address) as stalled, socket.create_connection(address, PATIENCE) as plain:
            stalled.sendall(b"\x16\x03\x01\x02\x00\x01")
            plain.sendall(b"GET /ping HTTP/1.1\r\n\r\n")
            try:
                assert b"Ok." not in plain.makefile("rb").read()
            except ConnectionResetError:
                pass
            same(server.ask("SELECT 1", link=https(server, trusting())), "1")


@server_options(*SECURE, "--listen", "127.0.0.2", "--listen", "127.0.0.1", "--require-tls")
def test_only_the_secure_ports_follow_listen_when_tls_is_required(server):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    listening = {int(local[9:], 16) for _, local, _, state, *_ in sockets if state == "0A" and local[:8] == "0200007F"}
    ports = [secure_port(server, "HTTP"), secure_port(server, "native"), server.port, server.tcp_port]
    same([port in listening for port in ports], [True, True, False, False])


def test_a_bad_certificate_stops_the_start(server):
    expired, its_key = make_certificate(FOLDER, "old", -1)
    for certificate, key, complaint in [(FOLDER / "none", KEY, "Cannot read the TLS certificate"),
                                        (CERTIFICATE, FOLDER, "Cannot read the TLS key"),
                                        (KEY, KEY, "does not hold a certificate"),
                                        (CERTIFICATE, its_key, "does not hold the key"),
                                        (expired, its_key, "has expired"), (None, None, "--tls-certificate")]:
        options = ["--tls-certificate", certificate, "--tls-key", key] if key else []
        options += ["--data", server.folder / "other", "--http-port", "0", "--https-port", "0", "--tcp-port", "0"]
        ended = subprocess.run([STOA, "server", *options], capture_output=True, text=True, timeout=PATIENCE)
        assert ended.returncode and complaint in ended.stderr, ended.stderr


main(globals())
