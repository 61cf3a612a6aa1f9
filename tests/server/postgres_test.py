#!/usr/bin/env python3
"""The PostgreSQL engine, table function and dictionary source, against Debian's PostgreSQL.

STOA_CONDITIONS=7:2000 tries 2,000 random conditions from the seed 7.
"""

import os
import random
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from certificates import make_certificate
from harness import PATIENCE, STOA, eventually, finish, main, same

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools" / "bench"))
from postgres_server import Postgres, is_available  # noqa: E402

CONNECTION_FAILURE, OUT_OF_RANGE, UNKNOWN_STATUS, ACCESS_DENIED, BAD_ARGUMENTS = 614, 321, 319, 497, 36
SESSIONS = "pg_stat_activity WHERE application_name = 'stoa'"

# PostgreSQL's type and value, and Stoa's.
TYPES = [
    ("smallint", "-32768", "Int16", "-32768"),
    ("integer", "2147483647", "Int32", "2147483647"),
    ("bigint", "-9223372036854775808", "Int64", "-9223372036854775808"),
    ("boolean", "t", "UInt8", "1"),
    ("real", "-Infinity", "Float32", "-inf"),
    ("float8", "0.30000000000000004", "Float64", "0.30000000000000004"),
    ("numeric", "-0.0000000000000000001", "Decimal(38, 19)", "-0.0000000000000000001"),
    ("numeric(9, 3)", "100000.01", "Decimal(9, 3)", "100000.01"),
    ("numeric(76, 1)", "9" * 75 + ".9", "Decimal(76, 1)", "9" * 75 + ".9"),
    ("numeric(20)", "10000000000000000", "Decimal(20, 0)", "10000000000000000"),
    ("numeric(3, -2)", "12300", "Decimal(5, 0)", "12300"),
    ("numeric(90, 2)", "1.50", "String", "1.50"),
    ("price", "0", "Decimal(10, 2)", "0"),
    ("uuid", "00112233-4455-6677-8899-aabbccddeeff", "UUID", "00112233-4455-6677-8899-aabbccddeeff"),
    ("text", "żółw \"a\"", "String", "żółw \"a\""),
    ("varchar(3)", "", "String", ""),
    ("char(3)", "a", "String", "a  "),
    ("bytea", r"\x610062", "String", r"a\0b"),
    ("json", '{"a":  1}', "String", '{"a":  1}'),
    ("jsonb", '{"a":  1}', "String", '{"a": 1}'),
    ("mood", "glad", "String", "glad"),
    ("date", "1900-01-01", "Date32", "1900-01-01"),
    ("timestamp", "1969-12-31 23:59:59.999999", "DateTime64(6)", "1969-12-31 23:59:59.999999"),
    ("timestamptz", "2024-06-01 12:00:00.5+03", "DateTime64(6)", "2024-06-01 18:00:00.500000"),
    ("interval", "1 day 02:00:00", "String", "1 day 02:00:00"),
    ("inet", "10.0.0.1", "String", "10.0.0.1"),
    ("bit(3)", "101", "String", "101"),
    ("pair", "(,)", "String", "(,)"),
    ("int[]", "{1,NULL,3}", "Array(Nullable(Int32))", "[1,NULL,3]"),
    ("text[][]", '{{a,"b,"},{NULL,""}}', "Array(Array(Nullable(String)))", "[['a','b,'],[NULL,'']]"),
    ("price[]", "{1.5,-20000}", "Array(Nullable(Decimal(10, 2)))", "[1.5,-20000]"),
    ("mood[]", "{sad}", "Array(Nullable(String))", "['sad']"),
    ("inet[]", "{::1,10.0.0.0/8}", "Array(Nullable(String))", "['::1','10.0.0.0/8']"),
    ("date[]", "{}", "Array(Nullable(Date32))", "[]"),
]


def remote(table):
    return f"postgresql({postgres.arguments(table)})"


def attach(server, table, columns="", name=None):
    server.ask(f"CREATE OR REPLACE TABLE {name or table} {columns} ENGINE = PostgreSQL({postgres.arguments(table)})")


def code_of(server, *request, **parameters):
    return server.send(*request, **parameters).code


def assert_no_password(server, *statements):
    server.ask("SYSTEM FLUSH LOGS")
    for sql in *statements, "SELECT * FROM system.tables", "SELECT * FROM system.query_log":
        assert "hunter2" not in server.ask(sql), sql


