"""The columns that random statements are made of: awkward values for checking, and ordinary ones for timing."""

from dataclasses import dataclass


@dataclass
class Column:
    name: str
    type: str
    values: list[str]  # literals
    ordinary: str  # an expression of `r`, a random UInt64


WORDS = "concat('word', toString(r % 1000), ' and ', toString(r % 97), '/path?key=', toString(r % 100003))"
COLUMNS = [
    Column("u8", "UInt8", ["0", "1", "2", "3", "7", "255"], "r % 10 + 1"),
    Column("i8", "Int8", ["-128", "-1", "0", "2", "5", "127"], "r % 100"),
    Column("u16", "UInt16", ["0", "1", "10", "256", "1000", "65535"], "r % 2000 + 1"),
    Column("i32", "Int32", ["-2147483648", "-70", "0", "3", "20240229", "2147483647"], "r % 1000000"),
    Column("u32", "UInt32", ["0", "1", "60", "86400", "1700000000", "4294967295"], "r % 2000000000"),
    Column("i64", "Int64", ["-9223372036854775808", "-2", "0", "1", "1700000000123", "9223372036854775807"], "r"),
    Column("u64", "UInt64", ["0", "1", "4", "12345", "9007199254740993", "18446744073709551615"], "r"),
    Column("i128", "Int128", ["-170141183460469231731687303715884105728", "-3", "0", "1", "9", "99"], "r"),
    Column("f32", "Float32", ["-1.5", "0", "0.1", "2.5", "16777216", "nan"], "r % 1000 / 8"),
    Column("f64", "Float64", ["-inf", "-2.5", "-0.0", "0.5", "3.14159", "1e100"], "r % 100000 / 1000"),
    Column("b", "Bool", ["true", "false"], "r % 2"),
    Column("dec", "Decimal(9, 2)", ["'-12.75'", "'0'", "'0.5'", "'1'", "'2.25'", "'9999.99'"], "r % 100000 / 100"),
    Column("s", "String", ["''", "'a'", "'Hello, World'", "' héllo wörld '", "'12'", "'a,b,,c'"], WORDS),
    Column("t", "String", ["'2024-02-29 12:34:56'", "'https://www.example.com:80/a/b?x=1&y=2#z'", "'-1.5e3'",
                           "'{\"a\":[1,2],\"b\":{\"c\":\"d\"}}'", "'127.0.0.1'", "'l'"], "toString(r % 100000)"),
    Column("fs", "FixedString(3)", ["'abc'", "'a'", "''", "'123'"], "toString(r % 1000)"),
    Column("lc", "LowCardinality(String)", ["'a'", "'b'", "''", "'a'"], "toString(r % 10)"),
    Column("d", "Date", ["'1970-01-02'", "'2000-01-01'", "'2023-12-31'", "'2024-02-29'", "'2100-03-01'"], "r % 20000"),
    Column("d32", "Date32", ["'1925-06-15'", "'1970-01-01'", "'2024-02-29'", "'2250-12-31'"], "r % 20000"),
    Column("dt", "DateTime", ["'1971-01-01 00:00:00'", "'2024-02-29 23:59:59'", "'2100-01-01 12:30:45'"],
           "1600000000 + r % 100000000"),
    Column("zt", "DateTime('Europe/Berlin')", ["'2024-03-31 03:00:00'", "'2024-10-27 01:59:59'"],
           "1600000000 + r % 100000000"),
    Column("dt64", "DateTime64(3)", ["'1969-12-31 23:59:59.999'", "'2024-02-29 01:02:03.456'"],
           "1600000000 + r % 100000000"),
    Column("e", "Enum8('low' = -1, 'mid' = 0, 'top' = 5)", ["'low'", "'mid'", "'top'"], "if(r % 2 = 0, 'low', 'top')"),
    Column("id", "UUID", ["'00000000-0000-0000-0000-000000000000'", "'61f0c404-5cb3-11e7-907b-a6006ad3dba0'"],
           "'61f0c404-5cb3-11e7-907b-a6006ad3dba0'"),
    Column("ip4", "IPv4", ["'0.0.0.0'", "'192.168.1.77'"], "toUInt32(r)"),
    Column("ip6", "IPv6", ["'::'", "'2001:db8::1'", "'::ffff:1.2.3.4'"], "toIPv4(toUInt32(r))"),
    Column("ni", "Nullable(Int32)", ["NULL", "0", "-4", "2", "NULL", "9"], "nullIf(r % 10, 0)"),
    Column("ns", "Nullable(String)", ["'x'", "NULL", "''", "'7'"], "nullIf(toString(r % 10), '0')"),
    Column("ai", "Array(Int32)", ["[]", "[1]", "[3, 1, 2]", "[0, 0]", "[-5, 7, 7, 2]"], "[r % 7, r % 100, r % 3, 5]"),
    Column("af", "Array(Float64)", ["[]", "[0.5]", "[1, 2, 3]", "[-1.5, 4]", "[0, 1, 0, 2]"], "[r % 7, r % 9, 1, 2]"),
    Column("ast", "Array(String)", ["['a', 'b']", "[]", "['']", "['b', 'a', 'b']"], "[toString(r % 50), 'word']"),
    Column("an", "Array(Nullable(UInt8))", ["[NULL]", "[1, NULL, 1]", "[]", "[2]"], "[nullIf(r % 3, 0), 1]"),
    Column("aa", "Array(Array(UInt8))", ["[[1], []]", "[]", "[[1, 2], [3]]"], "[[r % 3], [1, r % 5]]"),
    Column("tu", "Tuple(Int32, Float64)", ["(1, 2.5)", "(0, 0)", "(-3, 1)"], "(r % 100, r % 7)"),
    Column("nt", "Nullable(Tuple(Int32, Float64))", ["NULL", "(1, 2.5)", "(0, 0)", "(-3, 1)"],
           "if(r % 10 = 0, NULL, (r % 100, r % 7))"),
    Column("ant", "Array(Nullable(Tuple(UInt8, String)))", ["[NULL]", "[(2, 'a'), NULL, (1, '')]", "[]", "[(2, 'a')]"],
           "[if(r % 3 = 0, NULL, (r % 5, 'a')), (1, 'b')]"),
    Column("m", "Map(String, UInt8)", ["map()", "map('a', 1)", "map('b', 2, 'a', 0)"], "map('a', r % 9, 'b', 1)"),
]
ROWS = 6

