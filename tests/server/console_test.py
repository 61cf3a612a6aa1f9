#!/usr/bin/env python3
"""The web console, as a user meets it. Starting Chromium is slow, so one test goes through it all."""

import json
import re
from urllib.parse import urlencode

from browser import CONTROL, SHIFT, Browser
from harness import ENDLESS, eventually, finish, main, same

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
TABLE = f"a`b'c\"d\\; {MARKUP}"
COLUMN = f"x`; DROP TABLE kept; -- {MARKUP}"


def quoted(text, mark):
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def run(page, sql, modifiers=CONTROL):
    page.type("#sql", sql)
    page.press_enter(modifiers)
    return outcome(page)


def outcome(page):
    page.wait_for("#run:enabled")
    return page.texts("#grid tbody td[class$=cell]")


def a_link_runs_nothing(server, page):
    page.open(f"http://127.0.0.1:{server.port}/play?query=DROP+TABLE+kept#{urlencode({'sql': 'DROP TABLE kept'})}")
    page.wait_for("details.table")
    same(page.value("sql.value"), "DROP TABLE kept")
    same(page.texts("#colours .keyword"), ["DROP", "TABLE"])
    same(server.ask("SELECT count() FROM system.query_log WHERE query_kind = 'Drop'"), "0")


def names_and_values_stay_text(server, page):
    same(page.texts("details.table .label"), [TABLE, "kept"])
    page.click("details.table summary")
    same(page.wait_for(".column .label"), [COLUMN, "n"])
    page.click("details.table .look")
    same(outcome(page), [MARKUP + "\t\\↵", "18446744073709551615", "NULL", "1"])
    same(page.texts("#grid th.text-cell"), [COLUMN + "Nullable(String)"])
    page.click("#show-chart")
    same(len(page.wait_for("#chart rect")), 2)
    run(page, f"SELECT throwIf(1, {quoted(MARKUP, chr(39))})")
    assert MARKUP in page.texts(".error pre")[0]
    run(page, f"SELECT {quoted(MARKUP, chr(39))} FORMAT TSVRaw")
    same(page.texts("#grid pre"), [MARKUP + "\n"])
    same(page.value("document.querySelectorAll('main :is(img, script)').length"), 0)
    same(page.value("try { document.body.innerHTML = '<b>' } catch (error) { error.name }"), "TypeError")
    page.texts("body")
    assert "TrustedHTML" in page.problems.pop()["entry"]["text"]


def it_runs_what_is_chosen(server, page):
    same(run(page, "SELECT 1; SELECT ';' -- ;\n/* /* */ ; */, 2;"), [";", "2"])
    page.value("sql.setSelectionRange(0, 8)")
    page.press_enter(CONTROL)
    same(outcome(page), ["1"])
    script = "CREATE TEMPORARY TABLE t (s String); INSERT INTO t FORMAT TSV\nit's;\n\nSELECT s FROM t"
    same(run(page, script, CONTROL | SHIFT), ["it's;"])
    run(page, "SELECT nope; DROP TABLE kept", CONTROL | SHIFT)
    same(page.texts(".error b"), ["UNKNOWN_IDENTIFIER · code 47"])
    same(server.ask("EXISTS kept"), "1")


def long_results_are_cut_and_late_errors_shown(server, page):
    same(run(page, "SELECT number FROM system.numbers")[:2], ["0", "1"])
    same(page.texts("#summary"), ["Only the first 100,000 rows of the result"])
    page.value("grid.scrollTop = grid.scrollHeight")
    eventually(lambda: page.texts("#grid td.number-cell")[-1] == "99999", "the last row shows")
    run(page, "SELECT repeat('x', 999), throwIf(number = 9000, 'late') FROM numbers(9999) SETTINGS max_block_size = 99")
    same(page.texts(".error pre"), ["late."])


def it_shows_progress_and_cancels(server, page):
    page.type("#sql", "SELECT sum(sleep(0.05)) FROM system.numbers")
    page.press_enter(CONTROL)
    eventually(lambda: "rows/s" in page.texts("#status")[0], "progress shows")
    page.click("#cancel")
    outcome(page)
    same(page.texts("#status"), ["Cancelled"])


def the_live_page_kills(server, page):
    slow = ENDLESS + f" OR sleep(0.05) /* {MARKUP} */"
    link = server.begin(slow, query_id="x' OR '1")
    server.ask("ALTER TABLE kept UPDATE n = sleepEachRow(1) WHERE 1 "
               "SETTINGS function_sleep_max_microseconds_per_block = 0, mutations_sync = 0")
    page.click("#show-activity")
    eventually(lambda: len(page.texts("#activity button")) == 2, "both show")
    same(page.texts("#activity code")[0], slow)
    assert "gateway" in page.wait_for(".actor b")
    page.value("document.querySelectorAll('#activity button').forEach(button => button.click())")
    same(finish(link).code, 394)
    eventually(lambda: server.ask("SELECT is_killed FROM system.mutations") == "1", "the mutation is killed")
    page.click("#show-query")


def it_logs_in_and_keeps_no_password(server, page):
    run(page, "CREATE USER `zoë` IDENTIFIED BY 'sécret: 1' SETTINGS readonly = 1")
    same(page.texts(".error"), [])
    assert "SELECT s FROM t" in page.texts(".past code")
    page.click("#user")
    page.type("[name=user]", "zoë")
    page.type("[name=password]", "wrong")
    page.click("#login button")
    page.wait_for("#refusal:not(:empty)")
    page.type("[name=password]", "sécret: 1")
    page.click("#login button")
    page.wait_for("#login:not([open])")
    same(run(page, "SELECT currentUser()"), ["zoë"])
    same(page.texts(".past code"), ["SELECT currentUser()"])
    assert "cret" not in json.dumps(page.value("[{...localStorage}, {...sessionStorage}, document.cookie]"))


def test_the_console_works_in_a_browser(server):
    server.ask(f"CREATE TABLE {quoted(TABLE, '`')} ({quoted(COLUMN, '`')} Nullable(String), n UInt64) ORDER BY ()")
    server.ask(f"INSERT INTO {quoted(TABLE, '`')} VALUES ('{MARKUP}\\t\\\\\\n', 18446744073709551615), (NULL, 1)")
    server.ask("CREATE TABLE kept ORDER BY () AS SELECT number AS n FROM numbers(1000)")
    with Browser(server.folder) as page:
        for step in (a_link_runs_nothing, names_and_values_stay_text, it_runs_what_is_chosen,
                     long_results_are_cut_and_late_errors_shown, it_shows_progress_and_cancels, the_live_page_kills,
                     it_logs_in_and_keeps_no_password):
            step(server, page)
            same(page.problems, [])


def test_its_files_need_no_login_and_name_no_other_host(server):
    waiting, seen = ["play"], set()
    while waiting:
        seen.add(path := waiting.pop())
        response = server.send(method="GET", path=f"/{path}", user="nobody")
        same(response.status, 200)
        assert "default-src 'none'" in response.getheader("Content-Security-Policy")
        text = response.body.decode()
        same(set(re.findall(r"https?://[^/]+", text)) - {"http://www.w3.org"}, set())
        waiting += {f"play/{name}" for name in re.findall(r"""(?:"play/|from '\./)([\w.]+)""", text)} - seen
    assert "play/chart.js" in seen
    same(server.send(method="GET", path="/play/../catalog.sqlite").status, 404)


if __name__ == "__main__":
    main(globals())
