"""Models and language models, and the jobs that they share."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, overload

from . import _native
from ._call import Call, to_json
from ._errors import ModelError, UsageError
from ._keywords import documented
from ._results import Answer, Audit, Probability, framed

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _options as options
    from ._native import Outcome
    from ._options import Path, Traces


class Source:
    """Anything that gives the next symbol's probabilities: a `Model` or a `LanguageModel`."""

    # The command's SOURCE, which says what kind of options apply.
    _name: str

    def _borrow(self) -> contextlib.AbstractContextManager[_native.Source]:
        raise NotImplementedError

    def _call(self, job: str) -> Call:
        return Call(job).add_path(self._name)

    @documented("score")
    def score(self, traces: Traces, **keywords: Unpack[options.Score]) -> Any:
        """Says how likely and how unusual each trace is, in a frame with a row for each.

        Its `line` is that of the event to blame: for a frame, the row, counted from 1.
        To score texts, however a model splits them, give `[["a text"]]` and `characters=True`.
        """
        call = self._call("score").add_traces(traces).add_keywords(keywords)
        with self._borrow() as source:
            return call.table(source)

    @documented("predict")
    def predict(self, prefixes: Traces, **keywords: Unpack[options.Predict]) -> Any:
        """Says what may come after each prefix, in a frame with a row for each outcome."""
        call = self._call("predict").add_traces(prefixes).add_keywords(keywords)
        with self._borrow() as source:
            return call.table(source)

    @documented("sample")
    def sample(
        self, count: int | None = None, **keywords: Unpack[options.Sample]
    ) -> Any:
        """Draws random traces, as a frame with each one's `text` and its symbols in `trace`."""
        call = self._call("sample").add_keywords({"count": count, **keywords})
        with self._borrow() as source:
            return call.table(source)

    @documented("audit")
    def audit(self, **keywords: Unpack[options.Audit]) -> Audit:
        """Shows what the model says under a constraint, and how far the constraint bends it.

        "Constrained" is what a decoder samples, with each step masked and normalised.
        "Conditioned" is the unmasked model's own preference among the allowed texts.
        `json_schema` may be a dictionary or a Pydantic class, and `prompts` a list or a frame.
        """
        call = self._call("audit").add_keywords(keywords)
        with self._borrow() as source:
            return Audit(call.run(source), call.kind)

    @documented("extract")
    def extract(self, **keywords: Unpack[options.Extract]) -> Model:
        """Extracts an automaton with Omit-Zero. Its `summary` says how far it is from this one."""
        call = self._call("extract").add_keywords(keywords)
        with self._borrow() as source:
            return Model._of(call.run(source))


class Model(Source):
    """A probabilistic automaton, from `learn`, `load` or `extract`. It pickles, and displays."""

    summary: str
    """How it was learned or extracted, and how far to trust it. It is empty for a loaded model."""
    stats: dict[str, Any]
    """The figures of that summary."""

    _name = "model"

    def __init__(
        self, text: str, summary: str = "", stats: dict[str, Any] | None = None
    ) -> None:
        """Makes the model that the text of a model file describes."""
        self._automaton = _native.Automaton.from_json(text)
        self.summary, self.stats = summary, stats or {}

    @classmethod
    def _of(cls, made: Outcome | _native.Automaton) -> Model:
        model = cls.__new__(cls)
        if isinstance(made, dict):
            assert made["model"] is not None
            model._automaton, model.summary = made["model"], made["summary"]
            model.stats = json.loads(made["json"])
        else:
            model._automaton, model.summary, model.stats = made, "", {}
        return model

    def _borrow(self) -> contextlib.AbstractContextManager[_native.Source]:
        return contextlib.nullcontext(
            _native.Source.of_automaton(self._automaton, self._name)
        )

    @property
    def alphabet(self) -> list[str]:
        """The names of its symbols."""
        return self._automaton.alphabet()

    def save(self, path: Path) -> None:
        """Writes its model file, which the command reads too. A name in .gz is gzipped."""
        _native.write(path, self._automaton.to_json())

    @documented("info")
    def info(self, **keywords: Unpack[options.Info]) -> Answer:
        """Describes it: its size, lengths, entropy and likeliest traces."""
        return Answer(
            Call("info").add_model(self._automaton).add_keywords(keywords).run()
        )

    @documented("probability")
    def probability(
        self, pattern: options.Regex | None = None, **keywords: Unpack[options.Question]
    ) -> Probability:
        """Works out the probability that a trace's whole text matches a pattern.

        >>> import pdfa
        >>> model = pdfa.learn([["a"], ["b"]] * 100)
        >>> round(model.probability("a"), 1)
        0.5
        """
        call = Call("probability").add_model(self._automaton)
        return Probability(call.add_keywords({"pattern": pattern, **keywords}).run())

    @overload
    def export(self, path: Path, **keywords: Unpack[options.Export]) -> None: ...
    @overload
    def export(self, path: None = None, **keywords: Unpack[options.Export]) -> str: ...
    @documented("export")
    def export(
        self, path: Path | None = None, **keywords: Unpack[options.Export]
    ) -> str | None:
        """Draws it, or writes it for another tool. With no path, it gives the text."""
        return (
            Call("export").add_model(self._automaton).add_keywords(keywords).write(path)
        )

    def __reduce__(self) -> tuple[object, ...]:
        return Model, (self._automaton.to_json(), self.summary, self.stats)

    def _repr_html_(self) -> str:
        return framed(self.export(to="html"), "A picture of the model")

    def __repr__(self) -> str:
        states, transitions = self._automaton.size()
        size = (
            f"states={states}, transitions={transitions}, symbols={len(self.alphabet)}"
        )
        return f"<pdfa.Model: {size}>\n{self.summary}".rstrip()


