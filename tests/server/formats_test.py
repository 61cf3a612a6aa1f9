#!/usr/bin/env python3
"""Each format in system.formats reads back what it wrote, and long or hostile text is read rightly or refused."""

from harness import main, same

TEXT = r"""'a''b"c\\d\te\nf\rg\0h,i;j=k/l}{][)(<&é\xE2\x80\xA8 '"""

# For each type: two values, written in SQL.
VALUES = {
    **{f"UInt{bits}": ("0", f"'{2 ** bits - 1}'") for bits in (8, 16, 32, 64, 128, 256)},
    **{f"Int{bits}": (f"'{-2 ** (bits - 1)}'", f"'{2 ** (bits - 1) - 1}'") for bits in (8, 16, 32, 64, 128, 256)},
    "Float32": ("-1.1", "3.4e38"),
    "Float64": ("5e-324", "0.1 + 0.2"),
    "BFloat16": ("1.5", "-256"),
    "Decimal(9, 2)": ("'-9999999.99'", "'0.5'"),
    "Decimal(18, 0)": ("'999999999999999999'", "-1"),
    "Decimal(38, 10)": ("'1234567890123456789012345678.0123456789'", "0"),
    "Decimal(76, 70)": ("'-123456.000000000000000000000000000000000000000000000000000000001'", "1"),
    "Bool": ("true", "false"),
    "String": ("''", TEXT),
    "FixedString(4)": ("'a'", "'\"\\t,\\n'"),
    "UUID": ("'00112233-4455-6677-8899-aabbccddeeff'", "'00000000-0000-0000-0000-000000000000'"),
    "IPv4": ("'1.2.3.255'", "'0.0.0.0'"),
    "IPv6": ("'2001:db8::1'", "'::ffff:1.2.3.4'"),
    "Date": ("'1970-01-01'", "'2149-06-06'"),
    "Date32": ("'1900-01-01'", "'2299-12-31'"),
    "DateTime('Asia/Tokyo')": ("0", "4294967295"),
    "DateTime64(3, 'UTC')": ("'1900-01-01 00:00:00.001'", "'2024-02-29 23:59:59.999'"),
    "DateTime64(9, 'UTC')": ("'1969-12-31 23:59:59.999999999'", "'2262-01-01 00:00:00'"),
    "Time": ("'00:00:01'", "'23:59:59'"),
    "Time64(3)": ("'01:02:03.456'", "'00:00:00'"),
    "Enum8('a,\"b' = -128, '1' = 2)": ("-128", "2"),
    "Enum16('x' = 1000, 'y' = -1)": ("'x'", "'y'"),
    "Nullable(Int32)": ("NULL", "-1"),
    "Nullable(String)": ("NULL", "'\\\\N'"),
    "LowCardinality(String)": ("'x'", TEXT),
    "LowCardinality(Nullable(String))": ("NULL", "''"),
    "Array(Array(Nullable(String)))": ("[]", f"[[], [NULL, {TEXT}]]"),
    "Array(Date)": ("['2024-02-29']", "[]"),
    "Tuple(UInt8, String)": ("(0, '')", f"(1, {TEXT})"),
    "Tuple(a Array(UInt8), b Tuple(c Nullable(Float64)))": ("([], tuple(NULL))", "([1, 2], tuple(1.5))"),
    "Map(String, Array(UInt8))": ("map()", f"map({TEXT}, [1], '', [])"),
    "Map(UInt8, String)": ("map(1, 'a')", "map()"),
    "Point": ("(1.5, -2)", "(0, 0)"),
    "Polygon": ("[[(0, 0), (1, 0), (1, 1)]]", "[]"),
    "Variant(Array(UInt8), UInt8)": ("1::UInt8", "[1, 2]::Array(UInt8)"),
    "Dynamic": ("-1::Int64", "'x y'::String"),
    "JSON(t UInt8)": ("'{}'", """'{"t":1,"a":{"b":[{"c":"x"},{}],"d":[1,"a",null]},"e":"2024-02-29"}'"""),
    "SimpleAggregateFunction(sum, UInt64)": ("1", "2"),
    "AggregateFunction(sum, UInt8)": ("arrayReduce('sumState', [1, 2])", "arrayReduce('sumState', [9])"),
}

ONE_STRING_FORMATS = ("LineAsString", "RawBLOB")
# Other names of formats that are tested anyway.
ALIAS_STARTS = ("TSV", "Raw", "JSONL", "NDJSON")
# These may refuse to write a type.
FOREIGN_FORMATS = ("Parquet", "Arrow", "ArrowStream", "Avro", "ORC", "MsgPack", "BSONEachRow")
REFUSALS = (44, 48, 50)


def formats_both_ways(server):
    names = server.ask("SELECT name FROM system.formats WHERE is_input AND is_output").split()
    return [name for name in names if not name.startswith(ALIAS_STARTS) and name not in ONE_STRING_FORMATS]


