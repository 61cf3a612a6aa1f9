"""What the Python drivers' scripts share: a list of checks, each run in an empty database."""

import os

HOST, HTTP_PORT, TCP_PORT = "127.0.0.1", int(os.environ["HTTP_PORT"]), int(os.environ["TCP_PORT"])
DATABASE = "drivers"
RESET = [f"DROP DATABASE IF EXISTS {DATABASE}", f"CREATE DATABASE {DATABASE}"]
# Some megabytes of rows in any format, and then error 395.
FAILS_LATE = "SELECT number, hex(MD5(toString(number))), throwIf(number = 300000) FROM system.numbers LIMIT 400000"

checks = {}


def check(function):
    checks[function.__name__.replace("_", " ")] = function
    return function


def check_each(cases):
    """One check for each tuple, named after its first item."""

    def add(function):
        for case in cases:
            name = f"{function.__name__.replace('_', ' ')} {case[0]}"
            checks[name] = lambda client, case=case: function(client, *case)

    return add


def same(actual, expected):
    assert actual == expected, f"got {actual!r:.200}, expected {expected!r:.200}"


def refused(kind, action):
    """The error of that kind that the action raises."""
    try:
        action()
    except kind as error:
        return error
    raise AssertionError("it was accepted")


def main(prepare):
    """`prepare` empties the database, and returns the client that a check is given."""
    for name, function in checks.items():
        try:
            function(prepare())
            print(f"ok {name}", flush=True)
        except Exception as error:
            print(f"not ok {name}: {error!r:.500}", flush=True)