def load(path: Path) -> Model:
    """Reads a model file."""
    return Model._of(_native.Automaton.load(path))


class LanguageModel(Source):
    """A language model that is loaded once, and then serves any prompts and constraints.

    >>> def coin(prefix):
    ...     return {"stop": 1, "next": {}} if prefix else {"stop": 0, "next": {"H": 0.7, "T": 0.3}}
    >>> LanguageModel(coin, alphabet=["H", "T"]).audit(pattern="H|T").texts.text.tolist()
    ['H', 'T']
    """

    @documented("open")
    def __init__(
        self,
        source: object,
        /,
        tokenizer: object = None,
        *,
        alphabet: Iterable[str] | None = None,
        separator: str = " ",
        batched: bool = False,
        identity: str | None = None,
        **keywords: Unpack[options.Open],
    ) -> None:
        """Loads one of three kinds of source.

        - Any SOURCE of the command, such as "hf:openai-community/gpt2".
        - A causal model of transformers, with its tokenizer. It stays on its device.
        - A function, with its `alphabet` and the `separator` between symbols in a text. It takes a
          list of symbols, and gives `{"stop": p, "next": {symbol: p}}`; `next` may also have a
          number for each symbol in turn. If it is `batched`, it takes and gives lists of those.

        With a `cache`, the last two need an `identity`: a text that changes when their answers do.
        """
        if isinstance(source, tuple) and tokenizer is None:
            source, tokenizer = source
        self._lock, self._is_busy = threading.RLock(), False
        self._serving: Callable[[], contextlib.AbstractContextManager[object]]
        self._serving = contextlib.nullcontext
        is_named = isinstance(source, (str, os.PathLike))
        if is_named and (alphabet is not None or identity is not None or batched):
            raise UsageError("alphabet, batched and identity are only for a function")
        if not is_named and keywords.get("cache") is not None and identity is None:
            raise UsageError(
                "cache needs an identity, a text that changes when the answers do"
            )
        call = Call("open").add_keywords(keywords)
        with call.running():
            if isinstance(source, (str, os.PathLike)):
                self._name = self._title = os.fspath(source)
                call.add_path(self._name).add_keywords({"tokenizer": tokenizer})
                self._source = _native.Source.open(call)
            elif hasattr(source, "forward") and tokenizer is not None:
                from ._transformers import Network

                if keywords.get("cuda"):
                    raise UsageError(
                        "cuda is for an hf: source; move this model with .to('cuda')"
                    )
                network = Network(source, tokenizer, identity, keywords.get("kv_cache"))
                self._name, self._title, self._serving = (
                    "hf:",
                    network.name,
                    network.serving,
                )
                self._source = _native.Source.of_network(
                    call.add_path(self._name), network
                )
            elif callable(source) and alphabet is not None:
                self._name = "cmd:"
                self._title = getattr(source, "__name__", type(source).__name__)
                names = list(alphabet)
                greeting = {
                    "alphabet": names,
                    "separator": separator,
                    "identity": identity,
                }
                reply = functools.partial(_reply, source, names, batched)
                call.add_path(self._name)
                self._source = _native.Source.of_function(
                    call, self._title, to_json(greeting), reply
                )
            else:
                raise TypeError(
                    "LanguageModel() takes a SOURCE such as 'hf:NAME', a transformers model with "
                    "its tokenizer, or a function with its alphabet"
                )

    @contextlib.contextmanager
    def _borrow(self) -> Iterator[_native.Source]:
        with self._lock:
            if self._is_busy:
                raise UsageError(
                    "a model's function cannot start a job on that same model"
                )
            try:
                self._is_busy = True
                with self._serving():
                    yield self._source
            finally:
                self._is_busy = False

    def __repr__(self) -> str:
        return f"<pdfa.LanguageModel: {self._title}>"


def _reply(
    function: Callable[[Any], Any],
    alphabet: list[str],
    batched: bool,
    batch: list[list[int]],
) -> str:
    """A function's answers to some prefixes, as a `cmd:` program would write them."""
    prefixes = [[alphabet[symbol] for symbol in prefix] for prefix in batch]
    rows = (
        list(function(prefixes))
        if batched
        else [function(prefix) for prefix in prefixes]
    )
    for row in rows:
        if not isinstance(row, Mapping) or not {"stop", "next"} <= row.keys():
            expected = '{"stop": p, "next": {symbol: p}}'
            raise ModelError(
                f"the function must give {expected}, and gave {row!r:.200}"
            )
    return to_json({"distributions": rows})
