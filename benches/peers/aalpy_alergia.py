"""Learns from a trace file with AALpy's Alergia, on its default settings.

Usage: aalpy_alergia.py TRACES MODEL. Writes a model file, and prints the CPU time of the learning
alone. AALpy learns a Markov chain whose states are labelled, so each trace gets a start and an end.
"""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path
from typing import Any

from aalpy.learning_algs import run_Alergia

START, STOP, EMPTY = "<start>", "<stop>", "<empty>"


def model_file(chain: Any) -> dict[str, Any]:
    states = [state for state in chain.states if state.output != STOP]
    numbers = {state.state_id: number for number, state in enumerate(states)}
    rows = [
        {
            "stop": sum(p for to, p in state.transitions if to.output == STOP),
            "next": {
                to.output: [p, numbers[to.state_id]]
                for to, p in state.transitions
                if to.output != STOP
            },
        }
        for state in states
    ]
    return {
        "format": "pdfa",
        "version": 1,
        "alphabet": sorted({state.output for state in states} - {START}),
        "initial": numbers[chain.initial_state.state_id],
        "states": rows,
    }


def main() -> None:
    traces, output = map(Path, sys.argv[1:])
    lines = traces.read_text().splitlines()
    data = [[START, *([] if line == EMPTY else line.split()), STOP] for line in lines]
    start = time.process_time()
    chain = run_Alergia(data, automaton_type="mc")
    seconds = time.process_time() - start
    output.write_text(json.dumps(model_file(chain)))
    print(json.dumps({"cpu_seconds": seconds}))


if __name__ == "__main__":
    main()
