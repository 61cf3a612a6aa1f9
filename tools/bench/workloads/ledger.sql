-- Text that no dictionary helps: unique strings and long keys, with skewed joins.

-- file accounts.parquet
SELECT concat('urn:bank:', latin(number % 40), ':branch:', latin(number % 900), ':account:', lower(hex(MD5(toString(draw(number, 1)))))) AS account,
  toInt64(number) AS account_id, concat(word(number, 2), '.', latin(number), toString(number), '@', word(number, 3), '.org') AS email, latin(number % 50) AS region
FROM numbers_mt({rows:1000000})
-- file entries.parquet
WITH if(draw(number, 4) % 3 = 0, 7, zipf(number, 5, {rows:1000000})) AS payer
SELECT lower(hex(SHA1(toString(draw(number, 6))))) AS token, toInt64(payer) AS payer_id, toInt64(draw(number, 7) % {rows:1000000}) AS payee_id,
  concat('urn:bank:', latin(payer % 40), ':branch:', latin(payer % 900), ':account:', lower(hex(MD5(toString(draw(payer, 1)))))) AS account,
  toInt64(draw(number, 8) % 10000000) AS cents, base64Encode(SHA256(toString(draw(number, 9)))) AS signature,
  concat(word(number, 10), ' ', word(number, 11), ' ', word(number, 12), ' #', toString(draw(number, 13) % 1000000000), ' ', word(number, 14)) AS memo
FROM numbers_mt({rows:5000000})

-- table accounts
CREATE TABLE accounts (account String, account_id Int64, email String, region String) ENGINE = MergeTree ORDER BY account
-- table entries
CREATE TABLE entries (token String, payer_id Int64, payee_id Int64, account String, cents Int64, signature String, memo String) ENGINE = MergeTree ORDER BY (account, token)

-- query unique_needle
SELECT count(*) FROM entries WHERE token = 'da39a3ee5e6b4b0d3255bfef95601890afd80709'
-- query unique_prefix
SELECT count(*), sum(cents) FROM entries WHERE token LIKE 'abc%'
-- query unique_search
SELECT count(*) FROM entries WHERE signature LIKE '%abcd%'
-- query memo_search
SELECT count(*) FROM entries WHERE memo LIKE '%kato%' AND memo NOT LIKE '%99%'
-- query any_case_search
SELECT count(*) FROM entries WHERE signature ILIKE '%stoa%'
-- query unique_extremes
SELECT min(signature), max(token), sum(length(memo)) FROM entries
-- query unique_distinct
SELECT count(DISTINCT token) FROM entries
-- query unique_estimate approximate
SELECT uniq(signature) FROM entries
-- query unique_groups
SELECT memo, count(*) AS c FROM entries GROUP BY memo ORDER BY c DESC, memo LIMIT 10
-- query prefix_groups
SELECT substring(token, 1, 3) AS p, count(*), max(cents) FROM entries GROUP BY p ORDER BY p LIMIT 10
-- query long_key_groups
SELECT account, sum(cents) AS total FROM entries GROUP BY account ORDER BY total DESC LIMIT 10
-- query long_key_range
SELECT count(*), sum(cents) FROM entries WHERE account >= 'urn:bank:k' AND account < 'urn:bank:m'
-- query two_long_keys
SELECT count(*) FROM (SELECT account, substring(token, 1, 2) AS p FROM entries GROUP BY account, p)
-- query text_top
SELECT token, memo FROM entries ORDER BY signature LIMIT 100
-- query text_deep_offset
SELECT token FROM entries ORDER BY token LIMIT 10 OFFSET {rows:2000000}
-- query long_key_sort
SELECT account FROM accounts ORDER BY region DESC, account DESC LIMIT 10 OFFSET {rows:900000}
-- query text_rewrite
SELECT max(length(replace(upper(memo), 'KA', '[ka]'))), max(concat(token, ':', memo)) FROM entries
-- query skewed_probe
SELECT region, sum(cents) FROM entries JOIN accounts ON payer_id = account_id GROUP BY region ORDER BY region
-- query skewed_build
SELECT count(*), sum(cents) FROM accounts LEFT JOIN entries ON payer_id = account_id WHERE region < 'm'
-- query skewed_both_sides
SELECT count(*), sum(a.cents - b.cents) FROM entries a JOIN entries b ON a.payer_id = b.payee_id
-- query long_key_join
SELECT count(*), max(email) FROM entries JOIN accounts USING (account)
-- query unique_self_join
SELECT count(*) FROM entries a JOIN entries b ON a.token = b.token WHERE b.cents % 4 = 0
-- query text_in
SELECT count(*) FROM entries WHERE account IN (SELECT account FROM accounts WHERE email LIKE 'k%')
-- query not_in
SELECT count(*) FROM accounts WHERE account_id NOT IN (SELECT payer_id FROM entries)
-- query skewed_distinct
SELECT payer_id, count(DISTINCT payee_id) AS c FROM entries GROUP BY payer_id ORDER BY c DESC, payer_id LIMIT 10
-- query skewed_window
SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY payer_id ORDER BY cents) AS r FROM entries)
-- query subtotals
SELECT payer_id % 10 AS a, payee_id % 100 AS b, sum(cents) AS s FROM entries GROUP BY ROLLUP (a, b) ORDER BY s DESC LIMIT 10
-- query set_difference
SELECT count(*) FROM (SELECT payee_id FROM entries EXCEPT DISTINCT SELECT payer_id FROM entries)
