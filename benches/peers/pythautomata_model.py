"""Reads a model file that has no back-off into pythautomata."""

import json
from pathlib import Path
from typing import Any

from pythautomata.automata.wheighted_automaton_definition import (
    probabilistic_deterministic_finite_automaton as automata,
)
from pythautomata.automata.wheighted_automaton_definition.weighted_state import (
    WeightedState,
)
from pythautomata.base_types.alphabet import Alphabet
from pythautomata.base_types.symbol import SymbolStr
from pythautomata.model_comparators.wfa_tolerance_comparison_strategy import (
    WFAToleranceComparator,
)


def load(path: Path) -> Any:
    file = json.loads(path.read_text(encoding="utf-8"))
    symbols = {name: SymbolStr(name) for name in file["alphabet"]}
    end = SymbolStr("$")
    states = [
        WeightedState(f"q{number}", int(number == file["initial"]), row["stop"], end)
        for number, row in enumerate(file["states"])
    ]
    for number, row in enumerate(file["states"]):
        for name, (probability, target) in row["next"].items():
            states[number].add_transition(symbols[name], states[target], probability)
    return automata.ProbabilisticDeterministicFiniteAutomaton(
        Alphabet(frozenset(symbols.values())),
        set(states),
        end,
        WFAToleranceComparator(),
        check_is_probabilistic=False,
    )
