"""Times jobs on a pandas frame beside the command on its CSV file, and the map beside pm4py's.

Usage: frames.py PDFA LOG [EVENTS...]. PDFA is the compiled command. LOG is an XES file, whose
cases are copied under new ids until there are about so many events. Each time is the best of five.
"""

from __future__ import annotations

import functools
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pdfa
import pm4py

CASE, ACTIVITY, TIME = "case:concept:name", "concept:name", "time:timestamp"


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5))


def resized(log: Any, events: int) -> Any:
    copies = range(-(-events // len(log)))
    parts = [log.assign(**{CASE: log[CASE] + f"-{copy}"}) for copy in copies]
    return pd.concat(parts, ignore_index=True).head(events)


def measure(command: str, frame: Any, folder: Path) -> None:
    frame.to_csv(folder / "log.csv", index=False)
    model = pdfa.learn(frame)
    model.save(folder / "model.json")
    jobs: dict[str, Callable[[], object]] = {
        "map log.csv --to json": lambda: pdfa.map(frame).steps,
        "learn log.csv": lambda: pdfa.learn(frame),
        "score model.json log.csv": lambda: model.score(frame),
        "outliers log.csv": lambda: pdfa.outliers(frame),
    }
    for line, job in jobs.items():
        name, *arguments = line.split()
        run = functools.partial(
            subprocess.run,
            [command, name, *arguments, "-o", "output"],
            cwd=folder,
            capture_output=True,
            check=True,
        )
        row = f"{len(frame):>10,} {name:10} {seconds(job):8.4f} {seconds(run):8.4f}"
        if name == "map":
            row += f" {seconds(lambda: pm4py.discover_performance_dfg(frame)):8.4f}"
        print(row, flush=True)


def main() -> None:
    command, path, *sizes = sys.argv[1:]
    log = pm4py.read_xes(path, show_progress_bar=False)[[CASE, ACTIVITY, TIME]]
    print(f"{'events':>10} {'job':10} {'frame':>8} {'command':>8} {'pm4py':>8}")
    for events in map(int, sizes or ["1000", "560000"]):
        with tempfile.TemporaryDirectory() as folder:
            measure(str(Path(command).resolve()), resized(log, events), Path(folder))


if __name__ == "__main__":
    main()