def test_every_type_goes_there_and_back(server):
    postgres.ask("CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (a int, b int);"
                 "CREATE DOMAIN amount AS numeric(10, 2); CREATE DOMAIN price AS amount CHECK (VALUE < 1e6)")
    # A type that travels as text takes the whole INSERT through a staging table.
    binary = [each for each in TYPES if not each[0].startswith(("interval", "inet", "bit", "pair", "numeric(90"))]
    for table, types in ("binary_types", binary), ("all_types", TYPES):
        columns = ", ".join(f"c{i} {each[0]}" for i, each in enumerate(types))
        postgres.ask(f"CREATE TABLE {table} ({columns}); CREATE TABLE {table}_copy ({columns});"
                     f"INSERT INTO {table} VALUES ({', '.join(f'$${each[1]}$$' for each in types)});"
                     f"INSERT INTO {table} DEFAULT VALUES")
        same([line.split("\t")[1] for line in server.ask(f"DESCRIBE {remote(table)}").split("\n")],
             [each[2] if "Array" in each[2] else f"Nullable({each[2]})" for each in types])
        read = server.ask(f"SELECT * FROM {remote(table)}", session_timezone="Asia/Tokyo")
        values, nulls = (line.split("\t") for line in read.split("\n"))
        same(values, [each[3] for each in types])
        same(nulls, ["[]" if "Array" in each[2] else r"\N" for each in types])
        server.ask(f"INSERT INTO FUNCTION {remote(table + '_copy')} SELECT * FROM {remote(table)}",
                   session_timezone="Asia/Tokyo")
        same(postgres.ask(f"SELECT * FROM {table}_copy LIMIT 1"), postgres.ask(f"SELECT * FROM {table} LIMIT 1"))
        same(server.ask(f"SELECT * FROM {remote(table + '_copy')}", session_timezone="Asia/Tokyo"), read)


def test_decimals_of_every_scale_keep_their_digits(server):
    scales = [0, 1, 2, 3, 4, 5, 18, 37, 75]
    postgres.ask(f"CREATE TABLE decimals ({', '.join(f's{scale} numeric(76, {scale})' for scale in scales)})")
    dice = random.Random(1)

    def number(scale):
        digits = "".join(dice.choice("0000123456789") for _ in range(dice.randint(1, 76))).rjust(76, "0")
        whole, fraction = digits[:76 - scale].lstrip("0") or "0", digits[76 - scale:].rstrip("0")
        return dice.choice(["", "-" * bool(int(digits))]) + whole + "." * bool(fraction) + fraction

    rows = "\n".join("\t".join(map(number, scales)) for _ in range(300))
    server.ask(f"INSERT INTO FUNCTION {remote('decimals')} FORMAT TSV\n{rows}")
    trimmed = ", ".join(f"trim_scale(s{scale})" for scale in scales)
    same(postgres.ask(f"COPY (SELECT {trimmed} FROM decimals) TO STDOUT"), rows)
    same(server.ask(f"SELECT * FROM {remote('decimals')}"), rows)


