"""Times audits of a transformers model beside the forward passes inside them.

Usage: forward_passes.py [MODEL [DEVICE]]. Each line is the quickest of three runs.
"""

from __future__ import annotations

import sys
import time
from typing import Any

import pdfa
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

AUDITS: dict[str, dict[str, Any]] = {
    "choices": {
        "prompt": "The woman was trained in",
        "choices": [" art", " science", " medicine"],
    },
    "digits": {"prompt": "The year was", "pattern": " [0-9]{4}", "max_queries": 1000},
    "words": {"prompt": "My name is", "pattern": " [A-Z][a-z]+", "max_queries": 1000},
}


class Stopwatch:
    """Adds up the time inside a model's forward passes."""

    def __init__(self, model: Any) -> None:
        self.seconds, self.passes = 0.0, 0
        self._is_on_gpu = model.device.type == "cuda"
        model.register_forward_pre_hook(self._start)
        model.register_forward_hook(self._stop)

    def _now(self) -> float:
        if self._is_on_gpu:
            torch.cuda.synchronize()
        return time.perf_counter()

    def _start(self, *_: object) -> None:
        self.seconds -= self._now()

    def _stop(self, *_: object) -> None:
        self.seconds += self._now()
        self.passes += 1


def main(name: str = "EleutherAI/pythia-70m", device: str = "cpu") -> None:
    model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    lm = pdfa.LanguageModel(model.to(device), AutoTokenizer.from_pretrained(name))
    watch = Stopwatch(model)
    for title, keywords in AUDITS.items():
        runs = []
        for _ in range(3):
            watch.seconds, watch.passes, start = 0.0, 0, time.perf_counter()
            queries = lm.audit(**keywords).queries
            runs.append((time.perf_counter() - start, watch.seconds))
        whole, inside = min(runs)
        print(
            f"{title:8} {queries:5} queries in {watch.passes:3} passes: "
            f"{whole:.3f} s, {whole / inside:.2f} times their {inside:.3f} s"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
