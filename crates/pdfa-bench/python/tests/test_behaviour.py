"""Errors, Ctrl-C, threads and progress."""

import io
import re
import signal
import sys
import threading
import time

import pandas as pd
import pdfa
import pytest

TRACES = [["a", "b"]] * 20


def coin(prefix):
    return {"stop": 0.5, "next": {"a": 0.5}}


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        ({"max_state": 3}, TypeError, "did you mean 'max_states'"),
        ({"output": "x"}, TypeError, "unexpected keyword"),
        ({"seed": [1]}, TypeError, "seed"),
        ({"keep_copies": "no"}, TypeError, "keep_copies"),
        ({"max_states": -1}, pdfa.UsageError, "'max_states'"),
        ({"contamination": float("nan")}, pdfa.UsageError, "^contamination must be"),
        ({"mu": 0.1, "max_states": 2}, pdfa.UsageError, "max_states"),
        ({"encoding": "utf-8"}, pdfa.UsageError, "encoding"),
        ({"case": "\ud800"}, TypeError, ""),
    ],
)
def test_errors_name_keywords(keywords, kind, message):
    with pytest.raises(kind) as raised:
        pdfa.learn(TRACES, **keywords)
    assert re.search(message, str(raised.value)) and "--" not in str(raised.value)


@pytest.mark.parametrize(
    ("traces", "kind"),
    [
        (3, TypeError),
        ([["a"], 3], TypeError),
        ([], pdfa.InputError),
        (pd.DataFrame(), pdfa.InputError),
        (pd.DataFrame({"x": [object()]}), pdfa.InputError),
        (pd.DataFrame({"trace": [["a"]], "count": [-1]}), pdfa.InputError),
        ("no such file", FileNotFoundError),
        (["open close"], FileNotFoundError),
    ],
)
def test_bad_traces_are_refused(traces, kind):
    with pytest.raises(kind):
        pdfa.learn(traces)


def test_files_fail_as_in_python(model, orders_csv, tmp_path):
    for use in [pdfa.load, model.save, model.export]:
        with pytest.raises(FileNotFoundError, match="missing"):
            use(tmp_path / "missing/model.svg")
    with pytest.raises(pdfa.InputError, match="orders.csv"):
        pdfa.load(orders_csv)


def test_a_functions_exception_comes_back_as_itself():
    errors = [pdfa.UsageError("--seed"), KeyError("mine")]

    def fails_twice(prefix):
        assert threading.current_thread() is threading.main_thread()
        if errors:
            raise errors[-1]
        return coin(prefix)

    lm = pdfa.LanguageModel(fails_twice, alphabet=["a"])
    while errors:
        arguments = errors[-1].args
        with pytest.raises(type(errors[-1])) as raised:
            lm.audit(pattern="a")
        assert raised.value is errors.pop() and raised.value.args == arguments
    assert len(lm.sample(3)) == 3


def test_a_function_cannot_wait_for_its_own_model():
    lm = pdfa.LanguageModel(lambda _: lm.sample(), alphabet=["a"])
    with pytest.raises(pdfa.UsageError, match="same model"):
        lm.sample()


@pytest.fixture
def ctrl_c_is_heard():
    """A shell starts a background job with SIGINT ignored, and Python then sets no handler."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_is_heard")
@pytest.mark.parametrize("in_rust", [True, False])
def test_ctrl_c_stops_an_endless_call_and_the_model_goes_on(in_rust):
    source = pdfa.learn(TRACES) if in_rust else pdfa.LanguageModel(coin, alphabet=["a"])
    # The timer's thread runs only if the call has released the GIL.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        source.sample(10**15)
    assert len(source.sample(3)) == 3


def test_a_terminal_shows_progress(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def slow(prefixes):
        time.sleep(0.06)
        return map(coin, prefixes)

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(pdfa._call.Progress, "QUIET_SECONDS", 0)
    pdfa.LanguageModel(slow, alphabet=["a"], batched=True).audit(pattern="a( a){0,3}")
    assert re.search(r"^\r\w+.* s\).*\r +\r$", sys.stderr.getvalue(), re.DOTALL)
