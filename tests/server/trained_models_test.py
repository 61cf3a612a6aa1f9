#!/usr/bin/env python3
"""modelEvaluate() against what CatBoost and XGBoost themselves predicted: see models/make.

STOA_DAMAGE=7:500 damages each model in 500 ways from the seed 7.
"""

import json
import math
import os
import random
import re
import shutil
from pathlib import Path

from harness import main, same

MODELS = Path(__file__).resolve().parent / "models"
RECORDED = json.loads((MODELS / "predictions.json").read_text())
INCORRECT_DATA, CANNOT_LOAD_CATBOOST_MODEL, NOT_IMPLEMENTED = 117, 382, 48


def prepare(server):
    shutil.copytree(MODELS, server.data / "user_files", dirs_exist_ok=True)
    server.ask("CREATE TABLE t (n UInt32, a Float64, b Float32, c Int8, plan Enum8('free' = 1, 'paid' = 2), "
               "city LowCardinality(String), code UInt8) ORDER BY n")
    lines = ("\t".join(map(str, [n, *row])) for n, row in enumerate(RECORDED["rows"]))
    server.ask("INSERT INTO t FORMAT TSV\n" + "\n".join(lines))


def call(name, file=None):
    has_categories = name.startswith("catboost") and name != "catboost_numbers"
    return f"modelEvaluate('{file or name}.json', a, b, c{', plan, city, code' * has_categories})"


def test_predictions_are_the_libraries_own(server):
    prepare(server)
    for name, expected in RECORDED["predictions"].items():
        # Enough rows for several tiles. Each copy of a row must get the same prediction.
        lines = server.ask(f"SELECT DISTINCT n, {call(name)} FROM t ARRAY JOIN range(400) AS copy ORDER BY n")
        found = [[float(text) for text in line.split("\t")[1].strip("()").split(",")] for line in lines.split("\n")]
        same([len(row) for row in found], [len(row) for row in expected])
        tolerance = 1e-12 if name.startswith("catboost") else 1e-6
        for row, ours, theirs in zip(RECORDED["rows"], found, expected):
            assert all(math.isclose(x, y, abs_tol=tolerance) for x, y in zip(ours, theirs)), (name, row, ours, theirs)


def test_arguments_are_checked(server):
    prepare(server)
    same(server.ask("SELECT catboostEvaluate('catboost_numbers.json', 0.5, 1, 1) = "
                    "modelEvaluate('catboost_numbers.json', toDecimal32(0.5, 1), materialize(true), toNullable(1))"),
         "1")
    same(server.ask("SELECT modelEvaluate('xgboost_binary.json', nullIf(number, 0), 1, 1) > 0 FROM numbers(2)"),
         "\\N\n1")
    same(server.ask(f"SELECT toTypeName({call('catboost_classes')}) FROM t LIMIT 1"),
         "Tuple(Float64, Float64, Float64)")
    for code, sql in [(42, "modelEvaluate('xgboost_binary.json', a, b)"),
                      (43, "modelEvaluate('xgboost_binary.json', a, b, city)"),
                      (43, "modelEvaluate('catboost_classes.json', a, b, c, plan, city, a)"),
                      (43, "modelEvaluate('xgboost_classes.json', a, b, toNullable(c))"),
                      (36, "modelEvaluate('xgboost_binary.json', a, b, inf)"), (44, "modelEvaluate(city, a)"),
                      (CANNOT_LOAD_CATBOOST_MODEL, "catboostEvaluate('xgboost_binary.json', a, b, c)")]:
        same((sql, server.send(f"SELECT {sql} FROM t").code), (sql, code))


def test_a_view_scores_rows_as_they_arrive(server):
    prepare(server)
    server.ask("CREATE TABLE arrivals AS t")
    server.ask("CREATE MATERIALIZED VIEW scores ORDER BY n AS "
               f"SELECT n, {call('xgboost_binary')} AS score FROM arrivals")
    server.ask("INSERT INTO arrivals SELECT * FROM t")
    same(server.ask("SELECT * FROM scores"), server.ask(f"SELECT n, {call('xgboost_binary')} FROM t"))


def test_models_are_users_files(server):
    prepare(server)
    files = server.data / "user_files"
    (files / "link.json").symlink_to(MODELS / "catboost_numbers.json")
    os.mkfifo(files / "pipe.json")
    for file, code in ("link", 291), (MODELS / "catboost_numbers", 291), ("../x", 291), ("nope", 107), ("pipe", 117):
        same((file, server.send(f"SELECT {call('catboost_numbers', file)} FROM t").code), (file, code))
    server.ask("CREATE USER ann")
    server.ask("GRANT SELECT ON t TO ann")
    same(server.send(f"SELECT {call('catboost_numbers')} FROM t", user="ann").code, 497)
    server.ask("GRANT READ ON FILE TO ann")
    server.ask(f"SELECT {call('catboost_numbers')} FROM t", user="ann")


def test_a_damaged_model_fails_its_query_and_kills_nothing(server):
    prepare(server)

    def code_with(name, text):
        (server.data / "user_files" / "damaged.json").write_text(text)
        return server.send(f"SELECT {call(name, 'damaged')} FROM t").code

    trees = (MODELS / "xgboost_binary.json").read_text()
    same(code_with("xgboost", json.dumps(json.loads(trees), indent=2)), 0)
    for sound, damaged in [('"left_children":[1,3', '"left_children":[1,1'),
                           ('"split_indices":[', '"split_indices":[7'),
                           ('"tree_info":[0', '"tree_info":[1'), ('"id":1', '"id":0'), ('"id":1', '"id":1,"id":9'),
                           ("binary:logistic", "nope"), (trees[100:], "")]:
        assert sound in trees
        same(code_with("xgboost", trees.replace(sound, damaged, 1)), INCORRECT_DATA)
    same(code_with("xgboost", trees.replace('"version":[1', '"version":[99')), NOT_IMPLEMENTED)

    seed, count = map(int, os.environ.get("STOA_DAMAGE", "1:20").split(":"))
    dice = random.Random(seed)
    for name in RECORDED["predictions"]:
        text = (MODELS / f"{name}.json").read_text()
        numbers = list(re.finditer(r'(?<=[\[,:"])-?\d+(?=[\],}"])', text))
        for _ in range(count):
            number = dice.choice(numbers)
            other = dice.choice("-1 0 1 2 3 9 70000 2147483647 1e30 0.5 null [] 1,1".split())
            code = code_with(name, text[:number.start()] + other + text[number.end():])
            assert code in (0, 42, NOT_IMPLEMENTED, INCORRECT_DATA), (name, text[:number.start()][-60:], other, code)
    same(server.ask("SELECT count() FROM system.crash_log"), "0")


main(globals())
