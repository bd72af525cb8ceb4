"""Times Outlines drawing texts that match a pattern, in batches.

Usage: outlines_sample.py FOLDER PATTERN COUNT [SYMBOLS.json]
With a list of symbols, each one token, all other tokens are suppressed.
The time leaves out imports and loading the model, and includes compiling the pattern.
"""

import json
import re
import sys
import time
from pathlib import Path

import outlines
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

BATCH = 250
MAX_TOKENS = 64


def main(
    folder: str, pattern: str, count: int, symbols_file: str | None = None
) -> None:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    model = outlines.from_transformers(network, tokenizer)
    options: dict[str, object] = {
        "do_sample": True,
        "top_k": 0,
        "max_new_tokens": MAX_TOKENS,
    }
    if symbols_file:
        symbols = json.loads(Path(symbols_file).read_text(encoding="utf-8"))
        kept = {*tokenizer.convert_tokens_to_ids(symbols), tokenizer.eos_token_id}
        # Only tokens that could be part of a match need the work of suppressing them.
        characters = set("".join(symbols))
        options["suppress_tokens"] = [
            token
            for text, token in tokenizer.get_vocab().items()
            if token not in kept and set(text) <= characters
        ]

    started = time.perf_counter()
    generator = outlines.Generator(model, outlines.types.Regex(pattern))
    texts: list[str] = []
    while len(texts) < count:
        prompts = [tokenizer.bos_token] * min(BATCH, count - len(texts))
        texts += generator.batch(prompts, **options)
    seconds = time.perf_counter() - started

    if not all(re.fullmatch(pattern, text) for text in texts):
        sys.exit("a text does not match the pattern")
    print(json.dumps({"seconds": seconds, "mean_length": sum(map(len, texts)) / count}))


main(sys.argv[1], sys.argv[2], int(sys.argv[3]), *sys.argv[4:])
