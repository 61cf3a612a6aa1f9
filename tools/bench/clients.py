"""What `interfaces` times: each client reading the table `events`, or filling the table `copy` with its rows."""

import importlib
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from engines import CACHE
from reference_server import LOCAL

PINS = ["python=3.13", "clickhouse-connect=0.15.1", "numpy=2.5.4", "pandas=3.0.6"]
PYTHON = CACHE / "dataframes/bin/python"
DEBIAN = CACHE / "drivers/debian"
# clickhouse-driver makes an object of every value, so it gets this part of the rows.
DRIVER_SHARE = 8
SELECT = "SELECT * FROM events"
# ClickHouse would otherwise queue small inserts.
SETTINGS = {"async_insert": 0}

# It may return its own seconds, as a float.
Action = Callable[[], object]


@dataclass
class Target:
    http_port: int
    tcp_port: int
    folder: Path  # holds the rows, in files named after their formats
    rows: int
    stoa: Path | None  # None for ClickHouse


@dataclass
class Step:
    name: str
    prepare: Callable[[Target], Action]
    share: int = 1

    @property
    def inserts(self) -> bool:
        return "INSERT" in self.name


def install() -> None:
    subprocess.run([Path(__file__).parents[2] / "tests/drivers/install"], check=True)
    if not PYTHON.exists():
        subprocess.run(["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge",
                        "--prefix", str(PYTHON.parents[1]), *PINS], check=True)


def command(words: list[str], given: Path | None = None, **environment: str) -> Action:
    def run() -> None:
        with open(given or os.devnull, "rb") as source:
            subprocess.run(words, stdin=source, stdout=subprocess.DEVNULL, env=os.environ | environment, check=True)

    return run


def statement(target: Target, inserts: bool, form: str) -> tuple[str, Path | None]:
    return (f"INSERT INTO copy FORMAT {form}", target.folder / form) if inserts else (f"{SELECT} FORMAT {form}", None)


def clickhouse_client(inserts: bool, form: str, target: Target) -> Action:
    sql, given = statement(target, inserts, form)
    libraries = ":".join(map(str, [DEBIAN / "usr/lib", *DEBIAN.glob("**/lib/*-linux-gnu")]))
    words = [str(DEBIAN / "usr/bin/clickhouse-client"), "--host=127.0.0.1", f"--port={target.tcp_port}", "-q", sql]
    return command(words, given, LD_LIBRARY_PATH=libraries)


def own_client(inserts: bool, form: str, target: Target) -> Action:
    if not target.stoa:
        return clickhouse_client(inserts, form, target)
    sql, given = statement(target, inserts, form)
    return command([str(target.stoa), "client", "--port", str(target.tcp_port), "-q", sql], given)


def curl(inserts: bool, form: str, target: Target) -> Action:
    sql, given = statement(target, inserts, form)
    url = f"http://127.0.0.1:{target.http_port}/?{urlencode({'query': sql, **SETTINGS})}"
    upload = ["--request", "POST", "--upload-file", "-"] if given else []
    return command(["curl", "--silent", "--show-error", "--fail", url, *upload], given)


def local(target: Target) -> Action:
    sql = f"SELECT c4, avg(c6) FROM file('{target.folder / 'CSV'}', CSV) GROUP BY c4"
    return command([str(target.stoa), "local", "--query", sql] if target.stoa else [*LOCAL, f"--query={sql}"])


def driver(inserts: bool, target: Target) -> Action:
    words = ["/usr/bin/python3", "-B", str(Path(__file__).with_name("driver_step.py")), str(target.tcp_port),
             str(target.rows // DRIVER_SHARE), *["insert"] * inserts]
    environment = os.environ | {"PYTHONPATH": str(DEBIAN / "usr/lib/python3/dist-packages")}
    return lambda: float(subprocess.check_output(words, env=environment))


def connect(inserts: bool, target: Target) -> Action:
    library = importlib.import_module("clickhouse_connect")
    client = library.get_client(host="127.0.0.1", port=target.http_port, settings=SETTINGS)

    def select() -> Any:
        frame = client.query_df(SELECT)
        if len(frame) != target.rows:
            raise SystemExit(f"got {len(frame)} rows of {target.rows}")
        return frame

    frame = select()
    if inserts:
        return partial(client.insert_df, "copy", frame)
    return select


def steps() -> list[Step]:
    return [
        Step("clickhouse-client, SELECT as Native", partial(clickhouse_client, False, "Native")),
        Step("clickhouse-client, INSERT of Native", partial(clickhouse_client, True, "Native")),
        Step("clickhouse-driver, SELECT of an eighth", partial(driver, False), DRIVER_SHARE),
        Step("clickhouse-driver, INSERT of an eighth", partial(driver, True), DRIVER_SHARE),
        Step("clickhouse-connect, SELECT to a DataFrame", partial(connect, False)),
        Step("clickhouse-connect, INSERT of a DataFrame", partial(connect, True)),
        *(Step(f"curl, SELECT as {form}", partial(curl, False, form)) for form in ["RowBinary", "TSV", "JSONEachRow"]),
        *(Step(f"curl, INSERT of {form}", partial(curl, True, form)) for form in ["RowBinary", "CSV"]),
        Step("each one's client, SELECT as TSV", partial(own_client, False, "TSV")),
        Step("each one's client, INSERT of CSV", partial(own_client, True, "CSV")),
        Step("local, GROUP BY over CSV", local),
    ]
