#!/usr/bin/env python3
"""`stoa local`: its input table, its data folder, and the files that it shares with `stoa client`."""

import gzip
import os
import signal
import subprocess
from subprocess import PIPE

from harness import PATIENCE, STOA, eventually, main, same

TABLE = "CREATE TABLE t (x UInt64, s String DEFAULT 'none') ENGINE = MergeTree ORDER BY x"


class Command:
    def __init__(self, folder, *start):
        self.folder = folder
        self.start = [STOA, *start]

    def run(self, *arguments, given=b"", **options):
        options = options or {"input": given}
        return subprocess.run([*self.start, *arguments], capture_output=True, timeout=PATIENCE, cwd=self.folder,
                              **options)

    def ask(self, *arguments, **options):
        result = self.run(*arguments, **options)
        same((result.returncode, result.stderr), (0, b""))
        return result.stdout.decode()

    def refusal(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.returncode > 0, result
        return result.stderr.decode()

    def begin(self, *arguments):
        return subprocess.Popen([*self.start, *arguments], stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=self.folder)


def both_commands(server):
    """Each with a working folder of its own, and the table `t`."""
    for name, options in [("client", ["--data", server.data]), ("local", ["--path", server.folder / "kept"])]:
        (server.folder / name).mkdir()
        command = Command(server.folder / name, name, *options)
        command.ask(TABLE)
        yield command


def contents(folder):
    paths = [folder, *folder.rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


def test_standard_input_is_a_table(server):
    local = Command(server.folder, "local")
    rows = b"id,word\n1,a\n2,b\n"
    same(local.ask("--input-format", "CSVWithNames", "SELECT sum(id), max(word) FROM table", given=rows), "3\tb\n")
    same(local.ask("-S", "a Int8", "-N", "nums", "-qSELECT -a FROM nums", given=b"1\n2\n"), "-1\n-2\n")
    same(local.ask("--input-format=CSV", "--output-format=JSONEachRow", "--copy", given=b"7\n"), '{"c1":7}\n')
    same(local.ask("-S", "a Int8", "CREATE TABLE t ENGINE = Memory AS SELECT * FROM table; SELECT * FROM t",
                   given=b"5\n"), "5\n")
    same(local.ask("--format", "CSV", "-S", "s String", "SELECT * FROM table", given=b"a\tb\n"), '"a\tb"\n')
    twice = "DESCRIBE table; SELECT count() FROM table AS l, table AS r"
    same(local.ask("-S", "a Int8", twice, given=b"1\n2\n").split(), ["a", "Int8", "4"])

    path = server.folder / "rows.csv"
    path.write_bytes(rows)
    same(local.ask("--file", path, "SELECT word, _file FROM table WHERE id = 2"), "b\trows.csv\n")
    with path.open() as redirected:
        same(local.ask("SELECT sum(id) FROM table; SELECT count() FROM table", stdin=redirected), "3\n2\n")


def test_a_pipe_is_parsed_as_it_comes(server):
    with subprocess.Popen(["yes", "1"], stdout=PIPE) as endless:
        same(Command(server.folder, "local").ask("-S", "a UInt8", "SELECT * FROM table LIMIT 2", stdin=endless.stdout),
             "1\n1\n")
        endless.kill()


def test_scripts_come_from_files_and_may_go_on_after_errors(server):
    local = Command(server.folder, "local")
    (server.folder / "a.sql").write_text("\ufeffSELECT 1;\nSELECT 2 AS two\\G SELECT '\\G'")
    same(local.ask("--queries-file", "a.sql", "-q", "SELECT 3"), "1\nRow 1:\n──────\ntwo: 2\n\\\\G\n3\n")
    result = local.run("--echo", "--ignore-error", "SELECT nothing; SELECT 4")
    same((result.returncode, result.stdout, result.stderr[:9]), (0, b"SELECT nothing\nSELECT 4\n4\n", b"Code: 47."))
    assert "absent.sql" in local.refusal("--queries-file", "absent.sql")


def test_results_go_to_files_and_come_back(server):
    for command in both_commands(server):
        for name in ["a.csv", "b.tsv.gz", "c.jsonl.zst", "d.parquet"]:
            same(command.ask(f"SELECT number AS x, 'é' AS s FROM numbers(3) INTO OUTFILE '{name}'"), "")
            command.ask(f"INSERT INTO t FROM INFILE '{name}'")
        same(gzip.decompress((command.folder / "b.tsv.gz").read_bytes()).decode(), "0\té\n1\té\n2\té\n")
        same(command.ask("SELECT 9, 'z' INTO OUTFILE 'a.csv' AND STDOUT APPEND"), '9,"z"\n')
        same((command.folder / "a.csv").read_text(), '0,"é"\n1,"é"\n2,"é"\n9,"z"\n')
        command.ask("SELECT 100 INTO OUTFILE 'e1' COMPRESSION 'gzip' LEVEL 9 FORMAT CSV")
        command.ask("SELECT 200 INTO OUTFILE 'e2.gz'")
        command.ask("INSERT INTO t (x) FROM INFILE 'e*' COMPRESSION 'gzip' FORMAT CSV")
        same(command.ask("SELECT s, count(), sum(x) FROM t GROUP BY s ORDER BY s"), "none\t2\t300\né\t12\t12\n")
        assert "FILE_DOESNT_EXIST" in command.refusal("INSERT INTO t FROM INFILE 'absent.csv'")
    same(server.refusal("SELECT 1 INTO OUTFILE 'x'")[1], 358)


def test_an_appended_export_keeps_the_file_readable(server):
    for command in both_commands(server):
        for _ in range(2):
            command.ask("SET format_custom_row_after_delimiter = ';';"
                        "SELECT * FROM numbers(2) INTO OUTFILE 'custom' APPEND FORMAT CustomSeparated")
        same((command.folder / "custom").read_bytes(), b"0;1;0;1;")
        (command.folder / "old.csv").write_bytes(b"1\r2\r")
        assert "CANNOT_APPEND_TO_FILE" in command.refusal("SELECT 3 INTO OUTFILE 'old.csv' APPEND")
        same((command.folder / "old.csv").read_bytes(), b"1\r2\r")


def test_an_export_that_fails_changes_no_file(server):
    failing = "SELECT throwIf(number = 900000) FROM numbers(1000000)"
    for command in both_commands(server):
        (command.folder / "old").write_text("precious\n")
        command.ask("TRUNCATE TABLE t INTO OUTFILE 'old' TRUNCATE")
        assert "FILE_ALREADY_EXISTS" in command.refusal("SELECT 1 INTO OUTFILE 'old'")
        for clause in ["'new'", "'old' TRUNCATE", "'old' APPEND"]:
            assert "Code: 395" in command.refusal(f"{failing} INTO OUTFILE {clause}")
        process = command.begin("SELECT number FROM system.numbers WHERE sleep(0.01) = 0 INTO OUTFILE 'old' TRUNCATE")
        eventually(lambda: len(list(command.folder.iterdir())) > 1, "the export begins")
        process.send_signal(signal.SIGINT)
        same(process.wait(PATIENCE), -signal.SIGINT)
        same({path.name: path.read_text() for path in command.folder.iterdir()}, {"old": "precious\n"})
        same(command.ask("SELECT 1 INTO OUTFILE 'old' TRUNCATE"), "")
        same((command.folder / "old").read_text(), "1\n")


def test_input_reshapes_the_data_of_an_insert(server):
    insert = "INSERT INTO t SELECT a + b, 'sum' FROM input('a UInt8, b UInt8') FORMAT CSV"
    for command in both_commands(server):
        same(command.ask(f"{insert}; SELECT count(), sum(x) FROM t", given=b"1,2\n" * 400_000), "400000\t1200000\n")


def test_a_reader_that_leaves_ends_the_command_quietly(server):
    for command in both_commands(server):
        process = command.begin("SELECT number FROM system.numbers")
        same(process.stdout.readline(), b"0\n")
        process.stdout.close()
        same((process.wait(PATIENCE), process.stderr.read()), (-signal.SIGPIPE, b""))


def test_ctrl_c_on_a_pipeline_inserts_nothing(server):
    for command in both_commands(server):
        process = subprocess.Popen([*command.start, "INSERT INTO t (x) FORMAT TSV"], stdin=PIPE, start_new_session=True)
        process.stdin.write(b"1\n" * 2_000_000)
        process.stdin.flush()
        os.killpg(process.pid, signal.SIGINT)
        process.stdin.close()
        same(process.wait(PATIENCE), -signal.SIGINT)
        same(command.ask("SELECT count() FROM t"), "0\n")


def test_reading_a_crashed_servers_folder_changes_nothing(server):
    for sql in [TABLE, "INSERT INTO t (x) SELECT intHash64(number) FROM numbers(20000)",
                "INSERT INTO t VALUES (1, 'a')", "CREATE TABLE m ENGINE = Memory AS SELECT 1",
                "CREATE DICTIONARY d (x UInt64, s String) PRIMARY KEY x SOURCE(CLICKHOUSE(TABLE t)) LAYOUT(HASHED())"
                " LIFETIME(0)"]:
        server.ask(sql)
    server.kill_everything()
    (server.data / "parts/1-1.part").write_text("never committed")
    assert (server.data / "catalog.sqlite-wal").stat().st_size
    local = Command(server.folder, "local", "--path", server.data)
    reads = """SELECT count() FROM t; SELECT count() FROM m; SELECT dictGet(d, 's', 1);
        INSERT INTO FUNCTION file('out.csv') SELECT * FROM t; SELECT 1 INTO OUTFILE 'one' TRUNCATE"""
    before = contents(server.data)
    same(local.ask(reads), "20001\n0\na\n")
    assert "READONLY" in local.refusal("--readonly", "1", "DROP TABLE t")
    assert contents(server.data) == before

    modes = {path: path.stat().st_mode for path in before}
    for path, mode in modes.items():
        path.chmod(mode & 0o555)
    try:
        same(local.ask(reads), "20001\n0\na\n")
        assert os.geteuid() == 0 or "Permission denied" in local.refusal("DROP TABLE t")
        assert contents(server.data) == before
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def test_readers_share_a_folder_until_one_writes(server):
    local = Command(server.folder, "local", "--path", server.folder / "kept")
    same(local.ask("SHOW TABLES"), "")
    assert not (server.folder / "kept").exists()
    local.ask(TABLE)
    reader = local.begin("-S", "a UInt8", "SELECT count() FROM t; SELECT count() FROM table")
    same(reader.stdout.readline(), b"0\n")
    same(local.ask("SELECT count() FROM t"), "0\n")
    assert f"in use by process {reader.pid}" in local.refusal("INSERT INTO t VALUES (1, '')")
    same(reader.communicate(timeout=PATIENCE), (b"0\n", b""))
    script = """SET max_threads = 3; SELECT count() FROM t; INSERT INTO t VALUES (1, '');
        SELECT getSetting('max_threads')"""
    same(local.ask(script), "0\n3\n")
    same(local.ask("SELECT count() FROM t"), "1\n")


main(globals())
