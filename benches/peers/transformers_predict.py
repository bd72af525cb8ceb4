"""Next-symbol distributions from transformers, computed in the plainest way, to check `hf:` with.

Usage: transformers_predict.py FOLDER SYMBOLS.json PREFIXES.jsonl [PROMPT]
Prints a row for each prefix: the probability of stopping, then of each symbol.
"""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast


def main(folder: str, symbols_file: str, prefixes_file: str, prompt: str = "") -> None:
    model = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    )
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)

    def tokens(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False))

    def log_weight(context: list[int], outcome: list[int]) -> float:
        logits = model(torch.tensor([context + outcome[:-1]])).logits[0]
        rows = logits[len(context) - 1 :].double().log_softmax(-1)
        return sum(float(row[token]) for row, token in zip(rows, outcome, strict=True))

    symbols = json.loads(Path(symbols_file).read_text(encoding="utf-8"))
    ends = torch.tensor(model.generation_config.eos_token_id).reshape(-1).tolist()
    outcomes = [*([end] for end in ends), *map(tokens, symbols)]
    answers = []
    for line in Path(prefixes_file).read_text(encoding="utf-8").splitlines():
        context = tokenizer.encode(prompt) or [model.config.bos_token_id]
        for text in json.loads(line):
            context += tokens(text)
        logs = [log_weight(context, outcome) for outcome in outcomes]
        row = torch.tensor(logs, dtype=torch.float64).softmax(-1).tolist()
        answers.append([sum(row[: len(ends)]), *row[len(ends) :]])
    print(json.dumps(answers))


with torch.inference_mode():
    main(*sys.argv[1:])
