"""Functions, programs and schemas."""

import shlex
import sys
from typing import Literal

import numpy as np
import pandas as pd
import pdfa
import pydantic
import pytest

ROWS = [
    {"stop": 0.4, "next": {"open": 0.6}},
    {"stop": 0.0, "next": {"open": 0.2, "read": 0.5, "close": 0.3}},
    {"stop": 0.0, "next": {"read": 0.3, "close": 0.7}},
]
ALPHABET = ["open", "read", "close"]


def files(prefix):
    return ROWS[(prefix.count("open") - prefix.count("close")) % 3]


def test_a_function_is_the_program_that_serves_it(root):
    program = pdfa.LanguageModel(
        "cmd:" + shlex.join([sys.executable, str(root / "examples/serve.py")])
    )
    batched = pdfa.LanguageModel(
        lambda batch: map(files, batch), alphabet=ALPHABET, batched=True
    )
    for model in [pdfa.LanguageModel(files, alphabet=ALPHABET), batched]:
        pd.testing.assert_frame_equal(model.sample(30), program.sample(30))
        assert model.extract().stats["states"] == 3


def test_a_bad_answer_is_named():
    for answer, problem in [
        (None, "must give"),
        ({"stop": 0.5, "next": {}}, "sum to 0.5"),
    ]:
        with pytest.raises(pdfa.ModelError, match=problem):
            pdfa.LanguageModel(lambda _, answer=answer: answer, alphabet=["a"]).sample()


def test_a_cache_answers_in_place_of_the_function(tmp_path):
    keywords = {"alphabet": ALPHABET, "cache": tmp_path / "answers.jsonl"}
    with pytest.raises(pdfa.UsageError, match="identity"):
        pdfa.LanguageModel(files, **keywords)
    drawn = pdfa.LanguageModel(files, identity="1", **keywords).sample()
    assert (
        pdfa.LanguageModel(lambda _: 1 / 0, identity="1", **keywords)
        .sample()
        .equals(drawn)
    )


def test_a_schema_is_a_class_or_a_dictionary():
    class Vote(pydantic.BaseModel):
        v: Literal["a", "b"]

    alphabet = list('{}":vab')
    row = {"stop": np.float32(0.125), "next": np.full(7, 0.125)}
    model = pdfa.LanguageModel(lambda _: row, alphabet=alphabet, separator="")
    for schema in [Vote, Vote.model_json_schema()]:
        texts = model.audit(json_schema=schema).texts
        assert sorted(texts.text) == ['{"v":"a"}', '{"v":"b"}']
        assert texts.conditioned.tolist() == pytest.approx([0.5, 0.5])