# What functions take as constants: counts, units, patterns and the like.
LITERALS = [
    "0", "1", "2", "3", "-1", "10", "0.5", "NULL", "''", "'a'", "','", "'l+'", "'%o%'", "'day'", "'UTC'",
    "'Asia/Tokyo'", "'Int32'", "'%Y-%m-%d'", "'sum'", "[]", "[1, 2]", "['a', 'o']", "(1, 2)", "INTERVAL 2 HOUR",
    "INTERVAL 1 MONTH",
]
LAMBDAS = ["x -> x", "x -> x > 1", "x -> toString(x)", "(x, y) -> y", "(x, y) -> x < y"]


def create_table(name: str) -> list[str]:
    columns = ", ".join(f"{column.name} {column.type}" for column in COLUMNS)
    return ["SET enable_nullable_tuple_type = 1",
            f"CREATE TABLE {name} (n UInt32, {columns}) ENGINE = MergeTree ORDER BY n"]


def literal(column: Column, row: int) -> str:
    value = column.values[row % len(column.values)]
    text = f"'{value}'" if column.type == "Int128" else value
    return f"CAST({text} AS {column.type})"


def awkward_rows(table: str) -> str:
    rows = (f"({row}, {', '.join(literal(column, row) for column in COLUMNS)})" for row in range(ROWS))
    return f"INSERT INTO {table} VALUES {', '.join(rows)}"


def ordinary_rows(table: str, rows: int) -> str:
    values = ", ".join(f"CAST({column.ordinary} AS {column.type})" for column in COLUMNS)
    source = f"SELECT number, intHash64(number) AS r FROM numbers({rows})"
    return f"INSERT INTO {table} SELECT number, {values} FROM ({source})"
