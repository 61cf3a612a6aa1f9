#!/usr/bin/env python3
"""The configuration file, and reading it again."""

import http.client
import re
import signal
import ssl
import subprocess
from pathlib import Path

from certificates import make_certificate
from harness import PATIENCE, STOA, Server, eventually, main, same

TOOLS = Path(__file__).resolve().parents[2] / "tools"
THREADS = "SELECT getSetting('max_threads')"


def check(folder, text, *flags):
    (folder / "stoa.yaml").write_bytes(text.encode("latin-1"))
    return subprocess.run([STOA, "server", "--config", "stoa.yaml", "--check-config", *flags], cwd=folder,
                          capture_output=True, text=True, errors="replace")


def configured(server, text, *flags):
    server.stop()
    (server.folder / "stoa.yaml").write_text(text)
    return Server(server.folder, "--config", server.folder / "stoa.yaml", *flags)


def reload(server, text):
    """What the server logs about it."""
    log = server.folder / "log"
    start = len(log.read_text())
    (server.folder / "stoa.yaml").write_text(text)
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: re.search(r"(reloaded|kept) the .*\n", log.read_text()[start:]), "it reloads")
    return log.read_text()[start:]


def test_a_mistake_names_its_line(server):
    for text, line, words in [
        ("http_prot: 1", 3, "Did you mean `http_port`?"),
        ("http_port: 70000", 3, "http_port takes a port"),
        ("http_port:", 3, "takes one value"),
        ("http_port: [1, 2]", 3, "takes one value"),
        ("data: other", 3, "already, on line 2"),
        ("max_memory: lots", 3, "takes a size"),
        ("max_memory: 8", 3, "is 8 bytes"),
        ("ca_file: none.pem", 3, "Cannot read"),
        ("require_tls: perhaps", 3, "true or false"),
        ("timezone: Mars/Olympus", 3, "Mars/Olympus"),
        ("max_threads: 2", 3, "under `settings:`"),
        ("config: other.yaml", 3, "no option `config`"),
        ("settings:\n  max_threads: 2\n  max_thraeds: 2", 5, "max_thraeds"),
        ("settings:\n  max_threads: many", 4, "many"),
        ("settings:\n  max_threads: 1\n  max_threads: 2", 5, "already, on line 4"),
        ("settings:\n  max_threads:\n    a: 1", 5, "plain value"),
        ("settings: 3", 3, "indented"),
        ("listen:\n  - 127.0.0.1\n  - [a]", 5, "plain value"),
        ("listen: " + "[" * 100000, 3, ""),
        ("tcp_port: 1\nhttps_port: 8443", 4, "needs --tls-certificate"),
        ("tls_certificate: none.pem\ntls_key: none.key", 3, "Cannot read"),
        ("http_port 1\ntcp_port: 2", 3, "not valid YAML"),
        ("backups: 'open\ntcp_port: 2\n", 3, "not valid YAML"),
        ("settings:\n\tmax_threads: 1", 4, "not valid YAML"),
        ("tcp_port: 1\nbackups: caf\xe9 x", 4, "not valid YAML"),
        ("backups: \"a\\0b\"", 3, "zero byte"),
        ("---\ntcp_port: 1", 3, "one document"),
    ]:
        result = check(server.folder, "# A comment.\ndata: d\n" + text)
        assert result.returncode == 1 and f"stoa.yaml:{line}: " in result.stderr and words in result.stderr, (
            text[:40], result.stderr)
    assert not (server.folder / "d").exists()
    same(check(server.folder, "# Nothing.\n", "--data", "d").returncode, 0)
    assert "stoa.yaml" not in check(server.folder, "data: d\ntcp_port: 1", "--tcp-port", "x").stderr


