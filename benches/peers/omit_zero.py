"""Runs pymodelextractor's Omit-Zero on a model file, under quantize:10 with exact equivalence.

Prints its CPU time, its states, and the distinct prefixes that its questions need evaluated.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

from pymodelextractor.learners.observation_tree_learners import (
    pdfa_quantization_n_ary_tree_learner as learners,
)
from pymodelextractor.teachers.pdfa_teacher import PDFATeacher
from pythautomata.model_comparators.wfa_partition_comparison_strategy import (
    WFAPartitionComparator,
)
from pythautomata.utilities.probability_partitioner import (
    QuantizationProbabilityPartitionerPlus,
)
from pythautomata_model import load


def main(path: Path) -> None:
    classes = QuantizationProbabilityPartitionerPlus(10)
    teacher = PDFATeacher(
        load(path), WFAPartitionComparator(classes, omit_zero_transitions=True)
    )
    questions: list[Any] = []
    weights = teacher.last_token_weights

    def recorded(prefix: Any, symbols: Any) -> Any:
        questions.append(prefix)
        return weights(prefix, symbols)

    teacher.last_token_weights = recorded
    learner = learners.PDFAQuantizationNAryTreeLearner(
        classes, check_probabilistic_hipothesis=False, omit_zero_transitions=True
    )
    warnings.simplefilter("ignore")
    started = time.process_time()
    learned = learner.learn(teacher).model
    spent = time.process_time() - started

    evaluated: set[tuple[str, ...]] = set()
    for question in questions:
        names = tuple(str(symbol) for symbol in question.value)
        evaluated.update(names[:length] for length in range(len(names) + 1))
    states = [state for state in learned.weighted_states if state.name != "HOLE"]
    print(
        json.dumps(
            {"cpu_seconds": spent, "states": len(states), "queries": len(evaluated)}
        )
    )


main(Path(sys.argv[1]))
