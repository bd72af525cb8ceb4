"""Loads each export in the tool that it is for, and compares what that tool computes.

Usage: check_exports.py PDFA. It needs stormpy, OpenFst's tools and Graphviz.
"""

from __future__ import annotations

import json
import math
import re
import sys
import tempfile
from collections import defaultdict
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import stormpy
from models import run, write_models

Row = dict[str, tuple[float, int]]


def close(found: float, expected: float, tolerance: float = 2e-6) -> None:
    assert math.isclose(found, expected, rel_tol=tolerance), (
        f"{found} is not {expected}"
    )


def unescape(word: str) -> str:
    return re.sub(
        rb"<0x(..|)>", lambda match: bytes.fromhex(match[1].decode()), word.encode()
    ).decode()


class Case:
    """A model file, read here without the help of `pdfa`."""

    def __init__(self, pdfa: Path, path: Path) -> None:
        self.pdfa, self.path = pdfa, path
        self.model = json.loads(path.read_text())
        self.stops: list[float] = [state["stop"] for state in self.model["states"]]
        self.rows = [self.row(state) for state in range(len(self.stops))]

    def row(self, index: int) -> Row:
        state, row = self.model["states"][index], {}
        if "backoff" in state:
            weight, parent = state["backoff"]
            row = {name: (weight * p, to) for name, (p, to) in self.row(parent).items()}
        row.update(state.get("next", {}))
        return {name: (p, to) for name, (p, to) in row.items() if p > 0}

    def reach(self, symbol: str | None) -> float:
        """The probability of ever emitting a symbol, or for None, of stopping."""
        values = [0.0] * len(self.rows)
        for _ in range(2000):
            values = [
                (stop if symbol is None else 0)
                + sum(
                    p * (1 if name == symbol else values[to])
                    for name, (p, to) in row.items()
                )
                for stop, row in zip(self.stops, self.rows)
            ]
        return values[int(self.model["initial"])]

    def export(self, extension: str) -> Path:
        output = self.path.with_suffix(f".{extension}")
        run(self.pdfa, "export", self.path, "-o", output)
        return output

    def expect(
        self, initial: int, stops: dict[int, float], rows: dict[int, Row]
    ) -> None:
        assert initial == self.model["initial"]
        for state, row in enumerate(self.rows):
            close(stops.get(state, 0), self.stops[state])
            assert rows.get(state, {}).keys() == row.keys()
            for name, (p, to) in row.items():
                close(rows[state][name][0], p)
                assert rows[state][name][1] == to


def storm(path: Path, formula: str) -> float:
    program = stormpy.parse_prism_program(str(path))
    properties = stormpy.parse_properties(formula, program)
    chain = stormpy.build_model(program, properties)
    result = stormpy.model_checking(chain, properties[0])
    return float(result.get_value(chain.initial_states[0]))


def check_prism_exactly(case: Case) -> None:
    """Storm's exact mode takes the chain, and each of its rows sums to exactly 1."""
    program = stormpy.parse_prism_program(str(case.export("prism")))
    options = stormpy.BuilderOptions()
    options.set_exploration_checks()
    chain = stormpy.build_model[stormpy.Rational](program, options=options)
    for state in range(chain.nr_states):
        row = chain.transition_matrix.get_row(state)
        assert sum(Fraction(str(entry.value)) for entry in row) == 1


def check_prism(case: Case) -> None:
    path = case.export("prism")
    close(storm(path, 'P=? [F "stopped"]'), case.reach(None))
    ours = run(case.pdfa, "probability", case.path, "--pattern", "(?s).*")
    close(storm(path, 'P=? [F "stopped"]'), float(ours))
    if "pay" in case.model["alphabet"]:
        ours = run(case.pdfa, "probability", case.path, "--pattern", ".*pay.*")
        close(storm(path, 'P=? [F "sym_pay"]'), float(ours))
        ours = json.loads(run(case.pdfa, "info", case.path, "--json"))[
            "expected_length"
        ]
        close(storm(path, 'R{"length"}=? [F "stopped"]'), float(ours))
    labels = re.findall(
        r'^label "(sym_\w*)" = .*?; // (.*)$', path.read_text(), re.MULTILINE
    )
    assert [unescape(word) for _, word in labels] == case.model["alphabet"]
    for label, word in labels:
        close(storm(path, f'P=? [F "{label}"]'), case.reach(unescape(word)))