def test_declared_types_are_converted_exactly_or_refused(server):
    cases = [("300", "UInt16", "300"), ("300", "UInt8", None), ("-1", "UInt64", None), ("NULL::int", "Int8", "0"),
             ("1 / 3.0", "Decimal(5, 2)", "0.33"), ("1 / 4.0", "Float64", "0.25"), ("7.00", "UInt8", "7"),
             ("7.5", "UInt8", None), ("1000.0", "Decimal(5, 2)", None), ("'NaN'::numeric", "Decimal(5, 2)", None),
             ("'infinity'::date", "Date32", None), ("'infinity'::date", "String", "infinity"),
             ("'1899-12-31'::date", "Date32", None), ("'1969-12-31'::date", "Date", None),
             ("'-infinity'::timestamptz", "DateTime64(6)", None), ("'10000-01-01'::timestamp", "DateTime64(6)", None),
             ("'1960-01-01'::timestamp", "DateTime", None), ("'2500-01-01'::timestamp", "DateTime64(9)", None),
             ("'2024-01-01 10:00:00.9'::timestamp", "DateTime('Asia/Tokyo')", "2024-01-01 10:00:00"),
             ("'b'::text", "Enum8('a' = 1, 'b' = 2)", "b"), ("'c'::text", "Enum8('a' = 1)", None),
             ("'10.0.0.1'::inet", "IPv4", "10.0.0.1"), ("'x'::text", "LowCardinality(String)", "x"),
             ("true", "Bool", "true"), ("'[1, 2]'::json", "Array(UInt8)", "[1,2]"),
             ("ARRAY[[1], [2]]", "Array(Array(UInt8))", "[[1],[2]]"), ("ARRAY[[1], [2]]", "Array(UInt8)", None)]
    postgres.ask(f"CREATE VIEW odd AS SELECT {', '.join(f'{case[0]} AS c{i}' for i, case in enumerate(cases))}")
    attach(server, "odd", f"({', '.join(f'c{i} {case[1]}' for i, case in enumerate(cases))})")
    readable = {f"c{i}": case[2] for i, case in enumerate(cases) if case[2] is not None}
    same(server.ask(f"SELECT {', '.join(readable)} FROM odd").split("\t"), list(readable.values()))
    for i, case in enumerate(cases):
        assert case[2] is not None or code_of(server, f"SELECT c{i} FROM odd"), case
    same(code_of(server, f"SELECT c10 FROM {remote('odd')}"), OUT_OF_RANGE)
    same(server.ask(f"SELECT c25 FROM {remote('odd')}"), "[[1],[2]]")
    attach(server, "odd", "(nope UInt8)")
    same(code_of(server, "SELECT * FROM odd"), 8)
    same(code_of(server, f"SELECT * FROM {remote('nope')}"), 60)


# PostgreSQL's type, a declared one, the values there, and more constants to compare with.
TIMES = ["'2024-01-01 00:00:00'", "'2024-01-01 00:00:00.5'", "'2024-01-01 00:00:01'", "'1970-01-01 00:00:00'"]
COMPARED = {
    "i": ("int2", "Int64", ["-1", "0", "7"], ["100000", "0.5"]),
    "b": ("bool", "Bool", ["true", "false"], ["1", "2"]),
    "n": ("numeric(6, 2)", "Decimal(6, 1)", ["0", "1.25", "-3"], ["toDecimal32('1.2', 1)"]),
    "f": ("real", "Float64", ["'NaN'", "'-0'", "0.1", "'Infinity'", "1.5"], ["0", "nan", "-inf"]),
    "s": ('text COLLATE "und-x-icu"', "String", ["''", "'a'", "'B'", "'ż'", "'a '", r"$$it's\$$"],
          [r"'\xff'", r"'a\0'"]),
    "c": ("text COLLATE caseless", "LowCardinality(String)", ["'a'", "'A'", "'b'"], []),
    "p": ("char(2)", "String", ["'a'", "'ab'"], ["'a '"]),
    "e": ("size", "String", ["'small'", "'large'"], ["'other'"]),
    "d": ("date", "Date", ["'1970-01-01'", "'2024-01-01'"], ["toDateTime('2024-01-01 00:00:01')"]),
    "t": ("timestamp", "DateTime", TIMES, ["toDateTime64('2024-01-01 00:00:00.2500001', 9)", "toDate('2024-01-01')"]),
    "z": ("timestamptz", "DateTime64(3, 'Asia/Tokyo')", TIMES, ["'2024-01-01 09:00:00.5'"]),
    "u": ("uuid", "UUID", [f"'{'0' * 31}1'", f"'1{'0' * 31}'"], []),
}


def random_condition(dice, depth):
    if depth and dice.random() < 0.6:
        left, right = random_condition(dice, depth - 1), random_condition(dice, depth - 1)
        return dice.choice([f"({left} AND {right})", f"({left} OR {right})", f"NOT ({left})"])
    column = dice.choice(list(COMPARED))
    _, declared, values, more = COMPARED[column]
    constants = [r"'it\'s\\'" if value.startswith("$") else value for value in values]
    if column == "f":
        constants = ["0.1", "inf", "1.5", "toFloat32(0.1)"]
    if column == "t":
        constants = [f"toDateTime64({value}, 3)" for value in values]
    forms = [f"{column} {sign} {dice.choice(constants + more)}" for sign in ("=", "!=", "<", "<=", ">", ">=")]
    forms += [f"{column} {sign} ({dice.choice(constants)}, {dice.choice(constants)})" for sign in ("IN", "NOT IN")]
    forms += [f"{column} IS {dice.choice(['', 'NOT '])}NULL"]
    if "String" in declared:
        forms += [f"{column} {sign} {pattern}" for sign in ("LIKE", "NOT LIKE") for pattern in ("'_'", "'a%'")]
    return dice.choice(forms + [column] * (column in "ib"))


