"""Times a tuned PyTorch loop over the 1,111 prefixes of a point and up to three digits.

Each level of the trie is evaluated in batches, on its parents' cached keys and values, and only
the eleven output rows that matter are used. Prints the best rate over runs and batch sizes.
"""

import json
import sys
import time
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM, DynamicCache

DEPTH = 3
RUNS = 3
PARENTS_PER_BATCH = (25, 100)


def evaluate(model: Any, point: int, digits: list[int], parents_per_batch: int) -> int:
    """Computes every prefix's distribution, and returns how many there were."""
    rows = model.get_output_embeddings().weight[[*digits, model.config.eos_token_id]]
    distributions = []

    def step(tokens: Any, cache: Any) -> Any:
        output = model.base_model(tokens, past_key_values=cache, use_cache=True)
        distributions.append((output.last_hidden_state[:, -1] @ rows.T).softmax(-1))
        return [(layer.keys, layer.values) for layer in output.past_key_values.layers]

    level = [step(torch.tensor([[model.config.bos_token_id, point]]), None)]
    for _ in range(DEPTH):
        children = []
        for layers in level:
            for parents in torch.arange(len(layers[0][0])).split(parents_per_batch):
                index = parents.repeat_interleave(len(digits))
                cache = DynamicCache(
                    [(keys[index], values[index]) for keys, values in layers]
                )
                tokens = torch.tensor(digits).repeat(len(parents))[:, None]
                children.append(step(tokens, cache))
        level = children
    return sum(map(len, distributions))


def main(folder: str) -> None:
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    point, *digits = (tokenizer.token_to_id(text) for text in ".0123456789")
    rates = []
    for parents_per_batch in PARENTS_PER_BATCH * RUNS:
        started = time.perf_counter()
        prefixes = evaluate(model, point, digits, parents_per_batch)
        rates.append(prefixes / (time.perf_counter() - started))
    print(json.dumps({"prefixes": prefixes, "prefixes_per_second": max(rates)}))


with torch.inference_mode():
    main(sys.argv[1])
