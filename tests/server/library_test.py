#!/usr/bin/env python3
"""libstoa: its cases in C, and the library as it is installed."""

import os
import shutil
import subprocess
from pathlib import Path

from harness import PATIENCE, STOA, main, same

BUILD = Path(STOA).parent


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=5 * PATIENCE, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_library_passes_its_cases(server):
    run(BUILD / "tests/server/library_cases", f"ipc://{server.data}/client.socket")


def test_the_example_builds_and_runs_against_the_installed_library(server):
    prefix = server.folder / "prefix"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    run("make", "-C", BUILD, f"prefix={prefix}", "install-libstoa", "install-includeHEADERS", "install-dist_docDATA",
        env=environment)
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", prefix / "lib/libstoa.so.1").split()
    same([symbol for symbol in symbols if not symbol.startswith("stoa_")], ["STOA_1"])

    shutil.copy(prefix / "share/doc/stoa/example.c", server.folder)
    environment |= {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"), "LD_LIBRARY_PATH": str(prefix / "lib")}
    flags = run("pkg-config", "--cflags", "--libs", "libstoa", env=environment).split()
    run("gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "example.c", *flags, cwd=server.folder)
    run("g++", "-fsyntax-only", "-pedantic", "-Wall", "-Werror", "-x", "c++", prefix / "include/stoa.h")
    same(run(server.folder / "a.out", f"tcp://localhost:{server.tcp_port}", env=environment), "Lima: 20.5\n")


main(globals())
