"""One call of a job: from Python's values to the command's arguments."""

from __future__ import annotations

import contextlib
import datetime
import difflib
import json
import logging
import os
import re
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _frames, _native
from ._errors import Error, UsageError
from ._keywords import OPENING, aliases, keywords, respell, subcommand

if TYPE_CHECKING:
    from ._native import Option, Outcome

ONLY_PATHS = {"cache", "prompt_file", "symbol_table"}

logger = logging.getLogger("pdfa")


class Call:
    """A subcommand's arguments, and the values in memory that some of its paths stand for."""

    def __init__(self, job: str) -> None:
        self.job = job
        self.options: list[str] = []
        self.paths: list[str] = []
        self.texts: dict[str, str] = {}
        self.models: dict[str, _native.Automaton] = {}
        self.frames: list[_frames.Frame] = []
        self.progress = Progress()
        # The kind of frame that the results are to be.
        self.kind: _frames.Kind = "pandas"

    @property
    def arguments(self) -> list[str]:
        return [subcommand(self.job), *self.options, "--", *self.paths]

    def add_path(self, path: str | os.PathLike[str]) -> Call:
        self.paths.append(os.fspath(path))
        return self

    def add_model(self, model: _native.Automaton, name: str = "model") -> Call:
        self.models[name] = model
        return self.add_path(name)

    def add_traces(self, traces: object, name: str = "frame") -> Call:
        """Adds a frame, lists of symbols, or one or more paths."""
        found = _frames.paths_or_frame(traces, name)
        if isinstance(found, list):
            self.paths += found
        else:
            self.kind = self.frames[0].kind if self.frames else found.kind
            self.frames.append(found)
            self.paths.append(name)
        return self

    def add_keywords(self, given: Mapping[str, object]) -> Call:
        for name, value in given.items():
            keyword = aliases(self.job).get(name)
            if keyword is None:
                raise TypeError(self._unexpected(name))
            if value is not None:
                self.options += self._spell(keyword, keywords(self.job)[keyword], value)
        return self

    def _unexpected(self, name: str) -> str:
        job = "LanguageModel" if self.job == "open" else self.job
        problem = f"{job}() got an unexpected keyword argument {name!r}"
        if name.replace("_", "-") in OPENING and "prompt" in keywords(self.job):
            return f"{problem}; give it to LanguageModel()"
        close = difflib.get_close_matches(name, keywords(self.job), 1)
        return f"{problem}; did you mean {close[0]!r}?" if close else problem

    def _spell(self, keyword: str, option: Option, value: Any) -> list[str]:
        flag = "--" + option["name"]
        if option["value"] is None:
            if value not in (True, False):
                raise TypeError(f"{keyword} must be True or False")
            return [flag] if value else []
        if option["value"] in ("FILE", "MODEL") and keyword not in ONLY_PATHS:
            return [f"{flag}={self._file(keyword, value)}"]
        is_list = isinstance(value, Iterable) and not isinstance(value, (str, bytes))
        values = list(value) if is_list and option["repeats"] else [value]
        if keyword == "choices" and not values:
            raise UsageError("choices must have at least one text")
        if option["value"] == "COLUMN" and self.frames:
            values = [self.frames[0].column_name(label) for label in values]
        return [f"{flag}={_text(keyword, value)}" for value in values]

    def _file(self, keyword: str, value: Any) -> str:
        """The path for an option that names a file, or for the value given in its place."""
        if hasattr(value, "_automaton"):
            self.models[keyword] = value._automaton
        elif (
            keyword == "json_schema"
            and isinstance(value, str)
            and value.lstrip()[:1] == "{"
        ):
            self.texts[keyword] = value
        elif isinstance(value, (str, os.PathLike)):
            return str(os.fspath(value))
        elif keyword == "prompts":
            self.kind = _frames.kind_of(value) or self.kind
            self.texts[keyword] = "\n".join(
                to_json(row) for row in _frames.records(value)
            )
        else:
            # A Pydantic class has the first method, and its `TypeAdapter` the second.
            schema = getattr(
                value, "model_json_schema", getattr(value, "json_schema", None)
            )
            self.texts[keyword] = to_json(schema() if schema else value)
        return keyword

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Puts keywords in place of options in any error, and takes the progress line away."""
        try:
            yield
        except Error as error:
            # One that was raised in a user's function stays as it is.
            *_, (origin, _line) = traceback.walk_tb(error.__traceback__)
            if origin.f_globals.get("__package__") == __package__:
                error.args = (respell(str(error), self.job),)
            raise
        finally:
            self.progress.clear()

    def run(
        self, source: _native.Source | None = None, log: _native.Log | None = None
    ) -> Outcome:
        with self.running():
            outcome = _native.run(self, source, log)
        if outcome["summary"]:
            outcome["summary"] = respell(outcome["summary"], self.job)
            logger.info("%s", outcome["summary"])
        if outcome["warning"]:
            warnings.warn(outcome["warning"], stacklevel=3)
        return outcome

    def table(self, source: _native.Source | None = None) -> Any:
        """Does a job whose result is one table."""
        outcome = self.run(source)
        return _frames.convert(outcome["tables"]["rows"], self.kind, outcome["summary"])

    def write(
        self, path: str | os.PathLike[str] | None, log: _native.Log | None = None
    ) -> str | None:
        """Does a job that writes a file. With no path, it gives the file's text."""
        if path is not None:
            self.options.append(f"--output={os.fspath(path)}")
            self.run(log=log)
            return None
        with tempfile.TemporaryDirectory(prefix="pdfa-") as folder:
            self.write(file := Path(folder, "output"), log)
            return file.read_text(encoding="utf-8")


def _text(keyword: str, value: Any) -> str:
    """A value as it would be typed after its option."""
    if isinstance(value, re.Pattern):
        if value.flags & ~re.UNICODE:
            raise UsageError(
                f"{keyword} must be a string, with its flags inside, as in (?i)"
            )
        value = value.pattern
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds()}s"
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, str) or (
        hasattr(value, "__float__") and not isinstance(value, bool)
    ):
        return str(value)
    raise TypeError(f"{keyword} cannot be of type {type(value).__name__}")


def to_json(value: object, default: Callable[[Any], object] = str) -> str:
    """JSON, in which the arrays and numbers of NumPy and PyTorch are plain ones."""
    return json.dumps(
        value, default=lambda it: it.tolist() if hasattr(it, "tolist") else default(it)
    )


class Progress:
    """A line on standard error, in a terminal or a notebook, once a call has taken a while."""

    QUIET_SECONDS = 1.0
    INTERVAL_SECONDS = 0.25

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._due = self.QUIET_SECONDS
        self._width = 0

    def __call__(self, stage: str, done: int, total: int | None, unit: str) -> None:
        elapsed = time.monotonic() - self._start
        if elapsed < self._due or sys.stderr is None:
            return
        self._due = elapsed + self.INTERVAL_SECONDS
        if "ipykernel" in sys.modules or sys.stderr.isatty():
            amount = (
                f" {done / total:.0%}" if total else f" {done:,} {unit}" if unit else ""
            )
            self._show(f"{stage}{amount} ({elapsed:.0f} s)")

    def clear(self) -> None:
        if self._width:
            self._show("")

    def _show(self, line: str) -> None:
        print(
            f"\r{line:{self._width}}",
            end="" if line else "\r",
            file=sys.stderr,
            flush=True,
        )
        self._width = len(line)
