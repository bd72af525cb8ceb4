"""Awkward models for the checks, and a way to run `pdfa` on them."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

# Each of these means something to one of the formats.
HOSTILE_NAMES = [
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror=hacked=1>",
    "<!--",
    "]]>",
    "&amp;",
    'say "hi"',
    "back\\N\\",
    "two\nlines",
    "\0\uffff",
    "",
    " ",
    "a b",
    "a_b",
    "(1,2)",
    "#",
    "<eps>",
    "<stop>",
    "init",
    "endmodule",
    "支払い",
]


def model(
    alphabet: list[str], states: list[dict[str, Any]], initial: int = 0
) -> dict[str, Any]:
    head = {"format": "pdfa", "version": 1}
    return {**head, "alphabet": alphabet, "initial": initial, "states": states}


MODELS = {
    "back-off": model(
        ["a", "b"],
        [
            {"stop": 0.2, "next": {"a": [0.4, 1], "b": [0.4, 0]}},
            {"stop": 0.1, "next": {"a": [0.8, 0]}, "backoff": [0.25, 0]},
        ],
        initial=1,
    ),
    "endless": model(
        ["a", "b"],
        [
            {"stop": 0.5, "next": {"a": [0.25, 0], "b": [0.25, 1]}},
            {"stop": 0, "next": {"a": [1 / 3, 1], "b": [2 / 3, 1]}},
        ],
    ),
    "rounded": model(
        ["a", "b", "c"],
        [
            {
                "stop": 0,
                "next": {"a": [0.5000004, 1], "b": [0.5000004, 0], "c": [1e-200, 1]},
            },
            {"stop": 1, "next": {}},
        ],
    ),
    "empty": model([], [{"stop": 1, "next": {}}]),
    "hostile": model(
        HOSTILE_NAMES,
        [
            {"stop": 0.1, "next": {name: [0.9, at + 1]}}
            for at, name in enumerate(HOSTILE_NAMES)
        ]
        + [{"stop": 1, "next": {}}],
    ),
}


def run(*command: str | Path) -> str:
    """The standard output of a command, which must succeed."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, f"{command} failed: {done.stderr}"
    return done.stdout


def write_models(pdfa: Path, folder: Path) -> dict[str, Path]:
    """Writes the models above, and one learned from the example log."""
    paths = {name: folder / f"{name}.json" for name in [*MODELS, "shop"]}
    for name, content in MODELS.items():
        paths[name].write_text(json.dumps(content))
    run(pdfa, "learn", ROOT / "examples/shop.txt", "-o", paths["shop"])
    return paths