def check_openfst(case: Case) -> None:
    text, compiled = case.export("openfst"), case.path.with_suffix(".fst")
    tables = [f"--isymbols={text}.syms", f"--osymbols={text}.syms"]
    run(
        "fstcompile",
        "--arc_type=log64",
        "--keep_state_numbering",
        *tables,
        text,
        compiled,
    )
    lines = [
        line.split("\t") for line in run("fstprint", *tables, compiled).splitlines()
    ]
    stops: dict[int, float] = {}
    rows: dict[int, Row] = defaultdict(dict)
    for fields in lines:
        p = math.exp(-float(fields[-1])) if len(fields) in (2, 5) else 1.0
        if len(fields) <= 2:
            stops[int(fields[0])] = p
        else:
            rows[int(fields[0])][unescape(fields[2])] = (p, int(fields[1]))
    case.expect(int(lines[0][0]), stops, rows)
    distances = run(
        "fstshortestdistance", "--reverse", "--delta=1e-12", compiled
    ).splitlines()
    close(
        math.exp(-float(distances[case.model["initial"]].split()[1])), case.reach(None)
    )


def check_sdfa(case: Case) -> None:
    sdfa = json.loads(case.export("sdfa").read_text())
    left = dict.fromkeys(range(len(case.rows)), Fraction(1))
    rows: dict[int, Row] = defaultdict(dict)
    for edge in sdfa["transitions"]:
        left[edge["from"]] -= Fraction(edge["prob"])
        rows[edge["from"]][edge["label"]] = (float(Fraction(edge["prob"])), edge["to"])
    assert min(left.values()) >= 0
    case.expect(
        sdfa["initialState"], {state: float(p) for state, p in left.items()}, rows
    )


def check_pautomac(case: Case) -> None:
    initial, finals, symbols, transitions = (
        [(key.split(","), float(p)) for key, p in re.findall(r"\t\((.*)\) (.*)", table)]
        for table in re.split(
            r"^[IFST]: .*", case.export("pautomac").read_text(), flags=re.MULTILINE
        )[1:]
    )
    stops = {int(state): p for (state,), p in finals}
    targets = {(state, word): int(to) for (state, word, to), _ in transitions}
    rows: dict[int, Row] = defaultdict(dict)
    for (state, word), p in symbols:
        onward = 1 - stops.get(int(state), 0)
        rows[int(state)][unescape(word)] = (onward * p, targets[state, word])
    case.expect(int(initial[0][0][0]), stops, rows)


def check_pictures(case: Case) -> None:
    """Our SVG and Graphviz's are well-formed, and show the names as text."""
    for svg in [
        case.export("svg").read_text(),
        run("dot", "-Tsvg", case.export("dot")),
    ]:
        tree = ElementTree.fromstring(svg)
        tags = {element.tag.split("}")[1] for element in tree.iter()}
        assert not tags & {"script", "img"}
        text = "".join(tree.itertext())
        for name in case.model["alphabet"]:
            if len(name) <= 32 and name.isprintable() and name != "<stop>":
                assert name in text, f"{name!r} is not in the picture"


def main() -> None:
    pdfa = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        for name, path in write_models(pdfa, Path(folder)).items():
            case = Case(pdfa, path)
            for check in [
                check_prism,
                check_prism_exactly,
                check_openfst,
                check_sdfa,
                check_pautomac,
                check_pictures,
            ]:
                print(f"{name}: {check.__name__}", flush=True)
                check(case)


if __name__ == "__main__":
    main()
