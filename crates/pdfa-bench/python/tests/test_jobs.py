"""Each job gives what the command gives."""

import io
import json
import pickle
import subprocess
import sys

import pandas as pd
import pdfa
import pytest


def assert_same_scores(frame, csv, first_line):
    expected = pd.read_csv(io.StringIO(csv), dtype=str)
    assert list(frame.columns) == list(expected.columns)
    expected["line"] = expected["line"].astype(int) - (first_line - 1)
    for name, column in frame.items():
        cells = expected[name] == "true" if column.dtype == bool else expected[name]
        pd.testing.assert_series_equal(
            column, cells.astype(column.dtype), check_exact=True
        )


def test_learn(orders, orders_csv, command, tmp_path):
    model = pdfa.learn(orders, max_states=5, seed=3)
    model.save(tmp_path / "model.json")
    expected = command("learn", orders_csv, "--max-states", 5, "--seed", 3)
    assert (tmp_path / "model.json").read_text() == expected
    assert model.stats["states"] <= 5 and "max_states" in repr(model)


def test_learn_a_target(command, tmp_path):
    states = [{"stop": 0.5, "next": {"a": [0.5, 0]}}]
    text = json.dumps(
        {
            "format": "pdfa",
            "version": 1,
            "alphabet": ["a"],
            "initial": 0,
            "states": states,
        }
    )
    (tmp_path / "target.json").write_text(text)
    pdfa.learn(target=pdfa.Model(text)).save(tmp_path / "model.json")
    expected = command("learn", "--target", tmp_path / "target.json")
    assert (tmp_path / "model.json").read_text() == expected


def test_score(model, model_file, orders, command, tmp_path):
    orders.loc[5, "activity"] = "Lose parcel"
    orders.to_csv(tmp_path / "new.csv", index=False)
    scores = model.score(orders, explain=True)
    assert "anomalous" in scores.attrs["summary"]
    expected = command("score", model_file, tmp_path / "new.csv", "--explain")
    assert_same_scores(scores, expected, first_line=2)
    lost = scores[scores.trace == orders.case[5]].iloc[0]
    assert (
        "Lose parcel" in lost.reason and orders.activity[lost.line - 1] == "Lose parcel"
    )


def test_outliers(root, command):
    log = root / "examples/logs/tuesday.log"
    ranked = pdfa.outliers(log, case_pattern=r"order-\d+", top=5)
    expected = command("outliers", log, "--case-pattern", r"order-\d+", "--top", 5)
    assert_same_scores(ranked, expected, first_line=1)


def test_map(orders, orders_csv, command, tmp_path):
    drawn = pdfa.map(orders, max_edges=6)
    expected = json.loads(command("map", orders_csv, "--to", "json", "--max-edges", 6))
    for name in ["boxes", "steps"]:
        table = getattr(drawn, name)
        assert (
            table.astype(object).where(table.notna(), None).to_dict("records")
            == expected[name]
        )
    drawn.save(tmp_path / "map.svg")
    svg = command("map", orders_csv, "--to", "svg", "--max-edges", 6)
    assert (tmp_path / "map.svg").read_text() == svg


def test_compare(orders, model, model_file, command, tmp_path):
    a, b = orders[orders.case < "order-1060"], orders[orders.case >= "order-1060"]
    a.to_csv(tmp_path / "a.csv", index=False)
    b.to_csv(tmp_path / "b.csv", index=False)
    expected = command("compare", "a.csv", "b.csv", "--json", cwd=tmp_path)
    found = pdfa.compare(a, b)
    assert found.figures == json.loads(expected)
    assert found.activities.a.tolist() == [row["a"] for row in found["activities"]]

    pdfa.learn(a).save(tmp_path / "a.json")
    expected = command("compare", tmp_path / "a.json", model_file, "--json")
    assert pdfa.compare(tmp_path / "a.json", model).figures == json.loads(expected)
    with pytest.raises(pdfa.InputError, match="two models, or two logs"):
        pdfa.compare(a, model)


def test_traces(orders, orders_csv, command):
    expected = [json.loads(line) for line in command("traces", orders_csv).splitlines()]
    read = pdfa.traces(orders)
    for column in ["id", "trace", "times"]:
        assert read[column].tolist() == [row[column] for row in expected]


def test_predict(model, model_file, command, tmp_path):
    (tmp_path / "prefix.jsonl").write_text('["Place order"]\n')
    expected = json.loads(
        command("predict", model_file, tmp_path / "prefix.jsonl", "--top", 2)
    )
    rows = model.predict([["Place order"]], top=2)
    assert rows.probability.tolist() == [expected["stop"], *expected["next"].values()]
    assert rows.next.tolist()[1:] == list(expected["next"])


def test_sample(model, model_file, command, tmp_path):
    command("sample", model_file, "-n", 20, "--seed", 4, "-o", tmp_path / "drawn.jsonl")
    drawn = model.sample(20, seed=4)
    assert drawn.trace.tolist() == pdfa.traces(tmp_path / "drawn.jsonl").trace.tolist()
    assert pdfa.learn(drawn).stats["traces"] == 20


def test_info_and_probability(model, model_file, command):
    assert model.info(top=3).figures == json.loads(
        command("info", model_file, "--top", 3, "--json")
    )
    assert repr(model.info()).startswith(command("info", model_file).rstrip())
    answer = model.probability(".*Ship.*", not_=True)
    expected = command(
        "probability", model_file, "--pattern", ".*Ship.*", "--not", "--json"
    )
    assert answer == json.loads(expected)["probability"]
    assert 1 - answer == pytest.approx(model.probability(".*Ship.*"))


def test_export(model, model_file, command, tmp_path):
    assert model.export(to="prism") == command("export", model_file, "--to", "prism")
    model.export(tmp_path / "model.att")
    assert (tmp_path / "model.att.syms").exists()


def test_audit_and_extract(model, model_file, command, tmp_path):
    folder, pattern = model_file.parent, "Place order.*Cancel.*"
    audit = model.audit(pattern=pattern, top=3, max_queries=500)
    flags = ["--pattern", pattern, "--top", 3, "--max-queries", 500, "--json"]
    expected = json.loads(command("audit", "model", *flags, cwd=folder))
    assert audit.figures["texts"] == expected["texts"]
    assert audit.texts.text.tolist() == [row["text"] for row in expected["texts"]]
    audit.save(tmp_path / "audit.json")
    assert (
        json.loads((tmp_path / "audit.json").read_text())["texts"] == expected["texts"]
    )

    model.extract(partition="top:1").save(tmp_path / "top.json")
    expected = command("extract", "model", "--partition", "top:1", cwd=folder)
    assert (tmp_path / "top.json").read_text() == expected


def test_results_pickle(model, orders):
    copy = pickle.loads(pickle.dumps(model))
    assert repr(copy) == repr(model) and copy.score(orders).equals(model.score(orders))
    for answer in [model.info(), model.probability(".*Ship.*")]:
        assert repr(pickle.loads(pickle.dumps(answer))) == repr(answer)


def test_the_command_gives_its_exit_status():
    done = subprocess.run(
        [sys.executable, "-m", "pdfa", "learn"], capture_output=True, check=False
    )
    assert done.returncode == 2 and b"Usage: pdfa learn" in done.stderr
