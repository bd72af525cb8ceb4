"""Reads an XES log with pm4py, and draws its performance graph with Graphviz.

Usage: pm4py_map.py LOG PICTURE. Prints the seconds that this took, without the imports.
"""

from __future__ import annotations

import contextlib
import json
import sys
import time


def main() -> None:
    source, picture = sys.argv[1:]
    # pm4py prints a banner.
    with contextlib.redirect_stdout(sys.stderr):
        import pm4py

        start = time.perf_counter()
        log = pm4py.read_xes(source, show_progress_bar=False)
        graph, starts, ends = pm4py.discover_performance_dfg(log)
        pm4py.save_vis_performance_dfg(graph, starts, ends, picture)
        seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main()
