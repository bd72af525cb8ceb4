"""The type of each job's keywords. `help()` on the job says what each does.

A test fails if these differ from the command's options. `None` leaves a keyword at its default.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict

if TYPE_CHECKING:
    from ._models import Model


class ArrowStream(Protocol):
    """A frame of pandas, Polars, PyArrow, DuckDB, or any library that speaks Arrow."""

    def __arrow_c_stream__(self) -> object: ...


class LazyFrame(Protocol):
    """A query of Polars."""

    def collect(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Traces: TypeAlias = (
    ArrowStream | LazyFrame | Iterable[Iterable[object]] | Path | Iterable[Path]
)
Regex: TypeAlias = str | re.Pattern[str]
Column: TypeAlias = str | int
Then: TypeAlias = Literal["end", "anything"]


class Reading(TypedDict, total=False):
    """How traces are read."""

    format: str | None
    encoding: str | None
    separator: str | None
    blank_lines: Literal["skip", "empty"] | None
    case: Column | None
    case_pattern: Regex | None
    window: int | str | timedelta | None
    symbol: Column | Iterable[Column] | None
    message: Column | None
    trace: Column | None
    time: Column | Iterable[Column] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    time_format: str | None
    complete: bool
    ignore: Regex | Iterable[Regex] | None
    value: Column | Iterable[Column] | None


class Texts(TypedDict, total=False):
    """Which texts are allowed, or asked about, other than by a pattern."""

    choices: Iterable[str] | None
    json_schema: Mapping[str, Any] | type | Path | None
    whitespace: Regex | None


class Request(Texts, total=False):
    """What a source is to write."""

    pattern: Regex | None
    guide: Model | Path | None
    characters: bool
    temperature: float | None
    top_k: int | None
    top_p: float | None
    prompt: str | None
    prompt_file: Path | None
    system: str | None
    user: str | None
    messages: list[dict[str, Any]] | Path | None
    symbols: list[str] | Path | None


class Conditioning(Request, total=False):
    """What the jobs that can condition a source on its constraint have in common."""

    then: Then | None
    seed: int
    max_length: int | None
    max_queries: int | None
    max_seconds: float | None


class Budget(Conditioning, total=False):
    """The other limits on a search."""

    max_states: int | None
    max_probabilities: int | None


class Open(TypedDict, total=False):
    """The keywords of `LanguageModel`."""

    timeout: float
    cache: Path | None
    kv_cache: int | None
    cuda: bool
    model: str | None
    requests: int | None


class Learn(Reading, total=False):
    """The keywords of `learn`."""

    max_states: int | None
    no_smoothing: bool
    contamination: float
    no_anomaly_rule: bool
    keep_copies: bool
    thorough: bool
    seed: int
    target: Model | Path | None
    epsilon: float | None
    mu: float | None
    states: int | None
    least_stop: float | None
    expected_length: float | None
    force: bool


class Outliers(Reading, total=False):
    """The keywords of `outliers`."""

    top: int | None
    explain: bool
    contamination: float
    false_positive_rate: float | None
    seed: int


class Map(Reading, total=False):
    """The keywords of `map`."""

    max_edges: int | None


class Compare(Reading, total=False):
    """The keywords of `compare`."""

    top: int
    effort: int
    tokens: bool
    seed: int


class Read(Reading, total=False):
    """The keywords of `traces`."""

    model: Model | Path | None


class Score(Reading, Request, total=False):
    """The keywords of `score`."""

    false_positive_rate: float | None
    explain: bool


class Predict(Reading, Request, total=False):
    """The keywords of `predict`."""

    top: int | None


class Sample(Conditioning, total=False):
    """The keywords of `sample`."""

    truncate: int | None
    conditioned: bool


class Audit(Budget, total=False):
    """The keywords of `audit`."""

    events: Regex | Iterable[Regex] | None
    top: int
    prompts: ArrowStream | LazyFrame | Iterable[object] | Path | None
    tolerance: float
    truncate: int | None


class Extract(Budget, total=False):
    """The keywords of `extract`."""

    conditioned: bool
    partition: str
    algorithm: Literal["omit-zero", "qnt", "teacher-filter"]
    epsilon: float
    delta: float
    fidelity_queries: int | None


class Info(TypedDict, total=False):
    """The keywords of `info`."""

    top: int


class Question(Texts, total=False):
    """The keywords of `probability`."""

    given: Regex | None
    not_: bool
    top: int | None


class Export(TypedDict, total=False):
    """The keywords of `export`."""

    to: Literal["html", "svg", "dot", "prism", "sdfa", "openfst", "pautomac"] | None
    max_edges: int | None
    max_states: int | None
    symbol_table: Path | None
