"""Times Outlines drawing texts that match a pattern, in batches, over the whole vocabulary.

Usage: outlines_sample.py FOLDER PATTERN COUNT
The time leaves out imports and loading the model, and includes compiling the pattern.
"""

import json
import re
import sys
import time

import outlines
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

BATCH = 250
MAX_TOKENS = 64


def main(folder: str, pattern: str, count: int) -> None:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    model = outlines.from_transformers(network, tokenizer)

    started = time.perf_counter()
    generator = outlines.Generator(model, outlines.types.Regex(pattern))
    texts: list[str] = []
    while len(texts) < count:
        prompts = [tokenizer.bos_token] * min(BATCH, count - len(texts))
        texts += generator.batch(prompts, do_sample=True, top_k=0, max_new_tokens=MAX_TOKENS)
    seconds = time.perf_counter() - started

    if not all(re.fullmatch(pattern, text) for text in texts):
        sys.exit("a text does not match the pattern")
    print(json.dumps({"seconds": seconds, "mean_length": sum(map(len, texts)) / count}))


main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
