"""Calls that chance does not find, most of them with the dictionaries and the Join table that they read."""

import re

KEYS = 100000
ATTRIBUTES = {
    **{f"{sign}Int{bits}": "number % 100" for sign in ("", "U") for bits in (8, 16, 32, 64)},
    "Float32": "number / 8", "Float64": "number / 8", "Date": "number % 20000", "DateTime": "number",
    "String": "toString(number)", "UUID": "generateUUIDv4(number)", "IPv4": "toUInt32(number)",
    "IPv6": "toIPv4(toUInt32(number))",
}
# A fifth of these are missing.
KEY = f"toUInt64(i32 % {KEYS * 5 // 4})"
CALLS = {
    "dictGet": f"'things', 'aString', {KEY}",
    "dictGetOrNull": f"'things', 'aString', {KEY}",
    "dictGetOrDefault": f"'things', 'aString', {KEY}, s",
    "dictHas": f"'things', {KEY}",
    "dictGetKeys": "'things', 'aString', t",
    "dictGetHierarchy": f"'things', {KEY}",
    "dictGetChildren": f"'things', {KEY}",
    "dictGetDescendants": f"'things', {KEY} + 1000",
    "dictIsIn": f"'things', {KEY}, toUInt64(u8)",
    "joinGet": f"'prices', 'price', {KEY}",
    "joinGetOrNull": f"'prices', 'price', {KEY}",
    "h3HexRing": "materialize(599686042433355775), toUInt16(2)",
    **{f"naiveBayesClassifier{more}": "'words', s" for more in ("", "WithProb", "WithAllProbs")},
}


def setup() -> list[str]:
    values = ", ".join(f"CAST({value} AS {name}) AS a{name}" for name, value in ATTRIBUTES.items())
    columns = ", ".join(f"a{name} {name}" for name in ATTRIBUTES)
    return [
        f"CREATE TABLE things_source ENGINE = Memory AS SELECT number AS id, intDiv(number, 10) AS parent, {values} "
        f"FROM numbers(1, {KEYS})",
        f"CREATE DICTIONARY things (id UInt64, parent UInt64 HIERARCHICAL, {columns}) PRIMARY KEY id "
        "SOURCE(CLICKHOUSE(TABLE 'things_source')) LAYOUT(HASHED()) LIFETIME(0)",
        "CREATE TABLE prices ENGINE = Join(ANY, LEFT, id) AS SELECT id, aFloat64 AS price FROM things_source",
        "CREATE TABLE words_source ENGINE = Memory AS SELECT concat('word', toString(intDiv(number, 3))) AS ngram, "
        "toUInt32(number % 3) AS class, intHash64(number) % 50 AS count FROM numbers(3000)",
        "CREATE DICTIONARY words (ngram String, class UInt32, count UInt64) PRIMARY KEY ngram "
        "SOURCE(CLICKHOUSE(TABLE 'words_source')) LAYOUT(NAIVE_BAYES(class_attribute 'class' n 1 mode 'token')) "
        "LIFETIME(0)",
    ]


def calls_of(name: str) -> list[str]:
    typed = re.fullmatch(r"dictGet(\w+?)(OrDefault)?", name)
    if typed and typed[1] in ATTRIBUTES:
        default = f", defaultValueOfTypeName('{typed[1]}')" if typed[2] else ""
        return [f"{name}('things', 'a{typed[1]}', {KEY}{default})"]
    return [f"{name}({CALLS[name]})"] if name in CALLS else []