def test_the_sample_and_the_manual_have_every_option(server):
    usage = subprocess.run([STOA, "server", "--help"], capture_output=True, text=True, check=True).stdout
    options = {name.replace("-", "_") for name in re.findall(r"^  --(\S+)", usage, re.M)} - {"config", "check_config"}
    sample = (TOOLS / "packaging/stoa.yaml").read_text()
    same(set(re.findall(r"^#?(\w+):", sample, re.M)), options)
    same(set(re.findall(r"^\.BI? (\w+):", (TOOLS / "man/stoa.yaml.5").read_text(), re.M)), options)
    same(check(server.folder, sample).stderr, "")
    certificate, key = make_certificate(server.folder, "own")
    whole = re.sub(r"^#(?=\w|  \w)", "", sample, flags=re.M)
    secret = server.folder / "secret"
    secret.write_text("x" * 64)
    secret.chmod(0o600)
    files = ["--tls-certificate", certificate, "--tls-key", key, "--ca-file", certificate, "--cluster-ca", certificate,
             "--cluster-secret-file", secret]
    same(check(server.folder, whole, *files).stderr, "")


def test_flags_win_and_paths_start_from_the_file(server):
    text = """
        data: unused
        user_files: files
        timezone: Asia/Tokyo
        listen: [127.0.0.1]
        settings: {max_threads: 3, max_block_size: 77}"""
    with configured(server, text, "--settings", "max_threads=5") as server:
        same(server.ask(THREADS + ", getSetting('max_block_size'), toString(toDateTime(0))"),
             "5\t77\t1970-01-01 09:00:00")
        server.ask("INSERT INTO FUNCTION file('a.csv') SELECT 1")
        same([(server.folder / name).exists() for name in ["files/a.csv", "unused"]], [True, False])
        server.ask("CREATE USER u SETTINGS max_threads = 2")
        same(server.ask(THREADS, user="u"), "2")


def test_flags_replace_a_list_in_the_file(server):
    flags = ["--allowed-hosts", "127.0.0.2", "--allowed-hosts", "127.0.0.3"]
    with configured(server, "allowed_hosts: [127.0.0.1]", *flags) as server:
        same(server.ask("SELECT count() FROM remote('127.0.0.{2,3}')"), "2")
        same(server.send("SELECT count() FROM remote('127.0.0.1')").code, 491)


def test_a_reload_applies_what_it_can_or_else_nothing(server):
    with configured(server, "settings: {max_threads: 3}") as server:
        same(server.ask(THREADS, session_id="old"), "3")
        said = reload(server, "max_memory: 3G\nsettings: {max_threads: 4}")
        same(re.findall(r"value of (\w+) needs a restart", said), ["max_memory"])
        same([server.ask(THREADS), server.ask(THREADS, session_id="old")], ["4", "3"])
        assert "stoa.yaml:2: " in reload(server, "settings: {max_threads: 6}\nnonsense: 1")
        same(server.ask(THREADS), "4")
        reload(server, "")
        same(server.ask("SELECT changed FROM system.settings WHERE name = 'max_threads'"), "0")


def test_a_reload_renews_the_certificate_and_keeps_connections(server):
    def text(certificate, key):
        return f"https_port: 0\ntls_certificate: {certificate}.pem\ntls_key: {key}.key"

    def connect(trusted):
        context = ssl.create_default_context(cafile=server.folder / f"{trusted}.pem")
        link = http.client.HTTPSConnection("localhost", port, timeout=PATIENCE, context=context)
        same(server.ask("SELECT 1", link=link), "1")
        return link

    for name in "old", "new":
        make_certificate(server.folder, name)
    with configured(server, text("old", "old")) as server:
        port = int(re.search(r"secure HTTP port: (\d+)", (server.folder / "log").read_text())[1])
        early = connect("old")
        assert "does not hold the key" in reload(server, text("new", "old"))
        connect("old")
        reload(server, text("new", "new"))
        connect("new")
        same(server.ask("SELECT 2", link=early), "2")


if __name__ == "__main__":
    main(globals())
