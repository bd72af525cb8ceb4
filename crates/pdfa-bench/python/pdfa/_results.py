"""What the jobs give, other than frames and models."""

from __future__ import annotations

import functools
import html
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _frames, _native
from ._call import Call
from ._errors import UsageError

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._native import Outcome


def framed(page: str | None, title: str) -> str:
    """A whole page as part of a notebook. Its styles and script touch nothing outside it."""
    return (
        f'<iframe title="{title}" sandbox="allow-scripts" srcdoc="{html.escape(page or "")}" '
        'style="width: 100%; height: 640px; border: 1px solid #ddd; resize: vertical"></iframe>'
    )


class Answer:
    """Figures, which print as the command prints them.

    `figures` is the command's JSON, and each of its keys is also an attribute. One that has rows
    comes as a frame.
    """

    figures: dict[str, Any]
    summary: str
    """What else a reader should know. It is often empty."""

    def __init__(self, outcome: Outcome, kind: _frames.Kind = "pandas") -> None:
        import pyarrow as pa

        self.figures = json.loads(outcome["json"])
        self.summary = outcome["summary"]
        self._text, self._kind = outcome["text"], kind
        self._tables = {
            name: pa.table(table) for name, table in outcome["tables"].items()
        }

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._tables | self.figures:
            raise AttributeError(f"{type(self).__name__} has no figure {name!r}")
        if name in self._tables:
            return _frames.convert(self._tables[name], self._kind)
        figure = self.figures[name]
        if isinstance(figure, list) and figure and isinstance(figure[0], dict):
            return _frames.convert(_frames.of_records(figure), self._kind)
        return figure

    def __getitem__(self, name: str) -> Any:
        return self.figures[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._tables, *self.figures})

    def __repr__(self) -> str:
        return f"{self._text.rstrip()}\n{self.summary}".rstrip()


class Probability(Answer, float):
    """A probability, with the figures of an `Answer`.

    For an extracted model the number is a guess, and `bounds` holds its source's own answer.
    """

    def __new__(cls, outcome: Outcome | float) -> Self:
        if isinstance(outcome, dict):
            value = json.loads(outcome["json"])["probability"]
            outcome = float("nan") if value is None else value
        return float.__new__(cls, outcome)

    def __str__(self) -> str:
        return repr(self) if "bounds" in self.figures else float.__repr__(self)


class Audit(Answer):
    """What a constrained model says, and how far the constraint bends it.

    Its frames are `texts`, `fields` (a schema's), `events`, and `answers` (each prompt's likeliest).
    With `prompts`, each starts with the prompt's place and its other columns, and `figures` is the
    summary over all of them. With one prompt, `figures` is the command's JSON.
    """

    audits: list[dict[str, Any]]
    """The command's JSON for each prompt."""

    def __init__(self, outcome: Outcome, kind: _frames.Kind) -> None:
        super().__init__(outcome, kind)
        self.audits = json.loads(outcome["json"])
        self.figures = self.audits[0].get("summary", self.audits[0])
        self._html, self._page = outcome["html"], outcome["page"]

    @property
    def texts(self) -> Any:
        """The likeliest texts: `text`, `constrained`, `conditioned`, and each one's bounds."""
        return _frames.convert(self._tables["texts"], self._kind)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a page if the name ends in .html, and JSON lines if in .json or .jsonl."""
        lines = "".join(json.dumps(audit) + "\n" for audit in self.audits)
        texts = {
            ".html": self._page,
            ".htm": self._page,
            ".json": lines,
            ".jsonl": lines,
        }
        text = texts.get(Path(path).suffix.lower())
        if text is None:
            raise UsageError("the path must end in .html, .json or .jsonl")
        _native.write(path, text)

    def _repr_html_(self) -> str:
        return self._html


class Map:
    """Where the cases of a log go, and where they wait. It displays in a notebook."""

    summary: str
    """The log's size, and how it was read."""

    def __init__(
        self,
        outcome: Outcome,
        names: list[str],
        max_edges: int | None,
        kind: _frames.Kind,
    ) -> None:
        self.summary = outcome["summary"]
        self._log, self._tables = outcome["log"], outcome["tables"]
        self._names, self._max_edges, self._kind = names, max_edges, kind

    @functools.cached_property
    def boxes(self) -> Any:
        """A frame with each box's `id`, `activities`, `cases`, `ends` and more."""
        return _frames.convert(self._tables["boxes"], self._kind)

    @functools.cached_property
    def steps(self) -> Any:
        """A frame with each step `from` a box `to` a box, and its waits in seconds."""
        return _frames.convert(self._tables["steps"], self._kind)

    def save(self, path: str | os.PathLike[str], *, to: str | None = None) -> None:
        """Writes the map as `html`, `svg`, `dot` or `json`: by default, as the extension says."""
        self._draw(path, to)

    def _draw(self, path: str | os.PathLike[str] | None, to: str | None) -> str | None:
        call = Call("map").add_keywords({"max_edges": self._max_edges})
        call.paths += self._names
        call.options += [f"--to={to}"] if to else []
        return call.write(path, self._log)

    def _repr_html_(self) -> str:
        return framed(self._draw(None, "html"), "A map of the process")

    def __repr__(self) -> str:
        return f"<pdfa.Map of {self.summary}>"
