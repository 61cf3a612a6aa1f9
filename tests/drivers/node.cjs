// @clickhouse/client, the official Node.js client: JSON and text formats over HTTP.
const { deepStrictEqual: same, ok, rejects } = require("node:assert");
const { Readable } = require("node:stream");
const { buffer } = require("node:stream/consumers");
const { setTimeout: pause } = require("node:timers/promises");
const { createClient, ClickHouseLogLevel, TupleParam } = require("@clickhouse/client");

const database = "drivers";
const url = `http://127.0.0.1:${process.env.HTTP_PORT}`;
const SLOW = "SELECT sum(sleep(0.05)) FROM numbers(1200) SETTINGS max_block_size = 1";
const opened = [];
const checks = {};

function connect(options) {
  opened.push(createClient({ url, database, log: { level: ClickHouseLogLevel.OFF }, ...options }));
  return opened.at(-1);
}
const rows = async (c, query, more) => (await c.query({ query, format: "JSONEachRow", ...more })).json();
const create = (c, columns = "id UInt32, s String") =>
  c.command({ query: `CREATE TABLE t (${columns}) ENGINE = MergeTree ORDER BY id` });
const insert = (c, values, more) => c.insert({ table: "t", values, format: "JSONEachRow", ...more });
const made = (count) => Array.from({ length: count }, (_, id) => ({ id, s: `row ${id}` }));
const holds = async (c, n) =>
  same(await rows(c, "SELECT count() AS n, sum(id) AS total, countIf(s = concat('row ', toString(id))) AS whole FROM t"),
    [{ n, total: (n * (n - 1)) / 2, whole: n }]);
async function running(c, id, n) {
  const query = `SELECT count() AS n FROM system.processes WHERE query_id = '${id}'`;
  for (let i = 0; i < 200; i++, await pause(50)) if ((await rows(c, query))[0].n === n) return;
  throw new Error(`query ${id} ${n ? "never shows in" : "stays in"} system.processes`);
}

