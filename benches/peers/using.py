"""Scores the traces in a file and draws as many with pythautomata.

Prints the symbols a second of each, in CPU time, and the sum of the log-probabilities.
Its generator picks evenly among the possible symbols, which is less work than following the weights.
"""

import json
import sys
import time
from pathlib import Path

from pythautomata.base_types.sequence import Sequence
from pythautomata.base_types.symbol import SymbolStr
from pythautomata.utilities.guiding_pdfa_sequence_generator import (
    GuidingPDFASequenceGenerator,
)
from pythautomata_model import load

LONGEST_DRAW = 10_000


def main(model_path: Path, traces_path: Path) -> None:
    model = load(model_path)
    lines = traces_path.read_text(encoding="utf-8").splitlines()
    traces = [[SymbolStr(name) for name in json.loads(line)] for line in lines]
    ended = [Sequence([*trace, model.terminal_symbol]) for trace in traces]

    started = time.process_time()
    total = sum(model.log_sequence_weight(sequence) for sequence in ended)
    scoring = sum(map(len, traces)) / (time.process_time() - started)

    generator = GuidingPDFASequenceGenerator(model, LONGEST_DRAW)
    started = time.process_time()
    draws = generator.generate_words(len(traces))
    spent = time.process_time() - started
    drawn = sum(
        symbol != model.terminal_symbol for draw in draws for symbol in draw.value
    )
    print(
        json.dumps(
            {"score": scoring, "sample": drawn / spent, "log_probability": total}
        )
    )


main(Path(sys.argv[1]), Path(sys.argv[2]))
