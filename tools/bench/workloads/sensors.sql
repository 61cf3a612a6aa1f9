-- Numbers that no encoding helps: random floats, many NULLs and a table of 123 columns.

-- file readings.parquet
SELECT toUInt32(draw(number, 1) % 50000) AS sensor, toDateTime('2025-01-01 00:00:00', 'UTC') + intDiv(number, 4) AS taken,
  unit(number, 2) * 2000 - 1000 AS x, pow(unit(number, 3), 3) * 1e6 AS y, toInt64(draw(number, 4)) AS noise,
  if(draw(number, 5) % 10 = 0, unit(number, 6), NULL) AS rare, if(draw(number, 7) % 2 = 0, toInt32(draw(number, 8) % 1000000), NULL) AS half,
  if(draw(number, 9) % 5 = 0, word(number, 10), NULL) AS note
FROM numbers_mt({rows:10000000})
-- file panels.parquet
SELECT number AS id, toInt32(draw(number, 11) % 1000) AS plant, latin(draw(number, 12) % 300) AS model,
  {each 60: unit(number, 100 + #) AS f#}, {each 40: toInt32(draw(number, 200 + #) % 100000) AS n#},
  {each 20: if(draw(number, 300 + #) % 4 = 0, latin(draw(number, 400 + #) % 200), NULL) AS s#}
FROM numbers_mt({rows:1000000})

-- table readings
CREATE TABLE readings (sensor UInt32, taken DateTime, x Float64, y Float64, noise Int64, rare Nullable(Float64), half Nullable(Int32), note Nullable(String)) ENGINE = MergeTree ORDER BY (sensor, taken)
-- table panels
CREATE TABLE panels (id UInt64, plant Int32, model String, {each 60: f# Float64}, {each 40: n# Int32}, {each 20: s# Nullable(String)}) ENGINE = MergeTree ORDER BY id

-- query float_sums
SELECT round(sum(x), 3), avg(y), min(x), max(y) FROM readings
-- query float_filter
SELECT count(*), avg(y) FROM readings WHERE x > 0 AND y < 250000
-- query float_formula
SELECT avg(sqrt(x * x + y) / (1 + abs(x))), avg(ln(y + 1)) FROM readings
-- query float_buckets
SELECT floor(x / 10) AS bucket, count(*), avg(y) FROM readings GROUP BY bucket ORDER BY bucket
-- query float_top
SELECT sensor, taken, y FROM readings ORDER BY y DESC LIMIT 100
-- query float_distinct
SELECT count(DISTINCT x) FROM readings
-- query float_median
SELECT quantileExact(0.5)(x), quantileExact(0.99)(y) FROM readings
-- duckdb
SELECT quantile_disc(x, 0.5), quantile_disc(y, 0.99) FROM readings
-- query statistics
SELECT sensor % 100 AS g, stddevPop(x), corr(x, y), varSamp(y) FROM readings GROUP BY g ORDER BY g
-- duckdb
SELECT sensor % 100 AS g, stddev_pop(x), corr(x, y), var_samp(y) FROM readings GROUP BY g ORDER BY g
-- query many_aggregates
SELECT {each 50: sum(half + #)}, {each 10: max(half * #)} FROM readings
-- query many_conditions
SELECT {each 20: countIf(y < # * 1000)} FROM readings
-- query nulls_counted
SELECT count(rare), count(half), count(note), avg(rare), sum(half) FROM readings
-- query nulls_filtered
SELECT count(*), avg(coalesce(rare, x)) FROM readings WHERE half IS NULL OR rare > 0.5
-- query nullable_key
SELECT half, count(*) AS c FROM readings GROUP BY half ORDER BY c DESC, half LIMIT 10
-- query nullable_text_key
SELECT note, count(*) AS c, avg(rare) FROM readings GROUP BY note ORDER BY c DESC, note LIMIT 10
-- query by_sorting_key
SELECT sensor, count(*), max(y), min(x) FROM readings GROUP BY sensor ORDER BY 3 DESC LIMIT 10
-- query last_reading
SELECT count(*), avg(v) FROM (SELECT sensor, argMax(x, (taken, noise)) AS v FROM readings GROUP BY sensor)
-- query by_minute
SELECT toStartOfMinute(taken) AS m, avg(x) AS a FROM readings GROUP BY m ORDER BY a DESC LIMIT 10
-- duckdb
SELECT date_trunc('minute', taken) AS m, avg(x) AS a FROM readings GROUP BY m ORDER BY a DESC LIMIT 10
-- query random_keys
SELECT noise, count(*) AS c FROM readings GROUP BY noise ORDER BY c DESC, noise LIMIT 10
-- query deep_offset
SELECT sensor, x FROM readings ORDER BY x LIMIT 10 OFFSET {rows:3000000}
-- query deep_offset_in_key_order
SELECT sensor, taken FROM readings ORDER BY sensor, taken LIMIT 10 OFFSET {rows:8000000}
-- query moving_average
SELECT max(m) FROM (SELECT avg(x) OVER (PARTITION BY sensor ORDER BY taken, noise ROWS 9 PRECEDING) AS m FROM readings WHERE sensor < 15000)
-- query wide_sums
SELECT {each 60: avg(f#)}, {each 40: sum(n#)} FROM panels
-- query wide_groups
SELECT plant, {each 60: max(f#)}, {each 20: count(s#)} FROM panels GROUP BY plant ORDER BY plant LIMIT 5
-- query wide_formula
SELECT max(greatest({each 30: f#})) FROM panels
-- query wide_top
SELECT * FROM panels ORDER BY f7 LIMIT 100
-- query wide_needle
SELECT * FROM panels WHERE n3 = 4242 ORDER BY id
-- query wide_row
SELECT * FROM panels WHERE id = 4242
-- query wide_key
SELECT count(*) FROM (SELECT DISTINCT model, {each 8: s#} FROM panels)
