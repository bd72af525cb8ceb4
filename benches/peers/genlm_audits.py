"""genlm-control's estimate of a conditioned distribution, by sequential Monte Carlo with AWRS.

Usage: genlm_audits.py MODEL PROMPT PATTERN PARTICLES
PROMPT is JSON: a text, or a list of messages. Prints each text's share, and the seconds without loading.
"""

import asyncio
import json
import sys
import time

import torch
from genlm.control import AWRS, BoolFSA, PromptedLLM


async def main(name: str, prompt_json: str, pattern: str, particles: str) -> None:
    options = {"torch_dtype": torch.float32}
    model = PromptedLLM.from_name(name, backend="hf", hf_opts=options)
    tokenizer, prompt = model.model.tokenizer, json.loads(prompt_json)
    is_chat = isinstance(prompt, list)
    if is_chat:
        prompt = tokenizer.apply_chat_template(
            prompt, add_generation_prompt=True, tokenize=False
        )
    model.prompt_ids = tokenizer.encode(prompt, add_special_tokens=not is_chat)
    allowed = BoolFSA.from_regex(pattern).coerce(model, f=b"".join)
    start = time.perf_counter()
    sequences = await AWRS(model, allowed, seed=1).smc(
        n_particles=int(particles), ess_threshold=0.5, max_tokens=30
    )
    seconds = time.perf_counter() - start
    texts = {text: float(p) for text, p in sequences.decoded_posterior.items()}
    print(json.dumps({"texts": texts, "seconds": seconds}))


asyncio.run(main(*sys.argv[1:]))