def has_escapes(name):
    return not name.startswith("TabSeparatedRaw")


def quoted(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def settings_for(columns):
    return {"engine_file_truncate_on_insert": 1,
            "format_template_row_format": ";".join(f"${{{number}:JSON}}" for number in range(len(columns)))}


def check_round_trip(server, name, table, columns):
    """`columns` maps names to types. Returns false if the format refuses one of them."""
    listed = ", ".join(columns)
    structure = quoted(", ".join(f"{column} {kind}" for column, kind in columns.items()))
    settings = settings_for(columns)
    written = server.send(f"INSERT INTO FUNCTION file('trip', {name}) SELECT {listed} FROM {table}", **settings)
    if name in FOREIGN_FORMATS and written.code in REFUSALS:
        return False
    assert written.status == 200, f"{name}: {written.body!r}"
    read = server.send(f"SELECT * FROM file('trip', {name}, {structure})", **settings).body
    expected = server.send(f"SELECT {listed} FROM {table}").body
    if read != expected:
        cells = zip(read.replace(b"\n", b"\t").split(b"\t"), expected.replace(b"\n", b"\t").split(b"\t"))
        raise AssertionError(f"{name}: {[pair for pair in cells if pair[0] != pair[1]][:5]}")
    return True


def test_every_type_survives_every_format_that_holds_it(server):
    columns = {f"c{number}": kind for number, kind in enumerate(VALUES)}
    server.ask(f"CREATE TABLE t ({', '.join(f'{column} {kind}' for column, kind in columns.items())}) ENGINE = Memory")
    for row in range(2):
        server.ask("INSERT INTO t SELECT " + ", ".join(
            f"CAST({values[row]}, {quoted(kind)})" for kind, values in VALUES.items()))
    for name in formats_both_ways(server):
        held = list(columns.items())
        if not has_escapes(name):
            held = [(column, kind) for column, kind in held
                    if not kind.startswith(("String", "Fixed", "LowCardinality(S", "Nullable(S", "Aggregate"))]
        # A template's text has room for only so many.
        step = 30 if name == "Template" else len(held)
        for start in range(0, len(held), step):
            if not check_round_trip(server, name, "t", dict(held[start:start + step])):
                assert sum(check_round_trip(server, name, "t", dict([one])) for one in held) > len(held) / 2, name


def test_long_results_are_cut_only_between_rows(server):
    columns = {"n": "UInt64", "s": "String", "a": "Array(UInt64)"}
    for table, text in ("awkward", r"'}\n{\"\'),\t\\];'"), ("plain", "'x'"):
        server.ask(f"CREATE TABLE {table} ENGINE = Memory AS SELECT number AS n, "
                   f"repeat({text}, n % 3) || repeat('-', 150) AS s, [n, 1] AS a FROM numbers(8000)")
    for name in formats_both_ways(server):
        if "WithNames" not in name:
            assert check_round_trip(server, name, "awkward" if has_escapes(name) else "plain", columns), name


def test_one_string_formats_keep_every_byte(server):
    for name, value in ("RawBLOB", "'\\xEF\\xBB\\xBF' || repeat('\\n\\0', 600000)"), ("LineAsString", "'\\\\N\\t\\r'"):
        server.ask(f"INSERT INTO FUNCTION file('{name}', {name}) SELECT {value}")
        same(server.ask(f"SELECT (SELECT * FROM file('{name}', {name})) = {value}"), "1")


def test_appended_rows_stay_apart_from_an_unfinished_line(server):
    for extension in "", ".gz", ".deflate", ".zst", ".lz4", ".br", ".xz", ".bz2":
        name = f"unfinished.tsv{extension}"
        server.ask(f"INSERT INTO FUNCTION file('{name}', RawBLOB) SELECT '1'")
        for value in 2, 3:
            server.ask(f"INSERT INTO FUNCTION file('{name}') SELECT {value}")
        same(server.ask(f"SELECT hex(*) FROM file('{name}', RawBLOB)"), b"1\n2\n3\n".hex().upper())


def test_text_that_new_rows_would_make_unreadable_is_left_alone(server):
    server.ask("INSERT INTO FUNCTION file('packed.tsv', TSV, 'auto', 'gzip') SELECT 1")
    server.ask("INSERT INTO FUNCTION file('wide.tsv', RawBLOB) SELECT unhex('FFFE31000A00')")
    for name in "packed.tsv", "wide.tsv":
        same(server.send(f"INSERT INTO FUNCTION file('{name}') SELECT 2").code, 641)
        same(server.ask(f"SELECT * FROM file('{name}')"), "1")


def test_lines_that_end_in_cr_alone_are_not_appended_to(server):
    for name in "old.csv", "old.tsv", "old.csv.gz":
        server.ask(f"INSERT INTO FUNCTION file('{name}', RawBLOB) SELECT '1\\r2\\r'")
        same(server.send(f"INSERT INTO FUNCTION file('{name}') SELECT '3'").code, 641)
        same(server.ask(f"SELECT * FROM file('{name}')"), "1\n2")
    server.ask(r"INSERT INTO FUNCTION file('old.tskv', RawBLOB) SELECT 'a=1\ra=2\r'")
    same(server.send("INSERT INTO FUNCTION file('old.tskv') SELECT 3 AS a").code, 641)
    for name, text, rows in ("one.csv", r"1\r", 2), ("both.csv", r"1\r\n2\r\n", 3), ("quoted.csv", r'"1\r2"', 2):
        server.ask(f"INSERT INTO FUNCTION file('{name}', RawBLOB) SELECT '{text}'")
        server.ask(f"INSERT INTO FUNCTION file('{name}') SELECT 3")
        same(server.ask(f"SELECT count() FROM file('{name}', CSV, 's String')"), str(rows))


def test_appended_rows_follow_the_given_delimiters(server):
    for after, between, expected in (";", "", "0;1;0;1;"), ("", "-", "0-1-0-1"):
        name = f"custom_{len(after)}"
        for rows in 2, 0, 2:
            server.ask(f"INSERT INTO FUNCTION file('{name}', CustomSeparated) SELECT * FROM numbers({rows})",
                       format_custom_row_after_delimiter=after, format_custom_row_between_delimiter=between)
        same(server.ask(f"SELECT * FROM file('{name}', RawBLOB)"), expected)


def save(server, name, text):
    server.ask(f"INSERT INTO FUNCTION file('{name}', RawBLOB, 's String') FORMAT RawBLOB\n{text}",
               engine_file_truncate_on_insert=1)


def test_a_type_that_changes_late_holds_every_value(server):
    """A SELECT guesses types from the start of a file. Its answer must be what it would be after a full survey."""
    filler = "-" * 200
    endings = [("7", "8"), ("7", "1.5"), ("7", "007"), ("7", "x"), ("1.5", "1e400x"), ("7", "18446744073709551615"),
               ("2024-03-09 10:20:30", "2024-03-09 10:20:61"), ("2024-03-09 10:20:30", "2024-03-09 24:00:00"),
               ("2024-03-09 10:20:30", "2024-03-09 10:20:30.5"), ("2024-03-09", "1950-01-01"), ("", "5"),
               ("1.250", '"1,5"'), ("03/04/2024", "25/04/2024"), ("[1]", "[1.5]")]
    queries = ["SELECT toTypeName(v), count() FROM {}", "SELECT v, count() FROM {} GROUP BY v WITH TOTALS ORDER BY v",
               "SELECT v, toTypeName(v) FROM {} LIMIT 1", "SELECT count() FROM {} WHERE v = 'x'"]
    for early, late in endings:
        save(server, "late.csv", "v,s\n" + f"{early},{filler}\n" * 5500 + f"{late},{filler}\n")
        for query in queries:
            sql = query.format("file('late.csv', CSVWithNames)")
            guessed = server.send(sql)
            surveyed = server.send(sql, input_format_allow_errors_num=1)
            same((early, late, guessed.code, guessed.body), (early, late, surveyed.code, surveyed.body))
    save(server, "late.jsonl", f'{{"v":1,"s":"{filler}"}}\n' * 5500 + '{"w":[2]}\n')
    same(server.ask("SELECT sum(v), sum(w[1]) FROM file('late.jsonl')"), "5500\t2")
    same(server.ask("SELECT * FROM file('late.jsonl') ORDER BY v DESC NULLS FIRST LIMIT 1"), "\\N\t\\N\t[2]")


def test_hostile_text_is_refused(server):
    texts = {
        "JSONEachRow": ['{"a":' * 300000, '{"a":[\n' * 300000, "".join(f'{{"k{key}":1}}\n' for key in range(20000))],
        "JSONCompactEachRow": ["[" * 2000000],
        "JSONColumns": ['{"a":[' + "[" * 2000000, '{"a":[1,2],"b":[1]}'],
        "JSONObjectEachRow": ['{"r":{"a":1},"s":{"a":2}'],
        "JSON": ['{"meta":[{"name":"a","type":"' + "Array(" * 100000 + '"}],"data":[]}'],
        "Values": ["(" * 2000000, "(\n" * 300000],
        "CSV": ['1,"' + "x" * 2000000, "," * 2000000],
    }
    for name in texts:
        for text in texts[name]:
            save(server, "hostile", text)
            assert server.send(f"SELECT * FROM file('hostile', {name})").code, (name, text[:30])
    save(server, "hostile", '{"a":[\n' * 300000)
    assert server.send("SELECT * FROM file('hostile', JSONEachRow, 'a String')", input_format_allow_errors_ratio=1).code


main(globals())
