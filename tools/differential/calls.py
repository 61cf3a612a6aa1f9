"""Random calls of the functions that Stoa lists in system.functions."""

import json
import random
import re
from dataclasses import dataclass

from engines import Engine, QueryError
from samples import COLUMNS, LAMBDAS, LITERALS, ROWS, literal

# Their results depend on chance, the clock, the server or how rows fall into blocks.
UNREPEATABLE = re.compile(
    r"rand|Rand|generate|[sS]huffle|Sample|fuzz|^(now|today|yesterday|UTCTimestamp)"
    r"|^(sleep|block|rowNumber|running|neighbor)"
    r"|^(version|revision|uptime|hostName|displayName|FQDN|current|server|queryID|initialQuery|tcpPort|getSetting)"
    r"|^(byteSize|toColumnTypeName|dumpColumnStructure|isConstant|buildId|connectionId|filesystem)"
)
UNORDERED = {"arrayUnion", "arraySymmetricDifference", "arrayIntersect", "bitmapToArray", "groupUniqArray",
             "groupArrayIntersect", "multiMatchAllIndices"}
# What each may take as one more argument.
COMBINATORS: dict[str, list[str]] = {
    "If": ["b", "n > 2", "n > 99", "ni > 0"], "Resample": ["n", "ni", "i8"], "ArgMin": ["n", "ni"],
    "ArgMax": ["n", "ns"], "Array": [], "ForEach": [], "Map": [], "Distinct": [], "OrNull": [], "OrDefault": [],
    "State": []}
WRONG_ARGUMENT_COUNT = {34, 35, 42}


@dataclass
class Function:
    name: str
    is_aggregate: bool
    counts: list[int]  # how many arguments are worth trying
    takes_lambda: bool
    parameters: str  # those of its example, in brackets, or empty
    example_arguments: list[str]


@dataclass
class Call:
    sql: str
    type: str | None  # None if Stoa refuses it
    arguments: list[str]


def _result_type(stoa: Engine, sql: str, table: str) -> str:
    return stoa.run(f"DESCRIBE (SELECT {sql} AS result FROM {table})".encode()).split(b"\t")[1].decode()


def _takes_count(stoa: Engine, name: str, count: int, table: str) -> bool:
    try:
        _result_type(stoa, f"{name}({', '.join(['u8'] * count)})", table)
    except QueryError as error:
        return error.code not in WRONG_ARGUMENT_COUNT
    return True


def _bracketed(text: str) -> tuple[list[str], str]:
    """The items in the brackets that the text starts with, and the text after those."""
    items, start, depth = [], 1, 0
    for token in re.finditer(r"'(?:\\.|[^'\\])*'|[][(),]", text):
        depth += (token[0] in "([") - (token[0] in ")]")
        if depth == 0 or (depth == 1 and token[0] == ","):
            items.append(text[start:token.start()].strip())
            start = token.end()
        if depth == 0:
            break
    return [item for item in items if item], text[start:]


def _example_call(name: str, example: str) -> tuple[str, list[str]]:
    found = re.search(rf"\b{name}(?=\()", example)
    arguments, rest = _bracketed(example[found.end():]) if found else ([], "")
    return (f"({', '.join(arguments)})", _bracketed(rest)[0]) if rest.startswith("(") else ("", arguments)


def list_functions(stoa: Engine, table: str, only: str) -> list[Function]:
    functions = []
    sql = b"SELECT name, is_aggregate, examples FROM system.functions WHERE alias_to = '' FORMAT JSONCompactEachRow"
    for name, is_aggregate, example in sorted(map(json.loads, stoa.run(sql).decode(errors="replace").splitlines())):
        if re.search(only, name) and not UNREPEATABLE.search(name) and " OVER " not in example:
            counts = [count for count in range(5) if _takes_count(stoa, name, count, table)]
            call = _example_call(name, example)
            functions.append(Function(name, bool(is_aggregate), counts or [1], "->" in example, *call))
    return functions


def _characters_of(result: str, type_name: str) -> str:
    """For sets that combinators have put inside arrays and maps of any depth."""
    if type_name.startswith("AggregateFunction("):
        result = f"finalizeAggregation({result})"
    elif "AggregateFunction(" in type_name:
        return f"ignore({result})"
    return f"arrayStringConcat(arraySort(splitByString('', toString({result}))))"


