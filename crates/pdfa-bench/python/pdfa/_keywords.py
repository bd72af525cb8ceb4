"""The command's options as keywords. Their names, help and checks all come from the command."""

from __future__ import annotations

import functools
import inspect
import re
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from . import _native

if TYPE_CHECKING:
    from ._native import Option

F = TypeVar("F", bound=Callable[..., object])

# These say where results go, or are for a pipe that never ends. A call returns its result instead.
COMMAND_ONLY = {"output", "stats", "json", "check", "idle"}
# These are given once, to `LanguageModel`, and not to each of its jobs.
OPENING = {"timeout", "cache", "kv-cache", "cuda", "tokenizer", "model", "requests"}
RENAMED = {"choice": "choices", "event": "events", "not": "not_"}


def keyword_of(name: str) -> str:
    """The keyword for the option with this long name."""
    return RENAMED.get(name, name.replace("-", "_"))


def subcommand(job: str) -> str:
    """The subcommand that has a job's options. The job "open" only loads a source."""
    return "extract" if job == "open" else job


@functools.cache
def _options(job: str) -> dict[str, Option]:
    return {option["name"]: option for option in _native.options(subcommand(job))}


@functools.cache
def keywords(job: str) -> dict[str, Option]:
    """A job's keywords."""
    names = _options(job).keys() - COMMAND_ONLY
    if job == "open":
        names &= OPENING
    elif OPENING <= names:
        names -= OPENING
    elif job == "map":
        names.remove("to")
    return {keyword_of(name): it for name, it in _options(job).items() if name in names}


@functools.cache
def aliases(job: str) -> dict[str, str]:
    """The keyword for each spelling. A repeated option has both a singular and a plural."""
    repeated = {key: it["name"] for key, it in keywords(job).items() if it["repeats"]}
    others = {
        name.replace("-", "_") + ending: key
        for key, name in repeated.items()
        for ending in ("", "s")
    }
    return others | {key: key for key in keywords(job)}


def respell(text: str, job: str) -> str:
    """A text of the command's, with its options as keywords."""

    def keyword(match: re.Match[str]) -> str:
        return keyword_of(match[1]) if match[1] in _options(job) else match[0]

    return re.sub(r"(?<![\w-])--([a-z][a-z-]*)(?: <\w+>)?", keyword, text)


def documented(job: str) -> Callable[[F], F]:
    """Adds each of a job's keywords, with its help, to a function's docstring."""

    def document(function: F) -> F:
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Keywords:"]
        for keyword, option in keywords(job).items():
            help = re.sub(
                r"(?<![\w-])--([a-z-]+)", lambda it: keyword_of(it[1]), option["help"]
            )
            help = re.sub(r"repeat it|may be repeated", "give a list", help)
            value = option["value"] or "True"
            lines += textwrap.wrap(
                f"    {keyword}={value}: {help}", 88, subsequent_indent=" " * 8
            )
        function.__doc__ = "\n".join(lines)
        return function

    return document