checks.ping = async (c) => {
  same(await c.ping(), { success: true });
  same(await c.ping({ select: true }), { success: true });
};
checks.json_document = async (c) => {
  const result = await (await c.query({ query: "SELECT number AS n, 'x' AS s FROM numbers(5) ORDER BY n LIMIT 2;" })).json();
  same(result.meta, [{ name: "n", type: "UInt64" }, { name: "s", type: "String" }]);
  same([result.data, result.rows, result.rows_before_limit_at_least], [[{ n: 0, s: "x" }, { n: 1, s: "x" }], 2, 5]);
  same(["elapsed", "rows_read", "bytes_read"].map((key) => typeof result.statistics[key]), ["number", "number", "number"]);
};
checks.quoted_64_bit_integers = async (c) => {
  const clickhouse_settings = { output_format_json_quote_64bit_integers: 1 };
  same(await rows(c, "SELECT 18446744073709551615 AS n", { clickhouse_settings }), [{ n: "18446744073709551615" }]);
};
for (const [type, sent, back = sent] of [
  ["Int64", [-9007199254740991, "42"], [-9007199254740991, 42]],
  ["Float64", [0.1, -1e300]],
  ["Bool", [true, false]],
  ["String", ["", "tab\t line\n \"quote\" back\\slash / \0 żółć 🙂"]],
  ["FixedString(3)", ["abc", "a"], ["abc", "a\0\0"]],
  ["Nullable(String)", [null, "", "null"]],
  ["LowCardinality(Nullable(String))", ["a", null, "a"]],
  ["Decimal(18, 4)", ["12345.6789", -0.5], [12345.6789, -0.5]],
  ["Date", ["1970-01-01", "2149-06-06"]],
  ["DateTime", [1700000000, new Date(1e12)], ["2023-11-14 22:13:20", "2001-09-09 01:46:40"]],
  ["DateTime64(3, 'Asia/Tokyo')", ["2024-02-29 12:00:00.123", new Date(1e12 + 7)], ["2024-02-29 12:00:00.123", "2001-09-09 10:46:40.007"]],
  ["Enum8('no' = -1, 'yes' = 5)", ["yes", -1], ["yes", "no"]],
  ["UUID", ["01234567-89ab-cdef-0123-456789abcdef"]],
  ["IPv6", ["2001:db8::1"]],
  ["Array(Array(Nullable(Int32)))", [[], [[1, null], []]]],
  ["Map(String, Array(UInt8))", [{}, { a: [1, 2], b: [] }]],
  ["Tuple(a UInt8, b String)", [{ a: 1, b: "x" }, { b: "y" }], [{ a: 1, b: "x" }, { a: 0, b: "y" }]],
  ["JSON", [{}, { a: { b: 1, c: "x" }, d: [1.5, null], e: [{ f: true }] }]],
  ["Dynamic", [1, "x", null, [1, "a"], { a: 1 }]],
]) {
  checks[`round_trip ${type}`] = async (c) => {
    await create(c, `id UInt32, v ${type}`);
    await insert(c, sent.map((v, id) => ({ id, v })));
    same((await rows(c, "SELECT v FROM t ORDER BY id")).map((row) => row.v), back);
  };
}
for (const [format, expected] of [
  ["JSONCompactEachRowWithNamesAndTypes", [["a", "b"], ["UInt8", "Array(String)"], [1, ["x"]]]],
  ["JSONStringsEachRow", [{ a: "1", b: "['x']" }]],
  ["JSONObjectEachRow", { row_1: { a: 1, b: ["x"] } }],
]) {
  checks[`format ${format}`] = async (c) => same(await rows(c, "SELECT 1 AS a, ['x'] AS b", { format }), expected);
}
checks.bulk_insert = async (c) => {
  await create(c);
  const { summary } = await insert(c, made(30000), { clickhouse_settings: { async_insert: 0 } });
  same(summary.written_rows, "30000");
  await holds(c, 30000);
};
checks.streaming_insert = async (c) => {
  await create(c);
  await insert(c, Readable.from(made(20000)));
  await holds(c, 20000);
};
checks.csv_stream_cut_in_mid_row = async (c) => {
  await create(c);
  const text = "s,id\n" + made(2000).map((row) => `"${row.s}",${row.id}\r\n`).join("");
  await insert(c, Readable.from(text.match(/[^]{1,7}/g), { objectMode: false }), { format: "CSVWithNames" });
  await holds(c, 2000);
};
checks.missing_null_and_unknown_fields = async (c) => {
  await create(c, "id UInt32, s String DEFAULT concat('row ', toString(id))");
  await insert(c, [{ id: 0 }, { id: 1, s: null }, { extra: { deep: [1] }, id: 2 }]);
  await insert(c, [{ id: 3 }], { columns: ["id"] });
  await insert(c, [{ id: 4 }], { columns: { except: ["s"] } });
  await holds(c, 5);
};
checks.async_inserts = async (c) => {
  await create(c);
  const clickhouse_settings = { async_insert: 1, wait_for_async_insert: 1 };
  await Promise.all(made(30).map((row) => insert(c, [row], { clickhouse_settings })));
  await holds(c, 30);
};
checks.bad_row_inserts_nothing = async (c) => {
  await create(c);
  await rejects(insert(c, [...made(10), { id: "ten" }]), { code: "27" });
  same(await rows(c, "SELECT count() AS n FROM t"), [{ n: 0 }]);
};
checks.endless_result_streams = async (c) => {
  let next = 0;
  for await (const batch of (await c.query({ query: "SELECT number FROM system.numbers", format: "JSONEachRow" })).stream()) {
    for (const row of batch) same(row.json().number, next++);
    if (next > 30000) break;
  }
  ok(next > 30000);
};
checks.parquet_out_and_in = async (c) => {
  await create(c);
  const { stream } = await c.exec({ query: "SELECT toUInt32(number) AS id, concat('row ', toString(id)) AS s FROM numbers(5000) FORMAT Parquet" });
  await insert(c, Readable.from([await buffer(stream)], { objectMode: false }), { format: "Parquet" });
  await holds(c, 5000);
};
for (const use_multipart_params of [false, true]) {
  checks[use_multipart_params ? "parameters_in_a_form" : "parameters"] = async (c) => {
    const s = "it's\ta \\ \n+&=ż";
    const query = `SELECT {s:String} AS s, {n:Nullable(Int32)} AS n, {a:Array(Nullable(String))} AS a, {b:Array(Bool)} AS b,
      {m:Map(String, UInt8)} AS m, {p:Tuple(UInt8, String)} AS p, {d:DateTime64(3)} AS d FROM system.{table:Identifier}`;
    const query_params = { s, n: null, a: [s, null], b: [true], m: { k: 1 }, p: new TupleParam([1, "x"]), d: new Date(1e12 + 7), table: "one" };
    same(await rows(c, query, { query_params, use_multipart_params }),
      [{ s, n: null, a: [s, null], b: [true], m: { k: 1 }, p: [1, "x"], d: "2001-09-09 01:46:40.007" }]);
  };
}
checks.session = async (c) => {
  const own = connect({ session_id: `node-${process.pid}-${Date.now()}` });
  await own.command({ query: "CREATE TEMPORARY TABLE t (id UInt32, s String)" });
  await own.command({ query: "SET max_block_size = 123" });
  await insert(own, made(3));
  await holds(own, 3);
  same(await rows(own, "SELECT getSetting('max_block_size') AS v"), [{ v: 123 }]);
  await rejects(rows(c, "SELECT * FROM t"), { code: "60" });
};
checks.gzip_both_ways = async (c) => {
  const zipped = connect({ compression: { request: true, response: true } });
  await create(zipped);
  await insert(zipped, made(20000));
  const result = await zipped.query({ query: "SELECT * FROM t ORDER BY id", format: "JSONEachRow" });
  same([result.response_headers["content-encoding"], await result.json()], ["gzip", made(20000)]);
  await rejects(rows(zipped, "SELECT nope"), { code: "47" });
};
checks.errors_have_code_and_type = async (c) => {
  await rejects(rows(c, "SELECT * FROM nope"), { code: "60", type: "UNKNOWN_TABLE" });
  await rejects(rows(c, "SELECT (1"), { code: "62", type: "SYNTAX_ERROR" });
  await rejects(rows(c, "SELECT nope(1)"), { code: "46", type: "UNKNOWN_FUNCTION" });
  await rejects(rows(connect({ username: "nobody" }), "SELECT 1"), { code: "516", type: "AUTHENTICATION_FAILED" });
};
checks.error_in_mid_stream = async (c) => {
  // Slow enough for the client to keep up: what it has not read when the connection closes is lost.
  const query = `SELECT number AS n, repeat('x', 1000) AS s, sleep(0.02) AS p, throwIf(n = 9000) AS t
    FROM system.numbers LIMIT 10000 SETTINGS max_block_size = 500`;
  let seen = 0;
  await rejects(async () => {
    for await (const batch of (await c.query({ query, format: "JSONEachRow" })).stream()) seen += batch.length;
  }, { code: "395" });
  ok(seen > 0, "no row came before the error");
};
checks.abort_cancels_the_query = async (c) => {
  const [query_id, abort] = [`node-${Date.now()}`, new AbortController()];
  const clickhouse_settings = { readonly: "2", cancel_http_readonly_queries_on_client_close: 1 };
  const pending = rows(c, SLOW, { query_id, clickhouse_settings, abort_signal: abort.signal }).catch(() => {});
  await running(c, query_id, 1);
  abort.abort();
  await pending;
  await running(c, query_id, 0);
};
checks.parallel_queries = async (c) => {
  const answers = await Promise.all(made(100).map(({ id }) => rows(c, `SELECT count() AS id FROM numbers(${id})`)));
  same(answers, made(100).map(({ id }) => [{ id }]));
};

async function attempt(action) {
  const admin = connect({ database: "default" });
  for (const verb of ["DROP DATABASE IF EXISTS", "CREATE DATABASE"]) await admin.command({ query: `${verb} ${database}` });
  await action(connect());
}

(async () => {
  for (const [name, action] of Object.entries(checks)) {
    const claim = name.replaceAll("_", " ");
    await attempt(action).then(
      () => console.log(`ok ${claim}`),
      (error) => console.log(`not ok ${claim}: ${String(error.message).replace(/\s+/g, " ").slice(0, 500)}`));
    await Promise.all(opened.splice(0).map((client) => client.close()));
  }
  process.stdout.write("", () => process.exit(0));
})();