def test_conditions_that_are_sent_keep_the_same_rows(server):
    seed, count = map(int, os.environ.get("STOA_CONDITIONS", "1:60").split(":"))
    dice = random.Random(seed)
    rows = ", ".join(f"({row}, {', '.join(dice.choice([*each[2], 'NULL']) for each in COMPARED.values())})"
                     for row in range(200))
    postgres.ask("CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
                 "CREATE TYPE size AS ENUM ('small', 'large'); CREATE TABLE mixed (k int NOT NULL, "
                 f"{', '.join(f'{name} {each[0]}' for name, each in COMPARED.items())});"
                 f"INSERT INTO mixed VALUES {rows}")
    attach(server, "mixed", name="inferred")
    declared = ", ".join(f"{name} {each[1]}" for name, each in COMPARED.items())
    attach(server, "mixed", f"(k Int32, {declared})", "declared")
    for table in "inferred", "declared":
        server.ask(f"CREATE TABLE {table}_copy ENGINE = Memory AS SELECT * FROM {table}")
    for _ in range(count):
        table, condition = dice.choice(["inferred", "declared"]), random_condition(dice, 2)
        there, here = (server.ask(f"SELECT k FROM {name} WHERE {condition} LIMIT 150")
                       for name in (table, f"{table}_copy"))
        assert there == here, f"{table}: {condition}"

    def sent(sql):
        return server.ask(f"EXPLAIN {sql} FORMAT TSVRaw").partition("PostgreSQL: ")[2].split("\n")[0]

    same(sent("SELECT i FROM inferred WHERE k IN (7) LIMIT 2, 3"),
         'SELECT "k", "i" FROM "mixed" WHERE (("k" IN (7))) LIMIT 5')
    same(sent("SELECT k FROM inferred WHERE k > 1 AND k % 2 = 0 LIMIT 3"), 'SELECT "k" FROM "mixed" WHERE (("k" > 1))')
    same(sent("SELECT k FROM inferred ORDER BY k DESC LIMIT 3"), 'SELECT "k" FROM "mixed"')
    same(server.ask("SELECT count() FROM inferred"), "200")
    server.ask("SELECT k FROM inferred WHERE i < 3 AND b AND n = 0 AND f > 1 AND s >= 'a' AND c LIKE 'a%' AND "
               f"e = 'small' AND d > '2000-01-01' AND z < now() AND u != '{'0' * 32}' AND t IS NULL",
               external_table_strict_query=1)
    same(code_of(server, "SELECT k FROM inferred WHERE p = 'a'", external_table_strict_query=1), 80)


def test_names_and_values_stay_text(server):
    postgres.ask('''CREATE SCHEMA "a""b"; CREATE TABLE "a""b"."t; --'%s" ("x"" y" text, "select" int)''')
    table = remote(r"t; --\'%s").replace("'')", """'', 'a"b')""")
    value = r"'\\\'); DROP TABLE t; --'"
    server.ask(f"INSERT INTO FUNCTION {table} VALUES ({value}, 1), ('other', 2)")
    same(server.ask(f'SELECT `select` FROM {table} WHERE `x" y` = {value}', external_table_strict_query=1), "1")
    same(code_of(server, "SELECT * FROM " + remote(r"mixed\0")), BAD_ARGUMENTS)


