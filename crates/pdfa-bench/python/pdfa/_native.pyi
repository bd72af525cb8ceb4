"""The compiled half of `pdfa`. Nothing here is public."""

from collections.abc import Callable
from os import PathLike
from typing import TypedDict, final, type_check_only

from ._call import Call
from ._transformers import Network

__all__ = [
    "VERSION",
    "Automaton",
    "Log",
    "Source",
    "Table",
    "command",
    "options",
    "run",
    "write",
]

VERSION: str

@type_check_only
class Option(TypedDict):
    """One option of a subcommand. `value` is what its help calls its value, if it takes one."""

    name: str
    value: str | None
    repeats: bool
    help: str

@type_check_only
class Outcome(TypedDict):
    """What a job gives. What it lacks is empty."""

    summary: str
    warning: str | None
    text: str
    json: str
    html: str
    page: str
    tables: dict[str, Table]
    model: Automaton | None
    log: Log | None

@final
class Automaton:
    """A model."""

    @staticmethod
    def load(path: str | PathLike[str]) -> Automaton: ...
    @staticmethod
    def is_in(path: str | PathLike[str]) -> bool: ...
    @staticmethod
    def from_json(text: str) -> Automaton: ...
    def to_json(self) -> str: ...
    def size(self) -> tuple[int, int]: ...
    def alphabet(self) -> list[str]: ...

@final
class Log:
    """A log that was read for its map."""

@final
class Source:
    """A source, which serves one job at a time."""

    @staticmethod
    def open(call: Call) -> Source: ...
    @staticmethod
    def of_automaton(model: Automaton, name: str) -> Source: ...
    @staticmethod
    def of_function(
        call: Call, name: str, greeting: str, function: Callable[[list[list[int]]], str]
    ) -> Source: ...
    @staticmethod
    def of_network(call: Call, network: Network) -> Source: ...

@final
class Table:
    """A table that any frame library can take."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

def command(arguments: list[str]) -> int:
    """Runs the `pdfa` command with these arguments, and gives its exit status."""

def options(job: str) -> list[Option]:
    """Every option of a subcommand."""

def run(call: Call, source: Source | None = None, log: Log | None = None) -> Outcome:
    """Does a job. A source takes the place of its SOURCE, and a log that of a map's files."""

def write(path: str | PathLike[str], text: str) -> None:
    """Writes a file, or leaves it as it was."""
