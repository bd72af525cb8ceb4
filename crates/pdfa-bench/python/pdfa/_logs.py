"""The jobs on traces."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any

from . import _frames, _native
from ._call import Call
from ._errors import InputError
from ._keywords import documented
from ._models import Model, load
from ._results import Answer, Map

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _options as options
    from ._options import Traces


@documented("learn")
def learn(traces: Traces | None = None, **keywords: Unpack[options.Learn]) -> Model:
    """Learns a model of some traces, with its rule for anomalies.

    Traces are a frame with an event a row, a list of lists of symbols, or one or more paths. A
    frame may also have a list in each row, and then a column `count`.

    >>> learn([["open", "close"]] * 20).alphabet
    ['close', 'open']
    """
    call = Call("learn")
    if traces is not None:
        call.add_traces(traces)
    elif keywords.get("target") is None:
        raise TypeError("learn() needs traces, or a target")
    return Model._of(call.add_keywords(keywords).run())


@documented("outliers")
def outliers(traces: Traces, **keywords: Unpack[options.Outliers]) -> Any:
    """Ranks a log's own traces, the most unusual first, in a frame like that of `Model.score`.

    >>> outliers([["open", "close"]] * 99 + [["close"]]).trace[0]
    '100'
    """
    return Call("outliers").add_traces(traces).add_keywords(keywords).table()


@documented("map")
def map(traces: Traces, **keywords: Unpack[options.Map]) -> Map:
    """Finds where the cases of a log go, and where they wait.

    >>> sorted(map([["order", "pay"]] * 3 + [["order", "cancel"]]).steps.cases)
    [1, 3, 4]
    """
    call = Call("map").add_traces(traces).add_keywords(keywords)
    call.options.append("--to=html")
    return Map(call.run(), call.paths, keywords.get("max_edges"), call.kind)


@documented("compare")
def compare(
    a: Traces | Model, b: Traces | Model, **keywords: Unpack[options.Compare]
) -> Answer:
    """Shows where two logs or two models differ most, and by how much.

    >>> compare([["a", "b"]] * 50, [["a", "c"]] * 50).p_value < 0.05
    True
    """
    call = Call("compare")
    for name, side in [("a", a), ("b", b)]:
        if isinstance(side, (str, os.PathLike)) and _native.Automaton.is_in(side):
            side = load(side)
        if isinstance(side, Model):
            call.add_model(side._automaton, f"model {name}")
        else:
            call.add_traces(side, f"frame {name}")
    if len(call.models) == 1 or len(call.paths) != 2:
        raise InputError(
            "compare two models, or two logs of one file or frame each; learn() makes a model "
            "of a log, and Model.score() checks a log against one"
        )
    return Answer(call.add_keywords(keywords).run(), call.kind)


@documented("traces")
def traces(traces: Traces, **keywords: Unpack[options.Read]) -> Any:
    """Shows traces as they are read, in a frame with a row for each.

    >>> traces([["open", "close"]]).trace[0]
    ['open', 'close']
    """
    call = Call("traces").add_traces(traces).add_keywords(keywords)
    outcome = call.run()
    rows = [json.loads(line) for line in outcome["json"].split("\n") if line]
    return _frames.convert(_frames.of_records(rows), call.kind, outcome["summary"])