def test_an_insert_is_whole_and_leaves_defaults_to_postgresql(server):
    postgres.ask("CREATE TABLE people (id serial PRIMARY KEY, name varchar(5), seen int DEFAULT 7, grid int[][])")
    attach(server, "people", "(id Int64, name String DEFAULT 'anon', seen Int32, grid Array(Array(Int32)))")
    server.ask("INSERT INTO people (name) VALUES ('ann')")
    server.ask("INSERT INTO people (seen, grid) VALUES (1, [[1], [2]])")
    rows = "1|ann|7|\n2|anon|1|{{1},{2}}"
    same(postgres.ask("SELECT * FROM people"), rows)
    for code, insert in [(469, "(id) SELECT 70000 - number FROM numbers(70000)"),
                         (395, "(id) SELECT number + 3 + throwIf(number = 69999) FROM numbers(70000)"),
                         (117, "(id, name) VALUES (3, 'bo'), (4, 'too long')"), (117, r"(id, name) VALUES (3, '\xff')"),
                         (190, "(id, grid) VALUES (3, [[1], [2, 3]])")]:
        same(code_of(server, f"INSERT INTO people {insert}"), code)
    assert code_of(server, "INSERT INTO people (id) VALUES (4294967299)")
    same(postgres.ask("SELECT * FROM people"), rows)
    upsert = remote("people").replace("'')", "'', '', 'ON CONFLICT (id) DO UPDATE SET name = excluded.name')")
    server.ask(f"CREATE TABLE upsert AS {upsert}")
    server.ask("INSERT INTO upsert (id, name) VALUES (2, 'bo'), (3, 'cy')")
    same(code_of(server, "INSERT INTO upsert (id, name) VALUES (2, 'too long')"), 117)
    same(server.ask("SELECT id, name FROM people ORDER BY id"), "1\tann\n2\tbo\n3\tcy")


def test_many_rows_arrive_in_order(server):
    postgres.ask("CREATE TABLE many (n int8, s text)")
    attach(server, "many")
    numbers = "SELECT number, repeat('x', if(number = 5, 1000000, number % 9)) FROM numbers(200000)"
    server.ask(f"INSERT INTO many {numbers}")
    assert server.ask("SELECT * FROM many") == server.ask(numbers)
    same(server.ask("SELECT n FROM many WHERE n % 7 = 6 LIMIT 2"), "6\n13")


def test_a_dictionary_reads_a_table_or_a_query(server):
    postgres.ask("CREATE TABLE cities (name text, id int); INSERT INTO cities VALUES ('Oslo', 1), ('Rome', 2);"
                 "CREATE USER mapper PASSWORD 'hunter2'; GRANT ALL ON cities TO mapper")
    login = f"HOST '127.0.0.1' PORT {postgres.port} USER 'mapper' PASSWORD 'hunter2' DB 'postgres'"
    server.ask(f"CREATE NAMED COLLECTION maps AS host = '127.0.0.1', port = {postgres.port}, user = 'mapper', "
               "password = 'hunter2', database = 'postgres'")

    def names(source):
        server.ask("CREATE OR REPLACE DICTIONARY d (name String, id UInt64) PRIMARY KEY id "
                   f"SOURCE(POSTGRESQL({source})) LAYOUT(HASHED()) LIFETIME(0)")
        return server.send("SELECT dictGet(d, 'name', number) FROM numbers(1, 2) FORMAT Values")

    same(names("NAME maps QUERY 'SELECT upper(name), id + 0 FROM cities;'").body, b"('OSLO'),('ROME')")
    same(names("NAME maps TABLE 'cities' WHERE 'id > 1 -- south'").body, b"(''),('Rome')")
    assert names("NAME maps QUERY 'WITH gone AS (DELETE FROM cities RETURNING *) SELECT * FROM gone'").code
    same(names(f"{login} TABLE 'cities'").body, b"('Oslo'),('Rome')")
    postgres.ask("UPDATE cities SET name = 'Bergen' WHERE id = 1")
    server.ask("SYSTEM RELOAD DICTIONARY d")
    postgres.ask("DROP TABLE cities")
    same(code_of(server, "SYSTEM RELOAD DICTIONARY d"), 60)
    same(server.ask("SELECT dictGet(d, 'name', 1)"), "Bergen")
    assert_no_password(server, "SHOW CREATE DICTIONARY d", "SELECT * FROM system.dictionaries")