def comparable(function: Function, call: Call, result: str) -> str:
    """The result without what each engine is free to choose: a state's bytes and stored zeros, and a set's order."""
    type_name = call.type or ""
    if type_name.startswith("AggregateFunction(groupBitmap"):
        return f"arraySort(bitmapToArray({result}))"
    if type_name.startswith("AggregateFunction(groupNumericIndexedVector"):
        return f"mapSort(mapFilter((k, v) -> v != 0, numericIndexedVectorToMap({result})))"
    if function.name in UNORDERED and function.is_aggregate and not call.sql.startswith(f"{function.name}("):
        return _characters_of(result, type_name)
    if type_name.startswith("AggregateFunction("):
        return f"finalizeAggregation({result})"
    if "AggregateFunction(" in type_name:
        return f"ignore({result})"
    return f"arraySort({result})" if function.name in UNORDERED and type_name.startswith("Array") else result


def _example_on_table(function: Function) -> list[str]:
    return [re.sub(r"\bnumber\b", "n", argument) for argument in function.example_arguments]


def example_calls(function: Function) -> list[str]:
    """The example with one argument no longer a constant, then with its first few, and last as it is."""
    arguments = _example_on_table(function)
    columns = [f"materialize({argument})" for argument in arguments]
    varied = [[*arguments[:at], column, *arguments[at + 1:]] for at, column in enumerate(columns)]
    varied += [columns[:count] + arguments[count:] for count in range(2, len(arguments) + 1)]
    return [f"{function.name}{function.parameters}({', '.join(each)})" for each in [*varied, arguments]]


class CallMaker:
    def __init__(self, stoa: Engine, table: str, chance: random.Random):
        self._stoa, self._table, self._chance = stoa, table, chance

    def _argument(self, position: int, columns_only: bool) -> str:
        column = self._chance.choice(COLUMNS)
        draw = self._chance.random()
        if draw < (0.4 if position else 1 if columns_only else 0.75):
            return column.name
        if draw < (0.55 if position else 0.9) and not columns_only:
            return literal(column, self._chance.randrange(ROWS))
        return self._chance.choice(LITERALS)

    def _near_example(self, function: Function, columns_only: bool) -> list[str]:
        """The example's arguments with one changed, which keeps those that must be certain constants."""
        arguments = _example_on_table(function)
        at = self._chance.randrange(len(arguments))
        choices = [self._chance.choice(COLUMNS).name, f"materialize({arguments[at]})", self._argument(at, False)]
        arguments[at] = self._chance.choice(choices[:2] if columns_only else choices)
        return arguments

    def _at_random(self, function: Function, columns_only: bool) -> list[str]:
        count = self._chance.choice(function.counts)
        lambdas = [self._chance.choice(LAMBDAS)] if function.takes_lambda and self._chance.random() < 0.8 else []
        return lambdas + [self._argument(position, columns_only) for position in range(count)]

    def any(self, function: Function, columns_only: bool = False) -> Call:
        make = self._near_example if function.example_arguments and self._chance.random() < 0.3 else self._at_random
        return self._typed(function.name, function.parameters, make(function, columns_only))

    def _typed(self, name: str, parameters: str, arguments: list[str]) -> Call:
        sql = f"{name}{parameters}({', '.join(arguments)})"
        try:
            return Call(sql, _result_type(self._stoa, sql, self._table), arguments)
        except QueryError:
            return Call(sql, None, arguments)

    def combined(self, function: Function, call: Call) -> Call:
        """An aggregate's call under some combinators."""
        name, parameters, arguments = function.name, _bracketed(function.parameters or "()")[0], call.arguments
        for suffix in self._chance.sample(sorted(COMBINATORS), self._chance.choice([1, 1, 2, 2, 3])):
            name += suffix
            if suffix in ("Array", "ForEach"):
                arguments = [f"arrayWithConstant(n % 3, {argument})" for argument in arguments]
            elif suffix == "Map":
                arguments = [f"map(n % 2, {argument})" for argument in arguments]
            elif COMBINATORS[suffix]:
                arguments = [*arguments, self._chance.choice(COMBINATORS[suffix])]
            parameters += ["0", "5", "2"] * (suffix == "Resample")
        return self._typed(name, f"({', '.join(parameters)})" if parameters else "", arguments)

    def accepted(self, function: Function, tries: int, columns_only: bool = False) -> Call:
        """One that Stoa accepts and that is not always NULL, if one of the tries finds it."""
        for _ in range(tries):
            call = self.any(function, columns_only)
            if call.type not in (None, "Nullable(Nothing)"):
                break
        return call
