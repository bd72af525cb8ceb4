"""A frame gives what its CSV file gives, whatever its library and its types."""

import pickle

import dask.dataframe as dd
import duckdb
import pandas as pd
import pdfa
import polars as pl
import pyarrow as pa
import pytest

PM4PY = {
    "case": "case:concept:name",
    "activity": "concept:name",
    "timestamp": "time:timestamp",
}


def numbered(frame, dtype):
    return frame.assign(case=frame.case.str[6:].astype(dtype))


VARIANTS = {
    "objects": lambda it: it.astype(object),
    "categories": lambda it: it.astype("category"),
    "whole ids": lambda it: numbered(it, int),
    "float ids": lambda it: numbered(it, float),
    "zoned": lambda it: it.assign(timestamp=it.timestamp.dt.tz_localize("Asia/Tokyo")),
    "nanoseconds": lambda it: it.astype({"timestamp": "datetime64[ns]"}),
    "times as text": lambda it: it.astype({"timestamp": str}),
    "date and time": lambda it: it.assign(
        date=it.timestamp.dt.normalize(), time=it.timestamp.dt.time
    ).drop(columns="timestamp"),
    "padded": lambda it: it.assign(activity=it.activity.str.replace(" ", "\xa0") + " "),
    "shuffled": lambda it: it.sample(frac=1, random_state=1),
    "indexed": lambda it: it.set_index("case"),
    "pm4py": lambda it: it.rename(columns=PM4PY).assign(
        mixed=[[1, "a", {}, None][n % 4] for n in it.index]
    ),
    "polars": pl.from_pandas,
    "polars lazy": lambda it: (
        pl.from_pandas(it).lazy().cast({"activity": pl.Categorical})
    ),
    "arrow chunks": lambda it: pa.Table.from_batches(
        pa.table(it.astype({"activity": "category"})).to_batches(100)
    ),
    "duckdb": duckdb.from_df,
}


def rows(table):
    return pa.table(table).to_pylist()


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_frame_gives_the_map_of_its_file(variant, orders, orders_csv):
    drawn, expected = pdfa.map(VARIANTS[variant](orders)), pdfa.map(orders_csv)
    assert rows(drawn.boxes) == rows(expected.boxes)
    assert rows(drawn.steps) == rows(expected.steps)


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pl.from_pandas, pa.table, duckdb.from_df]
)
def test_a_table_is_of_the_kind_that_came_in(convert, model, orders):
    frame = convert(orders)
    assert type(model.score(frame)) is type(frame)


def test_a_null_time_is_an_empty_cell(orders, tmp_path):
    orders.loc[[1, 20], "timestamp"] = pd.NaT
    orders.to_csv(tmp_path / "log.csv", index=False)
    assert pdfa.map(orders).steps.equals(pdfa.map(tmp_path / "log.csv").steps)


@pytest.mark.parametrize(
    ("column", "cell"),
    [("case", None), ("activity", float("nan")), ("timestamp", "soon")],
)
def test_a_bad_cell_is_named(orders, column, cell):
    orders = orders.astype(object)
    orders.loc[6, column] = cell
    with pytest.raises(pdfa.InputError, match=rf'row 7 \(from 1\).*column "{column}"'):
        pdfa.learn(orders)


def test_unusual_columns_are_named_by_keywords(orders, model):
    orders.columns = [2, 0, 1]
    with pytest.raises(pdfa.InputError, match="case= names it"):
        pdfa.learn(orders.add_prefix("column "))
    assert (
        pdfa.learn(orders, case=2, symbol=0, time=1).info().figures
        == model.info().figures
    )


def test_messages_become_templates_that_the_model_remembers():
    texts = ["opened file {}.txt", "read {} bytes", "closed"]
    events = [(f"s{n}", text.format(n * 7)) for n in range(40) for text in texts]
    log = pd.DataFrame(events, columns=["session", "line"])
    model = pdfa.learn(log, message="line")
    assert len(model.alphabet) == 3
    assert not model.score(log).anomalous.any()


def test_lists_may_hold_anything():
    read = pdfa.traces([[1, "a"], (), iter(["b", 2.5])])
    assert read.trace.tolist() == [["1", "a"], [], ["b", "2.5"]]
    with pytest.raises(pdfa.InputError, match="row 2 .*null symbol"):
        pdfa.learn([["a"], ["b", None]])


def test_variants_that_duckdb_has_counted(orders):
    variants = duckdb.sql("""
        select trace, count(*) as count
        from (select list(activity order by timestamp) as trace from orders group by "case")
        group by trace""")
    counted, whole = pdfa.learn(variants), pdfa.learn(orders, complete=True)
    assert counted.stats["traces"] == orders.case.nunique()
    assert counted.info().figures == whole.info().figures


def test_partitions_that_dask_scores(model, orders):
    def score(part, pickled):
        return pickle.loads(pickled).score(part, complete=True)

    parts = dd.from_pandas(orders, npartitions=3).shuffle("case")
    whole = model.score(orders, complete=True)
    scores = parts.map_partitions(score, pickle.dumps(model), meta=whole)
    scores = scores.compute(scheduler="processes", num_workers=1).sort_values("trace")
    assert (
        scores.log_probability.tolist()
        == whole.sort_values("trace").log_probability.tolist()
    )


def test_keywords_for_reading_apply_to_frames(orders, tmp_path):
    orders["start"] = orders.timestamp - pd.Timedelta(minutes=5)
    orders["amount"] = orders.index % 7 * 1.5
    orders.to_csv(tmp_path / "log.csv", index=False)
    keywords = {"ignore": ["Check credit"], "value": "amount"}
    read = pdfa.traces(orders, **keywords)
    assert rows(read) == rows(pdfa.traces(tmp_path / "log.csv", **keywords))
    assert {"starts", "values"} <= set(read.columns)
    assert pdfa.traces([["a", "b"]], ignore="a").trace[0] == ["b"]