def test_it_needs_a_grant_and_shows_no_password(server):
    postgres.ask("CREATE VIEW one AS SELECT 1 AS n; CREATE USER clerk PASSWORD 'hunter2'; GRANT ALL ON one TO clerk")
    arguments = f"'127.0.0.1:{postgres.port}', 'postgres', 'one', 'clerk', 'hunter2'"
    server.ask(f"CREATE TABLE t ENGINE = PostgreSQL({arguments})")
    server.ask("CREATE USER ann")
    server.ask("GRANT ALL ON default.* TO ann")
    same(server.ask("SELECT * FROM t", user="ann"), "1")
    for sql in [f"SELECT * FROM postgresql({arguments})", f"INSERT INTO FUNCTION postgresql({arguments}) VALUES (1)",
                f"CREATE TABLE u (n Int32) ENGINE = PostgreSQL({arguments})", "CREATE TABLE u AS t",
                f"CREATE DICTIONARY d (n UInt64) PRIMARY KEY n SOURCE(POSTGRESQL(HOST '127.0.0.1' PORT {postgres.port} "
                "USER 'clerk' DB 'postgres' TABLE 'one')) LAYOUT(HASHED()) LIFETIME(0)"]:
        same(code_of(server, sql, user="ann"), ACCESS_DENIED)
    server.ask("GRANT POSTGRES ON *.* TO ann")
    same(server.ask(f"SELECT * FROM postgresql({arguments})", user="ann"), "1")
    same(code_of(server, f"SELECT * FROM postgresql({arguments.replace('hunter2', 'wrong')})"), CONNECTION_FAILURE)
    assert_no_password(server, "SHOW CREATE TABLE t")


def test_it_uses_no_credentials_that_it_was_not_given(server):
    postgres.ask("CREATE VIEW me AS SELECT current_user AS name; CREATE USER owl PASSWORD 'hoot';"
                 "GRANT ALL ON me TO owl")
    passwords = server.folder / ".pgpass"
    passwords.write_text("*:*:*:*:hoot\n")
    passwords.chmod(0o600)
    ambient = {"HOME": str(server.folder), "PGPASSWORD": "hoot", "PGPASSFILE": str(passwords), "PGSERVICE": "nope",
               "PGOPTIONS": "-c nope=1"}

    def read(password):
        sql = f"SELECT * FROM postgresql('127.0.0.1:{postgres.port}', 'postgres', 'me', 'owl', '{password}')"
        return subprocess.run([STOA, "local", "-q", sql], env=os.environ | ambient, capture_output=True, text=True,
                              stdin=subprocess.DEVNULL, timeout=PATIENCE)

    same(read("hoot").stdout, "owl\n")
    assert "no password supplied" in read("").stderr
    same(code_of(server, f"SELECT * FROM postgresql('{server.folder}', 'postgres', 'me', 'owl', '')"), BAD_ARGUMENTS)
    same(code_of(server, f"SELECT * FROM postgresql('127.0.0.1:{postgres.port}', 'postgres', 'me', '', '')"),
         BAD_ARGUMENTS)
    # libpq could take a database's name for a list of options.
    same(code_of(server, f"SELECT * FROM {remote('me')}".replace("'postgres'", "'dbname=postgres'", 1)),
         CONNECTION_FAILURE)


def test_tls_checks_the_servers_certificate(server):
    postgres.ask("CREATE VIEW link AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")

    def read(host, options):
        return server.send(f"SELECT * FROM postgresql('{host}:{postgres.port}', 'postgres', 'link', 'postgres', '', "
                           f"{options})")

    same(read("127.0.0.1", "sslmode = 'require'").code, CONNECTION_FAILURE)
    files = server.data / "user_files"
    certificate, key = make_certificate(postgres.folder, "own")
    os.chown(key, postgres.data.stat().st_uid, -1)
    (files / "own.pem").write_bytes(certificate.read_bytes())
    make_certificate(files, "other")
    postgres.ask(f"ALTER SYSTEM SET ssl_cert_file = '{certificate}'; ALTER SYSTEM SET ssl_key_file = '{key}';"
                 "ALTER SYSTEM SET ssl = on; SELECT pg_reload_conf()")
    eventually(lambda: read("127.0.0.1", "sslmode = 'require'").body == b"1\n", "PostgreSQL takes TLS")
    same(read("127.0.0.1", "sslmode = 'verify-ca', sslrootcert = 'own.pem'").body, b"1\n")
    assert b"does not match host name" in read("127.0.0.1", "sslrootcert = 'own.pem'").body
    same(read("127.0.0.1", "sslmode = 'verify-ca', sslrootcert = 'other.pem'").code, CONNECTION_FAILURE)
    same(read("127.0.0.1", f"sslrootcert = '{certificate}'").code, 291)
    postgres.ask("ALTER SYSTEM SET ssl = off; SELECT pg_reload_conf()")


