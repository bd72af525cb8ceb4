"""Runs pymodelextractor's Omit-Zero on a language model, for a point followed by digits.

The paper's own scripts are not in the package, so this is a reconstruction: a forward pass through
transformers for each new prefix, quantised probabilities, and equivalence tested on draws from the
hypothesis. The time includes loading the model, but not the imports or measuring L1.
"""

import json
import random
import sys
import time
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
from pymodelextractor.learners.observation_tree_learners import (
    bounded_pdfa_quantization_n_ary_tree_learner as learners,
)
from pymodelextractor.teachers.probabilistic_teacher import ProbabilisticTeacher
from pythautomata.base_types.alphabet import Alphabet
from pythautomata.base_types.sequence import Sequence
from pythautomata.base_types.symbol import SymbolStr
from pythautomata.utilities.probability_partitioner import (
    QuantizationProbabilityPartitionerPlus,
)
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

SYMBOLS = ".0123456789"
STOP = "$"
CLASSES = QuantizationProbabilityPartitionerPlus(10)
# Learning ends with the first hypothesis above this size, after about 500 forward passes.
MAX_STATES = 20
MAX_LENGTH = 100
EQUIVALENCE_DRAWS = 1_000
FIDELITY_DRAWS = 5_000

Row = dict[str, float]

started = time.perf_counter()
network = AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
tokenizer = Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json")
TOKENS = {text: tokenizer.token_to_id(text) for text in SYMBOLS}
TOKENS[STOP] = network.config.eos_token_id


@cache
def after(prefix: str) -> Row:
    """The model's distribution under the pattern."""
    allowed = SYMBOLS[1:] + STOP * (len(prefix) > 1) if prefix else "."
    tokens = [network.config.bos_token_id, *(TOKENS[text] for text in prefix)]
    with torch.inference_mode():
        logits = network(torch.tensor([tokens])).logits[0, -1]
    weights = logits[[TOKENS[text] for text in allowed]].double().softmax(-1).tolist()
    return dict.fromkeys(TOKENS, 0.0) | dict(zip(allowed, weights, strict=True))


def draw(hypothesis: Any) -> Iterator[tuple[str, Row, str]]:
    """Each step of a draw: the prefix, the hypothesis's distribution there, and the outcome."""
    state = next(state for state in hypothesis.weighted_states if state.initial_weight)
    prefix = ""
    while len(prefix) < MAX_LENGTH:
        edges = {
            str(symbol): edge[0] for symbol, edge in state.transitions_list.items()
        }
        row = {text: edge[1] for text, edge in edges.items()} | {
            STOP: state.final_weight
        }
        [outcome] = random.choices(list(row), list(row.values()))
        yield prefix, row, outcome
        if outcome == STOP:
            return
        state, prefix = edges[outcome][0], prefix + outcome


class Teacher(ProbabilisticTeacher):  # type: ignore[misc]
    alphabet = Alphabet(frozenset(map(SymbolStr, SYMBOLS)))
    terminal_symbol = SymbolStr(STOP)

    def last_token_weights(self, sequence: Any, symbols: Any) -> list[float]:
        row = after("".join(map(str, sequence.value)))
        return [row[str(symbol)] for symbol in symbols]

    def log_sequence_weight(self, sequence: Any) -> float:
        raise NotImplementedError("the learner does not ask for this")

    def equivalence_query(self, hypothesis: Any) -> tuple[bool, Any]:
        for _ in range(EQUIVALENCE_DRAWS):
            for prefix, row, _ in draw(hypothesis):
                rows = (
                    [source[text] for text in TOKENS] for source in (row, after(prefix))
                )
                if not CLASSES.are_in_same_partition(*rows):
                    return False, Sequence(list(map(SymbolStr, prefix)))
        return True, None


def error_of_one_draw(hypothesis: Any) -> float:
    """The mean of this is the L1 distance from the model."""
    ratio = 1.0
    for prefix, row, outcome in draw(hypothesis):
        ratio *= after(prefix)[outcome] / row[outcome]
    return 2 * max(0.0, 1 - ratio)


def main() -> None:
    random.seed(0)
    warnings.simplefilter("ignore")
    learner = learners.BoundedPDFAQuantizationNAryTreeLearner(
        CLASSES,
        MAX_STATES,
        MAX_LENGTH,
        check_probabilistic_hipothesis=False,
        omit_zero_transitions=True,
    )
    learned = learner.learn(Teacher(None)).model
    figures = {
        "seconds": time.perf_counter() - started,
        "queries": after.cache_info().misses,
        "states": sum(state.name != "HOLE" for state in learned.weighted_states),
    }
    errors = [error_of_one_draw(learned) for _ in range(FIDELITY_DRAWS)]
    print(json.dumps(figures | {"l1": sum(errors) / len(errors)}))


main()