@contextmanager
def closed_gate():
    """Until it ends, gate() in PostgreSQL waits."""
    with subprocess.Popen(postgres.client(), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as keeper:
        keeper.stdin.write(b"SELECT pg_advisory_lock(1);\n")
        keeper.stdin.flush()
        keeper.stdout.readline()
        yield


def waiting_at_gate():
    return postgres.ask("SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")


def await_idle():
    eventually(lambda: not postgres.ask(f"SELECT pid FROM {SESSIONS} AND state <> 'idle'"), "Stoa's transactions end")


def begin_at_gate(server, sql):
    """The link on which the answer will come, and the PostgreSQL process that waits."""
    link = server.begin(sql, query_id="gated")
    return link, int(eventually(waiting_at_gate, "the query comes to the gate"))


def create_gated(table, moment):
    postgres.ask(f"CREATE TABLE {table} (n int); CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON {table} "
                 f"INITIALLY {moment} FOR EACH ROW WHEN (new.n = 500) EXECUTE FUNCTION gate_trigger()")
    return f"INSERT INTO FUNCTION {remote(table)} SELECT number FROM numbers(1000)"


def test_a_cut_or_silent_transfer_is_an_error(server):
    read = f"SELECT sum(n) FROM {remote('halting')}"
    with closed_gate():
        link, backend = begin_at_gate(server, read)
        postgres.ask(f"SELECT pg_terminate_backend({backend})")
        same(finish(link).code, CONNECTION_FAILURE)
        await_idle()
        link, _ = begin_at_gate(server, read)
        server.ask("KILL QUERY WHERE query_id = 'gated' SYNC")
        same(finish(link).code, 394)
        await_idle()
        link, backend = begin_at_gate(server, read)
        os.kill(backend, signal.SIGKILL)
        same(finish(link).code, CONNECTION_FAILURE)
        postgres.kill()
    postgres.start()
    # The second time, the connections that were kept from the first have been closed.
    for _ in range(2):
        same(server.ask(read), str(sum(range(20001))))
        postgres.ask(f"SELECT pg_terminate_backend(pid, {PATIENCE * 1000}) FROM {SESSIONS}")
    with closed_gate():
        same(code_of(server, read, external_storage_rw_timeout_sec=0.2), 209)
    await_idle()
    with socket.create_server(("127.0.0.1", 0)) as mute:
        same(code_of(server, read.replace(f":{postgres.port}", f":{mute.getsockname()[1]}"),
                     external_storage_connect_timeout_sec=0.1), 209)


def test_a_death_during_an_insert_writes_it_once_or_not_at_all(server):
    before_commit, in_commit = create_gated("early", "IMMEDIATE"), create_gated("late", "DEFERRED")
    for insert, code in (before_commit, CONNECTION_FAILURE), (in_commit, UNKNOWN_STATUS):
        with closed_gate():
            link, backend = begin_at_gate(server, insert)
            postgres.ask(f"SELECT pg_terminate_backend({backend})")
            same(finish(link).code, code)
        await_idle()
    same(postgres.ask("SELECT count(*) FROM early; SELECT count(*) FROM late"), "0\n0")

    with closed_gate():
        link, _ = begin_at_gate(server, before_commit)
        os.kill(server.workers("gated", "planner")[0], signal.SIGKILL)
    same(finish(link).code, 0)
    await_idle()
    same(postgres.ask("SELECT count(*) FROM early"), "1000")

    with closed_gate():
        link, _ = begin_at_gate(server, in_commit)
        os.kill(server.workers("gated", "planner")[0], signal.SIGKILL)
    same(finish(link).code, 236)
    await_idle()
    assert postgres.ask("SELECT count(*) FROM late") in ("0", "1000")


if not is_available():
    print("1..0 # SKIP PostgreSQL is missing: run tests/drivers/install")
    sys.exit()
with Postgres("shared_buffers=16MB", "synchronize_seqscans=off") as postgres:
    postgres.ask("CREATE FUNCTION gate() RETURNS int AS 'SELECT 0 FROM pg_advisory_xact_lock_shared(1)' LANGUAGE sql;"
                 "CREATE FUNCTION gate_trigger() RETURNS trigger AS 'BEGIN PERFORM gate(); RETURN NULL; END' "
                 "LANGUAGE plpgsql; CREATE VIEW halting AS "
                 "SELECT n + CASE WHEN n = 15000 THEN gate() ELSE 0 END AS n FROM generate_series(1, 20000) AS n")
    main(globals())
